//! An object's scope, and what it keeps of its past.

use krustomize_core::Code::*;

use super::{object, over, widget_crd};
use crate::support::{Tree, tree};

const NAMESPACE: (&str, &str) = ("Widget", "metadata.namespace");

#[test]
fn a_cluster_scoped_kind_gets_no_namespace() {
    let policy = object("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy", "p", "");
    over("namespace: shop", &[&policy]).is_corrected(
        OldSchema,
        ("ValidatingAdmissionPolicy", "metadata.namespace"),
        "absent",
    );
    let widget = |name| object("example.com/v1 Widget", name, "");
    over("namespace: shop", &[&widget("w"), &widget_crd("Cluster")])
        .is_corrected(OldSchema, NAMESPACE, "absent");
    over("namespace: shop", &[&widget("w, namespace: own"), &widget_crd("Cluster")])
        .is_corrected(OldSchema, NAMESPACE, "'own'");
    over("namespace: shop", &[&widget("w"), &widget_crd("Namespaced")]).is_same(NAMESPACE, "'shop'");
    over("namespace: shop", &[&widget("w")]).is_same(NAMESPACE, "'shop'");
}

/// A cluster-scoped Widget that the overlays `a` and `b` each move to their namespace.
fn twice(fields: &str) -> Tree {
    tree(&format!("\n-- k\nresources: [a, b, crd.yaml]\n{fields}\n-- base/k\nresources: [w.yaml]"))
        .with("a/kustomization.yaml", "{resources: [../base], namespace: a}")
        .with("b/kustomization.yaml", "{resources: [../base], namespace: b}")
        .with("base/w.yaml", object("example.com/v1 Widget", "w", ""))
        .with("crd.yaml", widget_crd("Cluster"))
}

#[test]
fn copies_that_differ_only_in_that_namespace_are_one_object() {
    twice("").is_corrected(OldSchema, NAMESPACE, "absent");
    let error =
        twice("patches: [{target: {namespace: b}, patch: '- {op: add, path: /x, value: 1}'}]").error();
    assert!(error.starts_with("error[old-schema]: two different objects end up as Widget w"), "{error}");
}

#[test]
fn a_patch_still_finds_it_by_that_namespace() {
    twice("patches: [{target: {namespace: a|b}, patch: '- {op: add, path: /x, value: 1}'}]").is_corrected(
        OldSchema,
        ("Widget", "x"),
        "1",
    );
}

const CLEARED: &str =
    "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: null}}'}]";

#[test]
fn clearing_annotations_keeps_the_hash_and_the_references() {
    let pod = object("Pod", "a", "spec: {volumes: [{name: v, configMap: {name: c}}]}");
    let tree = over(&format!("configMapGenerator: [{{name: c, literals: [k=v]}}]\n{CLEARED}"), &[&pod]);
    tree.is_corrected(LostHistory, ("ConfigMap", "metadata.name"), "'c-bdg947hgcc'");
    tree.is_corrected(LostHistory, ("Pod", "spec.volumes.0.configMap.name"), "'c-bdg947hgcc'");
}

#[test]
fn clearing_annotations_keeps_the_earlier_names() {
    let top = |patch: &str| {
        tree(&format!("\n-- k\nresources: [mid]\n{patch}\n-- mid/k\nresources: [../base]\n{CLEARED}"))
            .with("base/kustomization.yaml", "{resources: [c.yaml], namePrefix: p-}")
            .with("base/c.yaml", object("ConfigMap", "c", ""))
    };
    let patch =
        |name| format!("patches: [{{target: {{name: {name}}}, patch: '- {{op: add, path: /x, value: 1}}'}}]");
    top(&patch("c")).is_corrected(LostHistory, ("ConfigMap", "x"), "1");
    top(&patch("p-c")).is_same(("ConfigMap", "x"), "1");
}

#[test]
fn a_merging_generator_keeps_the_other_fields() {
    let secret = object("Secret", "s, finalizers: [f]", "type: kubernetes.io/tls");
    let generated =
        |more| over(&format!("secretGenerator: [{{name: s, literals: [k=v], {more}}}]"), &[&secret]);
    generated("behavior: merge").is_corrected(DroppedField, ("Secret", "type"), "'kubernetes.io/tls'");
    generated("behavior: merge, type: x").is_corrected(
        DroppedField,
        ("Secret", "metadata.finalizers"),
        "['f']",
    );
    generated("behavior: replace").is_same(("Secret", "type"), "'Opaque'");
}

#[test]
fn a_copy_that_is_dropped_has_a_warning_of_its_own() {
    let own = object("example.com/v1 Widget", "w, namespace: a", "");
    twice("").with("base/w.yaml", own).is_corrected(OldSchema, NAMESPACE, "'a'");
    twice("")
        .with("a/kustomization.yaml", "resources: [../base]")
        .is_corrected(OldSchema, NAMESPACE, "absent");
}

#[test]
fn a_var_whose_field_only_kustomize_keeps_fails_only_where_it_is_used() {
    let fields =
        "vars: [{name: V, objref: {apiVersion: v1, kind: ConfigMap, name: c}, fieldref: {fieldPath: data.a}}]
patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, $patch: replace}'}]";
    let map = object("ConfigMap", "c", "data: {a: b}");
    over(fields, &[&map]).is_corrected(IgnoredReplace, ("ConfigMap", "data"), "absent");
    let user = object("Pod", "p", "spec: {containers: [{name: a, args: [$(V)]}]}");
    assert!(over(fields, &[&map, &user]).error().starts_with("error[ignored-replace]"));
    assert!(over(fields, &[&object("ConfigMap", "c", "")]).error().starts_with("error: cannot find `data`"));
}

#[test]
fn an_unused_var_does_not_fail_on_a_list_that_kustomize_has_in_another_shape() {
    let ports =
        "[{port: 443, protocol: TCP, $patch: delete}, {port: 443, targetPort: 1}, {port: 443, name: b}]";
    let fields = format!(
        "vars: [{{name: V, objref: {{apiVersion: v1, kind: Service, name: s}}, fieldref: {{fieldPath: spec.ports.0.protocol}}}}]
patches: [{{patch: '{{apiVersion: v1, kind: Service, metadata: {{name: s}}, spec: {{ports: {ports}}}}}'}}]"
    );
    let tree =
        over(&fields, &[&object("Service", "s", "spec: {ports: [{port: 443, protocol: TCP}, {port: 80}]}")]);
    assert_eq!(tree.json("Service", "spec.ports.0"), r#"{"port":443,"targetPort":1}"#);
}

#[test]
fn a_merging_generator_can_say_that_its_object_is_not_immutable() {
    let fields = "configMapGenerator: [{name: c, behavior: merge, options: {immutable: false}}]";
    over(fields, &[&object("ConfigMap", "c", "immutable: true")])
        .is_same(("ConfigMap", "immutable"), "absent");
}

#[test]
fn a_generators_config_reads_env_too() {
    let config = "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: c}, env: e}";
    over(&format!("generators: ['{config}']"), &[]).with("e", "A=b").is_corrected(
        DroppedField,
        ("ConfigMap", "data"),
        "{'A':'b'}",
    );
}

#[test]
fn a_targeted_patch_whose_annotations_are_commented_out_changes_none() {
    over("patches: [{target: {name: a}, path: p.yaml}]", &[&object("Pod", "a, annotations: {a: b}", "")])
        .with("p.yaml", "kind: Pod\nmetadata:\n  name: a\n  annotations:\n    # a: c\n")
        .is_same(("Pod", "metadata.annotations"), "{'a':'b'}");
}
