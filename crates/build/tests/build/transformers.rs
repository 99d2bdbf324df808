//! The transformers, as fields of a kustomization and as builtin configs.

use crate::support::{Tree, tree};

const APP: &str = "
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: null
spec:
  template:
    metadata: null
    spec:
      serviceAccountName: web
      initContainers: null
      containers:
      - {name: app, image: 'host:5000/web:1@sha256:aa'}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web}
subjects: [{kind: ServiceAccount, name: web}, {kind: ServiceAccount, name: default}, {kind: User, name: else}]
";

fn app(fields: &str) -> Tree {
    tree(&format!("\n-- k\nresources: [app.yaml]\n{fields}")).with("app.yaml", APP)
}

fn builtin(kind: &str, fields: &str) -> Tree {
    app("transformers: [t.yaml]").with(
        "t.yaml",
        format!("apiVersion: builtin\nkind: {kind}\nmetadata: {{name: t, namespace: ns}}\n{fields}"),
    )
}

#[test]
fn namespace_skips_cluster_scoped_kinds_and_moves_subjects() {
    let tree = app("namespace: shop");
    assert_eq!(tree.json("Deployment", "metadata.namespace"), r#""shop""#);
    assert_eq!(tree.json("ClusterRoleBinding", "metadata.namespace"), "absent");
    let subjects = [0, 1, 2].map(|at| tree.json("ClusterRoleBinding", &format!("subjects.{at}.namespace")));
    assert_eq!(subjects, [r#""shop""#, r#""shop""#, "absent"]);
}

#[test]
fn references_follow_a_prefix_and_a_suffix() {
    let tree = app("namePrefix: a-\nnameSuffix: -z");
    assert_eq!(tree.json("Deployment", "spec.template.spec.serviceAccountName"), r#""a-web-z""#);
    assert_eq!(tree.json("ClusterRoleBinding", "subjects.0.name"), r#""a-web-z""#);
}

#[test]
fn labels_reach_through_nulls_as_far_as_asked() {
    let places = |options: &str| {
        let tree = app(&format!("labels: [{{pairs: {{k: v}}, {options}}}]"));
        ["metadata.labels.k", "spec.template.metadata.labels.k", "spec.selector.matchLabels.k"]
            .map(|path| tree.json("Deployment", path) != "absent")
    };
    assert_eq!(places(""), [true, false, false]);
    assert_eq!(places("includeTemplates: true"), [true, true, false]);
    assert_eq!(places("includeSelectors: true"), [true, true, true]);
    assert_eq!(
        app("commonLabels: {k: v}").json("Deployment", "spec.selector"),
        r#"{"matchLabels":{"k":"v"}}"#
    );
    assert_eq!(
        app("commonAnnotations: {k: '1'}").json("Deployment", "spec.template.metadata"),
        r#"{"annotations":{"k":"1"}}"#
    );
}

#[test]
fn images_change_the_name_tag_and_digest() {
    for (change, image) in [
        ("newName: other", "other:1@sha256:aa"),
        ("newTag: '2'", "host:5000/web:2"),
        ("digest: 'sha256:bb'", "host:5000/web@sha256:bb"),
        ("tagSuffix: -rc", "host:5000/web:1-rc"),
    ] {
        let tree = app(&format!("images: [{{name: 'host:5000/w.*b', {change}}}]"));
        assert_eq!(tree.json("Deployment", "spec.template.spec.containers.0.image"), format!("\"{image}\""));
    }
}

#[test]
fn an_image_that_matches_nothing_warns_and_still_empties_a_null_list() {
    let tree = app("images: [{name: web, newTag: x}]");
    assert_eq!(tree.warnings(), ["unmatched kustomization.yaml:2"]);
    assert_eq!(tree.json("Deployment", "spec.template.spec.initContainers"), "[]");
}

#[test]
fn replicas_need_an_object() {
    assert_eq!(app("replicas: [{name: web, count: 3}]").json("Deployment", "spec.replicas"), "3");
    assert!(
        app("replicas: [{name: wbe, count: 3}]")
            .error()
            .contains("did you mean apps/v1 Deployment web (app.yaml:2)?")
    );
}

#[test]
fn builtins_act_only_where_their_own_specs_say() {
    let at = |path: &str| format!("fieldSpecs: [{{kind: Deployment, path: {path}, create: true}}]");
    for (kind, fields, path, value) in [
        ("LabelTransformer", format!("labels: {{k: 1}}\n{}", at("x")), "x", r#"{"k":"1"}"#),
        ("AnnotationsTransformer", format!("annotations: {{k: v}}\n{}", at("x")), "x", r#"{"k":"v"}"#),
        (
            "PrefixSuffixTransformer",
            format!("prefix: a-\nsuffix: -z\n{}", at("metadata/name")),
            "metadata.name",
            r#""a-web-z""#,
        ),
        ("NamespaceTransformer", at("x"), "x", r#""ns""#),
        ("ReplicaCountTransformer", format!("replica: {{name: web, count: 2}}\n{}", at("x")), "x", "2"),
        (
            "ValueAddTransformer",
            "value: v\ntargets: [{fieldPath: metadata/name, filePathPosition: 1}]".into(),
            "metadata.name",
            r#""v/web""#,
        ),
        (
            "PatchJson6902Transformer",
            "target: {name: web}\njsonOp: '[{op: add, path: /x, value: 1}]'".into(),
            "x",
            "1",
        ),
        (
            "PatchStrategicMergeTransformer",
            "patches: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, x: 1}'".into(),
            "x",
            "1",
        ),
        (
            "ImageTagTransformer",
            "imageTag: {name: 'host:5000/web', newTag: 2}".into(),
            "spec.template.spec.containers.0.image",
            r#""host:5000/web:2""#,
        ),
    ] {
        assert_eq!(builtin(kind, &fields).json("Deployment", path), value, "{kind}");
    }
    assert_eq!(builtin("LabelTransformer", "labels: {k: v}").json("Deployment", "metadata.labels"), "null");
    assert!(builtin("LabelTransformr", "").error().contains("did you mean `LabelTransformer`?"));
}

#[test]
fn a_validator_must_change_nothing() {
    let validated = |kind: &str| {
        let label = builtin(
            "LabelTransformer",
            &format!("labels: {{k: v}}\nfieldSpecs: [{{kind: {kind}, path: x, create: true}}]"),
        );
        label.with("kustomization.yaml", "resources: [app.yaml]\nvalidators: [t.yaml]")
    };
    assert_eq!(validated("Absent").yaml(), app("").yaml());
    assert!(validated("Deployment").error().contains("this validator changes Deployment web"));
}

#[test]
fn configurations_and_crds_teach_references() {
    let widget = "{kind: Widget, metadata: {name: w}, spec: {account: {name: web}}}";
    let types = "{Widget: {Schema: {properties: {apiVersion: {}, kind: {}, metadata: {}, spec: {$ref: Spec}}}}, Spec: {Schema: {properties: \
                 {account: {x-kubernetes-object-ref-api-version: v1, x-kubernetes-object-ref-kind: ServiceAccount}}}}}";
    let specs =
        "nameReference: [{kind: ServiceAccount, fieldSpecs: [{kind: Widget, path: spec/account/name}]}]";
    for (field, config) in [("configurations", specs), ("crds", types)] {
        let tree = app(&format!("namePrefix: p-\n{field}: [c.yaml]"))
            .with("c.yaml", config)
            .with("app.yaml", format!("{APP}---\n{widget}"));
        assert_eq!(tree.json("Widget", "spec.account.name"), r#""p-web""#);
    }
}

#[test]
fn vars_see_final_names_and_take_the_fields_type() {
    let tree = tree(
        "
-- k
namePrefix: p-
resources: [pod.yaml]
vars:
- {name: NAME, objref: {apiVersion: v1, kind: Pod, name: a}}
- {name: PORT, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldpath: 'ports[0]'}}
-- pod.yaml
{apiVersion: v1, kind: Pod, metadata: {name: a}, ports: [80], spec: {containers: [{args: ['$(NAME):$(PORT)', $(PORT), $$(NAME), $(OTHER)]}]}}",
    );
    assert_eq!(tree.json("Pod", "spec.containers.0.args"), r#"["p-a:80","80","$(NAME)","$(OTHER)"]"#);
}

#[test]
fn each_tenant_refers_to_its_own_copy_of_a_base() {
    // Enough tenants for the indexes to come into play, told apart by namespace or only by prefix.
    for namespaced in [true, false] {
        let names: Vec<String> = (10..50).map(|n| format!("t{n}")).collect();
        let top =
            tree(&format!("\n-- k\nresources: [{}]\n-- base/k\nresources: [app.yaml]", names.join(", ")))
                .with("base/app.yaml", APP);
        let tree = names.iter().fold(top, |tree, name| {
            let namespace = if namespaced { name } else { "" };
            tree.with(
                &format!("{name}/kustomization.yaml"),
                format!("{{resources: [../base], namePrefix: {name}-, namespace: '{namespace}'}}"),
            )
        });
        let expected = names.iter().map(|name| format!("\"{name}-web\"")).collect::<Vec<_>>().join(" ");
        assert_eq!(tree.json("Deployment", "spec.template.spec.serviceAccountName"), expected);
        assert_eq!(tree.json("ClusterRoleBinding", "subjects.0.name"), expected);
    }
}

#[test]
fn a_field_spec_cannot_pick_items() {
    for part in ["*", "0", "-", "[name=a]"] {
        let fields = format!("[{{path: 'items/{part}/labels', create: true}}]");
        let tree = tree(&format!("\n-- k\nresources: [a]\nlabels: [{{pairs: {{k: v}}, fields: {fields}}}]"));
        let error = tree.with("a", "{kind: A, metadata: {name: a}, items: [{name: a}]}").error();
        assert!(error.contains(&format!("takes only keys, and not `{part}`")), "{error}");
    }
}

#[test]
fn a_value_is_added_to_the_item_that_its_path_picks() {
    for (path, items) in [
        ("items/1/x", r#"[{"name":"ab"},{"name":"a","x":"v"}]"#),
        ("items/[name=a]/x", r#"[{"name":"ab"},{"name":"a","x":"v"}]"#),
        ("items/[name=b]/x", r#"[{"name":"ab"},{"name":"a"},{"name":"b","x":"v"}]"#),
    ] {
        let tree = tree("\n-- k\nresources: [a]\ntransformers: [t]")
            .with("a", "{kind: A, metadata: {name: a}, items: [{name: ab}, {name: a}]}")
            .with("t", format!("{{apiVersion: builtin, kind: ValueAddTransformer, metadata: {{name: t}}, value: v, targets: [{{fieldPath: '{path}'}}]}}"));
        tree.is_same(("A", "items"), &items.replace('"', "'"));
    }
}

#[test]
fn a_patchs_options_are_checked() {
    let renamed = |options: &str| {
        let entry = format!(
            "{{target: {{kind: A}}, patch: '{{kind: A, metadata: {{name: b}}}}', options: {options}}}"
        );
        tree(&format!("\n-- k\nresources: [a]\npatches: [{entry}]\n-- a\n{{kind: A, metadata: {{name: a}}}}"))
    };
    renamed("{AllowNameChange: true}").is_same(("A", "metadata.name"), "'b'");
    assert!(renamed("{allowNameChanges: true}").error().contains("did you mean `allowNameChange`?"));
    assert!(renamed("[allowNameChange: true]").error().contains("expected a map"));
}

#[test]
fn a_blank_entry_holds_no_configs_and_a_count_must_fit() {
    let with = |fields: &str| {
        tree(&format!("\n-- k\nresources: [a]\n{fields}\n-- a\n{{kind: A, metadata: {{name: a}}}}"))
    };
    with("transformers:\n-\ngenerators: ['']").is_same(("A", "metadata.name"), "'a'");
    assert!(with("replicas: [{name: a, count: 1e30}]").error().contains("expected a whole number"));
}

#[test]
fn a_file_path_that_gets_a_value_is_cleaned() {
    let config = "{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: t}, value: v, targets: [{fieldPath: x, filePathPosition: 1}]}";
    tree("\n-- k\nresources: [a]\ntransformers: [t]\n-- a\n{kind: A, metadata: {name: a}, x: ./a/b/}")
        .with("t", config)
        .is_same(("A", "x"), "'v/a/b'");
}
