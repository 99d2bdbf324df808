//! TOML. `toml_edit` parses it and says where each part is.
//!
//! That crate can print a changed document too, but it regroups dotted keys, and drops the comments above a key
//! that is removed. So the changes are spliced into the text here.

mod inline;
mod tables;

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Entry, Map, Node, Scalar, Source, Type};
use toml_edit::{Document, Item, TableLike, Value};

use crate::text::with_last_line_ended;

pub(crate) fn read(source: &Source) -> Result<Node> {
    let document = Document::parse(source.text()).map_err(|error| {
        let span = source.span(error.span().map_or(0, |range| range.start));
        Diagnostic::error(span, format!("invalid TOML: {}", error.message()))
    })?;
    Ok(table(document.as_table(), 0, source))
}

/// `old` is what `text` was read as.
pub(crate) fn rewrite(text: &str, old: &Node, new: &Node) -> Option<String> {
    with_last_line_ended(text, |text| tables::rewrite(text, Document::parse(text).ok()?.as_table(), old, new))
}

fn table(table: &dyn TableLike, start: usize, source: &Source) -> Node {
    let entries = table.iter().map(|(key, child)| {
        let start = table.key(key).and_then(toml_edit::Key::span).map_or(start, |range| range.start);
        Entry::new(key, source.span(start), item(child, start, source))
    });
    Node::new(entries.collect::<Map>(), source.span(start))
}

/// `key` is where its key starts, which stands for a table that is not written itself.
fn item(item: &Item, key: usize, source: &Source) -> Node {
    let headed =
        |child: &toml_edit::Table| table(child, child.span().map_or(key, |header| header.start), source);
    match item {
        Item::None => Node::null(source.span(key)),
        Item::Value(child) => value(child, key, source),
        Item::Table(child) => headed(child),
        Item::ArrayOfTables(tables) => Node::list(tables.iter().map(headed), source.span(key)),
    }
}

fn value(written: &Value, key: usize, source: &Source) -> Node {
    let range = written.span().unwrap_or(key..key);
    let (text, span) = (&source.text()[range.clone()], source.span(range.start));
    let scalar = match written {
        Value::Array(items) => return Node::list(items.iter().map(|item| value(item, key, source)), span),
        Value::InlineTable(fields) => return table(fields, range.start, source),
        Value::String(string) => Scalar::string(string.value().as_str()),
        Value::Integer(number) => Scalar::new(number.value().to_string(), Type::Int),
        Value::Float(number) if number.value().is_finite() => Scalar::new(text.replace('_', ""), Type::Float),
        Value::Float(_) => Scalar::string(text),
        Value::Boolean(_) => Scalar::new(text, Type::Bool),
        Value::Datetime(_) => Scalar::new(text, Type::Timestamp),
    };
    Node::new(scalar, span)
}
