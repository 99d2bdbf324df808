//! Printing in kustomize's format, in one pass.

mod comments;
mod json;
mod odd_comments;
mod order;
mod quoting;
mod reprint;
mod writer;

pub use json::{to_json, to_json_pretty};
pub use odd_comments::odd_comments;
pub(crate) use quoting::{block_is_allowed, output_style};
pub use reprint::reprint;
use writer::Writer;

use crate::{Entry, Map, Node, Style, Type, Value};

/// The longest key, in bytes, that is written without a `?`.
const MAX_SIMPLE_KEY: usize = 128;

/// Appends `node` to `out` as one document: keys sorted, strings quoted and folded as by kustomize.
///
/// Numbers and booleans are written as they are spelt, so [settle](crate::Settler) the node first.
pub fn print(node: &Node, out: &mut String) {
    let mut writer = Writer::folding(out);
    block(&mut writer, node, 0);
    writer.end_line();
}

/// [`print`] into a new string.
pub fn to_yaml(node: &Node) -> String {
    let mut out = String::new();
    print(node, &mut out);
    out
}

/// Writes `node` where the cursor stands, which is at column `indent` or after `key: `.
fn block(writer: &mut Writer, node: &Node, indent: usize) {
    match &node.value {
        Value::Map(map) if map.is_empty() => writer.push("{}"),
        Value::List(list) if list.is_empty() => writer.push("[]"),
        Value::Map(map) => entries(writer, map, indent),
        Value::List(list) => {
            for (at, item) in list.iter().enumerate() {
                if at > 0 {
                    writer.start_line(indent);
                }
                writer.push("- ");
                block(writer, item, indent + 2);
            }
        }
        Value::Scalar(scalar) => match scalar.ty {
            Type::Str | Type::Timestamp => string(writer, &scalar.text, indent.max(2)),
            Type::Null => writer.push("null"),
            Type::Bool | Type::Int | Type::Float => writer.push(&scalar.text),
        },
    }
}

fn string(writer: &mut Writer, text: &str, indent: usize) {
    writer.scalar(text, quoting::output_style(text), indent);
}

fn entries(writer: &mut Writer, map: &Map, indent: usize) {
    let mut first = true;
    order::for_each_sorted(map, |next| {
        if !std::mem::take(&mut first) {
            writer.start_line(indent);
        }
        entry(writer, next, indent);
    });
}

fn entry(writer: &mut Writer, Entry { key, value, .. }: &Entry, indent: usize) {
    // Unquoted, `<<` would read back as a merge.
    let style = if key == "<<" { Style::Double } else { quoting::output_style(key) };
    if key.len() > MAX_SIMPLE_KEY || (style != Style::Plain && key.contains(quoting::is_break)) {
        writer.push("? ");
        string(writer, key, indent + 2);
        writer.start_line(indent);
        writer.push(": ");
        return block(writer, value, indent + 2);
    }
    writer.key(key, style);
    match &value.value {
        Value::Map(map) if !map.is_empty() => {
            writer.start_line(indent + 2);
            entries(writer, map, indent + 2);
        }
        Value::List(list) if !list.is_empty() => {
            writer.start_line(indent);
            block(writer, value, indent);
        }
        _ => {
            writer.push(" ");
            block(writer, value, indent + 2);
        }
    }
}
