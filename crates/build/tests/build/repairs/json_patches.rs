//! JSON patches.

use krustomize_core::Severity;

use super::{CONFIG, NONE, WIDGET, json_patch, notes, over, patch_file};
use crate::support::tree;

#[test]
fn a_parent_that_is_a_slip_for_a_sibling_is_not_made_unless_a_schema_has_it() {
    let add = json_patch("{op: add, path: /spec/hosst/-, value: c}");
    let error = over(&add, WIDGET).error();
    assert!(error.starts_with("error[json-add]") && error.contains("did you mean `hosts`?"), "{error}");
    let schema = "{openAPIV3Schema: {properties: {spec: {properties: {hosst: {}}}}}}";
    let spec = format!(
        "{{group: example.com, names: {{kind: Widget}}, versions: [{{name: v1, schema: {schema}}}]}}"
    );
    let crd = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: c}}, spec: {spec}}}"
    );
    assert_eq!(over(&add, &format!("{WIDGET}\n---\n{crd}")).json("Widget", "spec.hosst"), r#"["c"]"#);
}

#[test]
fn a_json_patch_picks_a_scalar_by_its_value() {
    assert_eq!(
        over(&json_patch("{op: remove, path: '/spec/hosts/[=a]'}"), WIDGET).json("Widget", "spec.hosts"),
        r#"["b"]"#
    );
    assert!(
        over(&json_patch("{op: remove, path: '/spec/hosts/[=c]'}"), WIDGET)
            .error()
            .contains("no item matches")
    );
}

#[test]
fn add_makes_a_list_where_the_schema_has_one() {
    let tree = crate::support::tree(
        "\n-- k\nresources: [a.yaml]\npatches: [{target: {kind: Pod}, patch: '[{op: add, path: /spec/volumes/0, value: {name: a}}]'}]\n\
         -- a.yaml\n{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {}}",
    );
    assert_eq!((tree.json("Pod", "spec.volumes"), tree.warnings()), (r#"[{"name":"a"}]"#.to_owned(), vec![]));
}

#[test]
fn a_json_patch_that_copies_all_annotations() {
    let fields = "patches: [{target: {name: a}, patch: '- {op: copy, from: /metadata, path: /x}'}]";
    assert_eq!(notes(fields, CONFIG), ["leaked-state kustomization.yaml:2"]);
    assert_eq!(notes(&fields.replace("/metadata", "/metadata/name"), CONFIG), NONE);
}

#[test]
fn a_json_patch_that_adds_the_whole_object_or_does_nothing() {
    let whole =
        |op| patch_file(&format!("- {{op: {op}, path: '', value: {{kind: A, metadata: {{name: b}}}}}}"));
    assert_eq!(notes(&whole("add"), CONFIG), ["json-add p:1"]);
    assert_eq!(notes(&whole("replace"), CONFIG), NONE);
    assert_eq!(notes(&patch_file("[]"), CONFIG), NONE);
    assert_eq!(notes(&patch_file("[]").replace("patches", "patchesJson6902"), CONFIG), ["whole-input p:1"]);
}

#[test]
fn labels_for_a_blank_that_a_json_patch_makes_a_text_in_kustomize() {
    let fields = format!("labels: [pairs: {{a: b}}]\n{}", patch_file("- {op: add, path: /x, value: 1}"));
    let labelled = |labels| notes(&fields, &format!("kind: A\nmetadata: {{name: a, labels: {labels}}}"));
    assert_eq!(labelled(""), ["needs-correction kustomization.yaml:2"]);
    assert_eq!(labelled("null"), NONE);
}

#[test]
fn an_annotation_that_is_a_list_between_two_json_patches() {
    let operations =
        ["op: add, path: /metadata/annotations/a, value: [b]", "op: remove, path: /metadata/annotations/a"];
    let patches = operations.map(|operation| format!("{{target: {{name: a}}, patch: '- {{{operation}}}'}}"));
    let found =
        notes(&format!("patches: [{}]", patches.join(", ")), &CONFIG.replace("a}", "a, annotations: {}}"));
    assert_eq!(found, ["shape kustomization.yaml:2"]);
}

#[test]
fn a_json_patchs_null_deletes_an_annotation_of_the_pods_too() {
    let job = "kind: Job\nmetadata: {name: a}\nspec: {template: {metadata: {annotations: {a: b, c: d}}}}";
    let fields = patch_file("- {op: replace, path: /spec/template/metadata/annotations/a, value: null}");
    let built = tree(&format!("\n-- k\nresources: [r]\n{fields}\n-- r\n{job}"));
    assert_eq!(built.json("Job", "spec.template.metadata.annotations"), r#"{"c":"d"}"#);
    assert_eq!(built.codes(Severity::Note), ["null-deletes p:1"]);
}
