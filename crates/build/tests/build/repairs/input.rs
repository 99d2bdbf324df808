//! Text that kustomize refuses or misreads.

use krustomize_core::Severity;

use super::{CONFIG, NONE, POD, WIDGET, notes, over, patch, patch_file, replacement};
use crate::support::tree;

#[test]
fn a_numeric_key_counts_only_if_it_is_new() {
    let with_key = format!("{CONFIG}data: {{'80': a}}");
    assert_eq!(notes("labels: [pairs: {'2024': a}]", CONFIG), ["map-key kustomization.yaml:2"]);
    assert_eq!(notes(&patch("ConfigMap", "data: {81: b}"), &with_key), ["map-key kustomization.yaml:2"]);
    assert_eq!(notes(&patch("ConfigMap", "data: {80: b}"), &with_key), NONE);
}

#[test]
fn a_wide_integer_under_a_json_patch() {
    let patch =
        "patches: [{target: {name: a}, patch: '[{\"op\": \"add\", \"path\": \"\\/b\", \"value\": 1}]'}]";
    assert_eq!(notes(patch, &format!("{CONFIG}id: 9007199254740993")), ["whole-input r:4"]);
    assert_eq!(notes(patch, &format!("{CONFIG}id: 10000000000000000")), NONE);
}

#[test]
fn generated_text_that_kustomize_cannot_read_back() {
    let generated = |text: &str| {
        tree("\n-- k\nconfigMapGenerator: [{name: a, files: [f]}]").with("f", text).codes(Severity::Note)
    };
    for text in ["\ta\nb\n", "a\u{93}", "a\u{7f}"] {
        assert_eq!(generated(text), ["whole-input kustomization.yaml:1"], "{text:?}");
    }
    for text in ["\ta", "\n\ta\n", "a\u{1b}", "\u{a9}"] {
        assert_eq!(generated(text), NONE, "{text:?}");
    }
}

#[test]
fn escapes_that_only_json_has() {
    let escaped = |text| notes("", &format!("{CONFIG}data: {{a: \"{text}\"}}"));
    assert_eq!(escaped(r"\/"), ["whole-input r:4"]);
    assert_eq!(escaped(r"\ud83d\ude00"), ["whole-input r:4"]);
    assert_eq!(escaped(r"\\/ \ud7a3"), NONE);
}

#[test]
fn a_text_field_takes_a_number_as_it_is_written() {
    let tree = over("namePrefix: 010\ncommonAnnotations: {version: 1.10}", WIDGET);
    assert_eq!(tree.json("Widget", "metadata"), r#"{"annotations":{"version":"1.10"},"name":"010w"}"#);
    assert_eq!(
        tree.codes(Severity::Note),
        ["whole-input kustomization.yaml:2", "whole-input kustomization.yaml:3"]
    );
}

#[test]
fn entries_that_an_indent_has_folded_are_an_error() {
    let error = tree("\n-- k\nconfigMapGenerator:\n- name: c\n  files:\n  - a\n   - b").error();
    assert!(error.starts_with("error[folded-entry]") && error.contains("kustomization.yaml:4"), "{error}");
    assert_eq!(
        tree("\n-- k\nresources:\n- a - b.yaml").with("a - b.yaml", WIDGET).json("Widget", "kind"),
        r#""Widget""#
    );
}

#[test]
fn what_yaml_1_1_reads_otherwise_has_a_code() {
    let with = |line: &str| over("", &format!("kind: A\nmetadata: {{name: a}}\n{line}"));
    for line in ["x: \"a\\Nb\"", "x: 1 # a\u{2028}z: 1", "x: !!binary aGk=", "x: &a? c", "x: [!a,b c]"] {
        assert_eq!(with(line).codes(Severity::Note), ["whole-input a.yaml:3"], "{line}");
    }
    for line in ["x: &a:b c\ny: *a", "x: !a[b] c"] {
        assert!(with(line).error().starts_with("error[whole-input]"), "{line}");
    }
    assert_eq!(with("x: &a 'b?'\ny: *a\nz: a &b:c").codes(Severity::Note), [""; 0]);
}

#[test]
fn an_oddly_placed_comment_of_embedded_yaml_is_kept() {
    let copy = "replacements: [{sourceValue: new, targets: [{select: {kind: A}, fieldPaths: [t.k]}]}]";
    let written =
        |text: &str| over(copy, &format!("{{kind: A, metadata: {{name: a}}, t: \"k: old\\n{text}\"}}"));
    let odd = written("late:\\n  value # why");
    assert_eq!(odd.json("A", "t"), r#""k: new\nlate: value\n# why""#);
    assert_eq!(odd.codes(Severity::Note), ["embedded-comment a.yaml:1"]);
    assert_eq!(written("# above\\nl: [1] # beside\\ns: |\\n  # text\\n  x").codes(Severity::Note), [""; 0]);
}

#[test]
fn a_comment_beside_a_key_whose_value_ends_up_in_brackets() {
    let emptied = patch("Pod", "spec: {volumes: [{name: a, $patch: delete}]}");
    assert_eq!(notes(&emptied, &format!("{POD}spec:\n  volumes: # all\n  - name: a")), ["whole-input r:5"]);
    assert_eq!(notes(&emptied, &format!("{POD}spec:\n  volumes:\n  - name: a # one")), NONE);
    let into = |spec: &str| {
        let patch = format!("{POD}spec:\n  a:\n    b: # why\n      c: 1");
        over("patches: [path: p]", &format!("{POD}spec:{spec}")).with("p", patch).codes(Severity::Note)
    };
    assert_eq!(into(" {z: 1}"), ["whole-input p:6"]);
    assert_eq!(into("\n  z: 1"), NONE);
}

#[test]
fn what_kustomize_cannot_print_or_search() {
    let merged = "configMapGenerator: [{name: a, behavior: merge}]";
    assert_eq!(notes(merged, &format!("{CONFIG}data: {{'8080': web}}")), ["map-key r:4"]);
    assert_eq!(notes("", &format!("{CONFIG}data: {{a: \"\\x7f\"}}")), ["whole-input r:4"]);
    assert_eq!(
        notes("", "{apiVersion: v1, kind: RoleBinding, metadata: {name: a}, subjects: [ann]}"),
        ["no-crash r:1"]
    );
}

#[test]
fn yaml_that_kustomizes_parser_refuses() {
    for text in ["\t\nx: 1", "\t# note\nx: 1", "x: [a?b]", "x: [:80]", "...\nkind: A\nmetadata: {name: b}"] {
        assert_eq!(
            notes("", &format!("{CONFIG}{text}")),
            [if text.starts_with('.') { "whole-input r:5" } else { "whole-input r:4" }],
            "{text}"
        );
    }
    assert_eq!(notes("", &format!("%YAML 1.2\n---\n{CONFIG}")), ["whole-input r:1"]);
    assert_eq!(notes("", &format!("{CONFIG}x: [\n\t\n\t'a?b', a:80]\nz: a?b")), NONE);
    assert_eq!(notes("", &format!("{CONFIG}x: a\n  \t\n# one\n\t# two\nz: b")), NONE);
    assert_eq!(notes("# one\n\t# two", CONFIG), ["whole-input kustomization.yaml:3"]);
}

#[test]
fn a_number_for_a_string_wherever_kustomize_refuses_it() {
    assert_eq!(notes("commonAnnotations: {index: 0}", CONFIG), ["whole-input kustomization.yaml:2"]);
    let config = |kind: &str, fields: &str| {
        let list = if kind.ends_with("Generator") { "generators" } else { "transformers" };
        notes(
            &format!("{list}: ['{{apiVersion: builtin, kind: {kind}, metadata: {{name: c}}, {fields}}}']"),
            CONFIG,
        )
    };
    assert_eq!(
        config("ConfigMapGenerator", "options: {labels: {a: true}}"),
        ["whole-input kustomization.yaml:2"]
    );
    assert_eq!(config("LabelTransformer", "labels: {a: 1}"), NONE);
}

#[test]
fn a_number_as_a_key_that_a_json_patch_removes() {
    let removal = patch_file("- {op: remove, path: /data/80}");
    assert_eq!(notes(&removal, &format!("{CONFIG}data: {{80: a}}")), ["map-key r:4"]);
    assert_eq!(notes(&removal, &format!("{CONFIG}data: {{'80': a}}")), NONE);
}

#[test]
fn a_list_whose_items_are_an_empty_map() {
    over("", "kind: List\nitems: {}").is_same(("List", ""), "");
}

#[test]
fn a_field_that_is_repeated_in_another_case() {
    let texts = over("namePrefix: a-\nNamePrefix: b-", CONFIG);
    texts.is_same(("ConfigMap", "metadata.name"), "'a-a'");
    assert_eq!(texts.warnings(), ["ignored-text kustomization.yaml:3"]);
    for fields in ["images: [name: a]\nImages: [name: b]", "labels: [{pairs: {a: b}, Pairs: {c: d}}]"] {
        assert!(over(fields, CONFIG).error().starts_with("error[folded-entry]"));
    }
}

#[test]
fn a_comment_after_an_anchor_that_goes_into_brackets() {
    let fields = format!("patches: [path: p]\n-- p\n{POD}x: &x # why\n- a:\n  - b");
    assert_eq!(notes(&fields, &format!("{POD}x: [c]")), ["whole-input p:4"]);
}

#[test]
fn only_a_json_patch_may_have_jsons_escapes() {
    assert_eq!(notes(&patch_file(r#"[{"op": "add", "path": "/x", "value": "a\/b"}]"#), CONFIG), NONE);
    let file = r#"[{"sourceValue": "a\/b", "targets": [{"select": {}}]}]"#;
    assert_eq!(notes(&format!("replacements: [path: p]\n-- p\n{file}"), CONFIG), ["whole-input p:1"]);
}

#[test]
fn a_comment_beside_a_key_that_any_patch_empties_or_a_replacement_puts_in_brackets() {
    let commented = format!("{POD}spec: # why\n  nodeName:\n");
    assert_eq!(notes(&patch("Pod", "x: 1"), &commented), ["whole-input r:4"]);
    assert_eq!(notes(&format!("patches: [path: p]\n-- p\n{commented}"), POD), NONE);
    let nested = format!("patches: [path: p]\n-- p\n{POD}spec:\n  affinity: # why\n    a:\n");
    assert_eq!(notes(&nested, POD), ["whole-input p:5"]);
    let copy = replacement("source: {kind: Pod, fieldPath: a}", "b.c", "");
    let pod = |target| format!("{POD}a:\n  d: # why\n    e: f\nb:{target}");
    assert_eq!(notes(&copy, &pod(" {c: {}}")), ["whole-input r:5"]);
    assert_eq!(notes(&copy, &pod("\n  c: {}")), NONE);
}
