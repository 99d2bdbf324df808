//! Merge patches.

use super::{NONE, POD, notes, over, patch};

#[test]
fn deleting_an_absent_list() {
    let pod = format!("{POD}spec: {{}}");
    let deleted = |value| notes(&patch("Pod", &format!("spec: {{{value}}}")), &pod);
    assert_eq!(deleted("volumes: [$patch: delete]"), ["directive kustomization.yaml:2"]);
    assert_eq!(
        deleted("volumes: [{name: a}, {name: a, $patch: delete}]"),
        ["directive kustomization.yaml:2"]
    );
    assert_eq!(deleted("affinity: {$patch: delete}"), NONE);
}

#[test]
fn a_lists_directive_after_an_items() {
    let pod = format!("{POD}spec: {{volumes: [name: a]}}");
    let replaced = |items| notes(&patch("Pod", &format!("spec: {{volumes: [{items}]}}")), &pod);
    assert_eq!(replaced("{name: b, $patch: merge}, $patch: replace"), ["directive kustomization.yaml:2"]);
    assert_eq!(replaced("$patch: replace, {name: b}"), NONE);
}

#[test]
fn several_items_without_their_merge_key() {
    let swept = |items| notes(&patch("Pod", "status: {}"), &format!("{POD}spec: {{containers: [{items}]}}"));
    assert_eq!(swept("image: a, image: b"), ["missing-key r:4"]);
    assert_eq!(swept("image: a"), NONE);
    assert_eq!(swept("{name: a, ports: [protocol: TCP]}"), ["missing-key r:4"]);
    assert_eq!(swept("{name: a, ports: [{containerPort: 80}, null]}"), ["missing-key r:4"]);
    assert_eq!(swept("{name: null, image: a}"), ["missing-key r:4"]);
    let added = notes(&patch("Pod", "spec: {volumes: [{name: null, a: b}]}"), POD);
    assert_eq!(added, ["missing-key kustomization.yaml:2"]);
}

#[test]
fn deleting_a_list_with_the_directive_of_a_map() {
    let pod = format!("{POD}spec: {{volumes: [{{name: a}}], affinity: {{a: b}}}}");
    for spec in ["volumes: {$patch: delete}", "affinity: [{$patch: delete}]"] {
        assert_eq!(
            notes(&patch("Pod", &format!("spec: {{{spec}}}")), &pod),
            ["directive kustomization.yaml:2"]
        );
    }
    assert_eq!(
        notes(&patch("Pod", "spec: {volumes: [{$patch: delete}], affinity: {$patch: delete}}"), &pod),
        NONE
    );
}

#[test]
fn a_merge_directive_for_an_absent_list() {
    let fields = patch("Pod", "spec: {volumes: [{$patch: merge}, {name: a}]}");
    assert_eq!(notes(&fields, POD), ["directive kustomization.yaml:2"]);
}

#[test]
fn an_item_that_is_only_a_bare_merge_key() {
    assert_eq!(
        notes(&patch("Pod", "x: 1"), &format!("{POD}spec:\n  volumes:\n  - name:")),
        ["missing-key r:6"]
    );
}

#[test]
fn an_item_with_a_blank_merge_key_and_other_fields() {
    for item in ["name:\n    emptyDir:", "name:\n    a: b", "name: ''\n    emptyDir:"] {
        assert_eq!(
            notes(&patch("Pod", "x: 1"), &format!("{POD}spec:\n  volumes:\n  - {item}")),
            ["missing-key r:6"]
        );
    }
}

#[test]
fn a_new_list_of_items_without_keys_keeps_their_nulls() {
    over(&patch("Pod", "spec: {volumes: [emptyDir: null]}"), POD)
        .is_same(("Pod", "spec.volumes"), "[{'emptyDir':null}]");
}

#[test]
fn a_null_in_a_new_port_that_kustomize_passes_over() {
    let ports = "spec: {ports: [{port: 1, name: null}, {port: 1, protocol: UDP}]}";
    let service = POD.replace("Pod", "Service");
    assert_eq!(notes(&patch("Service", ports), &service), ["null-as-absent kustomization.yaml:2"]);
}
