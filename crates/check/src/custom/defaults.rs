//! What the server does to a custom resource before it validates it.

use krustomize_yaml::{Node, Span, Value};

use super::schema::{Dialect, Schema, flag, has_key, member};

/// How many defaults may lie in each other. With references, one can lie in itself.
const MAX_NESTING: usize = 8;

/// `node` without the nulls that `part` does not allow, and with its defaults. Nothing if that is no change.
pub(super) fn apply(node: &Node, part: &Node, schema: &Schema) -> Option<Node> {
    fill(node, part, schema, 0)
}

fn fill(node: &Node, part: &Node, schema: &Schema, nesting: usize) -> Option<Node> {
    let part = schema.resolve(part).ok().filter(|_| node.as_scalar().is_none())?;
    let mut filled = node.with_children(|entry, child| {
        let inner = entry.map_or_else(|| part.get("items"), |entry| member(part, &entry.key));
        inner.and_then(|inner| fill(child, inner, schema, nesting))
    });
    if node.as_map().is_none() {
        return filled;
    }
    let is_dropped = |key: &str, value: &Node| {
        value.is_null() && member(part, key).is_some_and(|inner| !flag(inner, "nullable"))
    };
    if node.entries().iter().any(|entry| is_dropped(&entry.key, &entry.value)) {
        let map = filled.get_or_insert_with(|| node.clone()).as_map_mut()?;
        map.retain(|entry| !is_dropped(&entry.key, &entry.value));
    }
    // Within a default, only a definition's own are sure to be valid and few.
    if nesting >= if schema.dialect == Dialect::Json { 2 } else { MAX_NESTING } {
        return filled;
    }
    for property in part.get("properties").map_or(&[][..], Node::entries) {
        let Some(default) = property.value.get("default") else {
            continue;
        };
        if !has_key(filled.as_ref().unwrap_or(node), &property.key) {
            let value = fill(default, &property.value, schema, nesting + 1);
            let map = filled.get_or_insert_with(|| node.clone()).as_map_mut()?;
            map.insert(&property.key, unplaced(value.as_ref().unwrap_or(default)));
        }
    }
    filled
}

/// A copy that no text wrote, so that a fault in it is shown at the map around it and not in the schema.
pub(crate) fn unplaced(node: &Node) -> Node {
    match &node.value {
        Value::Scalar(scalar) => Node::new(scalar.clone(), Span::NONE),
        Value::List(_) => Node::list(node.items().iter().map(unplaced), Span::NONE),
        Value::Map(_) => Node::map(
            node.entries().iter().map(|entry| (entry.key.as_str(), unplaced(&entry.value))),
            Span::NONE,
        ),
    }
}
