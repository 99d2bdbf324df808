//! Each kept quirk: kustomize's result and a warning by default, and the right one under `lossless`.

use krustomize_build::{Code, Codes};

use crate::merge::patched;
use crate::support::{Tree, tree};

/// Checks both results, that only this code mends it, and that the mended build does not warn.
#[track_caller]
fn check(mut tree: Tree, code: Code, (kind, path): (&str, &str), kept: &str, mended: &str) {
    assert_eq!(tree.json(kind, path).replace('"', "'"), kept);
    let warnings = tree.warnings();
    assert!(
        !warnings.is_empty() && warnings.iter().all(|warning| warning.starts_with(code.name())),
        "{warnings:?}"
    );
    tree.options.lossless = Codes::NONE.with(code);
    assert_eq!(tree.json(kind, path).replace('"', "'"), mended);
    assert_eq!(tree.warnings(), [""; 0]);
}

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget}
  scope: Cluster
  versions:
  - name: v1
    schema: {openAPIV3Schema: {properties: {spec: {properties: {list: {x-kubernetes-list-map-keys: [id]}}}}}}
";

#[test]
fn a_replaced_list_is_no_loss_if_merging_would_mean_the_same() {
    let warnings = |patch| {
        let mut tree = patched("Widget", "list: [{id: 1, size: 16}]", patch).with("widget.yaml", CRD);
        tree.options.crds.push("widget.yaml".into());
        tree.warnings()
    };
    assert_eq!(warnings("list: [{size: 0x11, id: 1}]"), [""; 0]);
    assert_eq!(warnings("list: [{id: 1}]"), ["replaced-list patch.yaml:6"]);
}

#[test]
fn a_crd_given_by_path_merges_a_list() {
    let mut tree = patched("Widget", "list: [{id: 1}]", "list: [{id: 2}]").with("crds/widget.yaml", CRD);
    assert_eq!(tree.warnings(), [""; 0], "without the CRD nothing would change");
    tree.options.crds.push("crds".into());
    check(tree, Code::ReplacedList, ("Widget", "spec.list"), "[{'id':2}]", "[{'id':2},{'id':1}]");
}

#[test]
fn a_crd_that_comes_after_the_patch_still_counts() {
    let tree = tree(
        "
-- k
resources: [app, crd.yaml]
-- app/k
resources: [w.yaml]
patches: [{patch: '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {list: [{id: 1, b: 2}]}}'}]
-- app/w.yaml
{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {list: [{id: 1, a: 1}]}}",
    );
    check(
        tree.with("crd.yaml", CRD),
        Code::ReplacedList,
        ("Widget", "spec.list"),
        "[{'b':2,'id':1}]",
        "[{'a':1,'b':2,'id':1}]",
    );
}

#[test]
fn an_embedded_pod_template_merges() {
    let tree = patched(
        "Rollout",
        "template: {spec: {containers: [{name: a, image: i}]}}",
        "template: {spec: {containers: [{name: a, tty: true}]}}",
    );
    let place = ("Rollout", "spec.template.spec.containers");
    check(
        tree,
        Code::ReplacedList,
        place,
        "[{'name':'a','tty':true}]",
        "[{'image':'i','name':'a','tty':true}]",
    );
}

#[test]
fn an_embedded_pod_template_follows_a_hashed_config_map() {
    let tree = tree(
        "
-- k
resources: [r.yaml]
configMapGenerator: [{name: c, literals: [k=v]}]
-- r.yaml
{apiVersion: a.io/v1, kind: Rollout, metadata: {name: r}, spec: {template: {spec: {containers: [{name: a}], volumes: [{configMap: {name: c}}]}}}}",
    );
    check(
        tree,
        Code::ReplacedList,
        ("Rollout", "spec.template.spec.volumes.0.configMap.name"),
        "'c'",
        "'c-bdg947hgcc'",
    );
}

#[test]
fn a_list_that_is_repeated_whole_is_no_loss() {
    let containers = "template: {spec: {containers: [{name: a, image: i}]}}";
    assert_eq!(
        patched("Rollout", containers, &containers.replace("image: i", "image: j")).warnings(),
        [""; 0]
    );
}

#[test]
fn repeated_keys_collapse() {
    let tree = patched("Pod", "hostAliases: [{ip: a, n: 1}, {ip: b}, {ip: a, n: 2}]", "x: 1");
    check(
        tree,
        Code::RepeatedKey,
        ("Pod", "spec.hostAliases"),
        "[{'ip':'a','n':2},{'ip':'b'}]",
        "[{'ip':'a','n':1},{'ip':'b'},{'ip':'a','n':2}]",
    );
}

#[test]
fn a_port_without_a_protocol() {
    let tcp = "ports: [{port: 80, protocol: TCP}]";
    let (place, kept) = (("Service", "spec.ports"), "[{'port':80,'protocol':'TCP'}]");
    check(
        patched("Service", tcp, "ports: [{port: 80, name: x}]"),
        Code::PortProtocol,
        place,
        kept,
        "[{'name':'x','port':80,'protocol':'TCP'}]",
    );
    check(
        patched("Service", tcp, "ports: [{port: 80, $patch: delete}]"),
        Code::PortProtocol,
        place,
        kept,
        "[]",
    );
    let both = patched("Service", "ports: [{port: 53, protocol: UDP}, {port: 53}]", "x: 1");
    check(both, Code::PortProtocol, place, "[{'port':53}]", "[{'port':53,'protocol':'UDP'},{'port':53}]");
}

#[test]
fn a_bare_null_is_dropped() {
    check(patched("Widget", "unset:", "x: 1"), Code::DroppedNull, ("Widget", "spec.unset"), "absent", "null");
    assert_eq!(patched("Pod", "unset:", "x: 1").warnings(), [""; 0]);
}

#[test]
fn old_quotes_retype_a_value() {
    check(patched("Pod", "surge: '25%'", "surge: 1"), Code::RetypedValue, ("Pod", "spec.surge"), "'1'", "1");
}

#[test]
fn a_created_field_is_typed_by_its_text() {
    let tree = tree(
        "
-- k
resources: [a.yaml]
replacements: [{source: {kind: A, fieldPath: from}, targets: [{select: {kind: A}, fieldPaths: [to], options: {create: true}}]}]
-- a.yaml
{kind: A, metadata: {name: a}, from: '5'}",
    );
    check(tree, Code::RetypedValue, ("A", "to"), "5", "'5'");
}

#[test]
fn dates_and_folded_scalars_are_respelt() {
    let place = ("Widget", "spec.v");
    check(
        patched("Widget", "v: 2001-01-02", "x: 1"),
        Code::RespeltValue,
        place,
        "'2001-01-02T00:00:00Z'",
        "'2001-01-02'",
    );
    check(
        patched("Widget", "v: >\n    a\n      b", "x: 1"),
        Code::RespeltValue,
        place,
        r"'a\n\n  b\n'",
        r"'a\n  b\n'",
    );
}

#[test]
fn replace_on_an_item_or_an_object_is_ignored() {
    let item =
        patched("Pod", "volumes: [{name: a, old: 1}]", "volumes: [{name: a, new: 1, $patch: replace}]");
    check(
        item,
        Code::IgnoredReplace,
        ("Pod", "spec.volumes"),
        "[{'name':'a','old':1}]",
        "[{'name':'a','new':1}]",
    );
    let object = patched("Pod", "old: 1", "new: 1\n$patch: replace");
    let whole =
        |spec| format!("{{'apiVersion':'v1','kind':'Pod','metadata':{{'name':'a'}},'spec':{{'{spec}':1}}}}");
    check(object, Code::IgnoredReplace, ("Pod", ""), &whole("old"), &whole("new"));
}

#[test]
fn overwriting_a_label_changes_the_selector_that_shares_it() {
    let tree = tree(
        "
-- k
{resources: [base], labels: [{pairs: {app: new}}]}
-- base/k
{resources: [s.yaml], labels: [{pairs: {app: old}, includeSelectors: true}]}
-- base/s.yaml
{apiVersion: v1, kind: Service, metadata: {name: s}}",
    );
    check(tree, Code::SharedLabel, ("Service", "spec.selector.app"), "'new'", "'old'");
}

#[test]
fn newer_kinds_get_a_namespace_and_newer_lists_are_replaced() {
    let policy =
        "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}}";
    let namespaced = || tree("\n-- k\n{namespace: shop, resources: [a.yaml]}");
    check(
        namespaced().with("a.yaml", policy),
        Code::OldSchema,
        ("ValidatingAdmissionPolicy", "metadata.namespace"),
        "'shop'",
        "absent",
    );
    let custom = format!("{CRD}---\n{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: w}}}}");
    check(
        namespaced().with("a.yaml", custom),
        Code::OldSchema,
        ("Widget", "metadata.namespace"),
        "'shop'",
        "absent",
    );
    let gates = patched("Pod", "schedulingGates: [{name: a}]", "schedulingGates: [{name: b}]");
    check(
        gates,
        Code::OldSchema,
        ("Pod", "spec.schedulingGates"),
        "[{'name':'b'}]",
        "[{'name':'b'},{'name':'a'}]",
    );
}

#[test]
fn null_labels_in_a_targeted_patch_are_ignored() {
    let tree = tree(
        "
-- k
resources: [a.yaml]
patches: [{target: {kind: A}, patch: '{kind: A, metadata: {name: a, labels: null}}'}]
-- a.yaml
{kind: A, metadata: {name: a, labels: {k: v}}}",
    );
    check(tree, Code::IgnoredNull, ("A", "metadata.labels"), "{'k':'v'}", "absent");
}

#[test]
fn clearing_annotations_loses_the_hash() {
    let patch =
        "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: null}}'}]";
    let tree = tree(&format!("\n-- k\nconfigMapGenerator: [{{name: c, literals: [k=v]}}]\n{patch}"));
    check(tree, Code::LostHistory, ("ConfigMap", "metadata.name"), "'c'", "'c-bdg947hgcc'");
}

#[test]
fn a_generator_merge_drops_the_old_type() {
    let tree = tree(
        "
-- k
{resources: [s.yaml], secretGenerator: [{name: s, behavior: merge, literals: [k=v]}]}
-- s.yaml
{apiVersion: v1, kind: Secret, metadata: {name: s}, type: kubernetes.io/tls}",
    );
    check(tree, Code::DroppedField, ("Secret", "type"), "'Opaque'", "'kubernetes.io/tls'");
}

#[test]
fn a_quirk_that_a_later_step_undoes_does_not_warn() {
    let later = |patch: &str| {
        let patches = format!("patches: [{{path: patch.yaml}}, {{target: {{name: a}}, patch: '{patch}'}}]");
        patched("Pod", "surge: '25%'", "surge: 1")
            .with("kustomization.yaml", format!("resources: [object.yaml]\n{patches}"))
            .warnings()
    };
    assert_eq!(later("[{op: add, path: /other, value: 2}]"), ["retyped-value patch.yaml:6"]);
    assert_eq!(later("[{op: replace, path: /spec/surge, value: 2}]"), [""; 0]);
    assert_eq!(later("{$patch: delete, kind: Pod, metadata: {name: a}}"), [""; 0]);
}
