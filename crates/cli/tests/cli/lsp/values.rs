//! Hovers and hints.

use serde_json::json;

use super::client::Editor;
use super::{FLEET, SHOP};

/// The hover as plain text.
#[track_caller]
fn hover(editor: &mut Editor, path: &str, marked: &str) -> String {
    let answer = editor.ask("hover", path, marked);
    let text = answer["contents"]["value"].as_str().unwrap_or_default().replace(&editor.uri(""), "");
    text.replace(['`', '*'], "")
}

fn hints(editor: &mut Editor, path: &str) -> Vec<String> {
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 999, "character": 0 } });
    let all = editor.request(
        "textDocument/inlayHint",
        json!({ "textDocument": { "uri": editor.uri(path) }, "range": range }),
    );
    let describe = |hint: &serde_json::Value| {
        let start = json!({ "line": hint["position"]["line"], "character": 0 });
        let line = editor.describe(path, &json!({ "start": start, "end": hint["position"] }));
        format!(
            "{} {}",
            line.split_once(' ').expect("a place").1.trim(),
            hint["label"].as_str().expect("a text")
        )
    };
    all.as_array().expect("a list").iter().map(describe).collect()
}

#[test]
fn a_hover_gives_the_value_in_each_overlay_and_who_set_it() {
    let mut editor = Editor::new(SHOP);
    let replicas = "spec.replicas of Deployment\n
- dev: 1, set by resource at [base/web.yaml:6](base/web.yaml#L6)
- prod: 5, set by patch at [prod/scale.yaml:6](prod/scale.yaml#L6)";
    assert_eq!(hover(&mut editor, "base/web.yaml", "rep|licas: 1"), replicas);
    assert_eq!(hover(&mut editor, "base/web.yaml", "replicas: |1"), replicas);
    editor.replace("prod/scale.yaml", "replicas: 5", "replicas: null");
    assert!(hover(&mut editor, "base/web.yaml", "rep|licas").contains("- prod: deleted by patch"));
}

#[test]
fn a_hover_works_wherever_a_value_is_set() {
    let mut editor = Editor::new(SHOP);
    for (path, marked, expected) in [
        ("prod/scale.yaml", "rep|licas", "- prod: 5, set by patch"),
        ("prod/kustomization.yaml", "new|Tag", "- prod: shop/web:2.0, set by images"),
        ("prod/kustomization.yaml", "name|Prefix", "prod-web"),
        ("dev/kustomization.yaml", "value: 80|80", "- dev: 8080, set by patch"),
        ("dev/kustomization.yaml", "/spec/po|rts", "- dev: 8080, set by patch"),
        ("base/kustomization.yaml", "LOG=|info", "data.LOG of ConfigMap"),
        ("base/web.yaml", "name: sett|ings", "- prod: prod-settings-"),
        ("base/web.yaml", "lim|its:", r#"- dev: {"memory":"1Gi"}"#),
        ("base/web.yaml", "- po|rt: 80", "- dev: 8080"),
    ] {
        let text = hover(&mut editor, path, marked);
        assert!(text.contains(expected), "{marked}: {text}");
    }
    let text = hover(&mut Editor::new(FLEET), "apps/site.yaml", "u|rl");
    assert!(
        text.contains("- clusters/main: flux-system/apps: https://shop.example.com/, set by substitute"),
        "{text}"
    );
}

#[test]
fn a_hover_says_when_a_part_of_the_target_is_left_out() {
    let mut editor = Editor::new(&SHOP.replace("replicas: 5", "replicas: [5"));
    let text = hover(&mut editor, "base/web.yaml", "rep|licas");
    let marked: Vec<bool> = text.lines().skip(2).map(|line| line.ends_with("what does not build)")).collect();
    assert_eq!(marked, [false, true], "{text}");
}

#[test]
fn a_hint_marks_each_value_that_an_overlay_overrides() {
    let mut editor = Editor::new(SHOP);
    let expected = [
        "name: web → prod: prod-web",
        "replicas: 1 → prod: 5",
        "image: shop/web:1.0 → prod: shop/web:2.0",
        "name: web → prod: prod-web",
        "- port: 80 → dev: 8080",
    ];
    assert_eq!(hints(&mut editor, "base/web.yaml"), expected);
    assert_eq!(hints(&mut editor, "prod/scale.yaml"), [""; 0]);
    editor.replace("prod/kustomization.yaml", "images:", "replicas: [{name: web, count: 9}]\nimages:");
    assert_eq!(hints(&mut editor, "prod/scale.yaml"), ["replicas: 5 → prod: 9"]);
}
