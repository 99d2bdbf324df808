//! What one of kustomize's steps does, in passing, to the values that a later step sees. Where that is
//! harmless it is done here too, and otherwise it is corrected.

use krustomize_core::Code::*;
use krustomize_core::Severity;

use crate::support::{Tree, tree};

const ITEM: &str = "{apiVersion: v1, kind: A, metadata: {name: a, annotations: {n: 1.50}}, port: 80}";

/// A kustomization with these fields over [`ITEM`].
fn over_item(fields: &str) -> Tree {
    tree(&format!("\n-- k\nresources: [a.yaml]\n{fields}\n-- a.yaml\n{ITEM}"))
}

fn json_patch(operation: &str) -> String {
    format!("patches: [{{target: {{kind: A}}, patch: \"- {operation}\"}}]")
}

fn copy(from: &str, to: &str) -> String {
    format!(
        "- source: {{kind: A, fieldPath: {from}}}\n  \
           targets: [{{select: {{kind: A}}, fieldPaths: [{to}], options: {{create: true}}}}]\n"
    )
}

#[test]
fn an_annotation_that_the_pod_template_got_too_changes_alone() {
    let tree = tree(
        "
-- k
resources: [base]
namePrefix: p-
replacements: [{sourceValue: new, targets: [{select: {kind: Deployment}, fieldPaths: [metadata.annotations.a]}]}]
-- base/k
resources: [a.yaml]
commonAnnotations: {a: old}
-- base/a.yaml
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
",
    );
    tree.is_corrected(SharedLabel, ("Deployment", "spec.template.metadata.annotations.a"), "'old'");
}

#[test]
fn a_blank_in_an_item_of_a_typed_list_stays_null() {
    let tree = over_item("patches: [{path: p.yaml}]")
        .with("a.yaml", "kind: AList\nitems:\n- kind: A\n  metadata:\n    name: a\n")
        .with("p.yaml", "kind: A\nmetadata: {name: a}\nx:\n- blank:\n");
    tree.is_corrected(RespeltValue, ("A", "x"), "[{'blank':null}]");
}

#[test]
fn replacing_all_annotations_makes_the_patch_the_origin() {
    let patch = json_patch("{op: add, path: /metadata/annotations, value: {}}");
    let tree = over_item(&format!("buildMetadata: [originAnnotations, transformerAnnotations]\n{patch}"));
    assert_eq!(
        tree.json("A", "metadata.annotations"),
        r#"{"config.kubernetes.io/origin":"configuredIn: kustomization.yaml\nconfiguredBy:\n  apiVersion: builtin\n  kind: PatchTransformer\n"}"#
    );
}

#[test]
fn copied_annotations_hold_no_internal_ones() {
    let tree = over_item(&format!("namePrefix: p-\nreplacements:\n{}", copy("metadata.annotations", "x")));
    assert_eq!(tree.json("A", "x"), r#"{"n":1.5}"#);
    assert_eq!(tree.codes(Severity::Note), ["leaked-state kustomization.yaml:4"]);
}

#[test]
fn a_replacement_over_all_annotations_keeps_the_hash() {
    let tree = over_item(
        "configMapGenerator: [{name: c}]
replacements:
- source: {kind: A, fieldPath: metadata.annotations}
  targets: [{select: {kind: ConfigMap}, fieldPaths: [metadata.annotations]}]",
    );
    tree.is_corrected(LostHistory, ("ConfigMap", "metadata.name"), "'c-6ct58987ht'");
}

#[test]
fn a_field_that_a_replacement_made_keeps_its_first_type() {
    let tree = over_item(&format!("replacements:\n{}{}", copy("kind", "x"), copy("port", "x")));
    tree.is_corrected(RetypedValue, ("A", "x"), "'80'");
}

#[test]
fn a_label_that_a_replacement_made_is_a_string_with_or_without_vars() {
    let replacement = format!("replacements:\n{}", copy("port", "metadata.labels.x"));
    over_item(&replacement).is_corrected(RetypedValue, ("A", "metadata.labels.x"), "'80'");
    let var = "vars: [{name: V, objref: {apiVersion: v1, kind: A, name: a}}]";
    over_item(&(replacement + var)).is_same(("A", "metadata.labels.x"), "'80'");
}

#[test]
fn a_number_over_a_generated_value_is_a_string() {
    let tree = tree(
        "
-- k
configMapGenerator: [{name: c, literals: [a=b, 'b=c: d', 'c=[1]']}]
patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: 7, b: 7, c: 7}}'}]
",
    );
    tree.is_corrected(RetypedValue, ("ConfigMap", "data"), "{'a':'7','b':'7','c':'7'}");
    assert_eq!(tree.warnings().len(), 1, "kustomize quotes a literal that reads as a collection");
}

#[test]
fn a_namespace_that_the_sort_options_leave_out_is_sorted_like_any_kind() {
    let tree = over_item("sortOptions: {order: legacy, legacySortOptions: {}}")
        .with("a.yaml", format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: n}}}}\n---\n{ITEM}"));
    assert!(tree.yaml().starts_with("apiVersion: v1\nkind: A\n"));
}

#[test]
fn a_value_added_below_a_null_is_a_repair() {
    let tree = over_item("transformers: [t.yaml]")
        .with("a.yaml", "kind: A\nmetadata: {name: a}\nspec: null\n")
        .with(
            "t.yaml",
            "{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: v}, targets: [{fieldPath: spec/x}]}",
        );
    assert_eq!(tree.codes(Severity::Note), ["null-as-absent a.yaml:3"]);
}

#[test]
fn an_error_that_kustomize_would_not_give_names_its_repair() {
    let tree = over_item("patches: [{path: a.yaml}]")
        .with("a.yaml", "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{name: p}]}}");
    assert!(tree.error().starts_with("error[missing-key]"));
}

#[test]
fn a_large_number_is_copied_in_digits_after_a_json_patch() {
    let patch = json_patch("{op: add, path: /user, value: 1000650000}");
    let tree = over_item(&format!("{patch}\nreplacements:\n{}", copy("user", "apiVersion")));
    assert_eq!(tree.json("A", "user"), "1000650000");
    tree.is_corrected(RespeltValue, ("A", "apiVersion"), "'1000650000'");
}

#[test]
fn a_null_takes_a_namespace_but_no_prefix() {
    let tree = over_item("namespace: shop\nnamePrefix: p-\nconfigurations: [c.yaml]")
        .with("a.yaml", "kind: A\nmetadata: {name: a}\nspec: {home: null, peer: null}\n")
        .with("c.yaml", "namespace: [{path: spec/home}]\nnamePrefix: [{path: spec/peer}]\n");
    assert_eq!(tree.json("A", "spec"), r#"{"home":"shop","peer":null}"#);
    assert_eq!(tree.codes(Severity::Note), ["null-as-absent a.yaml:3"]);
}

#[test]
fn a_replaced_item_of_embedded_yaml_keeps_its_comments() {
    let tree = over_item(&format!("replacements:\n{}", copy("kind", "text.list.0")))
        .with("a.yaml", "kind: A\nmetadata: {name: a}\ntext: |\n  list:\n  # above\n  - old # beside\n");
    assert_eq!(tree.json("A", "text"), r#""list:\n# above\n- A # beside""#);
}

#[test]
fn a_map_is_copied_into_itself_as_it_was() {
    let tree = over_item(&format!("replacements:\n{}", copy("spec", "spec.old")))
        .with("a.yaml", "kind: A\nmetadata: {name: a}\nspec: {x: 1}\n");
    assert_eq!(tree.json("A", "spec.old"), r#"{"x":1}"#);
    assert_eq!(tree.codes(Severity::Note), ["self-copy kustomization.yaml:4"]);
}

#[test]
fn a_deleted_port_stays_deleted_beside_one_without_a_protocol() {
    let service = |ports| {
        format!("{{apiVersion: v1, kind: Service, metadata: {{name: a}}, spec: {{ports: [{ports}]}}}}")
    };
    let tree = over_item("patches: [{path: p.yaml}]")
        .with("a.yaml", service("{port: 53, protocol: UDP}"))
        .with("p.yaml", service("{port: 53, protocol: UDP, $patch: delete}, {port: 53}"));
    assert_eq!(tree.json("Service", "spec.ports"), r#"[{"port":53}]"#);
    assert_eq!(tree.codes(Severity::Note), ["directive p.yaml:1"]);
}

#[test]
fn a_components_field_spec_ousts_a_broader_one() {
    let tree = over_item("components: [c]\nconfigurations: [t.yaml]\nnameSuffix: -s")
        .with("t.yaml", "nameSuffix: [{path: x, create: true}]")
        .with("c/kustomization.yaml", "kind: Component\nconfigurations: [t.yaml]")
        .with("c/t.yaml", "nameSuffix: [{path: x, create: true, kind: B}]");
    tree.is_same(("A", "x"), "absent");
    assert_eq!(tree.warnings(), ["ignored-text t.yaml:1"]);
}

#[test]
fn embedded_json_spells_numbers_as_json() {
    let tree = over_item(&format!("replacements:\n{}", copy("kind", "text.k")))
        .with("a.yaml", r#"{kind: A, metadata: {name: a}, text: '{"k": "", "x": [-0.0, -0, 1E-7, 1.0]}'}"#);
    assert_eq!(tree.json("A", "text"), r#""{\"k\":\"A\",\"x\":[-0,0,1e-7,1]}""#);
}

#[test]
fn new_items_with_one_key_both_lose_their_nulls() {
    let tree = patched_pod("", "volumes: [{name: v}, {name: v, emptyDir: null}]");
    tree.is_corrected(RepeatedKey, ("Pod", "spec.volumes"), "[{'name':'v'},{'name':'v'}]");
}

#[test]
fn a_merge_patch_leaves_a_number_that_a_replacement_made() {
    let patch = "transformers: [t.yaml]";
    let tree = over_item(&format!("replacements:\n{}{patch}", copy("port", "x"))).with(
        "t.yaml",
        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, \
          patch: '{apiVersion: v1, kind: A, metadata: {name: a}, z: 1}'}",
    );
    tree.is_corrected(RetypedValue, ("A", "x"), "80");
}

#[test]
fn a_blank_in_a_map_that_replaces_one_in_flow_style_stays_null() {
    let tree = over_item("patches: [{path: p.yaml}]")
        .with("a.yaml", "kind: A\nmetadata: {name: a}\nspec: {a: 1}\n")
        .with("p.yaml", "kind: A\nmetadata: {name: a}\nspec:\n  $patch: replace\n  x:\n  - blank:\n");
    tree.is_corrected(RespeltValue, ("A", "spec"), "{'x':[{'blank':null}]}");
}

/// A Pod with the fields `old` in its `spec`, under a patch that has `new` there.
fn patched_pod(old: &str, new: &str) -> Tree {
    let pod = |spec| format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{{spec}}}}}");
    over_item("patches: [{path: p.yaml}]").with("a.yaml", pod(old)).with("p.yaml", pod(new))
}

#[test]
fn repeated_keys_survive_inside_an_item_that_repeats_a_key() {
    let containers = "containers: [{name: c}, {name: c, env: [{name: A}, {name: A}]}]";
    for tree in [patched_pod(containers, ""), patched_pod("", containers)] {
        let all = "[{'name':'c'},{'env':[{'name':'A'},{'name':'A'}],'name':'c'}]";
        tree.is_corrected(RepeatedKey, ("Pod", "spec.containers"), all);
    }
}

#[test]
fn a_patch_drops_empty_items_even_if_no_item_has_a_key() {
    let tree = patched_pod("containers: [{}, null], volumes: [{}, {a: b}]", "");
    tree.is_same(("Pod", "spec"), "{'containers':[],'volumes':[{'a':'b'}]}");
    assert!(tree.codes(Severity::Note).is_empty());
}

#[test]
fn a_deleted_field_stays_deleted_beside_an_item_without_the_second_key() {
    let item = |labels| {
        format!("{{topologyKey: z, whenUnsatisfiable: S, labelSelector: {{matchLabels: {labels}}}}}")
    };
    let tree = patched_pod(
        &format!("topologySpreadConstraints: [{}]", item("{a: b}")),
        &format!("topologySpreadConstraints: [{}, {{topologyKey: z}}]", item("{$patch: delete}")),
    );
    assert_eq!(tree.json("Pod", "spec.topologySpreadConstraints.0.labelSelector"), "{}");
    assert_eq!(tree.codes(Severity::Note), ["directive p.yaml:1"]);
}

#[test]
fn a_tagged_float_keeps_its_type_over_old_quotes() {
    let tree = patched_pod("a: 'x', b: 'x'", "a: !!float 1, b: !!float 1.5");
    tree.is_corrected(RetypedValue, ("Pod", "spec"), "{'a':1,'b':1.5}");
    assert_eq!(tree.warnings().len(), 1, "in kustomize the tag on an integer outweighs the quotes");
}

#[test]
fn a_renamed_image_stays_a_string_under_a_replacement() {
    let tree = over_item(
        "images: [{name: x, newTag: z}]\nreplacements:\n\
         - {sourceValue: '5', targets: [{select: {kind: A}, fieldPaths: [containers.*.image]}]}",
    )
    .with("a.yaml", "{kind: A, metadata: {name: a}, containers: [{image: x}, {image: w}]}");
    tree.is_corrected(RetypedValue, ("A", "containers"), "[{'image':'5'},{'image':'5'}]");
}

#[test]
fn matches_after_a_replacements_own_source_get_its_new_text() {
    let tree = over_item(
        "replacements:\n- source: {kind: A, fieldPath: list.1}\n  \
           targets: [{select: {kind: A}, fieldPaths: [list.*], options: {delimiter: ':', index: 9}}]",
    )
    .with("a.yaml", "{kind: A, metadata: {name: a}, list: [&b b, *b, c]}");
    assert_eq!(tree.json("A", "list"), r#"["b:b","b:b","c:b:b"]"#);
}

#[test]
fn numbers_are_hashed_as_floats() {
    for (number, hash) in [("9007199254740993", "dbb8828g5g"), ("-0.0", "bg6fhk7k8g"), ("-0", "d98f72hhdt")] {
        let metadata = "{name: a, annotations: {internal.config.kubernetes.io/needsHashSuffix: enabled}}";
        let object =
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {metadata}, data: {{n: {number}}}}}");
        let tree = over_item("").with("a.yaml", object);
        assert_eq!(tree.json("ConfigMap", "metadata.name"), format!("\"a-{hash}\""));
    }
}

#[test]
fn vars_keep_a_folded_scalar_from_gaining_a_line() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - args:\n    - >\n      a\n        b\n";
    let tree =
        tree("\n-- k\nresources: [a.yaml]\nvars: [{name: V, objref: {apiVersion: v1, kind: Pod, name: a}}]");
    assert_eq!(tree.with("a.yaml", pod).json("Pod", "spec.containers.0.args.0"), r#""a\n  b\n""#);
}

#[test]
fn a_replaced_config_map_has_annotations_to_add_to() {
    let tree = tree(
        "
-- k
configMapGenerator: [{name: c}, {name: c, behavior: replace}]
transformers:
- '{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: t}, annotations: {k: v}, fieldSpecs: [{path: metadata/annotations}]}'",
    );
    assert_eq!(tree.json("ConfigMap", "metadata.annotations"), r#"{"k":"v"}"#);
}

#[test]
fn a_number_over_a_generated_date_is_a_string() {
    let patch = "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {k: 1}}'}]";
    let tree = tree(&format!("\n-- k\nconfigMapGenerator: [{{name: c, literals: [k=2024-01-02]}}]\n{patch}"));
    tree.is_corrected(RetypedValue, ("ConfigMap", "data.k"), "'1'");
}
