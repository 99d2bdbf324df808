//! JSON is read and written as the YAML that it also is. Only its comments have to be translated.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Source;

use crate::text::line_end;

/// Turns each `//` into `#/`, which leaves every offset as it is.
pub(crate) fn comments_to_yaml(text: &str) -> String {
    change_comments(text, "//", |comment| format!("#{}", &comment[1..]))
}

pub(crate) fn comments_from_yaml(text: &str) -> String {
    change_comments(text, "#/", |comment| format!("/{}", &comment[1..]))
}

/// YAML takes much that is no JSON, such as a missing comma between two numbers, and means something else by it.
pub(crate) fn check_syntax(source: &Source) -> Result<()> {
    let text = change_comments(source.text(), "#/", |comment| " ".repeat(comment.len()));
    match serde_json::from_str::<serde::de::IgnoredAny>(&text) {
        Err(error) if !text.trim_ascii().is_empty() => {
            let line: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let span = source.span(line + error.column().saturating_sub(1));
            Err(Diagnostic::error(span, format!("invalid JSON: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Changes the rest of each line from an `opener` that is in no string.
fn change_comments(text: &str, opener: &str, change: impl Fn(&str) -> String) -> String {
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    let (mut at, mut in_string) = (0, false);
    while let Some(&byte) = text.as_bytes().get(at) {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => at += 1,
            _ if !in_string && text.as_bytes()[at..].starts_with(opener.as_bytes()) => {
                let end = line_end(text, at);
                out.extend([&text[done..at], &change(&text[at..end])]);
                (at, done) = (end, end);
            }
            _ => {}
        }
        at += 1;
    }
    out + &text[done..]
}
