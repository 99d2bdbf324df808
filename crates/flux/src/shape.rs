//! Checks the fields of a Flux object once, so that the code that reads them can trust their types.

use Shape::{Any, Choice, Flag, Keys, List, Pairs, Record, Required, Text};
use krustomize_core::{Code, Diagnostic, Sink};
use krustomize_yaml::{Entry, Map, Node, Type};

pub(crate) enum Shape {
    /// A field that does not affect the objects.
    Any,
    /// Likewise, but the keys that it, or each of its items, may have are known.
    Keys(&'static [(&'static str, Shape)]),
    Text,
    Flag,
    Choice(&'static [&'static str]),
    /// A map of strings.
    Pairs,
    List(&'static Shape),
    Record(&'static [(&'static str, Shape)]),
    Required(&'static Shape),
}

impl Shape {
    /// The paths of the unknown fields in `node`, which is at `path`. One that is null or false asks for nothing.
    pub(crate) fn unknown_fields(&self, node: &Node, path: &str) -> Vec<String> {
        let in_items = |shape: &Self| {
            let items = node.items().iter().enumerate();
            items.flat_map(|(at, item)| shape.unknown_fields(item, &format!("{path}[{at}]"))).collect()
        };
        let in_entry = |fields: &[(&str, Self)], Entry { key, value, .. }: &Entry| match fields
            .iter()
            .find(|(name, _)| key == name)
        {
            Some((_, shape)) => shape.unknown_fields(value, &format!("{path}.{key}")),
            None if value.is_null() || value.text().is_some_and(|text| text == "false") => Vec::new(),
            None => vec![format!("{path}.{key}")],
        };
        match self {
            Required(shape) => shape.unknown_fields(node, path),
            List(item) => in_items(item),
            Keys(_) if node.as_list().is_some() => in_items(self),
            Keys(fields) | Record(fields) => {
                node.entries().iter().flat_map(|entry| in_entry(fields, entry)).collect()
            }
            Any | Text | Flag | Choice(_) | Pairs => Vec::new(),
        }
    }

    /// `node` without its unknown fields. `sink` gets a warning for each of those, and every error.
    pub(crate) fn check(&self, node: &Node, sink: &Sink) -> Node {
        let expected = |what| Diagnostic::expected(what, node);
        match (self, node.as_scalar().map(|scalar| scalar.ty)) {
            (Any | Keys(_), _) | (Text, Some(Type::Str | Type::Timestamp)) | (Flag, Some(Type::Bool)) => {}
            (Required(shape), _) => return shape.check(node, sink),
            (Text, Some(Type::Null) | None) => sink.push(expected("a string")),
            (Text, Some(_)) => sink.push(expected("a string").with_help("put it in quotes")),
            (Flag, _) => sink.push(expected("`true` or `false`")),
            (Choice(choices), _) => {
                if !node.text().is_some_and(|given| choices.contains(&given.as_str())) {
                    sink.push(Diagnostic::error(node.span, format!("expected `{}`", choices.join("` or `"))));
                }
            }
            (List(shape), _) if node.as_list().is_some() => {
                return Node::list(node.items().iter().map(|item| shape.check(item, sink)), node.span);
            }
            (List(_), _) => sink.push(expected("a list")),
            (Pairs, _) if node.as_map().is_some() => return check_pairs(node, sink),
            (Record(fields), _) if node.as_map().is_some() => return check_record(fields, node, sink),
            (Pairs | Record(_), _) => sink.push(expected("a map")),
        }
        node.clone()
    }
}

fn check_pairs(node: &Node, sink: &Sink) -> Node {
    let mut pairs = Map::default();
    for Entry { key, span, value, .. } in node.entries() {
        let value = if value.is_null() { Node::string("", *span) } else { Text.check(value, sink) };
        pairs.push(Entry::new(key.clone(), *span, value));
    }
    Node::new(pairs, node.span)
}

fn check_record(fields: &[(&str, Shape)], node: &Node, sink: &Sink) -> Node {
    let mut known = Map::default();
    for Entry { key, span, value, .. } in node.entries() {
        match fields.iter().find(|(name, _)| key == name) {
            Some(_) if value.is_null() => {}
            Some((_, shape)) => known.push(Entry::new(key.clone(), *span, shape.check(value, sink))),
            None => sink.push(
                Diagnostic::coded(Code::IgnoredText, *span, format!("Flux has no field `{key}` here"))
                    .suggest(key, fields.iter().map(|(name, _)| *name)),
            ),
        }
    }
    let missing =
        fields.iter().find(|(name, shape)| matches!(shape, Required(_)) && known.get(name).is_none());
    if let Some((name, _)) = missing {
        sink.push(Diagnostic::error(node.span, format!("this needs the field `{name}`")));
    }
    Node::new(known, node.span)
}
