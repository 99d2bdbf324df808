//! How the fields of one object are compared and shown.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{lines, report};

fn object(spec: &str) -> String {
    format!("kind: A\nmetadata: {{name: a}}\nspec: {spec}")
}

fn spec(old: &str, new: &str) -> Vec<String> {
    lines(&object(old), &object(new)).into_iter().skip(1).collect()
}

#[test]
fn spelling_and_the_order_of_keys_are_no_change() {
    assert!(!report(&object("{a: 'x', b: 0x10, c: ~}"), &object("{c: null, b: 16, a: x}")).has_changes());
}

#[test]
fn a_change_of_type_shows() {
    assert_eq!(
        spec("{a: 1, b: 'true', c: [], d.e: x}", "{a: '1', b: true, c: null, d.e: ''}"),
        [
            "    spec.a: 1 → \"1\"",
            "    spec.b: \"true\" → true",
            "    spec.c: [] → null",
            "    spec[d.e]: x → \"\""
        ]
    );
}

#[test]
fn items_pair_by_key() {
    assert_eq!(
        spec("[{name: a, v: 1}, {name: b}]", "[{name: c}, {name: a, v: 2}]"),
        [
            "-   spec[name=b]:",
            "-     name: b",
            "+   spec[name=c]:",
            "+     name: c",
            "    spec[name=a].v: 1 → 2"
        ]
    );
}

#[test]
fn a_key_that_repeats_gives_way_to_the_next() {
    assert_eq!(
        spec(
            "[{name: dns, port: 1}, {name: dns, port: 2}]",
            "[{name: dns, port: 1}, {name: dns, port: 2, v: 1}]"
        ),
        ["+   spec[port=2].v: 1"]
    );
}

#[test]
fn a_new_order_is_one_line() {
    assert_eq!(
        spec("[{name: a}, {name: b}]", "[{name: b}, {name: a}]"),
        ["    spec, reordered: a, b → b, a"]
    );
}

#[test]
fn an_insertion_among_plain_items_does_not_shift_the_rest() {
    assert_eq!(spec("[a, b, c]", "[z, a, b, d]"), ["+   spec[0]: z", "    spec[3]: c → d"]);
}

#[test]
fn a_rule_is_named_by_its_resources() {
    assert_eq!(
        spec("[{resources: [pods], verbs: [get]}]", "[{resources: [pods], verbs: [get, delete]}]"),
        ["+   spec[0].verbs[1] (resources: pods): delete"]
    );
}

#[test]
fn a_text_of_many_lines_shows_those_that_changed() {
    assert_eq!(
        spec(r#""1\n2\n3\n4\n5\n""#, r#""1\n2\n3\n4\nfive""#),
        ["    spec:", "      3", "      4", "-     5", "+     five", "      (no final line break)"]
    );
}

#[test]
fn a_long_line_shows_the_part_that_changed() {
    let (pad, margin) = ("é".repeat(500), "é".repeat(30));
    assert_eq!(
        spec(&format!("{pad}A{pad}"), &format!("{pad}B{pad}")),
        ["    spec:".into(), format!("-     …{margin}A{margin}…"), format!("+     …{margin}B{margin}…")]
    );
}

fn values() -> impl Strategy<Value = Value> {
    let texts = prop::sample::select(vec!["a", "b", "a\nb", "a-2222222222", "a-4444444444", "1"]);
    let leaves = prop_oneof![texts.prop_map(Value::from), (0..2).prop_map(Value::from), Just(Value::Null)];
    leaves.prop_recursive(3, 12, 3, |inner| {
        let keys = prop::sample::select(vec!["name", "port", "v"]);
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map(keys, inner, 0..3).prop_map(|map| json!(map)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_difference_is_shown(mut items in prop::collection::vec(values(), 2..5), other in values(), swap: bool) {
        let old = json!(items);
        if swap { items.swap(0, 1) } else { items[0] = other }
        let new = json!(items);
        prop_assert_eq!(spec(&old.to_string(), &new.to_string()).is_empty(), old == new);
    }
}

#[test]
fn a_file_is_compared_by_key_unless_more_than_values_changed() {
    let with = |kind, text: &str| crate::support::object(kind, &format!("data: {{app.toml: {text:?}}}"));
    let old = with("ConfigMap", "[log] # ours\nlevel = 'info'\n");
    let changed = lines(&old, &with("ConfigMap", "[log] # ours\nlevel = 'warn'\nsize = 1\n"));
    assert_eq!(changed[1..], ["    data[app.toml].log.level: info → warn", "+   data[app.toml].log.size: 1"]);
    let changed = lines(&old, &with("ConfigMap", "[log] # theirs\nlevel = 'warn'\n"));
    assert!(changed.iter().any(|line| line.contains("# theirs")), "{changed:?}");

    let secret = |text| crate::support::object("Secret", &format!("stringData: {{a.properties: {text}}}"));
    assert_eq!(lines(&secret("a=1"), &secret("a=2")).len(), 2);
    assert!(lines(&secret("a=1"), &secret("a=2"))[1].starts_with("    stringData[a.properties]: "));
}
