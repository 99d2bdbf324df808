//! Embedded YAML, printed again as kustomize v5.8.1 prints it after a replacement.

use krustomize_yaml::{Dialect, Node, Sources, Span, odd_comments, read, reprint};

#[track_caller]
fn check(text: &str, expected: &str) {
    let source = Sources::default().embed(Span::NONE, text);
    let stream = read(&source, Dialect::Embedded).expect("the text should parse");
    assert_eq!(reprint(&stream.documents[0], &source), expected);
}

#[test]
fn comments_above_and_beside_stay() {
    check(
        "# top\n\nt: x # why\n\n# next\n\na:\n    # first\n    b: 1\n",
        "# top\n\nt: x # why\n# next\na:\n  # first\n  b: 1\n",
    );
    check("# top\n---\nt: x\n", "# top\nt: x\n");
    check(
        "t: x\na:\n  # first\n\n  - b # why\n  # second\n  - | # how\n    c\n",
        "t: x\na:\n# first\n- b # why\n# second\n- | # how\n  c\n",
    );
}

#[test]
fn a_comment_that_ends_a_collection_stays_in_it() {
    check("t: x\na:\n    b: 1\n    # c: 2\nd: 3\n", "t: x\na:\n  b: 1\n  # c: 2\nd: 3\n");
    check("t: x\na:\n  - b\n  # - c\nd: 3\n", "t: x\na:\n- b\n# - c\n\nd: 3\n");
    check("t: x\n# foot\n\na: 1\n\n# end\n", "t: x\n# foot\n\na: 1\n\n# end\n");
}

#[test]
fn a_comment_with_nothing_to_end_moves_below_the_next_field() {
    check(
        "t: x\na:\n- b: 1\n# - c: 2\n\n- d: 3\n  e: 4\n",
        "t: x\na:\n- b: 1\n- d: 3\n  # - c: 2\n\n  e: 4\n",
    );
}

#[test]
fn comments_break_a_flow_collection() {
    check("t: x\na: [\n  b, # why\n  # next\n  c\n] # end\n", "t: x\na: [b, # why\n  # next\n  c] # end\n");
}

#[test]
fn lines_of_a_block_scalar_are_not_comments() {
    check("a: |\n  b \n  # c\nt: x\n", "a: \"b \\n# c\\n\"\nt: x\n");
}

#[test]
fn anchors_aliases_and_tags_stay() {
    check(
        "t: x\na: &base\n    b: !secret key\nc:\n    <<: *base\n    d: [*base]\n",
        "t: x\na: &base\n  b: !secret key\nc:\n  !!merge <<: *base\n  d: [*base]\n",
    );
    check(
        "t: x\na:\n  - &one 1\n  - &two\n    b: !!str true\n  - {c: &three 3}\n",
        "t: x\na:\n- &one 1\n- &two\n  b: !!str true\n- {c: &three 3}\n",
    );
}

#[test]
fn lines_of_a_quoted_scalar_are_not_comments() {
    check("a: 'b\n  # c'\nt: x\n", "a: 'b # c'\nt: x\n");
    check("t: x\na: 'b\n  # c'", "t: x\na: 'b # c'\n");
    check("a: ['b\n  # c',\n  d]\nt: x\n", "a: ['b # c', d]\nt: x\n");
}

#[test]
fn a_closing_quote_is_not_indented() {
    check("a: 'b\n\n  '\nt: x\n", "a: 'b\n\n'\nt: x\n");
}

#[test]
fn a_blank_item_passes_its_comments_on() {
    check("c:\n- 4\n# x\n-\n# y\n- 5\n", "c:\n- 4\n-\n# x\n# y\n- 5\n");
    check("a:\n  c:\n    - 4\n    # x\n    -\n  d: 1\n", "a:\n  c:\n  - 4\n  -\n  # x\n  d: 1\n");
    check("a:\n  c:\n    - 4\n    # x\n    -\nd: 1\n", "a:\n  c:\n  - 4\n  -\nd: 1\n");
}

#[test]
fn crlf_after_a_comment_counts_as_a_blank_line() {
    check("# h\r\nt: x\r\n# a\r\n# b\r\n# c\r\nb: 1\r\n", "# h\n\nt: x\n# a\n\n# b\n\n# c\nb: 1\n");
}

#[test]
fn a_comment_below_a_long_key_stays() {
    let key = "k".repeat(130);
    check(&format!("{key}:\n  # why\n  a: 1\n"), &format!("? {key}\n: # why\n  a: 1\n"));
    check(&format!("{key}:\n# why\n- a\n"), &format!("? {key}\n: # why\n  - a\n"));
}

#[test]
fn a_comment_after_a_block_scalar_may_be_indented_like_its_lines() {
    check("a: |\n  # text\n# one\n  # two\nb: 1\n", "a: |\n  # text\n# one\n# two\nb: 1\n");
}

#[test]
fn a_comment_above_brackets_stays_outside_them() {
    check("# top\n{a: 1}\n", "# top\n{a: 1}\n");
}

#[test]
fn comments_in_an_irregular_order_are_odd() {
    let odd = |text| {
        let source = Sources::default().embed(Span::NONE, text);
        odd_comments(&source).into_iter().map(|(_, comment)| comment.to_owned()).collect::<Vec<_>>()
    };
    assert!(odd("a:\n  b: 1\n  # c: 2\n\n# About d\nd: [3]\n# About e\ne: 4\n").is_empty());
    assert_eq!(odd("a:\n  b: 1\n  # one\n# two\n\n  c: 2\n"), ["# one", "# two"]);
    assert_eq!(odd("a:\n- {b: 1}\n# one\n"), ["# one"]);
}

#[test]
fn a_line_separator_calls_for_quotes() {
    let source = Sources::default().embed(Span::NONE, "a: b\n");
    let mut root = read(&source, Dialect::Embedded).expect("the text should parse").documents.remove(0);
    root.as_map_mut().expect("it is a map").insert("a", Node::string("b\u{2028}c", Span::NONE));
    assert_eq!(reprint(&root, &source), "a: 'b\u{2028}  c'\n");
}
