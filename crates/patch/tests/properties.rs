//! What holds for every patch.

use krustomize_compat::{Class, Code, Codes};
use krustomize_patch::{Effects, JsonPatch, MergePatch, Schema};
use krustomize_yaml::{Dialect, Node, Sources, read};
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
    fn an_empty_patch_changes_nothing_but_the_listed_quirks(spec in spec(false), kind in select(&["Pod", "Widget"][..])) {
        let (before, empty) = (object(kind, &spec), MergePatch::parse(&node(&json!({}))).unwrap());
        let patched = |lossless| {
            let (mut after, mut effects) = (before.clone(), Effects::new(lossless));
            empty.apply(&mut after, Schema::kustomize(), &mut effects).unwrap();
            (after, effects.notices.iter().any(|notice| notice.code.class() == Class::Quirk))
        };
        let mended = [Code::RepeatedKey, Code::PortProtocol, Code::DroppedNull].into_iter().collect();
        prop_assert!(patched(mended).0 == before);
        // A built-in kind's bare nulls go without a word, so they are mended here.
        let (after, warned) = patched(if kind == "Pod" { Codes::NONE.with(Code::DroppedNull) } else { Codes::NONE });
        prop_assert_eq!(after != before, warned);
    }

    #[test]
    fn no_directive_reaches_the_object(old in spec(false), new in spec(true), kind in select(&["Pod", "Widget"][..]), lossless: bool) {
        let (mut after, patch) = (object(kind, &old), MergePatch::parse(&object(kind, &new)).unwrap());
        let mut effects = Effects::new(if lossless { Codes::of(Class::Quirk) } else { Codes::NONE });
        if patch.apply(&mut after, Schema::kustomize(), &mut effects).is_ok() {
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
        JsonPatch::parse(&node(&standard)).unwrap().apply(&mut patched, &mut Effects::default()).unwrap();
        prop_assert_eq!(serde_json::to_value(&patched).unwrap(), expected);
    }
}
