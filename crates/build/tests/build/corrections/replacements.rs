//! What a replacement writes, in objects and in the texts that they hold.

use krustomize_core::Code::*;
use krustomize_core::Severity;

use super::{object, over};
use crate::support::{Tree, tree};

const SOURCE: &str = "one: '1', empty: '', host: \"a.b\", ratio: 1.5, map: {a: b}";

/// A replacement from `source` of the object S to `target` of the ConfigMap. Both may go on with more fields.
fn copy(source: &str, target: &str) -> String {
    format!(
        "{{source: {{kind: S, fieldPath: {source}}}, targets: [{{select: {{kind: ConfigMap}}, fieldPaths: {target}}}]}}"
    )
}

/// Runs `replacements` over a ConfigMap with these `fields`.
fn replaced(replacements: &[&str], fields: &str) -> Tree {
    let target = format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n{fields}");
    over(&format!("replacements: [{}]", replacements.join(", ")), &[&object("S", "s", SOURCE), &target])
}

/// Runs `replacement` over a ConfigMap whose `data.text` is `text`.
fn embedded(replacement: &str, text: &str) -> Tree {
    replaced(&[replacement], &format!("data: {{text: {}}}", serde_json::Value::from(text)))
}

const TEXT: (&str, &str) = ("ConfigMap", "data.text");

#[test]
fn a_merge_patch_makes_kustomize_forget_the_types_in_a_list_of_scalars() {
    let finalizers = |own: &str, patch: Option<&str>| {
        let patch =
            patch.map(|more| format!("{{patch: \"{}\"}}", object("ConfigMap", &format!("c{more}"), "")));
        let replacement = copy("one", "[metadata.finalizers.0]");
        let fields = format!("patches: [{}]\nreplacements: [{replacement}]", patch.unwrap_or_default());
        over(
            &fields,
            &[&object("S", "s", SOURCE), &object("ConfigMap", &format!("c, finalizers: {own}"), "")],
        )
    };
    let first = ("ConfigMap", "metadata.finalizers.0");
    finalizers("[a]", Some("")).is_corrected(RetypedValue, first, "'1'");
    finalizers("[a]", Some(", finalizers: [b]")).is_corrected(RetypedValue, first, "'1'");
    finalizers("[a]", Some(", finalizers: ['a']")).is_same(first, "'1'");
    finalizers("[a]", Some(", finalizers: [a]")).is_same(first, "'1'");
    finalizers("['a']", Some("")).is_same(first, "'1'");
    finalizers("[a]", None).is_same(first, "'1'");
}

#[test]
fn an_empty_text_is_null_to_kustomize_in_a_new_label_but_not_in_a_new_annotation() {
    let created =
        |map| replaced(&[&copy("empty", &format!("[metadata.{map}.a], options: {{create: true}}"))], "");
    created("labels").is_corrected(RetypedValue, ("ConfigMap", "metadata.labels.a"), "''");
    created("annotations").is_same(("ConfigMap", "metadata.annotations.a"), "''");
}

#[test]
fn an_item_that_a_later_replacement_creates_in_kustomize_too_is_no_difference() {
    let create = |field| format!("['made.[name=new].{field}'], options: {{create: true}}");
    let only_here =
        copy("host", &format!("{}, reject: [{{kind: ConfigMap, labelSelector: a=b}}]", create("a")));
    let made = ("ConfigMap", "made");
    replaced(&[&only_here, &copy("host", &create("a"))], "").is_same(made, "[{'a':'a.b','name':'new'}]");
    replaced(&[&only_here, &copy("host", &create("b"))], "").is_corrected(
        LooseMatch,
        made,
        "[{'a':'a.b','b':'a.b','name':'new'}]",
    );
}

#[test]
fn a_loose_match_is_no_difference_once_its_item_is_written_here_too() {
    let lists = "x: [{name: app, args: [a, b]}, {name: my-app, args: [c, d]}]";
    let tree = replaced(&[&copy("host", "['x.[name=app].args.0', x.1.args.0]")], lists);
    tree.is_same(("ConfigMap", "x.1.args"), "['a.b','d']");
}

#[test]
fn a_replaced_object_gains_no_annotations_to_copy() {
    let fields = "configMapGenerator: [{name: c, behavior: replace}]
replacements: [{source: {kind: ConfigMap, fieldPath: metadata}, targets: [{select: {kind: S}, fieldPaths: [x]}]}]";
    over(fields, &[&object("ConfigMap", "c", ""), &object("S", "s", "x: {a: b}")])
        .is_same(("S", "x"), "{'name':'c'}");
}

#[test]
fn a_loose_match_in_a_text_warns_whatever_kustomize_writes_there() {
    let text = "l:\n- name: xdb\n- name: db";
    embedded(&copy("ratio", "['data.text.l.[name=db]']"), text).is_corrected(
        LooseMatch,
        TEXT,
        r"'l:\n- name: xdb\n- 1.5'",
    );
    embedded(&copy("ratio", "['data.text.l.[name=db].a'], options: {create: true}"), text).is_corrected(
        LooseMatch,
        TEXT,
        r"'l:\n- name: xdb\n- name: db\n  a: 1.5'",
    );
}

#[test]
fn a_part_keeps_the_quotes_and_the_type_of_its_source() {
    let part = |source, target| copy(&format!("{source}, options: {{delimiter: .}}"), target);
    embedded(&part("host", "[data.text.a]"), "a: {b: c}").is_same(TEXT, r"'a: \'a\''");
    replaced(&[&part("ratio", "[x]")], "x: {a: b}").is_same(("ConfigMap", "x"), "1");
}

#[test]
fn over_a_map_a_source_value_has_the_type_of_its_text() {
    let given = |text| {
        let targets = "[{select: {kind: ConfigMap}, fieldPaths: [x]}]";
        replaced(&[&format!("{{sourceValue: '{text}', targets: {targets}}}")], "x: {a: b}")
    };
    given("1").is_same(("ConfigMap", "x"), "1");
    given("").is_corrected(RetypedValue, ("ConfigMap", "x"), "''");
}

#[test]
fn a_float_in_a_text_stays_one() {
    for text in ["a: 0.5", "a: !!float 2"] {
        embedded(&copy("one", "[data.text.a]"), text).is_same(TEXT, "'a: !!float 1'");
    }
}

#[test]
fn the_comments_of_a_text_stay_where_kustomize_puts_them() {
    for (text, expected) in [
        ("\u{feff}# one\n# two\na: x", r"'# one\n# two\na: a.b'"),
        ("a: # why\n- 'b'\n", r"'a: \'a.b\' # why'"),
        ("a: x\nb:\n- # why\n", r"'a: a.b\nb:\n-\n\n# why'"),
        ("a: x\nb:\n  - # why\nc: 1\n", r"'a: a.b\nb:\n-\n# why\n\nc: 1'"),
        ("a: x\nb:\n  c: 1\n# last", r"'a: a.b\nb:\n  c: 1\n  # last'"),
        ("a: x\nb: {c: \"d\n  #e\", f: 1} # why\n", r"'a: a.b\nb: {c: \'d #e\', f: 1} # why'"),
    ] {
        embedded(&copy("host", "[data.text.a]"), text).is_same(TEXT, expected);
    }
}

#[test]
fn a_comment_by_an_overwritten_list_is_noted() {
    let notes = |text| embedded(&copy("host", "[data.text.a]"), text).codes(Severity::Note);
    assert_eq!(notes("a:\n  - b\n  # - c\nd: 1"), ["embedded-comment a.yaml:7"]);
    assert_eq!(notes("a: [b] # c"), ["embedded-comment a.yaml:7"]);
    assert!(notes("a:\n  - b\nd: 1\n# e").is_empty());
}

#[test]
fn an_error_names_the_repair_that_left_a_map_in_the_way() {
    let steps = [copy("map", "[data.a]"), copy("host", "[data.a], options: {delimiter: .}")];
    let error = replaced(&[&steps[0], &steps[1]], "data: {a: b}").error();
    assert!(error.starts_with("error[shape]"), "{error}");
}

#[test]
fn a_text_keeps_its_anchors_and_tags_wherever_they_stand() {
    for (text, expected) in [
        (
            "b: [!!str 5, &x c, *x, &y [1], !own {&k d: !!str 1}]",
            "b: [!!str 5, &x c, *x, &y [1], !own {&k d: !!str 1}]",
        ),
        ("&k b: 1\n!!str 2: c", r"&k b: 1\n!!str 2: c"),
        ("b:\n  &x 7\nc:\n- &y\n  !!str 6", r"b: &x 7\nc:\n- &y !!str 6"),
        ("b:\n- &k c: 1\n- &x\n  d: 2", r"b:\n- &k c: 1\n- &x\n  d: 2"),
        ("b: one !two\nc: 3", r"b: one !two\nc: 3"),
    ] {
        embedded(&copy("host", "[data.text.a]"), &format!("a: x\n{text}"))
            .is_same(TEXT, &format!(r"'a: a.b\n{expected}'"));
    }
    embedded(&copy("host", "[data.text.a]"), "!!map\na: x").is_same(TEXT, r"'!!map\na: a.b'");
}

#[test]
fn a_text_in_brackets_becomes_json_of_the_same_meaning() {
    let written = |rest| embedded(&copy("host", "[data.text.a]"), &format!("{{a: x, {rest}}}"));
    written("b: !!str 5, c: &x 1, d: *x").is_same(TEXT, r"'{\'a\':\'a.b\',\'b\':\'5\',\'c\':1,\'d\':1}'");
    written("b: 2024-01-02 03:04:05").is_same(TEXT, r"'{\'a\':\'a.b\',\'b\':\'2024-01-02 03:04:05\'}'");
    written("b: ").is_corrected(RespeltValue, TEXT, r"'{\'a\':\'a.b\',\'b\':null}'");
}

#[test]
fn a_write_into_a_text_ends_the_difference_in_its_last_line_break() {
    let patch = "patches:\n- patch: |\n    apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: c}\n    data:\n      text: |\n        a: x\n";
    let fields = format!("{patch}replacements: [{}]", copy("host", "[data.text.a]"));
    over(&fields, &[&object("S", "s", SOURCE), &object("ConfigMap", "c", "")]).is_same(TEXT, "'a: a.b'");
}

#[test]
fn a_list_in_a_list_is_no_match_for_a_word_in_it() {
    let step = copy("host", "['x.[=b]']");
    replaced(&[&step], "x: [[b], abc]").is_corrected(LooseMatch, ("ConfigMap", "x"), "[['b'],'a.b']");
    assert!(replaced(&[&step], "x: [[b]]").error().starts_with("error[loose-match]"));
}

#[test]
fn an_item_that_kustomize_has_lost_still_warns_once_its_twin_has_changed() {
    let fields = format!(
        "patches: [{{patch: '{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c}}, x: 1}}'}}]\nreplacements: [{}]",
        copy("host", "[metadata.finalizers.0]")
    );
    let tree = over(&fields, &[&object("S", "s", SOURCE), &object("ConfigMap", "c, finalizers: [a, a]", "")]);
    tree.is_corrected(RepeatedKey, ("ConfigMap", "metadata.finalizers"), "['a.b','a']");
}

#[test]
fn an_item_that_kustomize_has_lost_still_warns_once_its_twin_is_removed() {
    let fields = r#"patches:
- patch: '{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 1, name: a}, {port: 1, name: b}]}}'
- {target: {name: s}, patch: '[{"op": "remove", "path": "/spec/ports/0"}]'}"#;
    let tree = over(fields, &[&object("Service", "s", "spec: {type: X}")]);
    tree.is_corrected(RepeatedKey, ("Service", "spec.ports"), "[{'name':'b','port':1}]");
}

#[test]
fn a_bad_value_that_kustomize_skips_fails_with_the_code_of_the_skip() {
    let patch = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 1, x: .inf}]}}";
    let fields = format!("patches: [{{patch: '{patch}'}}]");
    let error =
        over(&fields, &[&object("Service", "s", "spec: {ports: [{port: 1, protocol: TCP}]}")]).error();
    assert!(error.starts_with("error[port-protocol]: infinity"), "{error}");
}

#[test]
fn an_item_that_a_replacement_has_emptied_stays_a_text_under_a_merge_patch() {
    let tree = tree(
        "
-- k
resources: [base]
patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c, finalizers: [z]}}'}]
-- base/k
resources: [a.yaml]
replacements: [{source: {name: c, fieldPath: data.e}, targets: [{select: {name: c}, fieldPaths: [metadata.finalizers.0]}]}]
-- base/a.yaml
apiVersion: v1
kind: ConfigMap
data: {e: ''}
metadata:
  name: c
  finalizers:
  - a",
    );
    tree.is_same(("ConfigMap", "metadata.finalizers"), "['z','']");
}

#[test]
fn an_error_names_the_null_that_deleted_the_field() {
    let patch =
        "patches: [{target: {name: c}, patch: '- {op: add, path: /metadata/annotations/a, value: null}'}]";
    let fields = format!("{patch}\nreplacements: [{}]", copy("host", "[metadata.annotations.a]"));
    let error =
        over(&fields, &[&object("S", "s", SOURCE), &object("ConfigMap", "c, annotations: {b: c}", "")])
            .error();
    assert!(error.starts_with("error[null-deletes]"), "{error}");
}

#[test]
fn an_error_names_the_directive_that_removed_the_field() {
    let patch =
        "patches: [{target: {name: c}, patch: '{kind: X, metadata: {name: c}, x: {$retainKeys: [b]}}'}]";
    let fields = format!("{patch}\nreplacements: [{}]", copy("host", "[x.a]"));
    let error =
        over(&fields, &[&object("S", "s", SOURCE), &object("ConfigMap", "c", "x: {a: 1, b: 2}")]).error();
    assert!(error.starts_with("error[directive]"), "{error}");
}

#[test]
fn a_loose_match_takes_its_turn_before_a_write_changes_the_source() {
    let target = "{select: {}, fieldPaths: [list.0, 'list.[=b]'], options: {delimiter: ., index: 1}}";
    let fields = format!("replacements: [{{source: {{fieldPath: list.1}}, targets: [{target}]}}]");
    over(&fields, &[&object("S", "s", "list: [a, b]")]).is_same(("S", "list"), "['a.b','b.b']");
}

#[test]
fn a_pattern_matches_a_field_that_is_a_list_only_in_kustomize() {
    let error = replaced(&[&copy("one", "['list.[name=a].value']")], "list: [{name: [a], value: b}]").error();
    assert!(error.starts_with("error[loose-match]: cannot find `[name=a]`"), "{error}");
}

#[test]
fn an_error_after_a_write_that_kustomize_drops_from_a_json_text_names_the_repair() {
    let steps = [copy("host", "['data.text.*']"), copy("host", "['data.text.[=old]']")];
    let error = replaced(&[&steps[0], &steps[1]], r#"data: {text: '["old", null]'}"#).error();
    assert!(error.starts_with("error[null-as-absent]: cannot find `[=old]`"), "{error}");
}

#[test]
fn a_source_outlives_a_write_over_what_holds_it() {
    let target = "{select: {}, fieldPaths: [list, copy], options: {create: true}}";
    let fields = format!("replacements: [{{source: {{fieldPath: list.0}}, targets: [{target}]}}]");
    over(&fields, &[&object("S", "s", "list: [[{a: b}]]")]).is_same(("S", "copy"), "[{'a':'b'}]");
}

#[test]
fn a_source_is_still_found_once_a_write_has_changed_what_picked_it() {
    let targets = "{select: {}, fieldPaths: [list.0], options: {delimiter: ., index: 1}}, {select: {}, fieldPaths: [copy]}";
    let fields = format!("replacements: [{{source: {{fieldPath: 'list.[=a]'}}, targets: [{targets}]}}]");
    over(&fields, &[&object("S", "s", "list: [a], copy: b")]).is_same(("S", "copy"), "'a.a'");
}

#[test]
fn a_loose_match_that_leads_through_a_null_has_no_warning() {
    let step = copy("host", "['list.[name=a].env.[name=B].value'], options: {create: true}");
    replaced(&[&step], "list: [{name: a}, {name: aa, env: null}]")
        .is_same(("ConfigMap", "list.1.env"), "null");
}

#[test]
fn a_name_that_one_target_has_exactly_is_no_pattern_in_the_others() {
    let holder = |name: &str| {
        object("ConfigMap", &name.to_lowercase(), &format!("env: [{{name: {name}, value: old}}]"))
    };
    let written = |path: &str, names: &[&str]| {
        let objects: Vec<String> =
            names.iter().map(|name| holder(name)).chain([object("S", "s", SOURCE)]).collect();
        let fields = format!("replacements: [{}]", copy("host", &format!("['env.[name={path}].value']")));
        over(&fields, &Vec::from_iter(objects.iter().map(String::as_str)))
    };
    let values = ("ConfigMap", "env.0.value");
    written("HOST", &["DB_HOST", "HOST"]).is_corrected(LooseMatch, values, "'old' 'a.b'");
    let rejecting = copy("host", "['env.[name=HOST].value'], reject: [{name: host}]");
    over(
        &format!("replacements: [{rejecting}]"),
        &[&holder("DB_HOST"), &holder("HOST"), &object("S", "s", SOURCE)],
    )
    .is_same(values, "'a.b' 'old'");
    // With no exact match it may be meant either way.
    let inexact = written("HOST", &["DB_HOST"]);
    inexact.is_same(values, "'a.b'");
    assert_eq!(inexact.warnings(), ["unmatched kustomization.yaml:2"]);
    assert_eq!(written(".*HOST", &["DB_HOST"]).warnings(), [""; 0]);
}
