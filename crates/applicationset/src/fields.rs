//! Reads the fields of an ApplicationSet, with an error for a wrong type. An absent field is empty, as in Go.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Entry, Node, Type};

pub(crate) fn as_string(node: &Node) -> Option<&str> {
    node.as_scalar().filter(|scalar| scalar.ty.is_string()).map(|scalar| scalar.text.as_str())
}

pub(crate) fn string(node: &Node) -> Result<&str> {
    as_string(node).ok_or_else(|| {
        let error = Diagnostic::expected("a string", node);
        if node.as_scalar().is_some() { error.with_help("put it in quotes") } else { error }
    })
}

pub(crate) fn map(node: &Node) -> Result<&Node> {
    node.as_map().map(|_| node).ok_or_else(|| Diagnostic::expected("a map", node))
}

pub(crate) fn required<'a>(node: &'a Node, key: &str) -> Result<&'a Node> {
    map(node)?.get(key).ok_or_else(|| Diagnostic::error(node.span, format!("this needs the field `{key}`")))
}

pub(crate) fn text<'a>(node: &'a Node, key: &str) -> Result<&'a str> {
    node.get(key).map_or(Ok(""), string)
}

pub(crate) fn flag(node: &Node, key: &str) -> Result<bool> {
    let Some(field) = node.get(key) else { return Ok(false) };
    match field.as_scalar() {
        Some(scalar) if scalar.ty == Type::Bool => Ok(is_true(&scalar.text)),
        _ => Err(Diagnostic::expected("`true` or `false`", field)),
    }
}

/// The meaning of a boolean, however it is spelt.
pub(crate) fn is_true(text: &str) -> bool {
    krustomize_yaml::old_bool(text).unwrap_or_else(|| text.eq_ignore_ascii_case("true"))
}

pub(crate) fn items<'a>(node: &'a Node, key: &str) -> Result<&'a [Node]> {
    match node.get(key) {
        Some(field) if field.as_list().is_none() => Err(Diagnostic::expected("a list", field)),
        field => Ok(field.map_or(&[], Node::items)),
    }
}

pub(crate) fn entries<'a>(node: &'a Node, key: &str) -> Result<&'a [Entry]> {
    node.get(key).map_or(Ok(&[]), |field| Ok(map(field)?.entries()))
}
