//! Notices what kustomize loses or moves in a list that merges by key. Nothing here changes a result.

use foldhash::{HashMap, HashSet};
use krustomize_core::schema::Field;
use krustomize_core::{Cause, Code};
use krustomize_yaml::{List, Node, Span, Text};

use super::keys::{Key, Sides, is_hollow};
use super::namesakes::{no_second_key, repeated_key};
use super::ops::Item;
use super::order::Named;
use super::walk::{Merger, Subject};
use crate::Theirs;
use crate::difference::item_name;

impl Merger<'_, '_> {
    pub(super) fn note_keyless(&mut self, old: &[Node], sides: &Sides, schema: &Field) {
        let has_keys = sides.has_keys();
        let is_lost = |(item, key): &(&Node, &Option<Key>)| {
            key.is_none() && (has_keys || has_part_of_key(item, schema))
        };
        if let Some((item, _)) = old.iter().zip(&sides.old).find(is_lost)
            && !self.beyond_kustomize
        {
            self.effects.note(Code::MissingKey, item.span, "this item has no merge key, and is kept");
        }
    }

    /// kustomize goes through the patch's items and then the object's, and stops at the first that is hollow.
    /// In a list with two keys it loses those before it too. It merges by key only if some item has one.
    pub(super) fn note_hollow(&mut self, patch: &[Item], old: &[Node], schema: &Field) {
        let has_keys = || {
            patch.iter().any(|item| Key::of_item(item, schema).is_some())
                || old.iter().any(|item| Key::of_node(item, schema).is_some())
        };
        let patch = patch.iter().map(|item| (item.is_hollow(), item.span()));
        let mut items = patch.chain(old.iter().map(|item| (is_hollow(item), item.span)));
        if let Some((_, span)) = items.find(|(is_hollow, _)| *is_hollow)
            && (items.any(|(is_hollow, _)| !is_hollow) || schema.keys.len() > 1)
            && has_keys()
            && !self.beyond_kustomize
        {
            self.effects.note(Code::MissingKey, span, "this item is empty, and the others are kept");
        }
    }

    /// The repairs in a patch's list that has nothing to merge into.
    pub(super) fn note_fresh_items(&mut self, items: &[Item], schema: &Field) {
        if self.beyond_kustomize {
            return;
        }
        let keyed = items.iter().filter_map(|item| Some((Key::of_item(item, schema)?, item)));
        let sides = Sides::new(&[], keyed.collect(), schema);
        let mut kept = HashSet::default();
        for (key, item) in &sides.patch {
            // The patch's list is the object's too, so an item that kustomize passes over is printed as it is.
            let directive = match item {
                Item::Delete(fields) => Some(fields.span).filter(|_| sides.is_mixed() || kept.contains(key)),
                Item::Keep(op) => {
                    let is_passed_over = !kept.insert(key) || sides.is_mixed();
                    if let Some(null) = op.null_field().filter(|_| sides.is_part_of_another(key)) {
                        self.effects.note(Code::NullAsAbsent, null, "this null is left out");
                    }
                    op.holds().directive.or(op.holds().deletion).filter(|_| is_passed_over)
                }
            };
            if let Some(span) = directive {
                self.effects.note(Code::Directive, span, "this directive is applied");
            }
        }
        for item in items.iter().filter(|item| Key::of_item(item, schema).is_none()) {
            if let Item::Keep(op) = item
                && op
                    .literal()
                    .is_some_and(|written| written.text().is_some() || has_part_of_key(&written, schema))
            {
                self.effects.note(Code::MissingKey, op.span(), "this item has no merge key, and is kept");
            }
        }
    }

    /// Records the order that kustomize gives the list `node`, if that is or was another.
    pub(super) fn notice_order(&self, node: &mut Node, named: &[Named], floors: &[usize]) {
        let differences = self.effects.differences;
        let is_order = |theirs: &Theirs| matches!(theirs, Theirs::Order(_));
        let held_back = named.iter().zip(floors).find(|(_, floor)| **floor > 0);
        let reason = "kustomize moves the items that a patch names to the front";
        let name_span = |item: &Node| item.get("name").unwrap_or(item).span;
        let cause = held_back.map(|(item, _)| Cause::new(Code::MovedItem, name_span(&item.node), reason));
        let (cause, before) = match (cause, differences.find(node, is_order)) {
            _ if self.subject == Subject::Values => return,
            (cause, Some((earlier, Theirs::Order(names)))) => (cause.unwrap_or(earlier), names),
            (Some(cause), _) => (cause, node.items().iter().map(item_name).collect()),
            (None, _) => return,
        };
        let names = named.iter().map(|item| item_name(&item.node)).chain(before).collect();
        differences.forget(node, is_order);
        differences.mark(node, cause, Theirs::Order(names));
    }

    /// Marks a merged list that repeats a key.
    pub(super) fn notice_repeats(&self, node: &mut Node, schema: &Field) {
        let differences = self.effects.differences;
        let is_collapsed = |theirs: &Theirs| matches!(theirs, Theirs::Collapsed(_));
        if Sides::new(node.items(), Vec::new(), schema).has_repeats()
            && differences.find(node, is_collapsed).is_none()
        {
            differences.mark(node, repeated_key(node.span), Theirs::Collapsed(schema.keys.clone()));
        }
    }

    /// Marks the items that kustomize drops from a list that no patch item is merged into.
    pub(super) fn notice_losses(&self, node: &mut Node, schema: &Field) {
        self.notice_repeats(node, schema);
        let differences = self.effects.differences;
        let sides = Sides::new(node.items(), Vec::new(), schema);
        let Some(list) = node.as_list_mut().filter(|_| sides.is_mixed()).map(List::items_mut) else { return };
        // To kustomize an item without the second key is the same as every earlier one with its first.
        let mut short: HashMap<&Text, Span> = HashMap::default();
        for (item, key) in list.iter_mut().zip(&sides.old).rev() {
            match key {
                Some(Key { first, second: None }) if !differences.is_absent(item) => {
                    short.insert(first, item.span);
                }
                Some(Key { first, second: Some(_) }) if let Some(&span) = short.get(first) => {
                    differences.mark_absent(item, no_second_key(span, &sides));
                }
                _ => {}
            }
        }
    }
}

/// Whether `item` lacks its merge key, but has a blank for it or gives a second one. kustomize then drops, repeats or
/// changes the item, even in a list in which none has a key.
pub(super) fn has_part_of_key(item: &Node, schema: &Field) -> bool {
    let lacks_key = schema.keys.first().is_some_and(|key| item.text_at(&[key]).is_none_or(str::is_empty));
    lacks_key && item.as_map().is_some_and(|map| schema.keys.iter().any(|key| map.get(key).is_some()))
}
