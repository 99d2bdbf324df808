//! Forms that YAML 1.2 refuses or reads otherwise, with the values that kustomize v5.8.1 gives them.

use krustomize_yaml::{Dialect, Error, Oddity, Sources, Stream, read, to_json};

fn stream(text: &str) -> Result<Stream, Error> {
    read(&Sources::default().add("test.yaml", text), Dialect::Resource)
}

#[test]
fn what_kustomize_reads_is_read_alike() {
    for (text, json) in [
        ("x: [\n\ta,\n\tb\n]\n", r#"{"x":["a","b"]}"#),
        ("x: [-f, -]\ny: {a: -}\n", r#"{"x":["-f","-"],"y":{"a":"-"}}"#),
        ("x: [http:, it's:]\ny: {a: b:}\n", r#"{"x":["http:","it's:"],"y":{"a":"b:"}}"#),
        (r#"x: "it\'s \\' \'""#, r#"{"x":"it's \\' '"}"#),
        ("x:\n  a:\n  |\n    b\n  c: d\n", r#"{"x":{"a":"b\n","c":"d"}}"#),
        ("x: &a k\n*a: 1\ny: {*a: 2}\n", r#"{"k":1,"x":"k","y":{"k":2}}"#),
        ("x: \"a\"#c\n", r#"{"x":"a"}"#),
        ("a: ! 1\nb: !int 1\nc: !binary aGk=\nd: !!binary aGk=\n", r#"{"a":1,"b":"1","c":"aGk=","d":"hi"}"#),
    ] {
        assert_eq!(to_json(&stream(text).unwrap().documents[0]), json, "{text}");
    }
}

#[test]
fn a_tab_cannot_indent_a_block() {
    assert!(stream("x:\n\ta: b\n").is_err());
    assert!(stream("x: [a]\ny:\n  a: b\n\tc: d\n").is_err());
}

#[test]
fn places_after_a_lenient_form_are_those_of_the_file() {
    let text = "x: [-, a:, \"\\'\"]\nlast: here\n";
    let last = stream(text).unwrap().documents[0].get("last").unwrap().span;
    assert_eq!(Some(last.offset()), text.find("here"));
    let text = "x: [-, -]\ny: *nowhere\n";
    assert_eq!(Some(stream(text).unwrap_err().span.offset()), text.find('*'));
}

#[test]
fn a_document_that_kustomize_would_drop_is_reported() {
    let stream = stream("a: 1\n...\nb: 2\n").unwrap();
    assert_eq!(stream.documents.len(), 2);
    assert_eq!(stream.oddities, [(Oddity::BeyondKustomize, stream.documents[1].span)]);
}

#[test]
fn a_question_mark_in_brackets_opens_a_key() {
    assert_eq!(to_json(&stream("[?a, ?, b?]").unwrap().documents[0]), r#"[{"a":null},"?","b?"]"#);
}
