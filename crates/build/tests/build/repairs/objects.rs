//! Objects, labels and configs of a shape that kustomize does not expect.

use krustomize_core::Severity;

use super::{CONFIG, NONE, POD, WIDGET, notes, over, patch, replacement};
use crate::support::tree;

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
fn a_comma_in_a_name_that_changes() {
    let config = CONFIG.replace("name: a", "name: 'a,b'");
    assert_eq!(notes("namePrefix: x-", &config), ["no-crash r:1"]);
    assert_eq!(notes("", &config), NONE);
}

#[test]
fn labels_and_annotations_must_be_maps_of_scalars() {
    for metadata in ["labels: [a]", "labels: {a: {b: c}}", "annotations: {a: [b]}", "annotations: text"] {
        let error =
            over("namePrefix: p-", &format!("{{kind: A, metadata: {{name: a, {metadata}}}}}")).error();
        assert!(error.starts_with("error[shape]"), "{error}");
    }
    assert_eq!(
        over("", "{kind: A, metadata: {name: a, annotations: []}}").json("A", "metadata"),
        r#"{"name":"a"}"#
    );
    assert!(over("", "kind: A\nmetadata:\n  name: a\nx: {{ y }}").error().starts_with("error[map-key]"));
}

#[test]
fn a_users_field_spec_wins_over_the_built_in_one() {
    let tree = over("namePrefix: p-\ncommonAnnotations: {a: b}\nconfigurations: [c.yaml]", WIDGET).with(
        "c.yaml",
        "namePrefix: [{path: metadata/name, create: true}]\ncommonAnnotations: [{path: metadata/annotations}]",
    );
    assert_eq!(tree.json("Widget", "metadata.name"), r#""p-w""#);
    assert_eq!(tree.codes(Severity::Note), ["needless-conflict c.yaml:1", "needless-conflict c.yaml:2"]);
}

#[test]
fn only_equal_copies_of_a_local_config_are_one() {
    let local = |value| {
        format!(
            "{{kind: A, metadata: {{name: a, annotations: {{config.kubernetes.io/local-config: 'true'}}}}, v: {value}}}"
        )
    };
    let both = |value| {
        tree("\n-- k\nresources: [a.yaml, b.yaml]").with("a.yaml", local(1)).with("b.yaml", local(value))
    };
    assert_eq!(both(1).codes(Severity::Note), ["needless-conflict b.yaml:1"]);
    assert!(both(2).error().contains("is defined twice"));
}

#[test]
fn the_newer_table_of_claim_labels_is_used() {
    let tree = over(
        "labels: [{pairs: {a: b}, includeVolumeClaimTemplates: true}]\nconfigurations: [c.yaml]",
        WIDGET,
    )
    .with("c.yaml", "volumeClaimTemplateLabels: [{kind: Widget, path: spec/host}]");
    assert_eq!(tree.json("Widget", "spec.host"), r#"{"a":"b"}"#);
    assert_eq!(tree.codes(Severity::Note), ["newer-field kustomization.yaml:2", "newer-field c.yaml:1"]);
}

#[test]
fn a_step_that_needs_what_kustomize_has_lost() {
    let merged = "configMapGenerator: [{name: a, behavior: merge}]";
    let config = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [x]}}";
    for replacement in [
        "{sourceValue: b, targets: [{select: {name: a}, fieldPaths: [metadata.finalizers.0]}]}",
        "{source: {name: a, fieldPath: metadata.finalizers.0}, targets: [{select: {name: a}, fieldPaths: [metadata.name]}]}",
    ] {
        let step = format!("replacements: [{replacement}]");
        assert_eq!(notes(&format!("{merged}\n{step}"), config), ["needs-correction kustomization.yaml:3"]);
        assert_eq!(notes(&step, config), NONE);
    }
}

#[test]
fn a_patch_that_names_its_object_by_a_forgotten_name() {
    let forget =
        "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {$patch: replace}}}'}";
    let named = "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}'}";
    let tree = tree(&format!(
        "\n-- k\nresources: [base]\npatches: [{forget}, {named}]\n-- base/k\n{{resources: [r], namePrefix: p-}}"
    ));
    assert_eq!(tree.with("base/r", CONFIG).codes(Severity::Note), ["needs-correction kustomization.yaml:2"]);
}

#[test]
fn inline_configs_with_one_name() {
    let config = |name| {
        format!(
            "\n- '{{apiVersion: builtin, kind: PrefixTransformer, metadata: {{name: {name}}}, prefix: a, fieldSpecs: []}}'"
        )
    };
    assert_eq!(
        notes(&format!("transformers:{}{}", config("p"), config("p")), POD),
        ["needless-conflict kustomization.yaml:4"]
    );
    assert_eq!(notes(&format!("transformers:{}{}", config("p"), config("q")), POD), NONE);
}

#[test]
fn a_value_of_a_shape_that_kustomize_does_not_expect() {
    let pod = format!("{POD}spec: {{containers: [{{image: {{name: a}}}}]}}");
    assert_eq!(notes("images: [{name: a, newTag: b}]", &pod), ["shape r:4"]);
    assert_eq!(notes(&patch("Pod", "spec: {hostAliases: [a]}"), POD), ["missing-key kustomization.yaml:2"]);
    let var =
        "vars: [{name: V, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: 'x[0][0]'}}]";
    assert_eq!(notes(var, &format!("{POD}x: [[a]]")), ["whole-input kustomization.yaml:2"]);
    let created = replacement("sourceValue: x", "list.[name=a+b].value", "create: true");
    assert_eq!(notes(&created, POD), ["no-crash kustomization.yaml:2"]);
}

#[test]
fn a_subject_whose_kind_is_null() {
    let binding = "kind: RoleBinding\nmetadata: {name: a}\nsubjects: [{kind: null, name: b, namespace: c}]";
    assert_eq!(notes("", binding), ["no-crash r:3"]);
}

#[test]
fn labels_for_a_custom_service_whose_selector_is_a_text() {
    let service = "apiVersion: a.io/v1\nkind: Service\nmetadata: {name: a}\nspec: {selector: b}";
    assert_eq!(notes("labels: [{pairs: {a: b}, includeSelectors: true}]", service), ["shape r:4"]);
}
