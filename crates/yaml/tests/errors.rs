//! Where a mistake is reported, in what words, and what is read after it.

use krustomize_yaml::{Dialect, ErrorKind, MAX_DEPTH, Ranges, Sources, read, sections, to_json};

#[test]
fn a_mistake_is_named_at_its_place() {
    // `^` marks the place.
    for (marked, words) in [
        ("a: b^: c\n", "needs quotes"),
        ("a: b\n  c^: d\n", "the line above already has a value"),
        ("a:\n    b: c\n  ^d: e\n", "indentation matches no key"),
        ("a: b\n^c:d\n", "a space after the colon"),
        ("a: b\n^- c\n", "not a list item"),
        ("a:\n  - b\n  ^c: d\n", "expected `- `"),
        ("a: ^[b, c\nd: e\nf: g\n", "`[` is never closed"),
        ("a: [b, {c: d^]\n", "expected `,` or `}`"),
        ("a: ^\"b\nc: d\n", "quote is never closed"),
        ("a: ^\"b\nc: \"d\"\n", "quote is not closed"),
        ("a: \"^\\d+\"\n", "no known escape"),
        ("a: ^*.shop.test\n", "needs quotes"),
        ("a: ^@b\n", "starts with `@`"),
        ("a: > ^b\n", "on the next line"),
        ("a:\n^\tb: c\n", "indented with a tab"),
        ("a: b^\u{1b}[0m\n", "U+001B"),
        ("a: ^&b:c d\ne: *b\n", "this anchor has `:`"),
    ] {
        let source = Sources::default().add("test.yaml", marked.replace('^', ""));
        let error = read(&source, Dialect::Resource).unwrap_err();
        assert!(error.to_string().contains(words), "{marked:?}: {error}");
        assert_eq!(Some(error.span.offset()), marked.find('^'), "{marked:?}");
    }
}

#[test]
fn reading_goes_on_after_an_error() {
    let text = "a: [b\nc:\n  d: e: f\n  g: 1\n  g: 2\n  half\n  h:\n  - \"i\" j\n  - k\nl: m\n";
    let source = Sources::default().add("test.yaml", text);
    let (stream, errors) = sections(&source)[0].read_past_errors(Dialect::Resource);
    assert_eq!(to_json(&stream.documents[0]), r#"{"a":null,"c":{"d":null,"g":1,"h":["k"]},"l":"m"}"#);
    let lines: Vec<_> = errors.iter().map(|error| text[..=error.span.offset()].lines().count()).collect();
    assert_eq!(lines, [1, 3, 5, 6, 8]);
}

#[test]
fn deep_nesting_is_refused_even_on_a_small_stack() {
    for opening in ["[", "{a: ", "[a: ", "- ", "? "] {
        let source = Sources::default().add("test.yaml", opening.repeat(100 * MAX_DEPTH));
        let work = move || read(&source, Dialect::Resource).unwrap_err().kind;
        let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap();
        assert_eq!(thread.join().unwrap(), ErrorKind::Depth, "{opening}");
    }
}

#[test]
fn each_node_has_its_bounds_even_beside_an_error() {
    let text = "bad: {x\nmap: &m\n  'a': [1, two]  # c\n  b: long\n    text\nlist:\n- |\n  x\n";
    let source = Sources::default().add("test.yaml", text);
    let document = sections(&source)[0].read_past_errors(Dialect::Resource).0.documents.remove(0);
    let ranges = Ranges::of(&source);
    let written = |keys| &text[ranges.node(document.at(keys).unwrap()).unwrap()];
    assert_eq!(written(&["map"]), "'a': [1, two]  # c\n  b: long\n    text");
    assert_eq!(written(&["map", "a"]), "[1, two]");
    assert_eq!(written(&["list"]), "- |\n  x\n");
    assert_eq!(
        &text[ranges.scalar_at(document.get("map").unwrap().entries()[0].span.offset()).unwrap()],
        "'a'"
    );
}

#[test]
fn comments_are_told_from_text() {
    let text = "# one\na: b#c # two\nd: | # three\n  # text\ne: ['# text', # four\n]\n";
    let source = Sources::default().add("test.yaml", text);
    let comments: Vec<_> = sections(&source)[0].comments().unwrap().into_iter().map(|at| &text[at]).collect();
    assert_eq!(comments, ["# one", "# two", "# three", "# four"]);
}
