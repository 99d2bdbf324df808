use crate::support::{Tree, tree};

/// Copies `source`, a field of the object A, into `target` of the object B, which holds `fields`.
fn replaced(source: &str, fields: &str, target: &str) -> Tree {
    let replacement = format!(
        "{{source: {{kind: A, fieldPath: {source}}}, targets: [{{select: {{kind: B}}, fieldPaths: {target}}}]}}"
    );
    let a = "{kind: A, metadata: {name: a}, text: x/y, number: 5, list: [{name: n, v: 1}], empty: []}";
    tree(&format!(
        "\n-- k\nresources: [all.yaml]\nreplacements: [{replacement}]\n-- all.yaml\n{a}\n---\nkind: B\nmetadata: {{name: b}}\n{fields}"
    ))
}

#[test]
fn a_scalar_keeps_its_type_where_the_text_fits() {
    let fields = "v: {s: old, i: 1, n: null}";
    assert_eq!(replaced("number", fields, "[v.s, v.i, v.n]").json("B", "v"), r#"{"i":5,"n":5,"s":"5"}"#);
    assert_eq!(
        replaced("text", fields, "[v.s, v.i, v.n]").json("B", "v"),
        r#"{"i":"x/y","n":"x/y","s":"x/y"}"#
    );
}

#[test]
fn a_target_selector_is_a_pattern_and_a_source_selector_is_exact() {
    let tree = replaced(
        "'list.[name=n].v'",
        "v: [{name: apps, k: 0}, {name: my-app, k: 0}, {name: db, k: 0}]",
        "['v.[name=app].k']",
    );
    assert_eq!([0, 1, 2].map(|at| tree.json("B", &format!("v.{at}.k"))), ["1", "1", "0"]);
}

#[test]
fn delimiters_pick_and_splice_parts() {
    for (index, result) in [(-1, "y:a:b"), (1, "a:y"), (5, "a:b:y")] {
        let tree = replaced(
            "text, options: {delimiter: /, index: 1}",
            "v: a:b",
            &format!("[v], options: {{delimiter: ':', index: {index}}}"),
        );
        assert_eq!(tree.json("B", "v"), format!("\"{result}\""));
    }
}

#[test]
fn create_makes_maps_lists_and_items_even_under_null() {
    let tree = replaced("text", "v: null", "['v.[a.b].items.[name=^new$].value'], options: {create: true}");
    assert_eq!(tree.json("B", "v"), r#"{"a.b":{"items":[{"name":"new","value":"x/y"}]}}"#);
}

#[test]
fn embedded_json_and_yaml_are_edited() {
    assert_eq!(
        replaced("text", r#"v: '{"z": 1, "a": "old"}'"#, "[v.a]").json("B", "v"),
        r#""{\"a\":\"x/y\",\"z\":1}""#
    );
    let yaml = "v: |\n  z:   1 # kept\n  a: host:80";
    assert_eq!(
        replaced("number", yaml, "[v.a], options: {delimiter: ':', index: 1}").json("B", "v"),
        r#""z: 1 # kept\na: host:5""#
    );
}

#[test]
fn a_rejected_object_is_left_alone() {
    assert_eq!(replaced("text", "v: old", "[v], reject: [{name: b}]").json("B", "v"), r#""old""#);
}

#[test]
fn a_path_that_finds_nothing_is_an_error() {
    assert!(replaced("txet", "v: 1", "[v]").error().contains("did you mean `text`?"));
    assert!(replaced("empty.-", "v: 1", "[v]").error().contains("cannot find `-` in the path `empty.-`"));
    assert!(replaced("text", "v: null", "[v.deeper]").error().contains("create: true"));
}
