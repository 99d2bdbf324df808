mod cluster;
mod quiet;
pub(crate) mod schemas;

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Output, Workspace, repository};

const SHOP: &str = "
-- base/kustomization.yaml
resources: [web.yaml]
-- base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: web
-- prod/kustomization.yaml
resources: [../base]
-- staging/kustomization.yaml
resources: [../base]
";

const MANIFEST: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n";

/// The shop, with a patch in `prod` that sets `spec`.
fn patched(spec: &str) -> Workspace {
    let workspace = Workspace::new(SHOP);
    workspace.write("prod/kustomization.yaml", "resources: [../base]\npatches:\n- path: patch.yaml\n");
    let head = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:";
    workspace.write("prod/patch.yaml", format!("{head}\n  {spec}\n"));
    workspace
}

/// What a terminal would show, and the status. The release is masked, so that the table can be renewed.
fn transcript(workspace: &Workspace, args: &str) -> String {
    let Output { status, stdout, stderr } = workspace.run(&args.split(' ').collect::<Vec<_>>());
    format!("\n{stdout}{stderr}[{status}]").replace(krustomize_check::Release::default().name(), "1.x")
}

/// Each finding as `path:line code: message`.
#[track_caller]
pub(crate) fn briefs(workspace: &Workspace, args: &str) -> Vec<String> {
    let output = workspace.run(&args.split(' ').chain(["--format", "json"]).collect::<Vec<_>>());
    let report: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let brief = |finding: &Value| {
        let (place, text) =
            (&finding["place"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
        format!(
            "{}:{} {}: {}",
            text(&place["path"]),
            place["line"],
            text(&finding["code"]),
            text(&finding["message"])
        )
    };
    report["findings"].as_array().expect("a list of findings").iter().map(brief).collect()
}

#[test]
fn the_bundled_examples_pass() {
    let mut command = Workspace::new("").command();
    let stdout =
        Output::of(command.current_dir(repository()).args(["check", "--strict", "examples"])).success();
    assert!(stdout.ends_with("No errors or warnings in what was checked.\n"), "{stdout}");
}

#[test]
fn a_misspelt_field_points_into_the_patch() {
    let expected = "
error[unknown-field]: unknown field `replcas`
 --> prod/patch.yaml:6:3
  |
6 |   replcas: 3
  |   ^^^^^^^
  |
  = help: did you mean `replicas`?
  = note: in Deployment web, at spec
  = note: in the build of prod

Checked 2 kustomizations with 2 objects against Kubernetes 1.x.
1 error: 1 unknown-field.
[1]";
    let workspace = patched("replcas: 3");
    assert_eq!(transcript(&workspace, "check"), expected);
    assert_eq!(transcript(&workspace, "check . prod ./prod/ --quiet"), expected);
    assert_eq!(workspace.run(&["check", "staging"]).status, 0);
    assert_eq!(workspace.run(&["check", "--allow", "unknown-field"]).status, 0);
}

#[test]
fn a_fault_in_a_base_is_told_once_and_a_broken_overlay_hides_nothing() {
    let workspace = Workspace::new(SHOP);
    workspace.write("base/web.yaml", workspace.read("base/web.yaml") + "        args: [--port, 80]\n");
    workspace.write("dev/kustomization.yaml", "resources: [../bsae]\n");
    let expected = "
error[wrong-type]: an item of `args` must be a string, not a number
  --> base/web.yaml:13:24
   |
13 |         args: [--port, 80]
   |                        ^^
   |
   = help: put it in quotes
   = note: in Deployment web, at spec.template.spec.containers[name=app].args[1]
   = note: in the builds of prod and staging

error: `../bsae` does not exist
 --> dev/kustomization.yaml:1:13
  |
1 | resources: [../bsae]
  |             ^^^^^^^
  |
  = help: did you mean `../base`?
  = note: in the build of dev

Checked 3 kustomizations with 2 objects against Kubernetes 1.x.
1 kustomization did not build.
2 errors: 1 wrong-type, 1 other.
[1]";
    assert_eq!(transcript(&workspace, "check"), expected);
}

#[test]
fn warnings_fail_only_under_strict() {
    let workspace = Workspace::new(SHOP);
    workspace.write("base/extra.yaml", MANIFEST);
    let expected = "
warning[unincluded]: nothing includes `extra.yaml`
 --> base/extra.yaml:2:7
  |
2 | kind: ConfigMap
  |       ^^^^^^^^^
  |
  = help: list it in the kustomization beside it, under `resources` or `patches`, or delete it

Checked 2 kustomizations with 2 objects against Kubernetes 1.x.
1 warning: 1 unincluded.
[0]";
    assert_eq!(transcript(&workspace, "check"), expected);
    assert!(transcript(&workspace, "check --strict").ends_with("1 error: 1 unincluded.\n[1]"));
    assert!(transcript(&workspace, "check --strict --allow unincluded").ends_with("warnings.\n[0]"));
    assert!(!transcript(&workspace, "check prod").contains("unincluded"));
}

#[test]
fn a_misspelt_container_is_an_error_in_the_patch() {
    let expected = "
error[no-image]: this patch adds a container `web` that has no image
 --> prod/patch.yaml:6:41
  |
6 |   template: {spec: {containers: [{name: web}]}}
  |                                         ^^^
  |
  = help: to change a container, use its name: `app`
  = note: in Deployment web, at spec.template.spec.containers[name=web]
  = note: in the build of prod

Checked 2 kustomizations with 2 objects against Kubernetes 1.x.
1 error: 1 no-image.
[1]";
    assert_eq!(transcript(&patched("template: {spec: {containers: [{name: web}]}}"), "check"), expected);
}

#[test]
fn only_forgotten_manifests_are_unincluded() {
    let workspace = Workspace::new(SHOP);
    let kustomization =
        "resources: [../base, gone.yaml]\nconfigMapGenerator: [{name: a, files: [as-data.yaml]}]";
    workspace.write("prod/kustomization.yaml", kustomization);
    workspace.write("prod/as-data.yaml", MANIFEST);
    workspace.write("prod/values.yaml", "replicas: 3\n");
    workspace.write("prod/template.yaml", "{{ if }}: [\n");
    workspace.write("prod/skaffold.yaml", "apiVersion: skaffold/v4\nkind: Config\nmetadata: {name: a}\n");
    workspace.write("prod/samples/elsewhere.yaml", MANIFEST);
    workspace.write("staging/kustomization.yaml", "resorces: [meant.yaml]\n");
    workspace.write("staging/meant.yaml", MANIFEST);
    assert!(transcript(&workspace, "check").ends_with("2 kustomizations did not build.\n2 errors.\n[1]"));
}

#[test]
fn kinds_with_no_schema_are_counted_until_a_crd_is_given() {
    let workspace = Workspace::new(
        "
-- app/kustomization.yaml
resources: [widget.yaml]
-- app/widget.yaml
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, size: big}
-- crds/widget.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Widget}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {size: {type: integer}}}}}]
",
    );
    let expected = "
Checked 1 kustomization with 1 object against Kubernetes 1.x.
No schema for 1 object (`--crd PATH` adds schemas):
     1 Widget (example.com/v1)
No errors or warnings.
[0]";
    assert_eq!(transcript(&workspace, "check --strict"), expected);
    assert!(transcript(&workspace, "check --crd crds").ends_with("1.x.\n1 error: 1 wrong-type.\n[1]"));
    assert!(workspace.run(&["check", "--crd", "crd"]).failure().contains("did you mean `crds`?"));
}

#[test]
fn portable_fails_where_a_repair_is_made() {
    let workspace = patched("paused: {$patch: delete}");
    workspace.write("base/web.yaml", workspace.read("base/web.yaml") + "  paused: true\n");
    assert!(transcript(&workspace, "check --strict").ends_with("No errors or warnings.\n[0]"));
    let portable = transcript(&workspace, "check --portable");
    assert!(
        portable
            .starts_with("\nerror[directive]: `$patch: delete` removes `paused`\n --> prod/patch.yaml:6:")
    );
    assert!(portable.ends_with("1 error: 1 directive.\n[1]"), "{portable}");
    assert_eq!(workspace.run(&["check", "--portable", "staging"]).status, 0);
}

/// The severity, class and code of each finding in a JSON report.
pub(crate) fn findings(output: &Output) -> Vec<String> {
    let report: Value = serde_json::from_str(&output.stdout).expect("the report is JSON");
    let brief = |finding: &Value| {
        ["severity", "class", "code"].map(|key| finding[key].as_str().unwrap_or("null")).join(" ")
    };
    report["findings"].as_array().expect("a list of findings").iter().map(brief).collect()
}

#[test]
fn portable_fails_on_corrections_and_repairs_but_not_on_mistakes() {
    let workspace = Workspace::new(
        "
-- kustomization.yaml
resources: [a.yaml]
nameSuffix: 1
images: [{name: absent, newTag: v1}]
-- a.yaml
apiVersion: example.com/v1
kind: Widget
metadata: {name: a}
day: 2001-01-02
",
    );
    let plain = workspace.ours("check --format json");
    assert_eq!(findings(&plain), ["warning correction respelt-value", "warning mistake unmatched"]);
    assert_eq!(plain.status, 0);
    let portable = workspace.ours("check --portable --format json");
    assert_eq!(
        findings(&portable),
        ["warning mistake unmatched", "error correction respelt-value", "error repair whole-input"]
    );
    assert_eq!(portable.status, 1);
    assert_eq!(workspace.ours("check --portable --quiet --allow whole-input").status, 1);
    assert_eq!(workspace.ours("check --portable --allow whole-input,respelt-value").status, 0);
}

#[test]
fn json_is_one_document() {
    let output = patched("replcas: 3").run(&["check", "--format", "json"]);
    let expected = json!({
        "version": 1,
        "kubernetes": krustomize_check::Release::default().name(),
        "errors": 1,
        "warnings": 0,
        "builds": [{"name": "prod", "built": true, "objects": 1}, {"name": "staging", "built": true, "objects": 1}],
        "withoutSchema": [],
        "notRendered": [],
        "checkedInPart": [],
        "findings": [{
            "severity": "error",
            "code": "unknown-field",
            "class": "invalid",
            "message": "unknown field `replcas`",
            "place": {"path": "prod/patch.yaml", "line": 6, "column": 3},
            "help": "did you mean `replicas`?",
            "notes": ["in Deployment web, at spec"],
            "related": [],
            "chain": [],
            "builds": ["prod"],
        }],
    });
    assert_eq!(serde_json::from_str::<Value>(&output.stdout).unwrap(), expected);
    assert_eq!((output.status, output.stderr.as_str()), (1, ""));
}

#[test]
fn github_gets_annotations_alone() {
    let expected = "
::error file=prod/patch.yaml,line=6,col=3,title=unknown-field::unknown field `replcas`%0Ahelp: did you mean `replicas`?
[1]";
    assert_eq!(transcript(&patched("replcas: 3"), "check --message-format github"), expected);
}

#[test]
fn a_path_with_nothing_to_check_is_an_error() {
    let workspace = Workspace::new(SHOP);
    workspace.write("docs/index.md", "");
    assert!(workspace.run(&["check", "prdo"]).failure().contains("did you mean `prod`?"));
    assert!(workspace.run(&["check", "docs"]).failure().contains("`docs` has no kustomization"));
    assert!(workspace.run(&["check", "base/web.yaml"]).failure().contains("is a file"));
    assert!(
        transcript(&workspace, "check prdo staging")
            .ends_with("1 object against Kubernetes 1.x.\n1 error.\n[1]")
    );
}

#[test]
fn a_secrets_values_are_never_shown() {
    let workspace = Workspace::new(
        "
-- kustomization.yaml
resources: [secret.yaml]
-- secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: hunter2, pin: 271828, nested: [{name: hunter2}]}
stringdata: {token: hunter2}
",
    );
    for args in ["check", "check --format json", "check --message-format github"] {
        let shown = transcript(&workspace, args);
        assert!(shown.contains("`password` is not base64") && shown.contains("`stringData`"), "{shown}");
        assert!(!shown.contains("hunter2") && !shown.contains("271828"), "{shown}");
    }
}

#[test]
fn a_reader_that_leaves_early_does_not_turn_errors_into_success() {
    let workspace = patched("replcas: 3");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = workspace.command().arg("check").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]));
}
