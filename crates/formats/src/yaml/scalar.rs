//! Spelling a scalar so that every YAML reader, 1.1 included, gives back its value.

use krustomize_yaml::{Node, Scalar, Span, Style, Type, old_bool, to_yaml};

use crate::text::{double_quoted, is_ordinary};

/// `scalar` on one line, in the `wanted` style if that can hold it.
///
/// A date or a `yes` that was written without quotes is left without, since its meaning is the reader's to decide.
pub(super) fn inline(scalar: &Scalar, wanted: Style, in_flow: bool) -> String {
    let is_bare = wanted == Style::Plain && !scalar.is_quoted();
    match scalar.ty {
        Type::Null => "null".to_owned(),
        ty if is_bare && (ty == Type::Timestamp || old_bool(&scalar.text).is_some()) => {
            scalar.text.to_string()
        }
        Type::Str | Type::Timestamp => string(&scalar.text, wanted, in_flow),
        _ => scalar.text.to_string(),
    }
}

pub(super) fn string(text: &str, wanted: Style, in_flow: bool) -> String {
    match wanted {
        Style::Single if text.chars().all(is_ordinary) => format!("'{}'", text.replace('\'', "''")),
        Style::Single | Style::Double => double_quoted(text),
        _ if can_be_plain(text, in_flow) => text.to_owned(),
        _ => double_quoted(text),
    }
}

/// `text` as a `|` block whose lines start at `column`, if it has several lines and a block can hold it.
pub(super) fn literal(text: &str, column: usize) -> Option<String> {
    let (header, body) = text.strip_suffix('\n').map_or(("|-", text), |body| ("|", body));
    let fits = text.contains('\n')
        && body.trim() == body
        && !body.is_empty()
        && !body.contains(" \n")
        && body.chars().all(|c| c == '\n' || is_ordinary(c));
    fits.then(|| format!("{header}{}", shift(&format!("\n{body}"), 0, column)))
}

/// Moves every line of `text` but the first from column `from` to column `to`.
pub(super) fn shift(text: &str, from: usize, to: usize) -> String {
    let mut lines = text.split('\n');
    let mut out = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        out.push('\n');
        let indent = line.len() - line.trim_start_matches(' ').len();
        if !line.is_empty() {
            out.push_str(&" ".repeat(to));
            out.push_str(&line[indent.min(from)..]);
        }
    }
    out
}

fn can_be_plain(text: &str, in_flow: bool) -> bool {
    // `=` and `<<` are types of their own in YAML 1.1.
    let special =
        matches!(text, "=" | "<<") || (in_flow && text.contains([',', ':', '?', '[', ']', '{', '}']));
    !special && !to_yaml(&Node::string(text, Span::NONE)).starts_with(['"', '\'', '|'])
}
