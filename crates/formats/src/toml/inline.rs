//! Writes the values that stand after an `=`.

use std::ops::Range;

use foldhash::HashSet;
use krustomize_yaml::{Node, Scalar, Type, Value as Shape};
use toml_edit::{Datetime, InlineTable, Value};

use crate::gaps::{Gaps, Part};
use crate::pairing::same_items;
use crate::text::{double_quoted, is_ordinary};

pub(super) fn key(key: &str) -> String {
    let is_bare = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
    if is_bare && !key.is_empty() { key.to_owned() } else { double_quoted(key) }
}

pub(super) fn pair(name: &str, value: &Node) -> String {
    format!("{} = {}", key(name), new_value(value))
}

fn new_value(node: &Node) -> String {
    match &node.value {
        Shape::Scalar(value) => scalar(value, value.ty == Type::Timestamp, ""),
        Shape::List(items) => format!("[{}]", items.iter().map(new_value).collect::<Vec<_>>().join(", ")),
        Shape::Map(map) if map.is_empty() => "{}".to_owned(),
        Shape::Map(map) => {
            let pairs: Vec<String> = map.iter().map(|entry| pair(&entry.key, &entry.value)).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
    }
}

/// A string has the quotes of the `old` text, if those can hold it.
fn scalar(Scalar { text, ty, .. }: &Scalar, may_be_date: bool, old: &str) -> String {
    if !ty.is_string() || (may_be_date && text.parse::<Datetime>().is_ok()) {
        text.to_string()
    } else if old.starts_with('\'') && text.chars().all(|c| c != '\'' && is_ordinary(c)) {
        format!("'{text}'")
    } else {
        double_quoted(text)
    }
}

/// The text for `new` in the place of `written`, which is a part of `text` and was read as `old`.
pub(super) fn changed(text: &str, written: &Value, old: &Node, new: &Node) -> Option<String> {
    let range = written.span()?;
    Some(match (written, &new.value) {
        _ if old == new => text[range].to_owned(),
        (_, Shape::Scalar(value)) => {
            let may_be_date = written.is_datetime() || (value.ty == Type::Timestamp && !written.is_str());
            scalar(value, may_be_date, &text[range])
        }
        (Value::Array(array), Shape::List(items)) if !array.is_empty() => {
            let members: Vec<&Value> = array.iter().collect();
            let parts = items.iter().zip(same_items(old.items(), items)).map(|(item, was)| match was {
                Some(at) => Some((was, changed(text, members[at], &old.items()[at], item)?)),
                None => Some((None, new_value(item))),
            });
            let ranges: Vec<_> = members.iter().map(|member| member.span()).collect::<Option<_>>()?;
            join(text, range, &ranges, parts.collect::<Option<_>>()?)
        }
        (Value::InlineTable(table), Shape::Map(map)) if has_plain_keys(table) && !map.is_empty() => {
            let members: Vec<(Range<usize>, &Value)> = table
                .iter()
                .map(|(name, value)| Some((table.key(name)?.span()?.start..value.span()?.end, value)))
                .collect::<Option<_>>()?;
            let places = old.as_map()?.positions(map.iter().map(|entry| entry.key.as_str()));
            let parts = map.iter().zip(places).map(|(entry, was)| {
                let Some(at) = was else { return Some((None, pair(&entry.key, &entry.value))) };
                let (member, value) = &members[at];
                let head = text[member.start..value.span()?.start].to_owned();
                Some((was, head + &changed(text, value, &old.entries()[at].value, &entry.value)?))
            });
            let ranges: Vec<_> = members.iter().map(|(member, _)| member.clone()).collect();
            join(text, range, &ranges, parts.collect::<Option<_>>()?)
        }
        _ => new_value(new),
    })
}

/// Whether it has keys, and none of them is dotted.
fn has_plain_keys(table: &InlineTable) -> bool {
    !table.is_empty()
        && !table.iter().any(|(_, value)| value.as_inline_table().is_some_and(InlineTable::is_dotted))
}

/// The array or table at `range` with `new` members, each with the index of the one that it was.
fn join(
    text: &str,
    range: Range<usize>,
    members: &[Range<usize>],
    new: Vec<(Option<usize>, String)>,
) -> String {
    let mut gaps = Gaps::between(text, range, members, true);
    let kept: HashSet<usize> = new.iter().filter_map(|(was, _)| *was).collect();
    gaps.hand_on_comments(|at| (!kept.contains(&at)).then(String::new));
    let parts = new.into_iter().enumerate();
    gaps.join(
        parts.map(|(position, (was, text))| Part { lead: gaps.lead(was, position), text, was }).collect(),
    )
}
