//! `check --portable` rests on a note for each repair, and none for what kustomize does too.

use krustomize_build::Severity;

use crate::support::tree;

const CONFIG: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n";
const NONE: [&str; 0] = [];

/// The notes of a kustomization with these `fields`, whose one resource is `r`.
#[track_caller]
fn notes(fields: &str, resource: &str) -> Vec<String> {
    tree(&format!("\n-- k\nresources: [r]\n{fields}\n-- r\n{resource}")).codes(Severity::Note)
}

fn patch(kind: &str, body: &str) -> String {
    format!("patches: [patch: '{{apiVersion: v1, kind: {kind}, metadata: {{name: a}}, {body}}}']")
}

#[test]
fn deleting_an_absent_list() {
    let pod = format!("{POD}spec: {{}}");
    let deleted = |value| notes(&patch("Pod", &format!("spec: {{{value}}}")), &pod);
    assert_eq!(deleted("volumes: [$patch: delete]"), ["directive kustomization.yaml:2"]);
    assert_eq!(deleted("affinity: {$patch: delete}"), NONE);
}

#[test]
fn several_items_without_their_merge_key() {
    let swept = |items| notes(&patch("Pod", "status: {}"), &format!("{POD}spec: {{containers: [{items}]}}"));
    assert_eq!(swept("image: a, image: b"), ["missing-key r:4"]);
    assert_eq!(swept("image: a"), NONE);
}

#[test]
fn a_service_accounts_null_namespace_in_a_role_binding() {
    let binding = |kind| {
        let head = format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: {kind}\nmetadata: {{name: a}}");
        notes("", &format!("{head}\nsubjects: [{{kind: ServiceAccount, name: b, namespace: null}}]"))
    };
    assert_eq!(binding("RoleBinding"), ["null-as-absent r:4"]);
    assert_eq!(binding("ClusterRoleBinding"), NONE);
}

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
fn a_comma_in_a_name_that_changes() {
    let config = CONFIG.replace("name: a", "name: 'a,b'");
    assert_eq!(notes("namePrefix: x-", &config), ["no-crash r:1"]);
    assert_eq!(notes("", &config), NONE);
}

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
