//! Finding and changing the fields of a kustomization and of its entries. Their names match in any case.
//!
//! A node that is changed keeps its span, by which its text is found again.

use krustomize_kustomization::field_position;
use krustomize_yaml::{Entry, List, Map, Node, Scalar, Span};

use crate::{Diagnostic, Result};

pub(crate) fn string(text: &str) -> Node {
    Node::string(text, Span::NONE)
}

pub(crate) fn true_value() -> Node {
    Node::new(Scalar::plain("true"), Span::NONE)
}

/// A new map of the fields whose text is not empty.
pub(crate) fn strings<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> Node {
    let set = fields.into_iter().filter(|(_, text)| !text.is_empty());
    Node::map(set.map(|(name, text)| (name, string(text))), Span::NONE)
}

/// The index of the field among the entries of `node`.
pub(crate) fn position(node: &Node, name: &str) -> Option<usize> {
    field_position(node.entries(), name)
}

/// The field, unless it is absent or null.
pub(crate) fn get<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    Some(&node.entries()[position(node, name)?].value).filter(|value| !value.is_null())
}

/// The text of a node, which is empty for anything but a scalar.
pub(crate) fn text_of(node: &Node) -> &str {
    node.text().map_or("", |text| text)
}

pub(crate) fn text<'a>(node: &'a Node, name: &str) -> &'a str {
    get(node, name).map_or("", text_of)
}

pub(crate) fn flag(node: &Node, name: &str) -> bool {
    get(node, name) == Some(&true_value())
}

pub(crate) fn items<'a>(node: &'a Node, name: &str) -> &'a [Node] {
    get(node, name).map_or(&[], Node::items)
}

/// `node` as a map, which it becomes if it is null.
pub(crate) fn as_map(node: &mut Node) -> Result<&mut Map> {
    let found = node.describe();
    node.make_map(&[], node.span)
        .ok_or_else(|| Diagnostic::unplaced(format!("expected a map, but found {found}")))
}

/// The field, to change. If it is absent it is added last, as null.
pub(crate) fn get_or_add<'a>(node: &'a mut Node, name: &str) -> Result<&'a mut Node> {
    let at = position(node, name);
    let map = as_map(node)?;
    Ok(match at {
        Some(at) => &mut map.entries_mut()[at].value,
        None => map.get_or_insert_with(name, || Node::null(Span::NONE)),
    })
}

/// The field's list, which is made if it is absent or null.
pub(crate) fn list<'a>(node: &'a mut Node, name: &str) -> Result<&'a mut List> {
    let value = get_or_add(node, name)?;
    if value.is_null() {
        value.value = List::default().into();
    }
    value.as_list_mut().ok_or_else(|| Diagnostic::unplaced(format!("`{name}` must be a list")))
}

pub(crate) fn push(node: &mut Node, name: &str, item: Node) -> Result<()> {
    list(node, name)?.push(item);
    Ok(())
}

/// Sets a string. An empty one removes the field, since kustomize does not tell the two apart.
pub(crate) fn set_text(node: &mut Node, name: &str, value: &str) -> Result<()> {
    if !value.is_empty() {
        get_or_add(node, name)?.value = string(value).value;
    } else if !text(node, name).is_empty() {
        remove(node, name);
    }
    Ok(())
}

/// Adds a field before the one at `index`.
pub(crate) fn insert(node: &mut Node, index: usize, name: &str, value: Node) -> Result<()> {
    let map = as_map(node)?;
    map.push(Entry::new(name, Span::NONE, value));
    let last = map.len() - 1;
    map.entries_mut()[index.min(last)..].rotate_right(1);
    Ok(())
}

pub(crate) fn remove(node: &mut Node, name: &str) {
    if let Some(map) = node.as_map_mut() {
        map.retain(|entry| !entry.key.eq_ignore_ascii_case(name));
    }
}

/// Removes the items that `unwanted` picks, and the field with the last of them. Returns how many it removed.
pub(crate) fn remove_items(node: &mut Node, name: &str, unwanted: impl Fn(&Node) -> bool) -> Result<usize> {
    let count = items(node, name).iter().filter(|item| unwanted(item)).count();
    if count == 0 {
        return Ok(0);
    }
    if count == items(node, name).len() {
        remove(node, name);
    } else {
        list(node, name)?.retain(|item| !unwanted(item));
    }
    Ok(count)
}

/// Appends the items of the list `from` to the list `to`. If there is no such list, `from` is renamed.
pub(crate) fn move_items(node: &mut Node, from: &str, to: &str) -> Result<()> {
    let moved = items(node, from).to_vec();
    if position(node, to).is_none() && !moved.is_empty() {
        rename(node, from, to);
    } else {
        for item in moved {
            push(node, to, item)?;
        }
    }
    remove(node, from);
    Ok(())
}

pub(crate) fn rename(node: &mut Node, from: &str, to: &str) {
    if let (Some(at), Some(map)) = (position(node, from), node.as_map_mut()) {
        map.entries_mut()[at].key = to.into();
    }
}
