//! Replacements, and the expressions of selectors.

use super::{CONFIG, NONE, POD, WIDGET, json_patch, notes, over, replacement};

#[test]
fn an_item_that_is_made_for_an_anchored_pattern() {
    let made = |name| {
        let target =
            format!("{{select: {{}}, options: {{create: true}}, fieldPaths: ['items.[name={name}].a']}}");
        notes(
            &format!("replacements: [{{source: {{name: a}}, targets: [{target}]}}]"),
            &format!("{CONFIG}items: []"),
        )
    };
    assert_eq!(made("^b$"), ["no-crash kustomization.yaml:2"]);
    assert_eq!(made("b"), NONE);
}

#[test]
fn a_selector_takes_gos_quoted_literals() {
    let patch =
        |name: &str| over(&json_patch("{op: add, path: /x, value: 1}").replace("kind: Widget", name), WIDGET);
    assert_eq!(patch(r"name: '\Qw\E|z'").json("Widget", "x"), "1");
    assert_eq!(patch(r"name: '\Q.\E'").json("Widget", "x"), "absent");
}

#[test]
fn a_wildcard_over_items_of_another_shape() {
    let step = "replacements: [{sourceValue: b, targets: [{select: {name: a}, fieldPaths: ['x.*.k']}]}]";
    assert_eq!(notes(step, &format!("{CONFIG}x: [{{k: a}}, [a]]")), ["shape kustomization.yaml:2"]);
    assert_eq!(notes(step, &format!("{CONFIG}x: [{{k: a}}, {{other: a}}]")), NONE);
}

#[test]
fn a_replacements_path_that_only_we_can_follow() {
    let config = format!("{CONFIG}data: {{'9000': a, a.b: c, k: v}}\nlist: [a]");
    for path in ["data.9000", "data.[k]", "data..k", "list.[0]", "list.-"] {
        assert_eq!(
            notes(&replacement("sourceValue: x", path, ""), &config),
            ["whole-input kustomization.yaml:2"],
            "{path}"
        );
    }
    let copy = |path| {
        notes(&replacement(&format!("source: {{name: a, fieldPath: '{path}'}}"), "data.k", ""), &config)
    };
    assert_eq!(copy("data.9000"), ["whole-input kustomization.yaml:2"]);
    for path in ["data.[a.b]", ".data.k", "list.-"] {
        assert_eq!(copy(path), NONE, "{path}");
    }
}

#[test]
fn a_replacement_creates_no_key_for_a_wildcard_and_takes_no_dash_for_an_append() {
    let config = format!("{CONFIG}data: {{k: v}}\nlist: [a]");
    let error = |path| over(&replacement("sourceValue: x", path, "create: true"), &config).error();
    assert!(error("data.*").contains("not for the keys of a map"));
    assert!(error("list.-").contains("write the index `1`"));
}

#[test]
fn a_selectors_class_is_read_as_in_go() {
    for (pattern, matches) in [
        (r"[\w-.]+", true),
        ("[[a]", true),
        ("[a&&b]", true),
        ("[[:alpha:]]", true),
        (r"\<a\>", false),
        ("[]a]", true),
        ("[^]a]", false),
    ] {
        let fields = format!(
            "patches: [{{target: {{name: '{pattern}'}}, patch: '- {{op: add, path: /x, value: 1}}'}}]"
        );
        over(&fields, CONFIG).is_same(("ConfigMap", "x"), if matches { "1" } else { "absent" });
    }
}

#[test]
fn an_expression_that_go_refuses() {
    for (name, reason) in [("a**", "a repetition is repeated"), ("(?x)a", "the only flags are")] {
        let error = over(&format!("patches: [{{target: {{name: '{name}'}}, patch: '[]'}}]"), CONFIG).error();
        assert!(error.contains(reason), "{error}");
    }
    over("patches: [{target: {name: '(?i)(A*)*?'}, patch: '- {op: add, path: /x, value: 1}'}]", CONFIG)
        .is_same(("ConfigMap", "x"), "1");
}

#[test]
fn create_makes_no_list_for_a_star_and_writes_a_map_over_a_new_item() {
    let star = replacement("sourceValue: z", "x.*.b.*", "create: true");
    let pod = format!("{POD}x: [b: [c], a: k]");
    assert_eq!(over(&star, &pod).json("Pod", "x"), r#"[{"b":["z"]},{"a":"k"}]"#);
    assert_eq!(notes(&star, &pod), ["shape kustomization.yaml:2"]);
    let item = replacement("source: {kind: Pod, fieldPath: metadata}", "x.[=1]", "create: true");
    assert_eq!(notes(&item, POD)[0], "shape kustomization.yaml:2");
}
