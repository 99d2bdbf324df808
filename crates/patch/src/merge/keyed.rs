//! Lists that merge by key.
//!
//! There are two orders, as in kustomize. Normally the patch's items come first, then the object's
//! others. Once any item has a second key (a port's `protocol`), only new items come first, and the
//! object's stay in place.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use krustomize_core::schema::Field;
use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_yaml::{Node, Scalar, Span, Text};
use smallvec::SmallVec;

use super::edit::has_all;
use super::keys::{Key, Sides, is_hollow};
use super::losses::has_part_of_key;
use super::namesakes::{confusion, repeated_key};
use super::ops::{Item, ListOp, Op};
use super::order::{Named, arrange, floors, has_meaningful_order};
use super::walk::{Merger, Subject, set_items};
use crate::difference::unmarked;

/// A list while a patch's items are applied to it.
struct Merging {
    /// The object's items, with nothing in the place of one that is deleted or has joined `named`.
    old: Vec<Option<Node>>,
    is_patched: Vec<bool>,
    /// The items that leave their place or are new, in the patch's order.
    named: Vec<Named>,
}

/// The object's items that have one key, and the patch's.
#[derive(Default)]
struct Namesakes<'p> {
    places: &'p [usize],
    in_patch: usize,
    done: usize,
}

impl Merger<'_, '_> {
    /// Merges `op` into the list or null `node`.
    pub(super) fn keyed(&mut self, node: &mut Node, op: &ListOp, name: &str, schema: &Field) -> Result<()> {
        if node.is_null() || op.replace.is_some() {
            let items = self.fresh_items(node, op, name, schema)?;
            set_items(node, items, op);
            if let Some(swept) = self.sweep_keyed(node, schema)? {
                *node = swept;
            }
            return Ok(());
        }
        if self.few_items(node, op, name, schema)? {
            return Ok(());
        }
        self.all_items(node, op, name, schema)
    }

    /// Merges `op` into the list `node`, looking at each of its items.
    pub(super) fn all_items(
        &mut self,
        node: &mut Node,
        op: &ListOp,
        name: &str,
        schema: &Field,
    ) -> Result<()> {
        let keyed =
            op.items.iter().filter(|item| !item.is_hollow()).map(|item| match Key::of_item(item, schema) {
                Some(key) => Ok((key, item)),
                None => Err(missing_key(item, name, &schema.keys)),
            });
        self.note_hollow(&op.items, node.items(), schema);
        let old: Vec<Node> = node.items().iter().filter(|item| !is_hollow(item)).cloned().collect();
        let sides = Sides::new(&old, keyed.collect::<Result<_, _>>()?, schema);
        // As long as the list holds its items too, a large list in one of them would be copied to be changed.
        if !has_meaningful_order(name)
            && !self.effects.indexes.is_empty()
            && let Some(list) = node.as_list_mut()
        {
            list.items_mut().fill(Node::null(Span::NONE));
        }
        self.note_keyless(&old, &sides, schema);
        if let Some(span) = sides.undone_deletion() {
            self.effects.note(Code::Directive, span, "this stays deleted, but kustomize adds it back");
        }
        let is_like_kustomize = !self.beyond_kustomize && self.subject != Subject::Values;
        let Some(cause) = confusion(&old, &sides).filter(|_| is_like_kustomize && !self.is_remarked) else {
            return self.merge_items(node, (old, &sides), op, name, schema);
        };
        let subject = self.subject;
        let theirs = self
            .effects
            .aside(|effects| Merger::new(effects, subject).their_list(old.clone(), &sides, schema));
        self.is_remarked = true;
        let merged = self.merge_items(node, (old, &sides), op, name, schema);
        self.is_remarked = false;
        match (merged, theirs) {
            (Err(error), Ok(_)) => Err(error.with_code(cause.code).with_note(cause.reason)),
            (Ok(()), Ok(mut theirs)) => {
                theirs.flow = node.as_list().is_some_and(|list| list.flow);
                let theirs = Node::new(theirs, node.span);
                *node = unmarked(node).unwrap_or_else(|| node.clone());
                self.effects.differences.compare(node, &theirs, cause);
                self.notice_repeats(node, schema);
                Ok(())
            }
            // Where kustomize fails there is nothing to warn of.
            (merged, Err(_)) => merged,
        }
    }

    /// Puts the `old` items, merged with the patch's, in the place of those of `node`.
    fn merge_items(
        &mut self,
        node: &mut Node,
        (old, sides): (Vec<Node>, &Sides),
        op: &ListOp,
        name: &str,
        schema: &Field,
    ) -> Result<()> {
        let mut list = self.apply_items(old, sides, schema)?;
        for (item, _) in list.old.iter_mut().zip(&list.is_patched).filter(|(_, is_patched)| !**is_patched) {
            if let Some(item) = item
                && let Some(swept) = self.sweep_map(item, schema.child)?
            {
                *item = swept;
            }
        }

        let floors = match self.subject {
            Subject::Values => vec![usize::MAX; list.named.len()],
            _ => floors(name, &list.named, &list.old),
        };
        self.notice_order(node, &list.named, &floors);
        let merged = list.named.iter().filter(|item| item.was_at.is_some());
        let merged: HashSet<Text> = merged.filter_map(|item| item.node.text().cloned()).collect();
        set_items(node, arrange(list.named, &floors, list.old), op);
        if let Some(swept) = self.sweep_scalar_items(node, schema, &merged) {
            *node = swept;
        }
        Ok(())
    }

    /// With nothing to merge into, the patch's items stand as the object's.
    fn fresh_items(&mut self, node: &Node, op: &ListOp, name: &str, schema: &Field) -> Result<Vec<Node>> {
        if let Some(span) = op.replace.or(op.merge).filter(|_| node.is_null()) {
            self.effects.note(
                Code::Directive,
                span,
                format!("`{name}` does not exist, so it is created without this directive"),
            );
        }
        let keyless = |item: &&Item| Key::of_item(item, schema).is_none();
        // If no item has the key then none is lost, and kustomize's result stands.
        if op.replace.is_none()
            && !op.items.iter().all(|item| keyless(&item))
            && let Some(item) = op.items.iter().find(|item| keyless(item) && !item.is_hollow())
        {
            return Err(missing_key(item, name, &schema.keys));
        }
        self.note_hollow(&op.items, &[], schema);
        self.note_fresh_items(&op.items, schema);
        let (mut items, mut deleted) = (Vec::with_capacity(op.items.len()), HashMap::default());
        for item in &op.items {
            let key = Key::of_item(item, schema);
            match item {
                // kustomize finds an item by its key, and so leaves the nulls in one that has none.
                Item::Keep(op) if key.is_none() && !self.beyond_kustomize => {
                    items.extend(op.literal().map(|mut written| {
                        self.effects.cursor.item();
                        self.conform(&mut written);
                        self.effects.cursor.back_to(self.effects.cursor.depth() - 1);
                        written
                    }));
                }
                Item::Keep(op) => {
                    let Some(mut new) = self.new_item(op, schema)? else { continue };
                    // Here the patch's list is the object's too, so kustomize deletes from it.
                    if let Some(&span) = deleted.get(&key) {
                        self.effects.differences.mark_absent(&mut new, repeated_key(span));
                    }
                    items.push(new);
                }
                Item::Delete(fields) => {
                    self.unmatched(fields.span);
                    deleted.extend(key.map(|key| (Some(key), fields.span)));
                }
            }
        }
        items.retain(|item| !is_hollow(item));
        self.note_keyless(&items, &Sides::new(&items, Vec::new(), schema), schema);
        Ok(items)
    }

    /// What a patch does to a merged list that it does not name, if anything.
    pub(super) fn sweep_keyed(&mut self, node: &Node, schema: &Field) -> Result<Option<Node>> {
        self.sweep_once(node, schema.child, &schema.keys, |merger| merger.sweep_items(node, schema))
    }

    fn sweep_items(&mut self, node: &Node, schema: &Field) -> Result<Option<Node>> {
        // kustomize finds an item by its key, and so does not look into one that has none, or only part of another's.
        let sides = LazyCell::new(|| Sides::new(node.items(), Vec::new(), schema));
        let mut swept = node.rewrite_children(|_, item| {
            let swept = self.sweep_map(item, schema.child)?;
            let is_found = || Key::of_node(item, schema).is_some_and(|key| !sides.is_part_of_another(&key));
            Ok::<_, Diagnostic>(swept.filter(|_| is_found()))
        })?;
        if node.items().iter().any(is_hollow)
            && let Some(list) = swept.get_or_insert_with(|| node.clone()).as_list_mut()
        {
            self.note_hollow(&[], node.items(), schema);
            list.retain(|item| !is_hollow(item));
        }
        swept =
            self.sweep_scalar_items(swept.as_ref().unwrap_or(node), schema, &HashSet::default()).or(swept);
        let items = swept.as_ref().unwrap_or(node).items();
        if items.len() < 2 && !items.iter().any(|item| has_part_of_key(item, schema)) {
            return Ok(swept);
        }
        let sides = Sides::new(items, Vec::new(), schema);
        if let Some(at) = sides.old.iter().position(Option::is_none) {
            self.effects.note(Code::MissingKey, items[at].span, "this item has no merge key, and is kept");
        }
        if sides.is_mixed() || sides.has_repeats() {
            self.notice_losses(swept.get_or_insert_with(|| node.clone()), schema);
        }
        Ok(swept)
    }

    fn apply_items(&mut self, old: Vec<Node>, sides: &Sides, schema: &Field) -> Result<Merging> {
        let mut list = Merging {
            is_patched: vec![false; old.len()],
            old: old.into_iter().map(Some).collect(),
            named: Vec::new(),
        };
        let mut places: HashMap<Key, SmallVec<[usize; 2]>> = HashMap::default();
        for (at, key) in sides.old.iter().enumerate() {
            if let Some(key) = key {
                places.entry(sides.completed(key)).or_default().push(at);
            }
        }
        let mut groups: HashMap<&Key, Namesakes> = HashMap::default();
        for (key, _) in &sides.patch {
            let group = groups.entry(key).or_default();
            group.places = places.get(&sides.completed(key)).map_or(&[], SmallVec::as_slice);
            group.in_patch += 1;
        }
        for (key, item) in &sides.patch {
            let Some(group) = groups.get_mut(key) else { continue };
            let targets = group.next_targets(item, &list.old);
            match item {
                Item::Delete(fields) if targets.is_empty() => self.unmatched(fields.span),
                Item::Delete(fields) => {
                    self.effects.deletions.push(fields.span);
                    for at in targets {
                        list.old[at] = None;
                    }
                }
                Item::Keep(op) if targets.is_empty() => {
                    list.named.extend(self.new_item(op, schema)?.map(|node| Named { node, was_at: None }));
                }
                Item::Keep(op) => {
                    for at in targets {
                        let Some(mut node) = list.old[at].take() else { continue };
                        self.patch_item(&mut node, op, schema)?;
                        list.is_patched[at] = true;
                        if sides.in_place || self.subject == Subject::Values {
                            list.old[at] = Some(node);
                        } else {
                            list.named.push(Named { node, was_at: Some(at) });
                        }
                    }
                }
            }
        }
        Ok(list)
    }

    pub(super) fn unmatched(&mut self, span: Span) {
        self.effects.note(Code::Unmatched, span, "this delete item matches nothing");
    }

    pub(super) fn patch_item(&mut self, node: &mut Node, op: &Op, schema: &Field) -> Result<()> {
        // A scalar item ends up in quotes if either side has them.
        if let Op::Scalar(new) = op
            && new.as_scalar().is_some_and(Scalar::is_quoted)
        {
            *node = new.clone();
        }
        let Op::Map(op) = op else { return Ok(()) };
        let before = op.replace.map(|span| (span, node.clone()));
        self.item(node, op, schema.child)?;
        if let Some((span, before)) = before {
            let reason = "in kustomize, `$patch: replace` makes a list item do nothing";
            self.effects.differences.compare(node, &before, Cause::new(Code::IgnoredReplace, span, reason));
        }
        Ok(())
    }

    /// An item that the object lacks, less its nulls and directives.
    pub(super) fn new_item(&mut self, op: &Op, schema: &Field) -> Result<Option<Node>> {
        let Op::Map(map) = op else { return Ok(op.literal()) };
        let mut node = Node::null(map.span);
        self.item(&mut node, map, schema.child)?;
        Ok(Some(node))
    }
}

impl Namesakes<'_> {
    /// The places of the object's items that the patch's next item with this key is for.
    ///
    /// Several of the patch's pair up with them in order. A single one is for all, unless its other fields
    /// tell them apart, as a port's `name` does.
    fn next_targets(&mut self, item: &Item, old: &[Option<Node>]) -> Vec<usize> {
        let nth = self.done;
        self.done += 1;
        let is_there = |at: &usize| old[*at].is_some();
        if self.in_patch > 1 && (nth > 0 || matches!(item, Item::Keep(_))) {
            return self.places.get(nth).copied().filter(is_there).into_iter().collect();
        }
        let wanted = match item {
            _ if self.places.len() < 2 => None,
            Item::Delete(fields) => Some(fields.clone()),
            Item::Keep(op) => {
                op.field("name").and_then(Op::literal).map(|name| Node::map([("name", name)], op.span()))
            }
        };
        let agrees =
            |at: &usize| old[*at].as_ref().zip(wanted.as_ref()).is_some_and(|(old, new)| has_all(old, new));
        let agreeing: Vec<usize> = self.places.iter().copied().filter(agrees).collect();
        if agreeing.is_empty() { self.places.iter().copied().filter(is_there).collect() } else { agreeing }
    }
}

fn missing_key(item: &Item, list: &str, keys: &[Text]) -> Diagnostic {
    let message = match keys.first() {
        Some(key) => format!("this item of `{list}` has no `{key}`, which the list is merged by"),
        None => format!("the items of `{list}` must be scalars"),
    };
    Diagnostic::error(item.span(), message)
        .with_code(Code::MissingKey)
        .with_help("give the item its key, or add the item `- $patch: replace` to replace the whole list")
}
