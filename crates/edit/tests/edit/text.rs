//! Only the edited text changes.

use crate::{Project, add, check, image, label, namespace, remove, unlabel};

#[test]
fn setting_a_tag_keeps_the_flux_marker() {
    let file = |tag: &str| {
        format!(
            "# Production\n---\nimages:\n  - name: web   # the shop\n    newTag: {tag} # {{\"$imagepolicy\": \"flux:web:tag\"}}\n\n  - name: db\n    newTag: '9'\n"
        )
    };
    check(&file("v1"), &image("web:v2"), &file("v2"));
}

#[test]
fn a_value_keeps_its_quotes_tag_and_key_case() {
    check("NameSpace: 'a'\n", &namespace("it's"), "NameSpace: 'it''s'\n");
    check("\"namespace\" :  \"a\"#c\n", &namespace("b"), "\"namespace\" :  \"b\"#c\n");
    check("namespace: !!str a\n", &namespace("b"), "namespace: !!str b\n");
}

#[test]
fn a_missing_or_block_value_is_replaced_and_its_comment_kept() {
    check("namespace:  # later\nbases: []\n", &namespace("b"), "namespace: b  # later\nbases: []\n");
    check("namespace: >- # why\n  a\n\n# end\n", &namespace("b"), "namespace: b # why\n\n# end\n");
    check("resources: # none\n  # - old\n", &add("a"), "resources: # none\n- a\n  # - old\n");
}

#[test]
fn strings_that_yaml_1_1_would_misread_are_quoted() {
    for value in [
        "yes",
        "N",
        "off",
        "1.10",
        "1_000",
        "0o7",
        "010",
        "1e3",
        "12:30",
        "2024-01-01",
        "~",
        "=",
        "*a",
        "a: b",
        "a #b",
        " a",
    ] {
        check("namespace: a\n", &namespace(value), &format!("namespace: \"{value}\"\n"));
    }
    check("namespace: a\n", &namespace("a\nkind: \"\u{85}"), "namespace: \"a\\nkind: \\\"\\u0085\"\n");
    check("", &label("on:1 <<:x"), "commonLabels:\n  \"on\": \"1\"\n  \"<<\": x\n");
}

#[test]
fn new_text_is_indented_like_the_old() {
    let before = "resources:\n    -   a\ncommonLabels:\n    a: b\n";
    check(before, &image("web:v1"), &format!("{before}images:\n    -   name: web\n        newTag: v1\n"));
    check("  resources:\n  - a\n", &label("a:b"), "  resources:\n  - a\n  commonLabels:\n    a: b\n");
    check(
        "bases: [a]\n\nnamePrefix: p\n# end\n",
        &namespace("b"),
        "bases: [a]\n\nnamePrefix: p\n\nnamespace: b\n# end\n",
    );
}

#[test]
fn flow_collections_stay_flow() {
    check("resources: [ a, b ] # c\n", &add("c,d"), "resources: [ a, b, \"c,d\" ] # c\n");
    check("resources: [a, b, c]\n", &remove("a c"), "resources: [b]\n");
    check(
        "resources: [\n  a, # one\n  b # two\n]\n",
        &add("c"),
        "resources: [\n  a, # one\n  b, # two\n  c\n]\n",
    );
    check("resources: [\n  a, # one\n  b, # two\n]\n", &remove("b"), "resources: [\n  a, # one\n]\n");
    check(
        "images: [{name: a, newTag: x}]\n",
        &image("a=b:y"),
        "images: [{name: a, newName: b, newTag: \"y\"}]\n",
    );
}

#[test]
fn an_empty_collection_becomes_a_block() {
    check("resources: [] # none\n", &add("a"), "resources: # none\n- a\n");
    check("{}\n", &add("a"), "resources:\n- a\n");
    check("# only a comment", &add("a"), "# only a comment\nresources:\n- a");
}

#[test]
fn json_stays_json() {
    let after = "{\n  \"resources\": [],\n  \"images\": [{\"name\": \"a\", \"newTag\": \"b\"}]\n}\n";
    check("{\n  \"resources\": []\n}\n", &image("a:b"), after);
}

#[test]
fn removal_takes_its_own_line_and_leaves_comment_lines() {
    check(
        "resources:\n# apps\n- a # old\n- b\n\n- c\n- d\n",
        &remove("a c"),
        "resources:\n# apps\n- b\n\n- d\n",
    );
    check(
        "namespace: x\nresources:\n# - b\n- a\nbases: []\n",
        &remove("a"),
        "namespace: x\n# - b\nbases: []\n",
    );
    check("# head\nnamespace: a\n\nresources: []\n", &namespace(""), "# head\nresources: []\n");
    check("images:\n- newName: b\n  name: a\n", &image("a:v1"), "images:\n- name: a\n  newTag: v1\n");
}

#[test]
fn an_alias_keeps_its_value_when_its_anchor_changes() {
    let before = "namespace: &n a\ncommonLabels: {ns: *n}\n";
    check(before, &label("b:c"), "namespace: &n a\ncommonLabels: {ns: *n, b: c}\n");
    check(before, &namespace("b"), "namespace: &n b\ncommonLabels: {ns: a}\n");
    check(before, &namespace(""), "commonLabels: {ns: a}\n");
    check(before, &label("ns:b"), "namespace: &n a\ncommonLabels: {ns: b}\n");
}

#[test]
fn a_merge_key_stays_until_one_of_its_keys_must_go() {
    let file = |labels: &str| format!("commonAnnotations: &m\n  a: b\n  c: d\ncommonLabels:\n{labels}");
    check(&file("  <<: *m\n"), &label("a:x"), &file("  <<: *m\n  a: x\n"));
    check(&file("  <<: *m\n"), &unlabel("a"), &file("  c: d\n"));
}

#[test]
fn of_a_repeated_key_the_last_is_changed_and_all_are_removed() {
    let before = "namespace: a\nresources: []\nnamespace: b\n";
    check(before, &namespace("c"), "namespace: a\nresources: []\nnamespace: c\n");
    check(before, &namespace(""), "resources: []\n");
}

#[test]
fn a_block_scalar_at_the_very_end_keeps_its_value() {
    let before = "commonAnnotations:\n  a: |\n    b\n    c";
    check(&format!("namespace: a\n{before}"), &namespace("b"), &format!("namespace: b\n{before}"));
    check(before, &namespace("b"), "commonAnnotations:\n  a: |-\n    b\n    c\nnamespace: b");
}

#[test]
fn lines_of_spaces_belong_to_a_block_scalar_only_beyond_its_indentation() {
    let block = "commonAnnotations:\n  a: |\n    b\n      \n";
    check(&format!("{block}  \n"), &namespace("b"), &format!("{block}namespace: b\n  \n"));
}

#[test]
fn a_new_block_scalar_does_not_swallow_a_comment() {
    check("bases: []\n", &namespace("a\nb"), "bases: []\nnamespace: |-\n  a\n  b\n");
    check("bases: []\n\n    # c\n", &namespace("a\nb"), "bases: []\nnamespace: \"a\\nb\"\n\n    # c\n");
}

#[test]
fn later_documents_are_left_alone() {
    check(
        "namespace: a\n---\nnamespace: z\n",
        &add("b"),
        "namespace: a\nresources:\n- b\n---\nnamespace: z\n",
    );
}

#[test]
fn an_edit_that_would_read_back_differently_is_refused() {
    // Without its only field, the first document would vanish and the second take its place.
    let project = Project::new("namespace: a\n---\nresources: [a]\n");
    assert!(project.refusal(&namespace("")).contains("without disturbing the rest of the file"));
}
