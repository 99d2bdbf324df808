//! JSON patches in a build. Agreement with the RFC is a property test of `krustomize-patch`.

use crate::support::{Tree, tree};

fn patched(spec: &str, operations: &str) -> Tree {
    tree("\n-- k\nresources: [a.yaml]\npatches: [{path: patch.yaml, target: {kind: A}}]")
        .with("a.yaml", format!("kind: A\nmetadata: {{name: a}}\nspec:\n  {spec}\n"))
        .with("patch.yaml", operations)
}

#[test]
fn one_append_serves_filled_empty_null_and_missing_lists() {
    for (spec, result) in
        [("list: [1]", "[1,2]"), ("list: []", "[2]"), ("list: null", "[2]"), ("list:", "[2]"), ("", "[2]")]
    {
        assert_eq!(patched(spec, "- {op: add, path: /spec/list/-, value: 2}").json("A", "spec.list"), result);
    }
}

#[test]
fn add_makes_absent_maps() {
    assert_eq!(
        patched("{}", "[{op: add, path: /spec/a/b~1c/d, value: 1}]").json("A", "spec"),
        r#"{"a":{"b/c":{"d":1}}}"#
    );
}

#[test]
fn a_selector_picks_exactly_one_item() {
    let list = "list: [{name: ab}, {name: a, v: 1}, {name: twin}, {name: twin}]";
    assert_eq!(
        patched(list, "- {op: replace, path: '/spec/list/[name=a]/v', value: 2}").json("A", "spec.list.1.v"),
        "2"
    );
    assert!(
        patched(list, "- {op: remove, path: '/spec/list/[name=twni]'}")
            .error()
            .contains("did you mean `twin`?")
    );
    assert!(
        patched(list, "- {op: remove, path: '/spec/list/[name=twin]'}").error().contains("2 items match")
    );
}

#[test]
fn a_map_key_that_looks_like_a_selector_wins() {
    assert_eq!(
        patched("{'[a=b]': 1, c: 2}", "- {op: remove, path: '/spec/[a=b]'}").json("A", "spec"),
        r#"{"c":2}"#
    );
}

#[test]
fn kustomizes_leniencies_hold() {
    let operations = "- {op: replace, path: /spec/new, value: yes}\n- {op: remove, path: /spec/list/-1}";
    assert_eq!(patched("list: [1, 2]", operations).json("A", "spec"), r#"{"list":[1],"new":true}"#);
    assert!(
        patched("{}", "- {op: remove, path: /spec/absent}")
            .error()
            .contains("the object has no `/spec/absent`")
    );
}

#[test]
fn large_integers_pass_unrounded() {
    assert_eq!(
        patched("big: 9007199254740993", "- {op: add, path: /x, value: 1}").json("A", "spec.big"),
        "9007199254740993"
    );
}

#[test]
fn a_second_document_and_a_missing_slash_warn() {
    let tree = patched("{}", "- {op: add, path: spec/a, value: 1}\n---\n- {op: add, path: /b, value: 1}");
    assert_eq!(tree.json("A", "a"), "1");
    assert_eq!(tree.warnings(), ["ignored-text patch.yaml:3", "ignored-text patch.yaml:1"]);
}

#[test]
fn references_follow_a_rename_under_patches_and_under_patches_json6902() {
    for field in ["patches", "patchesJson6902"] {
        let tree = tree(
            "
-- all.yaml
{apiVersion: v1, kind: ServiceAccount, metadata: {name: old}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {serviceAccountName: old}}",
        );
        let patch = "{target: {name: old}, patch: '[{op: replace, path: /metadata/name, value: new}]'}";
        let tree = tree.with("kustomization.yaml", format!("resources: [all.yaml]\n{field}: [{patch}]"));
        assert_eq!(tree.json("Pod", "spec.serviceAccountName"), r#""new""#);
    }
}

#[test]
fn a_slip_in_a_path_does_not_become_data_in_silence() {
    let add = |path: &str| patched("list: [{name: a}]", &format!("- {{op: add, path: '{path}', value: v}}"));
    assert!(add("/metadata/annotations/example.com/key").error().contains("as `~1`"));
    assert!(add("/spec/list[name=a]/v").error().contains("before the selector"));
    assert_eq!(add("/spec/absent/0").warnings(), ["unmatched patch.yaml:1"]);
    assert!(patched("a: {}", "- {op: move, from: /spec/a, path: /spec/a/b}").error().contains("into itself"));
    assert_eq!(patched("{}", "- {op: add, path: /v, values: 1}").warnings(), ["ignored-text patch.yaml:1"]);
}

#[test]
fn an_object_cannot_lose_its_name_but_may_trade_it_for_generate_name() {
    assert!(
        patched("{}", "- {op: remove, path: /metadata/name}")
            .error()
            .contains("ends up with no `metadata.name`")
    );
    let moved = patched("{}", "--- [{op: move, from: /metadata/name, path: /metadata/generateName}]");
    assert_eq!(moved.json("A", "metadata"), r#"{"generateName":"a"}"#);
}

#[test]
fn a_null_annotation_is_deleted() {
    assert_eq!(
        patched("{}", "- {op: add, path: /metadata/annotations/k, value: null}").json("A", "metadata"),
        r#"{"name":"a"}"#
    );
}

#[test]
fn a_path_is_read_as_leniently_as_in_kustomize() {
    for (path, spec) in [
        ("/spec/a~b", "{'a~b':0,'l':[1,2]}"),
        ("/spec/a~", "{'a~':0,'l':[1,2]}"),
        ("/spec/a~01~~1é~é", "{'a~1~/é~é':0,'l':[1,2]}"),
        ("/spec/", "{'':0,'l':[1,2]}"),
        ("skipped/spec/a", "{'a':0,'l':[1,2]}"),
        ("/spec/l/-2", "{'l':[1,0,2]}"),
        ("/spec/l/01", "{'l':[1,0,2]}"),
    ] {
        let tree = patched("l: [1, 2]", &format!("- {{op: add, path: '{path}', value: 0}}"));
        tree.is_same(("A", "spec"), spec);
    }
    assert!(patched("{}", "- {op: add, path: spec, value: 0}").error().contains("must start with `/`"));
}

#[test]
fn a_null_label_is_deleted() {
    let operations = "[{op: add, path: /metadata/labels, value: {a: x, b: y2}}, {op: replace, path: /metadata/labels/a, value: null}]";
    assert_eq!(patched("{}", operations).json("A", "metadata.labels"), r#"{"b":"y2"}"#);
}

#[test]
fn a_parent_that_is_like_a_sibling_on_purpose_is_made() {
    let add = |sibling: &str, name: &str| {
        patched(&format!("{sibling}: [1]"), &format!("- {{op: add, path: /spec/{name}/-, value: 2}}"))
    };
    for (sibling, name) in
        [("ingress", "egress"), ("include", "exclude"), ("ipv4", "ipv6"), ("node", "node2")]
    {
        assert_eq!(add(sibling, name).json("A", &format!("spec.{name}")), "[2]");
    }
    for name in ["olumes", "Volumes", "volums", "vlomues"] {
        assert!(add("volumes", name).error().contains("did you mean `volumes`?"), "{name}");
    }
}
