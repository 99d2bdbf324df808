//! JSON as Go writes it: sorted keys, and HTML's characters escaped. Name hashes are taken of this.

use std::fmt::Write as _;

use crate::search::has;
use crate::{Entry, Node, Type, Value, number};

/// `node` as compact JSON.
pub fn to_json(node: &Node) -> String {
    let mut out = String::with_capacity(128);
    write(node, None, &mut out);
    out
}

/// `node` as JSON that is indented by two spaces.
pub fn to_json_pretty(node: &Node) -> String {
    let mut out = String::new();
    write(node, Some(0), &mut out);
    out
}

fn write(node: &Node, indent: Option<usize>, out: &mut String) {
    match &node.value {
        Value::List(list) => members(['[', ']'], list.iter().map(|item| (None, item)), indent, out),
        Value::Map(map) => {
            let mut sorted: Vec<&Entry> = map.iter().collect();
            sorted.sort_unstable_by_key(|entry| &entry.key);
            members(['{', '}'], sorted.iter().map(|entry| (Some(&*entry.key), &entry.value)), indent, out);
        }
        Value::Scalar(scalar) => match scalar.ty {
            Type::Null => out.push_str("null"),
            Type::Bool => out.push_str(&scalar.text.to_ascii_lowercase()),
            Type::Int if scalar.text == "-0" => out.push_str("-0"),
            Type::Int | Type::Float => out.push_str(number::json(&scalar.text).as_deref().unwrap_or("null")),
            Type::Str | Type::Timestamp => string(&scalar.text, out),
        },
    }
}

fn members<'a>(
    [open, close]: [char; 2],
    members: impl Iterator<Item = (Option<&'a str>, &'a Node)>,
    indent: Option<usize>,
    out: &mut String,
) {
    let new_line = |indent: Option<usize>, out: &mut String| {
        if let Some(indent) = indent {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', indent));
        }
    };
    let inner = indent.map(|indent| indent + 2);
    let mut empty = true;
    out.push(open);
    for (key, value) in members {
        if !std::mem::take(&mut empty) {
            out.push(',');
        }
        new_line(inner, out);
        if let Some(key) = key {
            string(key, out);
            out.push_str(if indent.is_some() { ": " } else { ":" });
        }
        write(value, inner, out);
    }
    new_line(indent.filter(|_| !empty), out);
    out.push(close);
}

fn string(text: &str, out: &mut String) {
    out.push('"');
    if has(text.as_bytes(), |chunk| chunk.unprintable() | chunk.any_of(*b"\"\\<>&")) {
        escaped(text, out);
    } else {
        out.push_str(text);
    }
    out.push('"');
}

fn escaped(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                let _infallible = write!(out, "\\u{:04x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
}
