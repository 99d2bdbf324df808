//! Quick fixes, overrides and live documents.

use std::process::Command;

use serde_json::{Value, json};

use super::SHOP;
use super::client::Editor;
use crate::support::Output;

/// The action whose title starts with `title`.
#[track_caller]
fn action(editor: &mut Editor, path: &str, marked: &str, title: &str) -> Value {
    let mut params = editor.at(path, marked);
    params["range"] = json!({ "start": params["position"], "end": params["position"] });
    params["context"] = json!({ "diagnostics": [] });
    let all = editor.request("textDocument/codeAction", params);
    let is_wanted = |one: &&Value| one["title"].as_str().is_some_and(|own| own.starts_with(title));
    all.as_array().expect("a list").iter().find(is_wanted).cloned().unwrap_or_default()
}

#[track_caller]
fn run(editor: &mut Editor, path: &str, marked: &str, title: &str) {
    let command = action(editor, path, marked, title)["command"].clone();
    editor.request("workspace/executeCommand", command);
}

#[test]
fn each_did_you_mean_has_a_fix() {
    for (path, right, wrong) in [
        ("prod/kustomization.yaml", "namePrefix", "nameP|refx"),
        ("prod/kustomization.yaml", "scale.yaml", "scale.y|ml"),
        ("prod/kustomization.yaml", "shop/web", "shop/w|be"),
        ("prod/scale.yaml", "name: web", "name: w|be"),
        (
            "prod/scale.yaml",
            "kind: Deployment\nmetadata:\n  name: web",
            "kind: Deploymnt\nmetadata:\n  name: w|eb",
        ),
        ("prod/scale.yaml", "replicas", "rep|lica"),
        ("base/web.yaml", "apiVersion: v1\nkind", "|apiVersion: v1\nknd"),
        ("base/web.yaml", "      containers:", "      con|tainer:"),
        ("dev/kustomization.yaml", "kind: Service\n    name: web", "ki|nd: Service\n    name: wbe"),
        ("dev/kustomization.yaml", "ports/0", "por|t/0"),
        ("dev/kustomization.yaml", "op: replace", "op: rep|lase"),
        (
            "base/web.yaml",
            "        resources:\n          limits:\n            memory: 1Gi",
            "        resources:\n        lim|its:\n          memory: 1Gi",
        ),
    ] {
        for end in ["\n", "\r\n"] {
            let mut editor = Editor::new(SHOP);
            let [text, right, wrong] =
                [editor.text(path).as_str(), right, wrong].map(|text| text.replace('\n', end));
            editor.set(path, &text.replacen(&right, &wrong.replace('|', ""), 1));
            let fix = action(&mut editor, path, &wrong, "");
            assert_eq!(fix["kind"], "quickfix", "{wrong}: {:?}", editor.findings());
            editor.apply(&fix["edit"]);
            assert_eq!(editor.text(path), text);
        }
    }
}

#[test]
fn a_deprecated_field_is_replaced_unless_that_changes_the_output() {
    let path = "prod/kustomization.yaml";
    let mut editor = Editor::new(SHOP);
    let text = editor.text(path);
    editor.replace(path, "patches:\n- path: scale.yaml", "patchesStrategicMerge:\n- scale.yaml");
    let fix = action(&mut editor, path, "patchesStra|tegicMerge", "Replace");
    editor.apply(&fix["edit"]);
    assert_eq!(editor.text(path), text);

    let late = "patchesJson6902:\n- target: {kind: Service, name: prod-web}\n  patch: '[{\"op\": \"add\", \"path\": \"/spec/type\", \"value\": \"NodePort\"}]'\n";
    editor.set(path, &format!("{text}{late}"));
    let fix = action(&mut editor, path, "patchesJs|on6902", "Replace");
    assert_eq!(
        (&fix["edit"], &fix["disabled"]["reason"]),
        (&Value::Null, &json!("it would change the output of `prod`"))
    );

    editor.replace("base/web.yaml", "--quiet", "$(SERVICE)");
    editor.set("dev/kustomization.yaml", "resources: [../base]\nvars:\n- name: SERVICE\n  objref: {apiVersion: v1, kind: Service, name: web}\n");
    let fix = action(&mut editor, "dev/kustomization.yaml", "va|rs", "Replace");
    editor.apply(&fix["edit"]);
    assert!(editor.text("dev/kustomization.yaml").contains("replacements:"));
}

#[test]
fn an_override_is_the_smallest_patch_and_is_listed() {
    let mut editor = Editor::new(SHOP);
    run(&mut editor, "base/web.yaml", "memory: 1|Gi", "Override this in prod");
    editor.apply_requested_edit();
    let patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  template:\n    spec:
      containers:\n      - name: app\n        resources:\n          limits:\n            memory: 1Gi\n";
    assert_eq!(editor.text("prod/web-memory.yaml"), patch);
    assert!(editor.text("prod/kustomization.yaml").contains("- path: scale.yaml\n- path: web-memory.yaml\n"));
    let shown = editor.last("window/showDocument");
    assert_eq!(
        editor.describe(&editor.path(&shown["uri"]), &shown["selection"]),
        "prod/web-memory.yaml:12 1Gi"
    );

    // A merge patch would replace this list whole.
    run(&mut editor, "base/web.yaml", "--qu|iet", "Override this in dev");
    editor.apply_requested_edit();
    let patch = "- op: replace\n  path: /spec/template/spec/containers/0/args/0\n  value: --quiet\n";
    assert_eq!(editor.text("dev/web-args.yaml"), patch);
    assert_eq!(editor.findings(), [""; 0]);
}

#[test]
fn an_override_that_would_do_nothing_is_refused() {
    let mut editor = Editor::new(SHOP);
    run(&mut editor, "base/web.yaml", "image: sh|op", "Override this in prod");
    let message = editor.last("window/showMessage")["message"].to_string();
    assert!(message.contains("`images` at prod/kustomization.yaml:8 sets it after every patch"), "{message}");
    assert_eq!(action(&mut editor, "base/web.yaml", "name: w|eb", "Override"), Value::Null);
}

/// Runs the action, and gives the URI of the document that it shows.
pub(super) fn show(editor: &mut Editor, title: &str) -> Value {
    run(editor, "base/web.yaml", "|spec", title);
    editor.last("window/showDocument")["uri"].clone()
}

pub(super) fn content(editor: &mut Editor, uri: &Value) -> String {
    editor.request("workspace/textDocumentContent", json!({ "uri": uri }))["text"]
        .as_str()
        .expect("a text")
        .to_owned()
}

fn wait_for_refresh(editor: &mut Editor) {
    editor.wait_for(|_, message| message["method"] == "workspace/textDocumentContent/refresh");
}

#[test]
fn the_output_of_a_target_follows_the_typing() {
    let mut editor = Editor::new(&SHOP.replace("secretGenerator:\n- name: login", "- name: login"));
    let uri = show(&mut editor, "Show the output of prod");
    let built = editor.files.run(&["build", "prod"]).success();
    assert_eq!(content(&mut editor, &uri), built);
    editor.replace("prod/scale.yaml", "replicas: 5", "replicas: 7");
    wait_for_refresh(&mut editor);
    assert_eq!(content(&mut editor, &uri), built.replace("replicas: 5", "replicas: 7"));
    editor.replace("prod/scale.yaml", "name: web", "name: wbe");
    wait_for_refresh(&mut editor);
    let broken = content(&mut editor, &uri);
    let (comment, objects) = broken.split_once('\n').unwrap();
    assert!(
        comment.starts_with("# This does not build") && comment.ends_with("no object matches this patch")
    );
    assert_eq!(objects, built.replace("replicas: 5", "replicas: 7"));
}

pub(super) fn commit_all(files: &crate::support::Workspace) {
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "all"]] {
        let mut git = Command::new("git");
        git.current_dir(files.path("")).args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        Output::of(git.args(args)).success();
    }
}

#[test]
#[ignore = "needs git"]
fn the_diff_against_git_follows_the_typing_and_hides_secrets() {
    let files = crate::support::Workspace::new(SHOP);
    commit_all(&files);
    let mut editor = Editor::with(files, |_| {});
    let uri = show(&mut editor, "Show the changes to prod");
    assert_eq!(content(&mut editor, &uri), "# No changes since HEAD.\n");
    editor.replace("prod/scale.yaml", "replicas: 5", "replicas: 7");
    editor.replace("base/kustomization.yaml", "hunter2canary", "hunter3canary");
    while !content(&mut editor, &uri).contains("kind: Secret") {
        wait_for_refresh(&mut editor);
    }
    let diff = content(&mut editor, &uri);
    assert!(diff.contains("-  replicas: 5\n+  replicas: 7\n"), "{diff}");
    assert!(!diff.contains("canary") && !diff.contains("aHVudGVy"), "{diff}");
}
