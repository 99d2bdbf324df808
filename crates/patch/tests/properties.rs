//! What holds for every patch.

use krustomize_core::{Diagnostic, Result, Schema};
use krustomize_patch::{Differences, Effects, JsonPatch, MergePatch};
use krustomize_yaml::{Dialect, Entry, Node, Sources, Value as Shape, read};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// The JSON as a tree, with the string `"blank"` turned into a bare null.
fn node(value: &Value) -> Node {
    let text = value.to_string().replace("\"blank\"", "!!null ''");
    read(&Sources::default().add("test.json", text), Dialect::Resource)
        .expect("JSON is YAML")
        .documents
        .remove(0)
}

/// Small trees over few keys, so that an object and a patch often meet.
fn tree(keys: &'static [&'static str], leaves: Vec<Value>) -> impl Strategy<Value = Value> {
    select(leaves).prop_recursive(4, 30, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((select(keys), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// A value for a pod's `spec`, with lists that merge.
fn spec(directives: bool) -> impl Strategy<Value = Value> {
    const FIELDS: &[&str] = &["name", "containers", "env", "ports", "containerPort", "protocol", "other"];
    let mut leaves = vec![json!(null), json!("a"), json!("b"), json!([{"name": "a"}, {"name": "a", "x": 1}])];
    leaves.extend(match directives {
        false => vec![json!({"other": "blank"}), json!([{"containerPort": 1, "protocol": "UDP"}, {"containerPort": 1}])],
        true => vec![
            json!({"$patch": "delete"}),
            json!({"$patch": "replace"}),
            json!({"$patch": "merge", "name": "a"}),
            json!({"$patch": "delete", "name": "a"}),
            json!({"$patch": "replace", "name": "b"}),
            json!({"$retainKeys": ["name"], "$setElementOrder/env": [{"name": "a"}], "$deleteFromPrimitiveList/other": ["a"]}),
        ],
    });
    prop::collection::vec((select(FIELDS), tree(FIELDS, leaves)), 0..4).prop_map(Value::from_iter)
}

fn object(kind: &str, spec: &Value) -> Node {
    node(&json!({"apiVersion": "v1", "kind": kind, "spec": spec}))
}

fn with_effects<T>(work: impl FnOnce(&mut Effects) -> Result<T, Diagnostic>) -> Result<T> {
    work(&mut Effects::new(Schema::kustomize(), &Sources::default(), &Differences::default()))
}

/// Whether each part of `before` that `patch` does not name is in `after` as it was.
///
/// A built-in kind may lose what means nothing there: a bare key, or an empty item of a merged list.
fn keeps_the_rest(before: &Node, patch: Option<&Node>, after: Option<&Node>, built_in: bool) -> bool {
    let is_directive = |key: &str| key.starts_with('$');
    match (&before.value, patch, after) {
        (Shape::Map(map), _, Some(after)) if patch.is_none_or(|patch| patch.as_map().is_some()) => {
            let named = patch.map_or(&[][..], Node::entries);
            let field = |node: &'_ Node, key: &str| node.as_map().and_then(|map| map.get(key)).cloned();
            let is_kept = |entry: &Entry| {
                let patch = patch.and_then(|patch| field(patch, &entry.key));
                keeps_the_rest(&entry.value, patch.as_ref(), field(after, &entry.key).as_ref(), built_in)
            };
            let is_known =
                |entry: &Entry| map.get(&entry.key).is_some() || named.iter().any(|own| own.key == entry.key);
            named.iter().any(|entry| is_directive(&entry.key))
                || (map.iter().all(is_kept) && after.entries().iter().all(is_known))
        }
        (Shape::List(list), None, Some(after)) => {
            let full = |items: &[Node]| -> Vec<Node> {
                items.iter().filter(|item| !(built_in && item.is_null_or_empty())).cloned().collect()
            };
            let mut after = after.items().iter();
            full(list).iter().all(|item| {
                after.any(|other| keeps_the_rest(item, None, Some(other), built_in))
                    || (built_in && item.entries().iter().all(|entry| entry.value.is_blank()))
            })
        }
        (_, Some(_), _) => true,
        (_, None, None) => built_in && before.is_blank(),
        (_, None, Some(after)) => before == after,
    }
}

/// A pod's containers, in which keys repeat and protocols are left out.
fn containers() -> impl Strategy<Value = Value> {
    let port = (select(&[53, 80][..]), select(&[None, Some("TCP"), Some("UDP")][..]), 0..100).prop_map(
        |(port, protocol, host)| {
            Value::from_iter(
                [("containerPort", json!(port)), ("hostPort", json!(host))]
                    .into_iter()
                    .chain(protocol.map(|protocol| ("protocol", json!(protocol)))),
            )
        },
    );
    let variable = (select(&["A", "B", "C"][..]), select(&["x", "$(A)", "$(B)"][..]))
        .prop_map(|(name, value)| json!({"name": name, "value": value}));
    let container =
        (select(&["a", "b"][..]), prop::collection::vec(port, 1..4), prop::collection::vec(variable, 1..4));
    prop::collection::vec(
        container.prop_map(|(name, ports, env)| json!({"name": name, "ports": ports, "env": env})),
        1..3,
    )
    .prop_map(Value::from)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn operation() -> impl Strategy<Value = Value> {
    let path = || {
        prop::collection::vec(select(&["a", "b", "0", "1", "-", "~1"][..]), 1..3)
            .prop_map(|parts| format!("/{}", parts.join("/")))
    };
    (select(&["add", "add", "remove", "replace", "move", "copy", "test"][..]), path(), path(), data())
        .prop_map(|(op, path, from, value)| json!({"op": op, "path": path, "from": from, "value": value}))
}

fn data() -> impl Strategy<Value = Value> {
    tree(&["a", "b", "/"], vec![json!(null), json!(1), json!("x")])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_patch_leaves_every_value_that_it_does_not_name(old in spec(false), new in spec(true), kind in select(&["Pod", "Widget"][..])) {
        let (before, patch) = (object(kind, &old), object(kind, &new));
        let mut after = before.clone();
        if with_effects(|effects| MergePatch::parse(&patch)?.apply(&mut after, effects)).is_ok() {
            prop_assert!(keeps_the_rest(&before, Some(&patch), Some(&after), kind == "Pod"), "{}", json!(after));
        }
    }

    #[test]
    fn a_patch_leaves_every_list_item_that_it_does_not_name(old in containers(), new in containers(), kind in select(&["Pod", "Rollout"][..])) {
        let spec = |containers| match kind {
            "Pod" => json!({"containers": containers}),
            _ => json!({"template": {"spec": {"containers": containers}}}),
        };
        let mut after = object(kind, &spec(&old));
        with_effects(|effects| MergePatch::parse(&object(kind, &spec(&new)))?.apply(&mut after, effects)).unwrap();
        let after = json!(after);
        let after = after.pointer(if kind == "Pod" { "/spec/containers" } else { "/spec/template/spec/containers" }).unwrap();
        let key = |item: &Value| json!([item["name"], item["containerPort"], item["protocol"].as_str().unwrap_or("TCP")]);
        for (container, list) in items(&old).iter().flat_map(|container| [(container, "ports"), (container, "env")]) {
            let of_container = |all: &Value| -> Vec<Value> {
                items(all).iter().filter(|other| other["name"] == container["name"]).flat_map(|other| items(&other[list])).cloned().collect()
            };
            let named: Vec<Value> = of_container(&new).iter().map(key).collect();
            for item in items(&container[list]).iter().filter(|item| !named.contains(&key(item))) {
                let count = |all: &Value| of_container(all).iter().filter(|other| *other == item).count();
                prop_assert_eq!(count(after), count(&old), "{} in {}", item, after);
            }
        }
    }

    #[test]
    fn no_directive_reaches_the_object(old in spec(false), new in spec(true), kind in select(&["Pod", "Widget"][..])) {
        let (mut after, patch) = (object(kind, &old), MergePatch::parse(&object(kind, &new)).unwrap());
        if with_effects(|effects| patch.apply(&mut after, effects)).is_ok() {
            prop_assert!(!after.any(&mut |node| node.entries().iter().any(|entry| entry.key.starts_with('$'))));
        }
    }

    #[test]
    fn a_json_patch_agrees_with_the_json_patch_crate(a in data(), b in data(), operations in prop::collection::vec(operation(), 1..6)) {
        // Only the operations that the standard accepts are kept, since ours accepts more.
        let before = json!({"a": a, "b": b});
        let mut expected = before.clone();
        let accepted = |operation: &Value| json_patch::patch(&mut expected, &[serde_json::from_value(operation.clone()).unwrap()]).is_ok();
        let standard: Value = operations.into_iter().filter(accepted).collect();
        let mut patched = node(&before);
        with_effects(|effects| JsonPatch::parse(&node(&standard))?.apply(&mut patched, effects)).unwrap();
        prop_assert_eq!(serde_json::to_value(&patched).unwrap(), expected);
    }
}
