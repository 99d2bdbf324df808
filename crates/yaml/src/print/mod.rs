//! Printing in kustomize's format, in one pass.

mod comments;
mod json;
mod odd_comments;
mod order;
mod properties;
mod reprint;
mod writer;

pub use json::{to_json, to_json_pretty};
pub use odd_comments::odd_comments;
pub use reprint::reprint;
use writer::Writer;

use crate::quoting::{MAX_SIMPLE_KEY, is_break, key_style, output_style};
use crate::{Entry, Map, Node, Style, Text, Type, Value};

/// Appends `node` to `out` as one document: keys sorted, strings quoted and folded as by kustomize.
///
/// Numbers and booleans are written as they are spelt, so [settle](crate::Settler) the node first.
pub fn print(node: &Node, out: &mut String) {
    let mut writer = Writer::folding(out);
    block(&mut writer, node, 0, Styles::Unknown);
    writer.end_line();
}

/// Like [`print`], but `take` may empty `out` whenever that has reached `size` bytes. A large document then
/// needs no large buffer.
pub fn print_in_pieces(node: &Node, out: &mut String, size: usize, take: &mut dyn FnMut(&mut String)) {
    let mut writer = Writer::in_pieces(out, size, take);
    block(&mut writer, node, 0, Styles::Unknown);
    writer.offer_piece();
}

/// [`print`] into a new string.
pub fn to_yaml(node: &Node) -> String {
    let mut out = String::new();
    print(node, &mut out);
    out
}

/// What is known of how the strings of a collection are to be quoted.
#[derive(Clone, Copy)]
enum Styles {
    Unknown,
    /// They lie in a [tidy](crate::tidy) map.
    AsWritten,
}

/// Writes `node` where the cursor stands, which is at column `indent` or after `key: `.
#[inline(always)]
fn block(writer: &mut Writer, node: &Node, indent: usize, styles: Styles) {
    match &node.value {
        Value::Map(map) if map.is_empty() => writer.push("{}"),
        Value::List(list) if list.is_empty() => writer.push("[]"),
        Value::Map(map) => entries(writer, map, indent),
        Value::List(list) => items(writer, list, indent, styles),
        Value::Scalar(scalar) => match (scalar.ty, styles) {
            (Type::Str, Styles::AsWritten) => writer.string(&scalar.text, scalar.style, indent.max(2)),
            (Type::Str | Type::Timestamp, _) => string(writer, &scalar.text, indent.max(2)),
            (Type::Null, _) => writer.push("null"),
            (Type::Bool | Type::Int | Type::Float, _) => writer.push_text(&scalar.text),
        },
    }
}

#[inline(always)]
fn string(writer: &mut Writer, text: &Text, indent: usize) {
    writer.string(text, output_style(text), indent);
}

fn items(writer: &mut Writer, items: &[Node], indent: usize, styles: Styles) {
    for (at, item) in items.iter().enumerate() {
        if at > 0 {
            writer.offer_piece();
            writer.indent(indent);
        }
        writer.push("- ");
        block(writer, item, indent + 2, styles);
    }
}

fn entries(writer: &mut Writer, map: &Map, indent: usize) {
    let styles = if map.tidy().is_some() { Styles::AsWritten } else { Styles::Unknown };
    if order::is_sorted(map) {
        in_order(writer, map.iter(), indent, styles);
    } else {
        unsorted_entries(writer, map, indent, styles);
    }
}

#[inline(never)]
fn unsorted_entries(writer: &mut Writer, map: &Map, indent: usize, styles: Styles) {
    in_order(writer, order::sorted(map).iter().copied(), indent, styles);
}

#[inline(always)]
fn in_order<'e>(
    writer: &mut Writer,
    entries: impl Iterator<Item = &'e Entry>,
    indent: usize,
    styles: Styles,
) {
    for (at, next) in entries.enumerate() {
        if at > 0 {
            writer.offer_piece();
            writer.indent(indent);
        }
        entry(writer, next, indent, styles);
    }
}

#[inline(always)]
fn entry(writer: &mut Writer, Entry { key, value, .. }: &Entry, indent: usize, styles: Styles) {
    let style = match styles {
        Styles::AsWritten => Style::Plain,
        Styles::Unknown => key_style(key),
    };
    if key.len() > MAX_SIMPLE_KEY || (style != Style::Plain && key.contains(is_break)) {
        return explicit_entry(writer, key, value, indent);
    }
    writer.key(key, style);
    match &value.value {
        Value::Map(map) if !map.is_empty() => {
            writer.start_line(indent + 2);
            entries(writer, map, indent + 2);
        }
        Value::List(list) if !list.is_empty() => {
            writer.start_line(indent);
            items(writer, list, indent, styles);
        }
        _ => {
            writer.push(" ");
            block(writer, value, indent + 2, styles);
        }
    }
}

#[cold]
fn explicit_entry(writer: &mut Writer, key: &Text, value: &Node, indent: usize) {
    writer.push("? ");
    string(writer, key, indent + 2);
    writer.start_line(indent);
    writer.push(": ");
    block(writer, value, indent + 2, Styles::Unknown);
}
