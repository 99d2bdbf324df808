//! Parameters: the values that templates see, with the types and spellings that Go gives them.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;
use krustomize_yaml::{Dialect, Entry, Map, Node, Scalar, Settler, Sources, Span, Type, read};

use crate::{fields, limits};

/// One set of parameters, which gives one Application.
pub(crate) type Params = BTreeMap<Arc<str>, Value>;

pub(crate) fn of<'k>(fields: impl IntoIterator<Item = (&'k str, Value)>) -> Params {
    fields.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

pub(crate) fn from_entries(entries: &[Entry]) -> Params {
    of(entries.iter().map(|entry| (entry.key.as_str(), from_node(&entry.value))))
}

/// Data reaches Argo CD's templates through JSON, so every number is a float.
pub(crate) fn from_node(node: &Node) -> Value {
    match &node.value {
        krustomize_yaml::Value::Map(map) => from_entries(map).into(),
        krustomize_yaml::Value::List(list) => Value::List(list.iter().map(from_node).collect()),
        krustomize_yaml::Value::Scalar(scalar) => match scalar.ty {
            Type::Null => Value::Nil,
            Type::Bool => Value::Bool(fields::is_true(&scalar.text)),
            Type::Int | Type::Float => {
                let settled = scalar.settled(false, node.span).ok().flatten();
                let text = settled.as_ref().unwrap_or(scalar).text.as_str();
                text.parse().map_or_else(|_| text.into(), Value::Float)
            }
            _ => scalar.text.as_str().into(),
        },
    }
}

pub(crate) fn to_node(value: &Value) -> Node {
    let span = Span::default();
    match value {
        Value::Nil | Value::Function(_) => Node::null(span),
        Value::String(text) => Node::string(&**text, span),
        Value::List(items) => Node::list(items.iter().map(to_node), span),
        Value::Map(map) => Node::map(map.iter().map(|(key, value)| (&**key, to_node(value))), span),
        _ => Node::new(Scalar::plain(value.to_string()), span),
    }
}

/// The first document of YAML that a template may have written. No file holds that text, so it is all put at `span`.
pub(crate) fn parse(text: &str, span: Span) -> Result<Node, String> {
    fn moved(node: &Node, span: Span) -> Node {
        match &node.value {
            krustomize_yaml::Value::Scalar(scalar) => Node::new(scalar.clone(), span),
            krustomize_yaml::Value::List(list) => Node::list(list.iter().map(|item| moved(item, span)), span),
            krustomize_yaml::Value::Map(map) => {
                let entries = map.iter().map(|it| Entry::new(it.key.clone(), span, moved(&it.value, span)));
                Node::new(entries.collect::<Map>(), span)
            }
        }
    }
    let source = Sources::default().add("", text.replace("\r\n", "\n"));
    let stream = read(&source, Dialect::Config).map_err(|error| error.kind.to_string())?;
    let Some(mut node) = stream.documents.into_iter().next() else { return Ok(Node::null(span)) };
    limits::check_size(node.weight())?;
    Settler::default().settle(&mut node).map_err(|error| error.kind.to_string())?;
    Ok(moved(&node, span))
}

/// `value` as Go's `%v` prints it.
pub(crate) fn show(value: &Value) -> String {
    match value {
        Value::Float(number) if number.is_normal() && !(1e-4..1e6).contains(&number.abs()) => {
            let text = format!("{number:e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
        }
        Value::List(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(" ")),
        Value::Map(map) => {
            let entries: Vec<_> = map.iter().map(|(key, value)| format!("{key}:{}", show(value))).collect();
            format!("map[{}]", entries.join(" "))
        }
        _ => value.to_string(),
    }
}

/// Each scalar as a string, under its path with dots: `ports.0.name`.
pub(crate) fn flatten(params: &Params) -> Result<Params, String> {
    fn add(path: &str, value: &Value, flat: &mut Params, size: &mut usize) -> Result<(), String> {
        // A long key is repeated for all that is below it.
        *size += path.len();
        limits::check_size(*size)?;
        let mut below = |key: &dyn std::fmt::Display, item| add(&format!("{path}.{key}"), item, flat, size);
        match value {
            Value::Map(map) => map.iter().try_for_each(|(key, item)| below(key, item)),
            Value::List(items) => items.iter().enumerate().try_for_each(|(at, item)| below(&at, item)),
            _ => {
                flat.insert(path.into(), show(value).into());
                Ok(())
            }
        }
    }
    let (mut flat, mut size) = (Params::new(), 0);
    for (key, value) in params {
        add(key, value, &mut flat, &mut size)?;
    }
    Ok(flat)
}

/// Which of two values stays, unless both are maps.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    New,
    OldUnlessEmpty,
}

/// Merges `new` into `old`, at every depth.
pub(crate) fn merge(old: &mut Params, new: &Params, keep: Keep) {
    for (key, value) in new {
        match (old.get_mut(key), value) {
            (Some(Value::Map(old)), Value::Map(new)) => merge(Arc::make_mut(old), new, keep),
            (Some(old), _) if keep == Keep::OldUnlessEmpty && old.is_truthy() => {}
            _ => drop(old.insert(key.clone(), value.clone())),
        }
    }
}
