//! Lists under a merge patch.

use krustomize_core::Code::*;

use super::{object, over, widget_crd};
use crate::merge::patched;
use crate::support::{Tree, tree};

const LIST: (&str, &str) = ("Widget", "spec.list");

fn with_crd(tree: Tree) -> Tree {
    let kustomization = "resources: [object.yaml, crd.yaml]\npatches: [{path: patch.yaml}]";
    tree.with("crd.yaml", widget_crd("Namespaced")).with("kustomization.yaml", kustomization)
}

fn then(tree: Tree, patch: &str) -> Tree {
    let patches = format!("patches: [{{path: patch.yaml}}, {{target: {{name: a}}, patch: '{patch}'}}]");
    tree.with("kustomization.yaml", format!("resources: [object.yaml]\n{patches}"))
}

#[test]
fn a_crd_gives_a_list_its_keys() {
    let tree = || patched("Widget", "list: [{id: 1}]", "list: [{id: 2}]");
    tree().is_same(LIST, "[{'id':2}]");
    with_crd(tree()).is_corrected(ReplacedList, LIST, "[{'id':2},{'id':1}]");
    let mut given = tree().with("crds/widget.yaml", widget_crd("Namespaced"));
    given.options.crds.push("crds".into());
    given.is_corrected(ReplacedList, LIST, "[{'id':2},{'id':1}]");
}

#[test]
fn a_crd_that_comes_after_the_patch_still_counts() {
    let widget = |item| object("example.com/v1 Widget", "w", &format!("spec: {{list: [{item}]}}"));
    tree("\n-- k\nresources: [app, crd.yaml]\n-- app/k\n{resources: [w.yaml], patches: [{path: p.yaml}]}")
        .with("app/w.yaml", widget("{id: 1, a: 1}"))
        .with("app/p.yaml", widget("{id: 1, b: 2}"))
        .with("crd.yaml", widget_crd("Namespaced"))
        .is_corrected(ReplacedList, LIST, "[{'a':1,'b':2,'id':1}]");
}

#[test]
fn a_patch_that_can_only_mean_the_whole_list_replaces_it() {
    let list = |patch| with_crd(patched("Widget", "list: [{id: 1, n: 16}, {id: 2}]", patch));
    list("list: [{id: 2, x: null}, {n: 0x11, id: 1}]").is_same(LIST, "[{'id':2,'x':null},{'id':1,'n':17}]");
    list("list: []").is_same(LIST, "[]");
    list("list: [{n: 1}]").is_same(LIST, "[{'n':1}]");
    assert_eq!(list("list: [{id: 3}, {$patch: replace}]").json("Widget", "spec.list"), r#"[{"id":3}]"#);
}

#[test]
fn an_embedded_pod_template_merges_and_other_containers_do_not() {
    let at = |key: &str| {
        let spec = |container| format!("template: {{{key}: {{containers: [{container}]}}}}");
        patched(
            "Rollout",
            &spec("{name: a, image: i, env: [{name: A}]}"),
            &spec("{name: a, env: [{name: B}]}"),
        )
    };
    let merged = "[{'env':[{'name':'B'},{'name':'A'}],'image':'i','name':'a'}]";
    at("spec").is_corrected(ReplacedList, ("Rollout", "spec.template.spec.containers"), merged);
    at("values")
        .is_same(("Rollout", "spec.template.values.containers"), "[{'env':[{'name':'B'}],'name':'a'}]");
}

#[test]
fn an_openapi_file_adds_to_the_built_in_schema() {
    let pod = |name| object("Pod", "a", &format!("spec: {{volumes: [{{name: {name}}}]}}"));
    over("openapi: {path: s.json}\npatches: [{path: p.yaml}]", &[&pod("old")])
        .with("s.json", r#"{"definitions": {"X": {}}}"#)
        .with("p.yaml", pod("new"))
        .is_corrected(ReplacedList, ("Pod", "spec.volumes"), "[{'name':'new'},{'name':'old'}]");
}

#[test]
fn a_list_that_is_newer_than_kustomize_merges() {
    patched("Pod", "schedulingGates: [{name: a}]", "schedulingGates: [{name: b}]").is_corrected(
        OldSchema,
        ("Pod", "spec.schedulingGates"),
        "[{'name':'b'},{'name':'a'}]",
    );
}

#[test]
fn items_with_one_key_survive() {
    let aliases = || patched("Pod", "hostAliases: [{ip: a, n: 1}, {ip: b}, {ip: a, n: 2}]", "x: 1");
    let place = ("Pod", "spec.hostAliases");
    aliases().is_corrected(RepeatedKey, place, "[{'ip':'a','n':1},{'ip':'b'},{'ip':'a','n':2}]");
    then(aliases(), "- {op: remove, path: /spec/hostAliases}").is_same(place, "absent");
}

#[test]
fn a_name_tells_namesakes_apart() {
    let ports = |patch| patched("Service", "ports: [{port: 80, name: a}, {port: 80, name: b}]", patch);
    let place = ("Service", "spec.ports");
    let one = "[{'name':'b','nodePort':1,'port':80},{'name':'a','port':80}]";
    ports("ports: [{port: 80, name: b, nodePort: 1}]").is_corrected(RepeatedKey, place, one);
    ports("ports: [{port: 80, name: b, $patch: delete}]").is_corrected(
        RepeatedKey,
        place,
        "[{'name':'a','port':80}]",
    );
    ports("ports: [{port: 80, $patch: delete}]").is_same(place, "[]");
}

#[test]
fn deleting_and_adding_one_key_replaces_the_item() {
    patched("Pod", "volumes: [{name: v, a: 1}]", "volumes: [{name: v, $patch: delete}, {name: v, b: 2}]")
        .is_corrected(RepeatedKey, ("Pod", "spec.volumes"), "[{'b':2,'name':'v'}]");
}

#[test]
fn a_port_without_a_protocol_is_tcp() {
    let (tcp, place) = ("ports: [{port: 80, protocol: TCP}]", ("Service", "spec.ports"));
    let named = "[{'name':'x','port':80,'protocol':'TCP'}]";
    patched("Service", tcp, "ports: [{port: 80, name: x}]").is_corrected(PortProtocol, place, named);
    patched("Service", "ports: [{port: 80, name: x}]", tcp).is_corrected(PortProtocol, place, named);
    patched("Service", tcp, "ports: [{port: 80, $patch: delete}]").is_corrected(PortProtocol, place, "[]");
    patched("Service", tcp, "ports: [{port: 80}]").is_same(place, "[{'port':80,'protocol':'TCP'}]");
    patched("Service", "ports: [{port: 53, protocol: UDP}, {port: 53}]", "x: 1").is_corrected(
        PortProtocol,
        place,
        "[{'port':53,'protocol':'UDP'},{'port':53}]",
    );
}

#[test]
fn an_index_reaches_another_item_where_kustomize_lacks_one() {
    let ports = || patched("Service", "ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 80}]", "x: 1");
    let place = ("Service", "spec.ports");
    then(ports(), r#"[{"op": "remove", "path": "/spec/ports/0"}]"#).is_corrected(
        PortProtocol,
        place,
        "[{'port':53},{'port':80}]",
    );
    then(ports(), r#"[{"op": "replace", "path": "/spec/ports/0", "value": {"port": 1}}]"#).is_corrected(
        PortProtocol,
        place,
        "[{'port':1},{'port':53},{'port':80}]",
    );
}

fn names(list: &str) -> String {
    list.split(' ').map(|name| format!("{{'name':'{name}'}}")).collect::<Vec<_>>().join(",")
}

#[test]
fn init_containers_keep_their_turn() {
    let list = |items| format!("initContainers: [{}]", names(items).replace('\'', "").replace(':', ": "));
    let after = |patch| patched("Pod", &list("a b c"), &list(patch));
    let place = ("Pod", "spec.initContainers");
    for (patch, order) in
        [("c", "a b c"), ("a c", "a b c"), ("c a", "c b a"), ("x b", "x a b c"), ("b x", "a b x c")]
    {
        after(patch).is_corrected(MovedItem, place, &format!("[{}]", names(order)));
    }
    for (patch, order) in [("x", "x a b c"), ("a x", "a x b c"), ("b a", "b a c"), ("a b c", "a b c")] {
        after(patch).is_same(place, &format!("[{}]", names(order)));
    }
    let back = "{kind: Pod, metadata: {name: a}, spec: {initContainers: [{name: a}]}}";
    then(after("b"), back).is_same(place, &format!("[{}]", names("a b c")));
}

#[test]
fn a_variable_stays_behind_those_that_it_expands() {
    let env = |items| format!("containers: [{{name: c, env: [{items}]}}]");
    let after = |patch| patched("Pod", &env("{name: A}, {name: B}, {name: C}"), &env(patch));
    let place = |at| {
        (
            "Pod",
            ["spec.containers.0.env.0.name", "spec.containers.0.env.1.name", "spec.containers.0.env.2.name"]
                [at],
        )
    };
    after("{name: C, value: $(A)}").is_corrected(MovedItem, place(2), "'C'");
    after("{name: N, value: 'x $(B)'}").is_corrected(MovedItem, place(2), "'N'");
    after("{name: C, value: $$(A)}").is_same(place(0), "'C'");
    after("{name: B, value: $(C)}").is_same(place(0), "'B'");
    after("{name: A}, {name: C, value: $(A)}").is_same(place(1), "'C'");
}

#[test]
fn replace_on_an_item_or_an_object_replaces() {
    let volume = |patch| patched("Pod", "volumes: [{name: a, old: 1}]", patch);
    let place = ("Pod", "spec.volumes");
    volume("volumes: [{name: a, new: 1, $patch: replace}]").is_corrected(
        IgnoredReplace,
        place,
        "[{'name':'a','new':1}]",
    );
    volume("volumes: [{name: a, old: 1, $patch: replace}]").is_same(place, "[{'name':'a','old':1}]");
    patched("Pod", "old: 1", "new: 1\n$patch: replace").is_corrected(
        IgnoredReplace,
        ("Pod", ""),
        "{'apiVersion':'v1','kind':'Pod','metadata':{'name':'a'},'spec':{'new':1}}",
    );
}

#[test]
fn a_pod_template_whose_merged_list_is_the_patchs_own_has_no_difference() {
    let pod = |ports| format!("template: {{spec: {{containers: [{{name: a, ports: [{ports}]}}]}}}}");
    let rest = "{containerPort: 8080, protocol: UDP}, {containerPort: 80}";
    let [old, new] =
        ["", ", protocol: TCP"].map(|more| pod(format!("{{containerPort: 80, name: http{more}}}, {rest}")));
    let place = ("Widget", "spec.template.spec.containers.0.ports.0");
    patched("Widget", &old, &new).is_same(place, "{'containerPort':80,'name':'http','protocol':'TCP'}");
}

#[test]
fn a_delete_item_spares_the_patchs_own_items() {
    patched("Pod", "x: 1", "volumes: [{name: a, $patch: delete}, {name: a}]").is_corrected(
        RepeatedKey,
        ("Pod", "spec.volumes"),
        "[{'name':'a'}]",
    );
}

#[test]
fn an_item_without_its_key_keeps_its_bare_keys() {
    patched("Pod", "containers:\n  - ports:", "x: 1").is_same(("Pod", "spec.containers"), "[{'ports':null}]");
}

#[test]
fn a_variable_is_not_dragged_past_one_that_expands_it() {
    let env = |items: &str| format!("containers: [{{name: a, env: [{items}]}}]");
    let object = env("{name: HOST, value: $(PORT)}, {name: URL, value: $(HOST)}");
    let tree =
        patched("Pod", &object, &env("{name: JDBC, value: $(URL)}, {name: PORT}, {name: HOST}, {name: X}"));
    let names: Vec<String> =
        (0..5).map(|at| tree.json("Pod", &format!("spec.containers.0.env.{at}.name"))).collect();
    assert_eq!(names.join(" ").replace('"', ""), "PORT HOST URL JDBC X");
    tree.is_corrected(MovedItem, ("Pod", "spec.containers.0.env.3.name"), "'JDBC'");
}

#[test]
fn a_policys_variable_stays_behind_those_that_it_uses() {
    let policy = |variables: &str| {
        object(
            "admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy",
            "p",
            &format!("spec: {{variables: [{variables}]}}"),
        )
    };
    let patch = policy("{name: b, expression: variables.a.size()}");
    over(&format!("patches: [patch: '{patch}']"), &[&policy("{name: a}, {name: b}")]).is_corrected(
        OldSchema,
        ("ValidatingAdmissionPolicy", "spec.variables.0.name"),
        "'a'",
    );
}

#[test]
fn a_key_that_an_item_leaves_out_has_its_default() {
    for keys in ["kind, id", "id, kind", "id, kind, zone"] {
        let list = format!("[{keys}], items: {{properties: {{kind: {{default: A}}}}}}");
        let merged = |object: &str, patch: &str| {
            with_crd(patched("Widget", &format!("list: [{object}]"), &format!("list: [{patch}]")))
                .with("crd.yaml", widget_crd("Namespaced").replace("[id]", &list))
        };
        merged("{id: 1, a: 1}", "{id: 1, kind: A}").is_corrected(
            ReplacedList,
            LIST,
            "[{'a':1,'id':1,'kind':'A'}]",
        );
        merged("{id: 1, kind: B}", "{id: 1}").is_corrected(
            ReplacedList,
            LIST,
            "[{'id':1},{'id':1,'kind':'B'}]",
        );
    }
}

#[test]
fn a_pod_template_needs_no_containers_and_a_container_no_name() {
    let volumes = |name| format!("podTemplate: {{spec: {{volumes: [{{name: {name}}}]}}}}");
    patched("Widget", &volumes("a"), &volumes("b")).is_corrected(
        ReplacedList,
        ("Widget", "spec.podTemplate.spec.volumes"),
        "[{'name':'b'},{'name':'a'}]",
    );
    let containers = |item| format!("template: {{spec: {{containers: [{item}]}}}}");
    patched("Widget", &containers("{name: a, image: a}"), &containers("{image: b}"))
        .is_same(("Widget", "spec.template.spec.containers"), "[{'image':'b'}]");
}

#[test]
fn a_later_openapi_file_gives_keys_too() {
    let schema = |kind: &str| {
        let list = "{x-kubernetes-patch-strategy: merge, x-kubernetes-patch-merge-key: id}";
        let gvk =
            format!("x-kubernetes-group-version-kind: [{{group: example.com, version: v1, kind: {kind}}}]");
        format!("definitions: {{{kind}: {{{gvk}, properties: {{spec: {{properties: {{list: {list}}}}}}}}}}}")
    };
    let widget = |id| object("example.com/v1 Widget", "w", &format!("spec: {{list: [{{id: {id}}}]}}"));
    tree("\n-- k\n{resources: [base], openapi: {path: s}}\n-- base/k\n{resources: [w], patches: [path: p], openapi: {path: s}}")
        .with("s", schema("Other"))
        .with("base/s", schema("Widget"))
        .with("base/w", widget(1))
        .with("base/p", widget(2))
        .is_corrected(ReplacedList, LIST, "[{'id':2},{'id':1}]");
}

#[test]
fn a_port_that_kustomize_passes_over_keeps_its_bare_keys() {
    let ports = "ports:\n  - port: 80\n    name:\n  - {port: 80, protocol: TCP}";
    patched("Service", ports, "type: NodePort")
        .is_same(("Service", "spec.ports.0"), "{'name':null,'port':80}");
}

#[test]
fn what_a_patch_restates_in_a_pod_template_displaces_its_rivals() {
    let restated = |old: &str, new: &str| {
        let spec = |fields| format!("template: {{spec: {{containers: [{{name: a, {fields}}}]}}}}");
        patched("Rollout", &spec(old), &spec(new))
    };
    let container = ("Rollout", "spec.template.spec.containers.0");
    restated("image: i, env: [{name: A, value: b}]", "env: [{name: A, valueFrom: {fieldRef: {}}}]")
        .is_corrected(
            ReplacedList,
            container,
            "{'env':[{'name':'A','valueFrom':{'fieldRef':{}}}],'image':'i','name':'a'}",
        );
    restated("livenessProbe: {httpGet: {port: 1}}", "livenessProbe: {tcpSocket: {port: 1}}")
        .is_same(container, "{'livenessProbe':{'tcpSocket':{'port':1}},'name':'a'}");
    restated("ports: [{name: http, containerPort: 1}]", "ports: [{name: http, containerPort: 2}]")
        .is_same(container, "{'name':'a','ports':[{'containerPort':2,'name':'http'}]}");
    restated("env: [{name: A, value: b}]", "env: [{name: A}]").is_corrected(
        ReplacedList,
        container,
        "{'env':[{'name':'A','value':'b'}],'name':'a'}",
    );
    for (old, new) in [
        ("ports: [{name: a, containerPort: 1}]", "ports: [{containerPort: 1}, {name: a, containerPort: 2}]"),
        ("volumeMounts: [{mountPath: /a, subPath: b}]", "volumeMounts: [{mountPath: /a, subPathExpr: c}]"),
        (
            "securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}}",
            "securityContext: {seccompProfile: {type: Unconfined}}",
        ),
    ] {
        assert_eq!(restated(old, new).yaml(), restated(new, new).yaml());
    }
    let volume = |source| format!("podTemplate: {{spec: {{volumes: [{{name: v, {source}: {{}}}}]}}}}");
    patched("Widget", &volume("emptyDir"), &volume("hostPath"))
        .is_same(("Widget", "spec.podTemplate.spec.volumes"), "[{'hostPath':{},'name':'v'}]");
}

#[test]
fn kustomize_too_deletes_a_port_whose_protocol_is_null() {
    for null in ["null", ""] {
        let old = format!("ports:\n  - port: 1\n    protocol: {null}\n  - {{port: 2, protocol: TCP}}");
        patched("Service", &old, "ports: [{port: 1, $patch: delete}]")
            .is_same(("Service", "spec.ports"), "[{'port':2,'protocol':'TCP'}]");
    }
}
