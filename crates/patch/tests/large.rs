//! Large maps and lists are indexed, and that must never show in the result.

use krustomize_core::Schema;
use krustomize_patch::{Differences, Effects, JsonPatch, MergePatch};
use krustomize_yaml::{Dialect, Node, Sources, read};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// Enough for an index, and for room at the front of a list.
const PADDING: usize = 300;

fn node(value: &Value) -> Node {
    let source = Sources::default().add("test.json", value.to_string());
    read(&source, Dialect::Resource).expect("JSON is YAML").documents.remove(0)
}

fn pod(env: &[Value], labels: &Value) -> Value {
    let spec = json!({"containers": [{"name": "app", "env": env}], "nodeSelector": labels});
    json!({"apiVersion": "v1", "kind": "Pod", "spec": spec})
}

fn name() -> impl Strategy<Value = &'static str> {
    select(&["A", "B", "C", "D", "E", "F"][..])
}

fn merge_patch() -> impl Strategy<Value = Value> {
    let item = prop_oneof![
        3 => (name(), select(&["x", "y", "$(A)"][..])).prop_map(|(name, value)| json!({"name": name, "value": value})),
        1 => name().prop_map(|name| json!({"name": name, "$patch": "delete"})),
    ];
    let labels = prop::collection::vec((name(), select(vec![json!("x"), json!("y"), json!(null)])), 0..3);
    (prop::collection::vec(item, 1..3), labels).prop_map(|(env, labels)| pod(&env, &Value::from_iter(labels)))
}

fn json_patch() -> impl Strategy<Value = Value> {
    let operation = (0..7, name(), name()).prop_map(|(which, name, other)| {
        let (env, label) = ("/spec/containers/0/env", format!("/spec/nodeSelector/{name}"));
        let (item, new) = (format!("{env}/[name={name}]"), json!({"name": other, "value": "z"}));
        match which {
            0 => json!({"op": "add", "path": format!("{env}/-"), "value": new}),
            1 => json!({"op": "add", "path": item, "value": new}),
            2 => json!({"op": "replace", "path": format!("{item}/name"), "value": other}),
            3 => json!({"op": "remove", "path": item}),
            4 => json!({"op": "remove", "path": label}),
            _ => json!({"op": "add", "path": label, "value": other}),
        }
    });
    prop::collection::vec(operation, 1..3).prop_map(Value::from)
}

/// The pod after each of `patches` that applies, without its `padding`, and how many did.
fn patched(padding: usize, patches: &[Value]) -> (Value, usize) {
    let pad = || (0..padding).map(|n| format!("pad{n}"));
    let env: Vec<Value> = pad()
        .chain(["A", "B", "C"].map(String::from))
        .map(|name| json!({"name": name, "value": "a"}))
        .collect();
    let labels = pad().chain(["A".into(), "kept".into()]).map(|key| (key, "a"));
    let mut object = node(&pod(&env, &Value::from_iter(labels)));

    let (sources, differences) = (Sources::default(), Differences::default());
    let mut effects = Effects::new(Schema::kustomize(), &sources, &differences);
    let mut applied = 0;
    for patch in patches {
        let (before, tree) = (object.clone(), node(patch));
        let result = match patch {
            Value::Array(_) => {
                JsonPatch::parse(&tree).and_then(|patch| patch.apply(&mut object, &mut effects))
            }
            _ => MergePatch::parse(&tree).and_then(|patch| patch.apply(&mut object, &mut effects)).map(drop),
        };
        match result {
            Ok(()) => applied += 1,
            Err(_) => object = before,
        }
    }

    let mut object = json!(object);
    let is_pad = |name: &str| name.starts_with("pad");
    let env = object["spec"]["containers"][0]["env"].as_array_mut().expect("the list stays");
    let names = env.iter().filter_map(|item| item["name"].as_str());
    assert!(names.filter(|name| is_pad(name)).eq(pad()), "the padding keeps its order");
    env.retain(|item| !item["name"].as_str().is_some_and(is_pad));
    let labels = object["spec"]["nodeSelector"].as_object_mut().expect("the map stays");
    assert_eq!(labels.keys().filter(|key| is_pad(key)).count(), padding);
    labels.retain(|key, _| !is_pad(key));
    (object, applied)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn patches_do_the_same_beside_many_other_items(
        patches in prop::collection::vec(prop_oneof![merge_patch(), json_patch()], 30..50),
    ) {
        prop_assert_eq!(patched(PADDING, &patches), patched(1, &patches));
    }
}
