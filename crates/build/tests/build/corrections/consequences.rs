//! What later steps make of an object that kustomize has otherwise by then.

use krustomize_core::Code::*;

use super::{object, over};
use crate::support::{Tree, tree};

const PORTS: (&str, &str) = ("Service", "spec.ports");

/// A Service with these `ports`, after each of `patches` and then `fields`. A patch is a list of operations, or ports.
fn service(ports: &str, patches: &[&str], fields: &str) -> Tree {
    let with_ports = |ports: &str| object("Service", "a", &format!("spec: {{ports: [{ports}]}}"));
    let entry = |patch: &&str| {
        let text = if patch.starts_with('-') { (*patch).to_owned() } else { with_ports(patch) };
        format!("{{target: {{name: a}}, patch: {}}}", serde_json::Value::from(text))
    };
    let patches: Vec<String> = patches.iter().map(entry).collect();
    over(&format!("patches: [{}]\n{fields}", patches.join(", ")), &[&with_ports(ports)])
}

#[test]
fn an_index_picks_another_item_in_kustomize() {
    let operations = "- {op: replace, path: /spec/ports/0/port, value: 80}";
    service("{port: 443}, {port: 53, protocol: UDP}", &["{port: 53}", operations], "").is_corrected(
        PortProtocol,
        PORTS,
        "[{'port':80},{'port':443},{'port':53,'protocol':'UDP'}]",
    );
}

#[test]
fn a_source_is_another_item_in_kustomize() {
    let copy = "replacements: [{source: {kind: Service, fieldPath: spec.ports.0.name}, \
        targets: [{select: {name: a}, fieldPaths: [spec.first], options: {create: true}}]}]";
    let clear = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, target: {name: a}, \
        patch: '- {op: remove, path: /spec/ports}'}";
    let ports = "{port: 80, name: web}, {port: 80, name: metrics}";
    let tree =
        service(ports, &["{port: 80}"], &format!("{copy}\ntransformers: [p.yaml]")).with("p.yaml", clear);
    tree.is_corrected(RepeatedKey, ("Service", "spec"), "{'first':'web'}");
}

#[test]
fn a_merge_key_that_kustomize_has_respelt_matches_nothing_there() {
    let patches = ["- {op: replace, path: /spec/ports/0/port, value: 1000000}", "{port: 1000000, name: web}"];
    service("{port: 80}", &patches, "").is_corrected(RespeltValue, PORTS, "[{'name':'web','port':1000000}]");
}

#[test]
fn a_difference_that_a_later_step_undoes_has_no_warning() {
    let ports = "{port: 80, name: a}, {port: 80, name: b}";
    let patches = ["{port: 81}", "- {op: replace, path: /spec/ports, value: [{port: 1}]}"];
    service(ports, &patches, "").is_same(PORTS, "[{'port':1}]");
    let swap = "{port: 80, name: b, $patch: replace}, {port: 80, $patch: delete}";
    service(ports, &[swap], "").is_same(PORTS, "[{'name':'b','port':80}]");
}

#[test]
fn kustomize_applies_an_item_twice_if_the_patch_also_has_it_without_its_protocol() {
    let replaced = |old: &str| {
        let patch = "{port: 53}, {port: 53, protocol: TCP, name: b, $patch: replace}";
        service(&format!("{{port: 53, protocol: TCP, {old}}}"), &[patch], "")
    };
    let ours = "[{'name':'b','port':53,'protocol':'TCP'}]";
    replaced("name: a").is_same(PORTS, ours);
    replaced("nodePort: 1").is_corrected(PortProtocol, PORTS, ours);
}

#[test]
fn an_error_in_an_item_that_kustomize_does_not_patch_names_the_correction() {
    let error = service("{port: 80}, {port: 80, name: [a]}", &["{port: 80, name: b}"], "").error();
    assert!(error.starts_with("error[repeated-key]: `name` is a list"), "{error}");
}

#[test]
fn an_image_that_kustomize_passes_over_keeps_its_type_there() {
    let pod = object("Pod", "a", "spec: {containers: [{name: a, image: 'web:1+2'}]}");
    let target = "{select: {kind: Pod}, fieldPaths: [spec.containers.0.image]}";
    let fields = format!(
        "images: [{{name: web, newTag: b}}]\nreplacements: [{{sourceValue: '1', targets: [{target}]}}]"
    );
    over(&fields, &[&pod]).is_same(("Pod", "spec.containers.0.image"), "'1'");
}

#[test]
fn a_tagged_string_leaves_no_quotes_for_the_next_patch() {
    let widget = |spec: &str| object("example.com/v1 Widget", "a", &format!("spec: {{{spec}}}"));
    let patches = format!("patches: [{{patch: '{}'}}, {{patch: '{}'}}]", widget("b: 1"), widget("a: true"));
    over(&patches, &[&widget("a: !!str 5")]).is_same(("Widget", "spec.a"), "true");
}

#[test]
fn a_port_that_is_deleted_and_added_again_has_no_warning() {
    service(
        "{port: 53, protocol: TCP}",
        &["{port: 53, $patch: delete}, {port: 53, protocol: TCP, name: b}"],
        "",
    )
    .is_same(PORTS, "[{'name':'b','port':53,'protocol':'TCP'}]");
    service(
        "{port: 53, protocol: TCP}",
        &["{port: 53, protocol: TCP, $patch: replace, name: b}", "{port: 53, protocol: TCP, name: b}"],
        "",
    )
    .is_same(PORTS, "[{'name':'b','port':53,'protocol':'TCP'}]");
}

#[test]
fn annotations_that_only_kustomize_keeps_outlive_a_json_patch() {
    let patches = format!(
        "patches: [{{target: {{name: a}}, patch: '{}'}}, {{target: {{name: a}}, patch: '- {{op: add, path: /b, value: 1}}'}}]",
        object("Pod", "a, annotations: null", "")
    );
    over(&patches, &[&object("Pod", "a, annotations: {note: b}", "")]).is_corrected(
        IgnoredNull,
        ("Pod", "metadata"),
        "{'name':'a'}",
    );
}

#[test]
fn a_label_step_without_create_reaches_a_map_that_an_earlier_one_has_made() {
    let replace = object("Pod", "a, labels: {tier: a}", "$patch: replace");
    let step = "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l}, labels: {tier: b}, \
        fieldSpecs: [{path: metadata/labels}]}";
    let fields =
        format!("patches: [{{patch: '{replace}'}}]\nlabels: [pairs: {{app: c}}]\ntransformers: ['{step}']");
    over(&fields, &[&object("Pod", "a", "")]).is_same(("Pod", "metadata.labels"), "{'app':'c','tier':'b'}");
}

#[test]
fn an_error_about_a_name_that_only_kustomize_still_has_names_the_correction() {
    let rename = object("Pod", "b", "$patch: replace");
    let fields = format!(
        "patches: [{{target: {{name: a}}, patch: '{rename}', options: {{allowNameChange: true}}}}]\nnamespace: x\n\
         replacements: [{{source: {{name: a, namespace: x}}, targets: []}}]"
    );
    let error = over(&fields, &[&object("Pod", "a", "")]).error();
    assert!(error.starts_with("error[ignored-replace]: no object matches this source"), "{error}");
}

#[test]
fn a_list_inside_a_confused_item_keeps_its_warning() {
    let pod = |containers: &str| object("Pod", "a", &format!("spec: {{containers: [{containers}]}}"));
    let patch = format!("patches: [patch: '{}']", pod("{name: c}, {name: c, $patch: delete}"));
    over(&patch, &[&pod("{name: c, env: [{name: A}, {name: A}]}")]).is_corrected(
        RepeatedKey,
        ("Pod", "spec.containers.0.env"),
        "[{'name':'A'},{'name':'A'}]",
    );
}

#[test]
fn an_empty_annotation_that_a_replacement_has_made_outlives_a_patch() {
    let copy = "replacements: [{sourceValue: '', targets: [{select: {}, fieldPaths: [metadata.annotations.b], \
        options: {create: true}}]}]";
    let patch = format!(
        "{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: p}}, patch: '{}'}}",
        object("Pod", "a", "")
    );
    over(&format!("{copy}\ntransformers: [p.yaml]"), &[&object("Pod", "a", "")])
        .with("p.yaml", patch)
        .is_same(("Pod", "metadata.annotations"), "{'b':''}");
}

#[test]
fn a_reject_holds_for_a_name_that_kustomize_has_forgotten() {
    let patch = object("Pod", "x-a, annotations: {$patch: replace, b: c}", "");
    let target = "{select: {}, reject: [name: a], fieldPaths: [spec.b], options: {create: true}}";
    tree(&format!("\n-- k\nresources: [base]\npatches: [patch: '{patch}']\nreplacements: [{{sourceValue: c, targets: [{target}]}}]"))
        .with("base/kustomization.yaml", "{resources: [a.yaml], namePrefix: x-}")
        .with("base/a.yaml", object("Pod", "a", ""))
        .is_corrected(LostHistory, ("Pod", "spec"), "absent");
}

#[test]
fn a_var_gets_a_string_from_a_field_that_a_patch_left_in_quotes() {
    let pod = |tier: &str, rest: &str| object("Pod", &format!("a, labels: {{tier: {tier}}}"), rest);
    let var = "{name: V, objref: {apiVersion: v1, kind: Pod, name: a}, fieldref: {fieldPath: metadata.labels.tier}}";
    let fields = format!("patches: [patch: '{}']\nvars: [{var}]", pod("true", ""));
    over(&fields, &[&pod("'a'", "spec: {containers: [{name: c, args: [$(V)]}]}")]).is_corrected(
        RetypedValue,
        ("Pod", "spec.containers.0.args"),
        "['true']",
    );
}

#[test]
fn kustomize_quotes_a_text_that_looks_like_a_map_in_passing() {
    let config = |data: &str| object("ConfigMap", "a", &format!("data: {{{data}}}"));
    let patches = [r#"a: "b: c""#, "", "a: true"].map(|data| format!("patch: '{}'", config(data)));
    over(&format!("patches: [{}]", patches.join(", ")), &[&config("a: b")])
        .is_same(("ConfigMap", "data.a"), "'true'");
}

#[test]
fn a_selector_goes_by_other_labels_in_kustomize() {
    let relabel = object("Pod", "a, labels: {tier: db}", "$patch: replace");
    let unlabel = "{target: {name: a}, patch: '- {op: add, path: /metadata/labels, value: {}}'}";
    let by_label = "{target: {labelSelector: tier=db}, patch: '- {op: add, path: /b, value: 1}'}";
    over(&format!("patches: [{{patch: '{relabel}'}}, {by_label}, {unlabel}]"), &[&object("Pod", "a", "")])
        .is_corrected(IgnoredReplace, ("Pod", "b"), "1");
}

#[test]
fn a_text_that_does_not_fit_leaves_no_trace_once_one_that_does_is_written() {
    let copy = |text| {
        format!("{{sourceValue: '{text}', targets: [{{select: {{}}, fieldPaths: [spec.ports.0.port]}}]}}")
    };
    service("{port: 80}", &[], &format!("replacements: [{}, {}]", copy("web"), copy("53")))
        .is_same(PORTS, "[{'port':53}]");
}

#[test]
fn an_error_about_an_annotation_that_kustomize_empties_names_the_repair() {
    let target = "{select: {}, fieldPaths: [metadata.annotations.url], options: {delimiter: /}}";
    let fields = format!("replacements: [{{sourceValue: b, targets: [{target}]}}]");
    let error = over(&fields, &[&object("Pod", "a, annotations: {url: [a]}", "")]).error();
    assert!(error.starts_with("error[shape]: a `delimiter` needs a scalar"), "{error}");
}
