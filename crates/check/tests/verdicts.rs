//! What passes and what does not.

use std::collections::BTreeSet;
use std::path::Path;

use krustomize_build::{Disk, Engine, Memory, Options};
use krustomize_check::{Checker, Release};
use krustomize_core::Diagnostic;

/// Each finding as `file:line # code: message (help)`.
fn findings(engine: &Engine, directory: &Path) -> BTreeSet<String> {
    let describe = |found: &Diagnostic| {
        let place = found.place().expect("a place");
        let file = place.path.rsplit(['/', '\\']).next().unwrap_or_default();
        let code = found.code().unwrap_or_else(|| panic!("{found:?}"));
        let help = found.help().map(|help| format!(" ({help})")).unwrap_or_default();
        format!("{file}:{} # {code}: {}{help}", place.line, found.message())
    };
    let checker = Checker::new(engine).expect("no CRDs are given");
    let build = engine.build(directory).expect("it builds");
    let checked = checker.check(build.objects(), &[]);
    checked.diagnostics.iter().chain(build.diagnostics()).map(describe).collect()
}

/// The comments in `text`, in the form of [`findings`].
fn comments<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = String> {
    text.lines().zip(1..).filter_map(move |(line, number)| {
        let comment = line.split_once(" # ")?.1.replace("RELEASE", Release::default().name());
        Some(format!("{file}:{number} # {comment}"))
    })
}

/// Builds `files`, which must give the findings that their comments name and no others.
#[track_caller]
fn assert_commented(files: &[(&str, &str)]) {
    let expected: BTreeSet<String> = files.iter().flat_map(|(file, text)| comments(file, text)).collect();
    let engine = Engine::new(Memory::from_iter(files.iter().copied()), Options::default());
    assert_eq!(findings(&engine, Path::new(".")), expected);
}

const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers: [{name: app, image: web}]
    metadata: {labels: {app: web}}";

#[test]
fn the_verdicts_are_the_api_servers() {
    let files = [
        ("built-in.yaml", include_str!("verdicts/built-in.yaml")),
        ("rules.yaml", include_str!("verdicts/rules.yaml")),
        ("custom-rules.yaml", include_str!("verdicts/custom-rules.yaml")),
        ("custom.yaml", include_str!("verdicts/custom.yaml")),
    ];
    let expected: BTreeSet<String> = files.iter().flat_map(|(file, text)| comments(file, text)).collect();
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verdicts");
    let found = findings(&Engine::new(Disk, Options::default()), &directory);
    assert_eq!(Vec::from_iter(found.symmetric_difference(&expected)), [""; 0]);
}

#[test]
fn a_finding_lands_in_the_step_that_wrote_it() {
    let kustomization = "
resources: [web.yaml]
patches:
- path: patch.yaml
- target: {kind: Deployment}
  patch: |
    - op: add
      path: /spec/puased # unknown-field: unknown field `puased` (did you mean `paused`?)
      value: true
    - op: add
      path: /spec/minReadySeconds
      value: soon # wrong-type: `minReadySeconds` must be an integer, not a string
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      stratgy: {} # unknown-field: unknown field `stratgy` (did you mean `strategy`?)
replacements:
- source: {kind: Deployment, fieldPath: metadata.name}
  targets:
  - select: {kind: Deployment}
    options: {create: true}
    fieldPaths:
    - spec.template.spec.hostnam # unknown-field: unknown field `hostnam` (did you mean `hostname`?)";
    let patch = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: many # wrong-type: `replicas` must be an integer, not a string
  template:
    spec:
      containers:
      - name: ap # no-image: this patch adds a container `ap` that has no image (did you mean `app`?)";
    assert_commented(&[("kustomization.yaml", kustomization), ("web.yaml", WEB), ("patch.yaml", patch)]);
}

#[test]
fn a_mistake_that_a_patch_corrects_is_none() {
    let patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replcas: null}}";
    assert_commented(&[
        ("kustomization.yaml", "resources: [web.yaml]\npatches: [path: patch.yaml]"),
        ("web.yaml", &WEB.replace("replicas", "replcas")),
        ("patch.yaml", patch),
    ]);
}

#[test]
fn a_patch_is_not_blamed_for_a_container_that_never_had_an_image() {
    let patch = WEB.replace("image: web", "tty: true");
    let web = WEB.replace(", image: web}]", "}] # no-image: the container `app` has no image");
    let kustomization = "resources: [web.yaml]\npatches: [path: patch.yaml]";
    assert_commented(&[("kustomization.yaml", kustomization), ("web.yaml", &web), ("patch.yaml", &patch)]);
}

#[test]
fn only_a_patch_owes_a_custom_resources_container_an_image() {
    let pool = |name: &str, container: &str| {
        let head = format!("apiVersion: example.com/v1\nkind: Pool\nmetadata: {{name: {name}}}");
        format!("{head}\nspec:\n  template:\n    spec:\n      containers:\n      - name: {container}\n")
    };
    let comment = "app # no-image: this patch adds a container `app` that has no image \
                   (no other container is left: a patch may have replaced the list)";
    assert_commented(&[
        ("kustomization.yaml", "resources: [a.yaml, b.yaml]\npatches: [path: patch.yaml]"),
        ("a.yaml", &pool("a", "filled-in-by-the-operator")),
        ("b.yaml", &pool("b", "app").replace("containers", "sidecars")),
        ("patch.yaml", &pool("b", comment)),
    ]);
}

#[test]
fn a_keyword_that_the_server_drops_from_a_schema_is_only_a_warning() {
    let crd = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: as.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: A, plural: as}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties: {spec: {type: array, descriptions: a, items: {type: string, descriptions: a}}}";
    let files = Memory::from_iter([("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", crd)]);
    let engine = Engine::new(files, Options::default());
    let checked = Checker::new(&engine).unwrap().check(engine.build(".").unwrap().objects(), &[]);
    let severities: Vec<_> = checked.diagnostics.iter().map(|one| one.severity().name()).collect();
    assert_eq!(severities, ["error", "warning"]);
}

#[test]
fn values_that_come_later_pass() {
    let objects = "
apiVersion: v1
kind: Service
metadata: {name: flux}
spec:
  type: ${TYPE:=ClusterIP}
  publishNotReadyAddresses: ${EAGER}
  externalIPs: ${ADDRESSES}
  selector: app-${NAME} # wrong-type: `selector` must be a map, not a string
  ports:
  - port: 80${SUFFIX}
  - port: $(PORT) # wrong-type: `port` must be an integer, not a string
---
apiVersion: v1
kind: Secret
metadata: {name: sops}
data:
  password: ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]
sops:
  mac: ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]
---
apiVersion: v1
kind: Secret
metadata: {name: not-sops}
sops: {} # unknown-field: unknown field `sops`";
    assert_commented(&[("kustomization.yaml", "resources: [all.yaml]"), ("all.yaml", objects)]);
}

#[test]
fn the_deepest_schema_fits_the_stack() {
    let schema = format!("{}{{typo: 1}}{}", "{not: ".repeat(980), "}".repeat(980));
    let crd = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: deep}}\n\
         spec:\n  group: example.com\n  scope: Cluster\n  names: {{kind: Deep, plural: deeps}}\n  versions:\n  \
         - {{name: v1, storage: true, schema: {{openAPIV3Schema: {schema}}}}} \
         # unknown-field: unknown field `typo` (did you mean `type`?)"
    );
    assert_commented(&[("kustomization.yaml", "resources: [crd.yaml]"), ("crd.yaml", &crd)]);
}
