//! What kustomize has no way to say gives the output of the tree that is written out by hand.

use crate::programs::assert_holds;
use crate::support::{Output, Workspace};

/// Checks that the tree `common` builds the same with the `short` files, which `code` is for, as with the `long` ones.
#[track_caller]
fn check(code: &str, common: &str, short: &str, long: &str) {
    let [short, long] = [short, long].map(|own| Workspace::new(&format!("{common}{own}")));
    let kustomize = |tree: &Workspace| Output::of(&mut tree.program("kustomize", "build --enable-helm prod"));
    assert_eq!(short.ours("build --enable-helm --strict prod").success(), kustomize(&long).success());
    kustomize(&short).failure();
    let portable = short.ours("check --enable-helm --portable prod");
    assert_eq!(portable.status, 1);
    assert_holds(&(portable.stdout + &portable.stderr), &[code]);
}

#[test]
#[ignore = "needs kustomize"]
fn keys_of_files() {
    let base = "
-- base/kustomization.yaml
resources: [pod.yaml]
configMapGenerator: [{name: app, files: [app.yaml, app.json, app.toml, app.ini, app.properties, app.env]}]
secretGenerator: [{name: app, files: [app.yaml, app.env]}]
-- base/pod.yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: app, image: web}]
  volumes: [{name: a, configMap: {name: app}}, {name: b, secret: {secretName: app}}]
-- prod/kustomization.yaml
resources: [../base]";
    let files = r#"
-- base/app.yaml
a: 1
---
server:
    log: LEVEL # or debug
-- base/app.json
{ "log": "LEVEL",  "port": 80 }
-- base/app.toml
[server] # ours
log = 'LEVEL'
-- base/app.ini
[server]
log=LEVEL ; or debug
-- base/app.properties
# Ours.
log.level = LEVEL
-- base/app.env
export LOG=LEVEL # this fills 52 bytes or so"#;
    let patch = "
-- prod/kustomization.yaml
resources: [../base]
patches:
- target: {kind: ConfigMap|Secret}
  patch: |
    - {op: replace, path: /data/app.yaml/server/log, value: everything-there-is}
    - {op: replace, path: /data/app.env/LOG, value: everything-there-is}
- target: {kind: ConfigMap}
  patch: |
    - {op: replace, path: /data/app.json/log, value: everything-there-is}
    - {op: replace, path: /data/app.toml/server/log, value: everything-there-is}
    - {op: replace, path: /data/app.ini/server/log, value: everything-there-is}
    - {op: replace, path: /data/app.properties/log.level, value: everything-there-is}";
    let [before, after] = ["info", "everything-there-is"].map(|level| files.replace("LEVEL", level));
    check("inside-file", base, &(before + patch), &after);
}

#[test]
#[ignore = "needs kustomize and helm"]
fn values_of_a_chart() {
    let chart = |version| {
        format!(
            "
-- base/charts/demo-{version}/demo/Chart.yaml
{{apiVersion: v2, name: demo, version: {version}}}
-- base/charts/demo-{version}/demo/values.yaml
{{limits: {{cpu: 1, memory: 1Gi}}, probe: {{path: /}}, zones: [a]}}
-- base/charts/demo-{version}/demo/templates/worker.yaml
{}",
            "apiVersion: example.com/v1\nkind: Worker\nmetadata: {name: {{ .Release.Name }}, namespace: shop}\n\
             spec: {values: {{ toJson .Values }}, version: {{ .Chart.Version }}}"
        )
    };
    let base = |fields| {
        format!(
            "
-- base/kustomization.yaml
helmCharts:
- {{name: demo, repo: 'https://charts.test', releaseName: web, valuesInline: {{limits: {{cpu: 2}}, zones: [b, c]}}, {fields}}}
patches: [{{target: {{kind: Worker}}, patch: '- {{op: add, path: /spec/patched, value: true}}'}}]"
        )
    };
    let (common, values) =
        (chart("1.0.0") + &chart("2.0.0"), "{limits: {memory: 2Gi}, probe: null, zones: [d]}");
    let overlay = "\n-- prod/kustomization.yaml\nnamePrefix: prod-\nresources: [../base]";
    let short =
        format!("{overlay}\nhelmCharts: [{{releaseName: web, version: 2.0.0, valuesInline: {values}}}]");
    let long = format!("{overlay}\n-- base/prod.yaml\n{values}");
    check(
        "chart-amendment",
        &common,
        &(base("version: 1.0.0") + &short),
        &(base("version: 2.0.0, additionalValuesFiles: [prod.yaml]") + &long),
    );
}

const MANY_FILES: &str = "
-- prod/objects/b.yaml
{apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{name: app, image: b, args: []}]}}
-- prod/objects/more/a.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
-- prod/objects/.hidden.yaml
no: object
-- prod/patches/10.yaml
- {op: add, path: /spec/containers/0/args/-, value: ten}
-- prod/patches/9.yaml
- {op: add, path: /spec/containers/0/args/-, value: nine}
-- prod/settings/a.conf
-- prod/settings/b.conf
-- parts/x/kustomization.yaml
{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, namePrefix: x-}
-- parts/y/kustomization.yaml
{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, namePrefix: y-}";

const PATTERNS: &str = "
-- prod/kustomization.yaml
resources: ['objects/**/*.yaml']
components: ['../parts/*']
patches: [{path: 'patches/*', target: {kind: Pod}}]
configMapGenerator: [{name: settings, files: ['settings/*.conf']}]";

#[test]
#[ignore = "needs kustomize"]
fn patterns() {
    let long = "
-- prod/kustomization.yaml
resources: [objects/b.yaml, objects/more/a.yaml]
components: [../parts/x, ../parts/y]
patches: [{path: patches/10.yaml, target: {kind: Pod}}, {path: patches/9.yaml, target: {kind: Pod}}]
configMapGenerator: [{name: settings, files: [settings/a.conf, settings/b.conf]}]";
    check("path-pattern", MANY_FILES, PATTERNS, long);
}

#[test]
fn localize_copies_what_patterns_match_and_no_link_is_followed_in_a_circle() {
    let workspace = Workspace::new(&format!("{MANY_FILES}{PATTERNS}"));
    std::os::unix::fs::symlink("..", workspace.path("prod/objects/more/up")).unwrap();
    workspace.ours("localize prod copy --scope .").success();
    assert_eq!(workspace.names_in("copy/prod/objects"), ["b.yaml", "more"]);
    assert_eq!(workspace.read("copy/prod/kustomization.yaml"), workspace.read("prod/kustomization.yaml"));
    assert_eq!(workspace.ours("build copy/prod").success(), workspace.ours("build prod").success());
}
