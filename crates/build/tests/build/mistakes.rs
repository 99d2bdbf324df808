//! Likely mistakes: kustomize's bytes, and a warning that names the cause.

use crate::support::{Tree, tree};

const POD: &str =
    "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: a}]}}";

fn over(fields: &str, objects: &str) -> Tree {
    tree(&format!("\n-- k\nresources: [a.yaml]\n{fields}\n-- a.yaml\n{objects}"))
}

#[test]
fn an_unmatched_target_names_the_part_that_fails() {
    for (target, why) in [
        ("kind: Pdo", "no object has the kind `Pdo`"),
        ("kind: Pod, name: wbe", "did you mean v1 Pod web"),
        ("name: p-web", "prefix and suffix are added only after"),
        ("name: web, version: v2", "Pod web has `apiVersion: v1`, so its version is not `v2`"),
        ("name: web, namespace: shop", "a `namespace:` is set only after the patches"),
        ("labelSelector: 'app=web,tier in (a)'", "the labels of Pod web do not match `tier in (a)`"),
        ("annotationSelector: note", "the annotations of Pod web do not match `note`"),
    ] {
        let patch =
            format!("patches: [{{target: {{{target}}}, patch: '- {{op: add, path: /x, value: 1}}'}}]");
        let warnings =
            over(&format!("namespace: shop\nnamePrefix: p-\n{patch}"), POD).result().expect("it builds").1;
        let text = warnings[0].render(false);
        assert!(text.starts_with("warning[unmatched]") && text.contains(why), "{text}");
    }
}

#[test]
fn a_patch_file_that_holds_nothing() {
    for text in ["", "# later\n"] {
        let tree = over("patches: [{path: p.yaml}]", POD).with("p.yaml", text);
        assert_eq!(tree.warnings(), ["ignored-text kustomization.yaml:2"]);
    }
}

#[test]
fn an_env_line_that_is_no_assignment() {
    let tree =
        tree("\n-- k\nconfigMapGenerator: [{name: c, envs: [e]}]\n-- e\nA=1\nTOKEN: abc\n=x\nB =2\n\n# C");
    assert_eq!(tree.warnings(), ["env-literal e:2", "env-literal e:3", "env-literal e:4"]);
}

#[test]
fn a_generated_name_that_is_copied_before_its_hash() {
    let copy = |path: &str| {
        let target = format!("{{select: {{kind: Pod}}, fieldPaths: ['{path}'], options: {{create: true}}}}");
        let fields = format!(
            "configMapGenerator: [{{name: c}}]\nreplacements: [{{source: {{kind: ConfigMap}}, targets: [{target}]}}]"
        );
        over(&fields, POD).warnings()
    };
    assert_eq!(copy("metadata.annotations.config"), ["unhashed-name kustomization.yaml:3"]);
    assert_eq!(copy("spec.volumes.0.configMap.name"), [""; 0], "a name reference adds the hash there");
}

#[test]
fn a_generated_object_whose_user_lies_in_another_namespace() {
    let user = "{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop},\n spec: {imagePullSecrets: [{name: s}]}}";
    assert_eq!(over("secretGenerator: [{name: s}]", user).warnings(), ["unhashed-name a.yaml:2"]);
    assert_eq!(over("secretGenerator: [{name: s}]\nnamespace: shop", user).warnings(), [""; 0]);
}

#[test]
fn a_label_that_narrows_a_peer_outside_the_build() {
    let policy = |app| {
        let spec =
            format!("spec: {{ingress: [{{from: [{{podSelector: {{matchLabels: {{app: {app}}}}}}}]}}]}}");
        format!(
            "{POD}\n---\n{{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {{name: n}}, {spec}}}"
        )
    };
    let labels = "labels: [{pairs: {team: pay}, includeSelectors: true}]";
    assert_eq!(over(labels, &policy("proxy")).warnings(), ["outside-peer a.yaml:3"]);
    assert_eq!(over(labels, &policy("web")).warnings(), [""; 0]);
    assert_eq!(over("", &policy("proxy")).warnings(), [""; 0]);
    let from = |namespace| {
        let peer = format!(
            "namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {namespace}}}}}, podSelector"
        );
        over(&format!("namespace: shop\n{labels}"), &policy("web").replace("podSelector", &peer)).warnings()
    };
    assert_eq!(from("other"), ["outside-peer a.yaml:3"]);
    assert_eq!(from("shop"), [""; 0]);
}

#[test]
fn a_label_on_a_claim_template_unless_the_newer_field_settles_it() {
    let set =
        "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{}]}}";
    let claim = |flags: &str| {
        let tree = over(&format!("labels: [{{pairs: {{a: b}}, {flags}}}]"), set);
        (tree.json("StatefulSet", "spec.volumeClaimTemplates.0.metadata.labels.a"), tree.warnings().len())
    };
    assert_eq!(claim("includeTemplates: true"), (r#""b""#.into(), 1));
    assert_eq!(claim("includeTemplates: true, includeVolumeClaimTemplates: true"), (r#""b""#.into(), 0));
    assert_eq!(claim("includeTemplates: true, includeVolumeClaimTemplates: false"), ("absent".into(), 0));
    assert_eq!(claim("includeVolumeClaimTemplates: true"), (r#""b""#.into(), 0));
}

#[test]
fn a_narrow_field_spec_that_ousts_the_built_in_one() {
    let tree =
        over("labels: [{pairs: {a: b}, fields: [{kind: Other, path: metadata/labels, create: true}]}]", POD);
    assert_eq!(tree.json("Pod", "metadata.labels.a"), "absent");
    assert_eq!(tree.warnings(), ["ignored-text kustomization.yaml:2"]);
}

#[test]
fn a_field_spec_that_repeats_a_built_in_one_with_its_version() {
    let spec = "{kind: CustomResourceDefinition, group: apiextensions.k8s.io, version: v1, create: false, \
        path: spec/conversion/webhook/clientConfig/service/namespace}";
    let tree =
        over("namespace: a\nconfigurations: [c.yaml]", POD).with("c.yaml", format!("namespace: [{spec}]"));
    assert_eq!(tree.warnings(), [""; 0]);
}

#[test]
fn an_unmatched_target_blames_the_order_of_steps_only_where_that_is_the_cause() {
    let warning = |fields: &str| over(fields, POD).result().expect("it builds").1[0].render(false);
    let patch = |target: &str| {
        format!("patches: [{{target: {{{target}}}, patch: '- {{op: add, path: /x, value: 1}}'}}]")
    };
    let replacement = |select: &str| {
        format!("replacements: [{{sourceValue: a, targets: [{{select: {{{select}}}, fieldPaths: [x]}}]}}]")
    };
    let later = "namespace: shop\nlabels: [{pairs: {tier: db}}]";
    let text = warning(&format!("{later}\n{}", patch("labelSelector: tier=db")));
    assert!(text.contains("this kustomization adds `tier` only after its patches have run"), "{text}");
    for part in ["namespace: other", "labelSelector: team=pay", "name: p-web"] {
        for step in [patch(part), replacement(part)] {
            let text = warning(&format!("{later}\n{step}"));
            assert!(text.contains("an including kustomization") && !text.contains("only after"), "{text}");
        }
    }
}

#[test]
fn an_unmatched_image_says_how_its_name_misses() {
    let pod = POD.replace("{name: a}", "{name: a, image: 'reg.test/app:2'}");
    for (name, why) in [("app", "needs the whole name"), ("reg.test/app:1", "matches only that version")] {
        let built = over(&format!("images: [{{name: '{name}', newTag: v2}}]"), &pod).result();
        let text = built.expect("it builds").1[0].render(false);
        assert!(text.contains("did you mean `reg.test/app`?") && text.contains(why), "{text}");
    }
}

#[test]
fn an_unmatched_name_that_some_object_has_letter_for_letter() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: '${A}', namespace: '${B}'}, spec: {containers: [image: '${C}/web']}}";
    for fields in [
        "patches: [{target: {name: '${A}'}, patch: '[]'}]",
        "patches: [{target: {namespace: '${B}'}, patch: '[]'}]",
        "images: [{name: '${C}/web', newTag: v2}]",
    ] {
        let text = over(fields, pod).result().expect("it builds").1[0].render(false);
        assert!(text.contains("is read as a regular expression"), "{text}");
    }
}

#[test]
fn an_unmatched_target_with_no_objects_or_in_the_default_namespace() {
    let warning = |fields, objects| over(fields, objects).result().expect("it builds").1[0].render(false);
    let text = warning("patches: [{target: {name: web}, patch: '[]'}]", "");
    assert!(text.contains("there are no objects at this point"), "{text}");
    let text = warning("replacements: [{sourceValue: a, targets: [select: {namespace: default}]}]", POD);
    assert!(text.contains("Pod web has no `metadata.namespace`"), "{text}");
}

#[test]
fn a_reference_to_a_generated_name_that_is_copied_before_its_hash() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {volumes: [{name: c, configMap: {name: c}}]}}";
    let copy = |path: &str| {
        let target = "{select: {kind: Pod}, fieldPaths: [metadata.annotations.a], options: {create: true}}";
        let replacement = format!("{{source: {{kind: Pod, fieldPath: {path}}}, targets: [{target}]}}");
        over(&format!("configMapGenerator: [name: c]\nreplacements: [{replacement}]"), pod).warnings()
    };
    assert_eq!(copy("spec.volumes.0.configMap.name"), ["unhashed-name kustomization.yaml:3"]);
    assert_eq!(copy("spec.volumes.0.name"), [""; 0]);
}

#[test]
fn a_json_patch_that_creates_a_parent_which_its_kind_does_not_have() {
    let add = |path: &str| {
        over(
            &format!("patches: [{{target: {{kind: Pod}}, patch: '- {{op: add, path: {path}, value: a}}'}}]"),
            POD,
        )
        .warnings()
    };
    assert_eq!(add("/spec/template/spec/tolerations/-"), ["ignored-text kustomization.yaml:2"]);
    assert_eq!(add("/spec/nodeSelector/a"), [""; 0]);
}
