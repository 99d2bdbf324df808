//! Completion, in text that does not parse yet.

use serde_json::Value;

use super::client::Editor;
use super::{FLEET, SHOP};

const OVERLAY: &str = "prod/kustomization.yaml";
const PATCH: &str = "prod/scale.yaml";

/// Types `marked` in the place of `old`, and asks at its `|`.
#[track_caller]
fn offers(editor: &mut Editor, path: &str, old: &str, marked: &str) -> Vec<Value> {
    editor.set(path, &editor.files.read(path));
    editor.findings();
    let (before, after) = marked.rsplit_once('|').expect("a mark");
    editor.replace(path, old, &format!("{before}§{after}"));
    let params = editor.at(path, "|§");
    editor.replace(path, "§", "");
    editor.request("textDocument/completion", params).as_array().expect("a list").clone()
}

#[track_caller]
fn labels(editor: &mut Editor, path: &str, old: &str, marked: &str) -> String {
    let all = offers(editor, path, old, marked);
    all.iter().map(|offer| offer["label"].as_str().expect("a text")).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_fields_of_a_kustomization() {
    let mut editor = Editor::new(SHOP);
    let top = labels(&mut editor, OVERLAY, "patches:", "name|\npatches:");
    assert!(
        top.contains("nameSuffix namespace") && !top.contains("namePrefix") && !top.contains("bases"),
        "{top}"
    );
    assert_eq!(labels(&mut editor, OVERLAY, "scale.yaml", "scale.yaml\n  |"), "options patch target");
    assert_eq!(
        labels(&mut editor, OVERLAY, "- name: shop/web", "- name: a\n- |"),
        "digest name newName tagSuffix"
    );
}

#[test]
fn paths_kinds_names_and_images() {
    let mut editor = Editor::new(SHOP);
    for (old, marked, expected) in [
        ("- ../base", "- ../base\n- ../|", "dev prod"),
        ("scale.yaml", "|", "scale.yaml .."),
        ("\n- ../base", " [../base/w|]", "web.yaml"),
        ("scale.yaml", "scale.yaml\n  target:\n    kind: |", "ConfigMap Deployment Secret Service"),
        ("scale.yaml", "scale.yaml\n  target: {kind: Secret, name: |}", "login"),
        ("name: shop/web", "name: sh|", "shop/web"),
        ("images:", "replicas:\n- name: |\nimages:", "web"),
    ] {
        assert_eq!(labels(&mut editor, OVERLAY, old, marked), expected, "{marked}");
    }
    let mut editor = Editor::new(FLEET);
    assert_eq!(labels(&mut editor, "clusters/main/apps.yaml", "./apps", "./|"), "apps argo clusters tools");
}

#[test]
fn the_fields_of_a_patch_come_from_its_object_and_then_from_the_schema() {
    let mut editor = Editor::new(SHOP);
    let fields = labels(&mut editor, PATCH, "replicas: 5", "replicas: 5\n  te|");
    assert!(fields.starts_with("selector template minReadySeconds"), "{fields}");
    let pod = "template:\n    spec:\n      containers:\n      - name: ";
    assert_eq!(labels(&mut editor, PATCH, "replicas: 5", &format!("{pod}|")), "app");
    let container = offers(&mut editor, PATCH, "replicas: 5", &format!("{pod}app\n        |"));
    assert_eq!([&container[0]["label"], &container[0]["detail"]], ["image", "shop/web:1.0"]);
    assert_eq!(labels(&mut editor, PATCH, "replicas: 5", "strategy: {type: |}"), "Recreate RollingUpdate");
    assert_eq!(labels(&mut editor, PATCH, "name: web", "name: |"), "web");
}

#[test]
fn json_paths_follow_the_real_object() {
    let mut editor = Editor::new(SHOP);
    let (path, old) = ("dev/kustomization.yaml", "/spec/ports/0/port");
    assert!(labels(&mut editor, path, old, "|").starts_with("/apiVersion /kind /metadata /spec"));
    assert_eq!(labels(&mut editor, path, old, "/spec/ports/|"), "0 -");
    assert!(labels(&mut editor, path, old, "/spec/ports/0/|").starts_with("port appProtocol"));
    assert_eq!(labels(&mut editor, path, "op: replace", "op: |"), "add remove replace move copy test");

    let mut editor = Editor::new(
        &SHOP.replace("    kind: Service", "    kind: Deployment").replace(old, "/spec/replicas"),
    );
    let containers = "/spec/template/spec/containers/";
    assert_eq!(labels(&mut editor, path, "/spec/replicas", &format!("{containers}|")), "0 [name=app] -");
    let fields = offers(&mut editor, path, "/spec/replicas", &format!("{containers}[name=app]/im|g"));
    editor.apply_text_edit(path, &fields[1]["textEdit"]);
    assert!(editor.text(path).contains(&format!("path: {containers}[name=app]/image\n")));
}
