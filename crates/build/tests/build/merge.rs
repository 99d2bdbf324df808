//! Strategic merge patches: their directives, and the order of merged lists.

use krustomize_core::Severity;

use crate::support::{Tree, tree};

/// One object of `kind` with the given `spec`, and a patch to it.
pub(crate) fn patched(kind: &str, spec: &str, patch: &str) -> Tree {
    let api_version = if matches!(kind, "Pod" | "Service") { "v1" } else { "example.com/v1" };
    let object =
        |spec| format!("apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: a\nspec:\n  {spec}\n");
    tree("\n-- k\nresources: [object.yaml]\npatches: [{path: patch.yaml}]")
        .with("object.yaml", object(spec))
        .with("patch.yaml", object(patch))
}

#[track_caller]
fn merged(kind: &str, spec: &str, patch: &str) -> String {
    patched(kind, spec, patch).json(kind, "spec").replace('"', "")
}

#[test]
fn several_documents_of_one_patch_can_delete_objects() {
    let tree = tree(
        "
-- k
resources: [all.yaml]
patches:
- patch: |-
    {$patch: delete, kind: A, metadata: {name: one}}
    ---
    {$patch: delete, kind: A, metadata: {name: two}}
    ---
    {kind: A, metadata: {name: three}, kept: true}
-- all.yaml
{kind: A, metadata: {name: one}}
---
{kind: A, metadata: {name: two}}
---
{kind: A, metadata: {name: three}}
",
    );
    assert_eq!(tree.yaml(), "kept: true\nkind: A\nmetadata:\n  name: three\n");
}

#[test]
fn a_delete_removes_a_field_whatever_it_holds() {
    for value in ["3", "text", "null", "~", "[1]", "[]", "{a: b}", "{}"] {
        for kind in ["Pod", "Widget"] {
            assert_eq!(
                merged(kind, &format!("{{gone: {value}, kept: 1}}"), "gone: {$patch: delete}"),
                "{kept:1}"
            );
        }
    }
    assert_eq!(merged("Pod", "kept: 1", "absent: {$patch: delete}"), "{kept:1}");
}

#[test]
fn a_patch_keeps_the_nulls_and_empties_that_it_does_not_name() {
    assert_eq!(
        merged("Pod", "{a: null, b: [], c: {}, d: ~, volumes: []}", "e: 1"),
        "{a:null,b:[],c:{},d:null,e:1,volumes:[]}"
    );
}

#[test]
fn a_null_in_a_patch_deletes_but_is_data_in_a_replaced_list() {
    assert_eq!(
        merged("Widget", "{a: 1, list: [1]}", "{a: null, b: {c: null}, list: [{d: null}]}"),
        "{b:{},list:[{d:null}]}"
    );
}

#[test]
fn a_merged_list_starts_with_the_patchs_items() {
    let merged = merged(
        "Pod",
        "containers: [{name: a}, {name: b, image: old}, {name: c}]",
        "containers: [{name: z}, {name: c}, {name: b, image: new}]",
    );
    assert_eq!(merged, "{containers:[{name:z},{name:c},{image:new,name:b},{name:a}]}");
}

#[test]
fn ports_with_a_protocol_stay_in_place() {
    let merged = merged(
        "Service",
        "ports: [{port: 1, protocol: TCP}, {port: 2, protocol: TCP}]",
        "ports: [{port: 2, protocol: TCP, name: x}, {port: 3, protocol: UDP}]",
    );
    assert_eq!(merged, "{ports:[{port:3,protocol:UDP},{port:1,protocol:TCP},{name:x,port:2,protocol:TCP}]}");
}

#[test]
fn a_delete_item_edits_a_list_with_no_merge_key_at_any_depth() {
    let groups = "groups: [{name: a, rules: [{id: 1}, {id: 2}]}, {name: b}, {name: c}]";
    assert_eq!(
        merged("Widget", groups, "groups: [{name: a, $patch: delete}]"),
        "{groups:[{name:b},{name:c}]}"
    );
    assert_eq!(
        merged("Widget", groups, "groups: [{name: d}, {name: a, rules: [{id: 1, $patch: delete}]}]"),
        "{groups:[{name:a,rules:[{id:2}]},{name:b},{name:c},{name:d}]}"
    );
    assert_eq!(
        merged("Widget", groups, "groups: [{name: a, rules: {$patch: delete}}]"),
        "{groups:[{name:a},{name:b},{name:c}]}"
    );
}

#[test]
fn a_delete_item_removes_every_item_that_has_all_its_fields() {
    let list = "list: [{k: a, e: x}, {k: a, e: y}, {k: a, e: x, more: 1}]";
    assert_eq!(merged("Widget", list, "list: [{k: a, e: x, $patch: delete}]"), "{list:[{e:y,k:a}]}");
}

#[test]
fn an_edit_merges_other_items_by_the_fields_that_its_deletes_name() {
    let merged = merged(
        "Widget",
        "list: [{id: 1}, {id: 2, v: old}]",
        "list: [{id: 1, $patch: delete}, {id: 2, v: new}, {id: 1, v: again}]",
    );
    assert_eq!(merged, "{list:[{id:2,v:new},{id:1,v:again}]}");
}

#[test]
fn an_edit_item_that_matches_several_is_an_error() {
    let error = patched(
        "Widget",
        "list: [{id: 1}, {id: 2}, {id: 2}]",
        "list: [{id: 1, $patch: delete}, {id: 2, v: x}]",
    )
    .error();
    assert!(
        error.contains("this item matches 2 items of `list`") && error.contains("object.yaml:6"),
        "{error}"
    );
}

#[test]
fn a_delete_item_that_matches_nothing_warns_and_changes_nothing() {
    let tree = patched(
        "Widget",
        "list: [{id: 1}]",
        "{list: [{id: 9, $patch: delete}], absent: [{id: 9, $patch: delete}]}",
    );
    assert_eq!(tree.json("Widget", "spec"), r#"{"list":[{"id":1}]}"#);
    assert_eq!(tree.warnings(), ["unmatched patch.yaml:6", "unmatched patch.yaml:6"]);
}

#[test]
fn bare_directives_replace_or_remove_a_list() {
    for (kind, field) in [("Pod", "volumes"), ("Widget", "list")] {
        for spec in [format!("{field}: [{{name: a}}]"), "{}".to_owned()] {
            assert_eq!(
                merged(kind, &spec, &format!("{field}: [{{$patch: replace}}, {{name: b}}]")),
                format!("{{{field}:[{{name:b}}]}}")
            );
            assert_eq!(merged(kind, &spec, &format!("{field}: [{{$patch: delete}}]")), "{}");
        }
    }
}

#[test]
fn the_other_directives_are_obeyed() {
    assert_eq!(merged("Pod", "s: {a: 1, b: 2}", "s: {$retainKeys: [b, c], c: 3}"), "{s:{b:2,c:3}}");
    assert_eq!(merged("Pod", "args: [a, b, c]", "$deleteFromPrimitiveList/args: [b]"), "{args:[a,c]}");
    let ordered = merged(
        "Pod",
        "volumes: [{name: a}]",
        "{$setElementOrder/volumes: [{name: a}, {name: b}], volumes: [{name: b}]}",
    );
    assert_eq!(ordered, "{volumes:[{name:a},{name:b}]}");
}

#[test]
fn an_unknown_directive_is_an_error() {
    assert!(
        patched("Widget", "list: []", "list: [{a: 1, $patch: delet}]")
            .error()
            .contains("did you mean `delete`?")
    );
}

#[test]
fn an_objects_own_directive_keys_are_data() {
    assert_eq!(
        merged("Widget", "patches: [{$patch: delete}]", "other: 1"),
        "{other:1,patches:[{$patch:delete}]}"
    );
}

#[test]
fn an_item_without_the_merge_key_survives_in_the_object_and_fails_in_a_patch() {
    let containers = "containers: [{name: a}, {image: r}]";
    assert_eq!(merged("Pod", containers, "x: 1"), "{containers:[{name:a},{image:r}],x:1}");
    assert!(patched("Pod", containers, "containers: [{image: i}]").error().contains("has no `name`"));
}

#[test]
fn another_shape_wins_only_where_there_is_no_schema() {
    let tree = patched("Widget", "{a: 1, b: {c: 2}}", "{a: {c: 2}, b: 1}");
    assert_eq!(tree.json("Widget", "spec"), r#"{"a":{"c":2},"b":1}"#);
    assert_eq!(tree.codes(Severity::Note), ["shape patch.yaml:6", "shape patch.yaml:6"]);
    assert!(
        patched("Pod", "containers: []", "containers: x")
            .error()
            .contains("is a list in the object, but a string in the patch")
    );
}

#[test]
fn a_null_label_deletes_however_the_patch_is_delivered() {
    let patch = "'{kind: A, metadata: {name: a, labels: {gone: null, n: 1}}}'";
    for delivery in [
        format!("patches: [{{patch: {patch}, target: {{kind: A}}}}]"),
        format!("patchesStrategicMerge: [{patch}]"),
    ] {
        let tree = tree(&format!(
            "\n-- k\nresources: [a.yaml]\n{delivery}\n-- a.yaml\n{{kind: A, metadata: {{name: a, labels: {{gone: x}}}}}}"
        ));
        assert_eq!(tree.json("A", "metadata.labels"), r#"{"n":"1"}"#);
    }
}

#[test]
fn a_targeted_patch_renames_only_when_allowed() {
    let renamed = |options: &str| {
        let patch = format!(
            "patches: [{{target: {{name: 'a.*'}}, patch: '{{kind: B, metadata: {{name: b}}}}', options: {options}}}]"
        );
        tree(&format!("\n-- k\nresources: [a.yaml]\n{patch}\n-- a.yaml\n{{kind: A, metadata: {{name: a}}}}"))
            .yaml()
    };
    assert_eq!(renamed("{}"), "apiVersion: \"\"\nkind: A\nmetadata:\n  name: a\n");
    assert_eq!(
        renamed("{allowNameChange: true, allowKindChange: true}"),
        "apiVersion: \"\"\nkind: B\nmetadata:\n  name: b\n"
    );
}

#[test]
fn targets_select_by_labels_and_by_the_original_name() {
    let selected = |target: &str| {
        let base = "
-- base/k
{namePrefix: p-, resources: [all.yaml]}
-- base/all.yaml
{kind: A, metadata: {name: one, labels: {tier: web, size: '3'}}}
---
{kind: A, metadata: {name: two, annotations: {note: x}}}";
        let patch =
            format!("patches: [{{target: {target}, patch: '{{kind: A, metadata: {{name: x}}, hit: 1}}'}}]");
        tree(&format!("\n-- k\nresources: [base]\n{patch}{base}")).json("A", "hit")
    };
    for target in [
        "{name: one}",
        "{name: p-one}",
        "{labelSelector: 'tier in (db,web),size>2'}",
        "{annotationSelector: '!note'}",
    ] {
        assert_eq!(selected(target), "1 absent", "{target}");
    }
    assert_eq!(selected("{labelSelector: 'tier!=web', namespace: default}"), "absent 1");
}

#[test]
fn an_openapi_file_gives_a_custom_list_its_key_even_from_a_base() {
    let schema = "{definitions: {W: {x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Widget}], properties: {spec: \
                  {properties: {list: {x-kubernetes-patch-strategy: merge, x-kubernetes-patch-merge-key: id}}}}}}}";
    let tree = patched("Widget", "list: [{id: 1}]", "list: [{id: 2}]")
        .with("kustomization.yaml", "resources: [base, object.yaml]\npatches: [{path: patch.yaml}]")
        .with("base/kustomization.yaml", "openapi: {path: schema.yaml}")
        .with("base/schema.yaml", schema);
    assert_eq!(tree.json("Widget", "spec.list"), r#"[{"id":2},{"id":1}]"#);
}

#[test]
fn an_item_that_only_deletes_is_never_added() {
    let delete = "[{ip: a, $patch: delete}]";
    let rules = "rules: [{to: [x], from: [{ip: a}, {ip: b}]}, {to: [z], from: [{ip: a}]}]";
    assert_eq!(
        merged("Widget", rules, &format!("rules: [{{from: {delete}}}]")),
        "{rules:[{from:[{ip:b}],to:[x]},{from:[],to:[z]}]}"
    );
    assert_eq!(
        merged("Widget", rules, &format!("rules: [{{to: [z], from: {delete}}}]")),
        "{rules:[{from:[{ip:a},{ip:b}],to:[x]},{from:[],to:[z]}]}"
    );
    let absent = patched(
        "Widget",
        "list: [{name: a}]",
        &format!("{{list: [{{name: g, from: {delete}}}], a: {{b: {{list: {delete}}}}}}}"),
    );
    assert_eq!(absent.json("Widget", "spec"), r#"{"list":[{"name":"a"}]}"#);
    assert_eq!(absent.warnings().len(), 2);
}

#[test]
fn an_edit_needs_the_whole_key_and_never_merges_new_items_together() {
    let patch = "list: [{k: a, e: x, $patch: delete}, {e: x, op: one}, {e: x, op: two}]";
    assert_eq!(
        merged("Widget", "list: [{k: a, e: x}, {k: b, e: x}]", patch),
        "{list:[{e:x,k:b},{e:x,op:one},{e:x,op:two}]}"
    );
}

#[test]
fn a_directive_about_a_list_makes_it_an_edit() {
    assert_eq!(merged("Widget", "l: [a, b]", "{$deleteFromPrimitiveList/l: [a], l: [c]}"), "{l:[b,c]}");
    assert_eq!(merged("Widget", "l: [a, b]", "{$setElementOrder/l: [c, a, b], l: [c]}"), "{l:[c,a,b]}");
    assert_eq!(merged("Widget", "l: [a]", "l: [{$patch: merge}, b]"), "{l:[a,b]}");
    assert_eq!(
        patched("Widget", "l: [{name: a}]", "l: [{name: a}, {$patch: delete}]").warnings(),
        ["ignored-text patch.yaml:6"]
    );
}

#[test]
fn patches_that_a_patch_delivers_are_data() {
    let embedded = "patchesStrategicMerge: [{$patch: delete, kind: Job}]";
    assert_eq!(merged("Widget", "{}", embedded), "{patchesStrategicMerge:[{$patch:delete,kind:Job}]}");
}

#[test]
fn a_stray_dash_in_a_merged_list_counts_for_nothing() {
    assert_eq!(
        merged("Pod", "containers: [{name: a}, null, {}]", "containers: [{name: a, image: x}, null]"),
        "{containers:[{image:x,name:a}]}"
    );
    // kustomize loses what follows one, so that is a repair.
    for (spec, patch, place) in [
        ("volumes: [{name: a}, {}, {name: b}]", "x: 1", "object"),
        ("volumes: [null, {name: b}]", "volumes: [{name: a}]", "object"),
        ("volumes: [{name: b}]", "volumes: [{name: a}, {}]", "patch"),
        ("x: 1", "volumes: [{}, {name: a}, {name: b}]", "patch"),
    ] {
        let tree = patched("Pod", spec, patch);
        assert_eq!(tree.json("Pod", "spec.volumes"), r#"[{"name":"a"},{"name":"b"}]"#);
        assert_eq!(tree.codes(Severity::Note), [format!("missing-key {place}.yaml:6")]);
    }
    let last = patched("Pod", "volumes: [{name: a}, {}]", "x: 1");
    assert!(last.codes(Severity::Note).is_empty());
}

#[test]
fn an_item_with_no_key_that_deletes_and_adds_is_never_appended() {
    let (rule, patch) = (
        "{from: [a], ports: [{port: 80}, {port: 81}]}",
        "rules: [{ports: [{port: 80, $patch: delete}, {port: 8080}]}]",
    );
    assert_eq!(
        merged("Widget", &format!("rules: [{rule}]"), patch),
        "{rules:[{from:[a],ports:[{port:81},{port:8080}]}]}"
    );
    let error = patched("Widget", &format!("rules: [{rule}, {rule}]"), patch).error();
    assert!(error.contains("this item matches 2 items of `rules`"), "{error}");
}
