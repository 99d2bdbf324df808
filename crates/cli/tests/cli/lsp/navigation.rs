//! Definitions and references.

use super::client::Editor;
use super::{FLEET, SHOP};

#[track_caller]
fn places(editor: &mut Editor, method: &str, path: &str, marked: &str) -> String {
    let answer = editor.ask(method, path, marked);
    let place = |one: &serde_json::Value| {
        format!(
            "{}:{}",
            editor.path(&one["uri"]),
            one["range"]["start"]["line"].as_u64().expect("a number") + 1
        )
    };
    answer.as_array().expect("a list").iter().map(place).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_is_named_leads_to_where_it_is_written() {
    let mut editor = Editor::new(SHOP);
    for (path, marked, expected) in [
        ("prod/kustomization.yaml", "../ba|se", "base/kustomization.yaml:1"),
        ("prod/kustomization.yaml", "sca|le.yaml", "prod/scale.yaml:1"),
        ("prod/scale.yaml", "name: w|eb", "base/web.yaml:1"),
        ("prod/scale.yaml", "rep|licas", "base/web.yaml:6"),
        ("dev/kustomization.yaml", "kind: Ser|vice", "base/web.yaml:24"),
        ("dev/kustomization.yaml", "/spec/po|rts", "base/web.yaml:30"),
        ("base/web.yaml", "name: sett|ings", "base/kustomization.yaml:4"),
        ("base/web.yaml", "name: a|pp", ""),
    ] {
        assert_eq!(places(&mut editor, "definition", path, marked), expected, "{marked}");
    }
    editor.replace("base/kustomization.yaml", "- web.yaml", "- w*.yaml");
    assert_eq!(places(&mut editor, "definition", "base/kustomization.yaml", "w*|.yaml"), "base/web.yaml:1");
}

#[test]
fn so_do_the_variables_and_paths_of_flux_and_argo_cd() {
    let mut editor = Editor::new(FLEET);
    for (path, marked, expected) in [
        ("apps/site.yaml", "${do|main}", "clusters/main/apps.yaml:11"),
        ("apps/site.yaml", "https://sh|op", ""),
        ("clusters/main/apps.yaml", "./ap|ps", "apps/kustomization.yaml:1"),
        ("argo/tools.yaml", "path: to|ols", "tools/kustomization.yaml:1"),
    ] {
        assert_eq!(places(&mut editor, "definition", path, marked), expected, "{marked}");
    }
    let ways = "apps/kustomization.yaml:1 clusters/main/apps.yaml:7";
    assert_eq!(places(&mut editor, "references", "apps/site.yaml", "name: si|te"), ways);
}

#[test]
fn references_are_the_patches_and_overlays_that_touch_an_object() {
    let mut editor = Editor::new(SHOP);
    let of_deployment = "base/kustomization.yaml:2 dev/kustomization.yaml:2 prod/kustomization.yaml:2 \
                         prod/kustomization.yaml:3 prod/kustomization.yaml:8 prod/scale.yaml:1";
    assert_eq!(places(&mut editor, "references", "base/web.yaml", "kind: Dep|loyment"), of_deployment);
    let of_service = "base/kustomization.yaml:2 dev/kustomization.yaml:2 dev/kustomization.yaml:8 \
                      prod/kustomization.yaml:2 prod/kustomization.yaml:3";
    assert_eq!(places(&mut editor, "references", "base/web.yaml", "kind: Ser|vice"), of_service);
    let of_file = places(&mut editor, "references", "base/kustomization.yaml", "web.y|aml");
    assert!(
        of_file.contains("dev/kustomization.yaml:8") && of_file.contains("prod/scale.yaml:1"),
        "{of_file}"
    );
}
