//! Merges a small patch into a large map or list without touching the rest of it.
//!
//! If the patch would do nothing to the children that it does not name, those that it does name are taken out,
//! merged in the usual way, and put back.

use foldhash::HashSet;
use krustomize_core::Result;
use krustomize_core::schema::{Field, TypeId};
use krustomize_yaml::{Entry, List, Map, Node, Span, Text};

use super::keys::Key;
use super::ops::{Item, ListOp, MapOp};
use super::walk::{Merger, Subject};
use crate::index::{child_count, is_large};

/// Whether a patch that names `count` children of `node` leaves most of a large collection alone.
fn is_few(count: usize, node: &Node) -> bool {
    is_large(node) && count <= child_count(node) / 4
}

/// Moves a child out, so that nothing shares it while it is changed.
fn take_child(node: &mut Node, at: usize) -> Node {
    let hole = Node::null(Span::NONE);
    node.child_mut(at).map_or(hole.clone(), |child| std::mem::replace(child, hole))
}

impl Merger<'_, '_> {
    /// Merges `op` into the map `node` if it names few of many keys, and says whether it has.
    pub(super) fn few_fields(&mut self, node: &mut Node, op: &MapOp, ty: Option<TypeId>) -> Result<bool> {
        if !is_few(op.fields.len(), node)
            || !op.extras.is_empty()
            || !self.is_quiet(|merger| merger.sweep_map(node, ty))
        {
            return Ok(false);
        }
        let mut index = self.effects.indexes.take(node);
        let mut places: Vec<usize> =
            op.fields.iter().filter_map(|field| index.position(node, &field.key)).collect();
        places.sort_unstable();
        let mut window = Map::default();
        for &at in &places {
            let (value, Entry { key, span, .. }) = (take_child(node, at), &node.entries()[at]);
            window.push(Entry::new(key.clone(), *span, value));
        }
        self.fields(&mut window, op, ty)?;

        let window = Node::new(window, node.span);
        let stays_swept = self.is_quiet(|merger| merger.sweep_map(&window, ty));
        // The entries that are kept come first, in their old order.
        let (mut merged, mut deleted) = (window.entries().iter().peekable(), Vec::new());
        for at in places {
            match (merged.next_if(|entry| entry.key == node.entries()[at].key), node.child_mut(at)) {
                (Some(entry), Some(value)) => *value = entry.value.clone(),
                _ => deleted.push(at),
            }
        }
        index.remove(node, &deleted);
        for entry in merged {
            let at = child_count(node);
            if let Some(map) = node.as_map_mut() {
                map.push(entry.clone());
            }
            index.inserted(node, at);
        }
        self.effects.indexes.put(node, index);
        if stays_swept {
            self.effects.indexes.settle(node, self.sweep(ty, &[]));
        }
        Ok(true)
    }

    /// Merges `op` into the keyed list `node` if it names few of many items and they all go first. Says whether it has.
    pub(super) fn few_items(
        &mut self,
        node: &mut Node,
        op: &ListOp,
        name: &str,
        schema: &Field,
    ) -> Result<bool> {
        let Some(places) = self.named_places(node, op, name, schema) else { return Ok(false) };
        let has_second = has_second_key(&node.items()[0], schema);
        let mut index = self.effects.indexes.take(node);
        let mut window =
            Node::new(places.iter().map(|&at| take_child(node, at)).collect::<List>(), node.span);
        self.all_items(&mut window, op, name, schema)?;

        let stays_swept = window.items().iter().all(|item| has_second_key(item, schema) == has_second)
            && self.is_quiet(|merger| merger.sweep_keyed(&window, schema));
        index.remove(node, &places);
        for item in window.items().iter().rev() {
            if let Some(list) = node.as_list_mut() {
                list.insert(0, item.clone());
            }
            index.inserted(node, 0);
        }
        self.effects.indexes.put(node, index);
        if stays_swept {
            self.effects.indexes.settle(node, self.sweep(schema.child, &schema.keys));
        }
        Ok(true)
    }

    /// The places of the items that `op` names, unless the others have a say in the result.
    fn named_places(&mut self, node: &Node, op: &ListOp, name: &str, schema: &Field) -> Option<Vec<usize>> {
        /// Each item that is put first moves all the others.
        const MOST_ITEMS: usize = 8;
        if !is_few(op.items.len(), node)
            || op.items.len() > MOST_ITEMS
            || self.subject == Subject::Values
            || name == "variables"
            || !schema.defaults.is_empty()
            || node.marks().difference().is_some()
            || !self.is_quiet(|merger| merger.sweep_keyed(node, schema))
        {
            return None;
        }
        // Since the sweep is quiet, the list's keys are unique, and all or none of them have a second part.
        let has_second = has_second_key(&node.items()[0], schema)?;
        let field = schema.keys.first().map_or("", Text::as_str);
        let (mut seen, mut places) = (HashSet::default(), Vec::new());
        for item in &op.items {
            let key = Key::of_item(item, schema).filter(|key| key.second.is_some() == has_second)?;
            let candidates = self.effects.indexes.items_with(node, field, &key.first);
            let is_it = |&at: &usize| Key::of_node(&node.items()[at], schema).as_ref() == Some(&key);
            places.extend(candidates.into_iter().find(is_it));
            let may_expand = matches!(item, Item::Keep(op) if op.field("value").is_some_and(|value| expands(value.text())));
            if may_expand || !seen.insert(key) {
                return None;
            }
        }
        let may_expand = |&at: &usize| expands(node.items()[at].get("value").and_then(Node::text));
        let keep_their_places = has_second || name == "initContainers" || places.iter().any(may_expand);
        places.sort_unstable();
        (places.is_empty() || !keep_their_places).then_some(places)
    }

    /// Whether `sweep` neither changes nor reports anything.
    fn is_quiet(&mut self, sweep: impl FnOnce(&mut Self) -> Result<Option<Node>>) -> bool {
        let reported = self.effects.diagnostics.len();
        let is_quiet = matches!(sweep(self), Ok(None)) && self.effects.diagnostics.len() == reported;
        self.effects.diagnostics.truncate(reported);
        is_quiet
    }
}

/// Nothing if the item has no key at all.
fn has_second_key(item: &Node, schema: &Field) -> Option<bool> {
    Key::of_node(item, schema).map(|key| key.second.is_some())
}

/// Whether a variable with this value has to stay behind others.
fn expands(value: Option<&Text>) -> bool {
    value.is_some_and(|value| value.contains("$("))
}
