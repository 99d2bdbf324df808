//! The note that a map is tidy only saves time: nothing may come out differently without it.

use krustomize_yaml::{
    Dialect, Entry, Map, Node, Scalar, Settler, Sources, Span, Value, print_in_pieces, read, to_yaml,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn parse(text: &str) -> Node {
    let stream = read(&Sources::default().add("test.yaml", text), Dialect::Resource).expect(text);
    stream.documents.into_iter().next().expect("there is a document")
}

fn without_notes(node: &Node) -> Node {
    let entry = |entry: &Entry| Entry::new(entry.key.clone(), entry.span, without_notes(&entry.value));
    match &node.value {
        Value::Scalar(_) => node.clone(),
        Value::List(list) => Node::list(list.iter().map(without_notes), node.span),
        Value::Map(map) => Node::new(map.iter().map(entry).collect::<Map>(), node.span),
    }
}

fn output(mut node: Node) -> (String, usize, bool) {
    let mut settler = Settler::default();
    settler.settle(&mut node).expect("every number is finite");
    (to_yaml(&node), settler.weight, settler.may_differ)
}

fn survives_round_trips(scalar: &Scalar) -> bool {
    scalar.reprinted(false).is_none()
        && scalar.as_rfc_3339().is_none()
        && scalar.in_exponent_form().is_none()
        && scalar.style_after_json().is_none()
}

/// One map below a number of others, with a few values in many spellings.
fn text() -> impl Strategy<Value = String> {
    const KEYS: [&str; 8] = ["a", "b", "long-enough-to-be-shared", "on", "'1'", "'q'", "x y", "'<<'"];
    const VALUES: &str = "word;two words;a:b;'a: b';\"a: b\";'word';yes;\"yes\";1:30;1;1000000;0x1F;1.50;true;True;\
        null;~;;2001-01-02;{};[];[a];{a: b};é;|\n_a\n_b;|-\n_a;|\n_a \n_b;>\n_a\n_b;a\n\n_b;\n_- a\n_- - 1;\n_c: d";
    let value = proptest::sample::select(VALUES.split(';').collect::<Vec<_>>());
    let keys = proptest::sample::subsequence(&KEYS, 1..3).prop_shuffle();
    (0..24usize, keys, [value.clone(), value]).prop_map(|(depth, keys, values)| {
        let above = (0..depth).map(|level| format!("{:level$}k:\n", ""));
        let entries = keys.iter().zip(values).map(|(key, value)| {
            format!("{:depth$}{key}: {}\n", "", value.replace('_', &" ".repeat(depth + 2)))
        });
        above.chain(entries).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_note_changes_no_result(text in text()) {
        let node = parse(&text);
        prop_assert_eq!(output(node.clone()), output(without_notes(&node)));
        let moved = Node::list([node.clone()], Span::NONE);
        prop_assert_eq!(output(moved.clone()), output(without_notes(&moved)));
        if node.is_tidy(0) {
            prop_assert!(!node.any(&mut |part| part.as_scalar().is_some_and(|it| !survives_round_trips(it))));
        }
    }

    #[test]
    fn the_pieces_make_up_the_document(text in text(), size in 1..40usize) {
        let (node, mut whole, mut rest) = (parse(&text), String::new(), String::new());
        print_in_pieces(&node, &mut rest, size, &mut |piece| whole.extend(piece.drain(..)));
        prop_assert!(rest.len() < size);
        prop_assert_eq!(whole + &rest, to_yaml(&node));
    }
}

#[test]
fn a_write_drops_the_notes_on_its_path_alone() {
    let mut node = parse("a:\n  b: c\nd:\n  e: f\n");
    assert!(node.is_tidy(0));
    node.make_map(&["a"], Span::NONE).unwrap().insert("b", Node::new(Scalar::plain("x: y"), Span::NONE));
    let is_tidy = |key| node.get(key).unwrap().is_tidy(1);
    assert_eq!((node.is_tidy(0), is_tidy("a"), is_tidy("d")), (false, false, true));
    assert_eq!(to_yaml(&node), "a:\n  b: 'x: y'\nd:\n  e: f\n");
}

#[test]
fn long_texts_with_equal_ends_stay_apart_in_a_large_file() {
    let value = |nth: usize| format!("the same sixteen bytes {} the same sixteen bytes", nth % 3);
    let text: String = (0..2000).map(|nth| format!("- {}\n", value(nth))).collect();
    let node = parse(&text);
    assert!(node.items().iter().enumerate().all(|(nth, item)| item.text().unwrap() == &value(nth)));
}
