//! The bytes of the output, and that they read back as what was printed.

use krustomize_yaml::{Dialect, Entry, Map, Node, Scalar, Settler, Sources, Span, read, to_json, to_yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: &str) -> Node {
    read(&Sources::default().add("test.yaml", text), Dialect::Resource)
        .expect("valid YAML")
        .documents
        .remove(0)
}

fn reprinted(text: &str) -> String {
    let mut node = parse(text);
    Settler::default().settle(&mut node).expect("finite numbers");
    to_yaml(&node)
}

#[test]
fn scalars_are_spelt_as_kustomize_spells_them() {
    for (written, printed) in [
        ("~", "null"),
        ("TRUE", "true"),
        ("yes", "\"yes\""),
        ("1:30", "\"1:30\""),
        ("010", "8"),
        ("08", "8"),
        ("0x1F", "31"),
        ("1_000", "1000"),
        ("1e3", "1000"),
        ("0.00001", "1e-05"),
        ("1234567.5", "1.2345675e+06"),
        ("1e20", "1e+20"),
        ("1e999", "1e999"),
        ("2001-1-2", "\"2001-1-2\""),
        ("2001-01-02t03:04:05.10+00:00", "\"2001-01-02t03:04:05.10+00:00\""),
        ("!!binary aGk=", "hi"),
        ("'a: b'", "'a: b'"),
        ("\"it's #1\"", "'it''s #1'"),
        ("\"tab\\t😀\"", "\"tab\\t\\U0001F600\""),
        ("\"a\\nb\"", "|-\n  a\n  b"),
        ("\" a\\n\\n\"", "|2+\n   a\n"),
        ("\"a \\nb\"", "\"a \\nb\""),
        ("\"b\"#comment", "b"),
    ] {
        assert_eq!(reprinted(&format!("v: {written}")), format!("v: {printed}\n"), "{written}");
    }
}

#[test]
fn keys_are_in_natural_order() {
    let sorted =
        "_a: 0\n\"9\": 0\n\"10\": 0\nA: 0\na: 0\na-b: 0\na_b: 0\na1: 0\na01: 0\na2: 0\na10: 0\naB: 0\n";
    assert_eq!(reprinted(&sorted.lines().rev().collect::<Vec<_>>().join("\n")), sorted);
}

#[test]
fn long_lines_fold_after_eighty_characters() {
    let words = |count| vec!["é234"; count].join(" ");
    assert_eq!(
        reprinted(&format!("list: [{}]", words(20))),
        format!("list:\n- {}\n  {}\n", words(16), words(4))
    );
}

#[test]
fn json_is_sorted_and_escapes_html() {
    assert_eq!(to_json(&parse("{b: '<&>', a: [1.50, ~]}")), r#"{"a":[1.5,null],"b":"\u003c\u0026\u003e"}"#);
}

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        4 => "[a-c0-9]{0,12}",
        4 => "[ \n]",
        3 => r#"[-?:,#&*!|>'"%@`~.{}\[\]\\\t<]"#,
        1 => "(yes|null|true|---|1e3|0x1|2001-01-02|<<)",
        1 => any::<char>().prop_map(String::from),
    ];
    prop_oneof![prop::collection::vec(piece.clone(), 0..4), prop::collection::vec(piece, 0..80)]
        .prop_map(|pieces| pieces.concat())
}

fn node() -> impl Strategy<Value = Node> {
    let plain = prop_oneof![
        Just("null".to_owned()),
        any::<bool>().prop_map(|b| b.to_string()),
        any::<i64>().prop_map(|n| n.to_string())
    ];
    let leaf = prop_oneof![3 => text().prop_map(Scalar::string), 1 => plain.prop_map(Scalar::plain)];
    leaf.prop_map(|scalar| Node::new(scalar, Span::NONE)).prop_recursive(4, 24, 4, |inner| {
        let map = |entries: std::collections::BTreeMap<String, Node>| {
            Node::new(
                entries.into_iter().map(|(key, value)| Entry::new(key, Span::NONE, value)).collect::<Map>(),
                Span::NONE,
            )
        };
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(|items| Node::list(items, Span::NONE)),
            prop::collection::btree_map(text(), inner, 0..4).prop_map(map),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn print_then_read_is_the_identity(value in node()) {
        let document = Node::map([("v", value)], Span::NONE);
        let printed = to_yaml(&document);
        prop_assert!(parse(&printed) == document, "{printed}");
    }
}
