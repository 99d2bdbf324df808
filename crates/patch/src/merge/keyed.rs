//! Lists that merge by key.
//!
//! There are two orders, as in kustomize. Normally the patch's items come first, then the object's
//! others. Once any item has a second key (a port's `protocol`), only new items come first, and the
//! object's stay in place.

use foldhash::HashMap;
use krustomize_core::schema::Field;
use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_yaml::{Node, Scalar, Span, Text};
use smallvec::SmallVec;

use super::edit::has_all;
use super::keys::{Key, Sides, is_hollow, repeats};
use super::losses::{has_null_key, no_second_key, repeated_key};
use super::merging::Merging;
use super::ops::{Item, ListOp, MapOp, Op};
use super::order::{Named, arrange, floors, has_meaningful_order};
use super::walk::{Merger, Subject, set_items};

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
        let keyed = op.items.iter().filter(|item| !item.is_hollow()).map(|item| {
            match Key::of_item(item, &schema.keys) {
                Some(key) => Ok((key, item)),
                None => Err(missing_key(item, name, &schema.keys)),
            }
        });
        self.note_hollow(&op.items, node.items(), schema);
        let old: Vec<Node> = node.items().iter().filter(|item| !is_hollow(item)).cloned().collect();
        let sides = Sides::new(&old, keyed.collect::<Result<_, _>>()?, &schema.keys);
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
        let mut list = self.apply_items(old, &sides, schema)?;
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
        self.notice_order(node, &list, &floors);
        let undeleted = list.undeleted_places();
        set_items(node, arrange(list.named, &floors, list.old), op);
        if let Some(swept) = self.sweep_scalar_items(node, schema) {
            *node = swept;
        }
        self.notice_deletions(node, undeleted, schema);
        self.notice_losses(node, schema);
        Ok(())
    }

    /// With nothing to merge into, the patch's items stand as the object's.
    fn fresh_items(&mut self, node: &Node, op: &ListOp, name: &str, schema: &Field) -> Result<Vec<Node>> {
        if let Some(span) = op.replace.filter(|_| node.is_null()) {
            self.effects.note(
                Code::Directive,
                span,
                format!("`{name}` does not exist, so `$patch: replace` creates it"),
            );
        }
        let keyless = |item: &&Item| Key::of_item(item, &schema.keys).is_none();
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
            let key = Key::of_item(item, &schema.keys);
            match item {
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
        self.note_keyless(&items, &Sides::new(&items, Vec::new(), &schema.keys), schema);
        Ok(items)
    }

    /// What a patch does to a merged list that it does not name, if anything.
    pub(super) fn sweep_keyed(&mut self, node: &Node, schema: &Field) -> Result<Option<Node>> {
        self.sweep_once(node, schema.child, &schema.keys, |merger| merger.sweep_items(node, schema))
    }

    fn sweep_items(&mut self, node: &Node, schema: &Field) -> Result<Option<Node>> {
        let mut swept = node.rewrite_children(|_, item| self.sweep_map(item, schema.child))?;
        if node.items().iter().any(is_hollow)
            && let Some(list) = swept.get_or_insert_with(|| node.clone()).as_list_mut()
        {
            self.note_hollow(&[], node.items(), schema);
            list.retain(|item| !is_hollow(item));
        }
        swept = self.sweep_scalar_items(swept.as_ref().unwrap_or(node), schema).or(swept);
        let items = swept.as_ref().unwrap_or(node).items();
        if items.len() < 2 && !items.iter().any(|item| has_null_key(item, schema)) {
            return Ok(swept);
        }
        let sides = Sides::new(items, Vec::new(), &schema.keys);
        if let Some(at) = sides.old.iter().position(Option::is_none) {
            self.effects.note(Code::MissingKey, items[at].span, "this item has no merge key, and is kept");
        }
        if sides.is_mixed() || repeats(sides.old.iter().flatten()) {
            self.notice_losses(swept.get_or_insert_with(|| node.clone()), schema);
        }
        Ok(swept)
    }

    fn apply_items(&mut self, old: Vec<Node>, sides: &Sides, schema: &Field) -> Result<Merging> {
        let mut list = Merging {
            is_patched: vec![false; old.len()],
            old: old.into_iter().map(Some).collect(),
            named: Vec::new(),
            undeleted: Vec::new(),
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
            let is_repeat = group.done > 0;
            let targets = group.next_targets(item, &list.old);
            // Why kustomize does not apply this item to the object's item at `at`, or add it.
            let ignored = |at: Option<usize>| match at.and_then(|at| sides.old[at].as_ref()) {
                _ if is_repeat => Some(repeated_key(item.span())),
                Some(old) if old != key => Some(no_second_key(item.span())),
                _ => sides.is_overlooked(key, item).then(|| no_second_key(item.span())),
            };
            match item {
                Item::Delete(fields) => self.delete(&mut list, &targets, group, fields.span, ignored),
                Item::Keep(op) if targets.is_empty() => {
                    let Some(mut node) = self.new_item(op, schema)? else { continue };
                    if let Some(cause) = ignored(None) {
                        self.effects.differences.mark_absent(&mut node, cause);
                    }
                    list.named.push(Named { node, was_at: None });
                }
                Item::Keep(op) => {
                    for at in targets {
                        let Some(mut node) = list.old[at].take() else { continue };
                        // kustomize patches the first of several namesakes, and then keeps the last.
                        let is_later = group.places[0] != at && sides.old[group.places[0]] == sides.old[at];
                        let ignored = ignored(Some(at)).or(is_later.then(|| repeated_key(item.span())));
                        self.patch_item(&mut node, op, schema, ignored, sides.is_applied_twice(key))?;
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

    fn delete(
        &mut self,
        list: &mut Merging,
        targets: &[usize],
        group: &Namesakes,
        span: Span,
        ignored: impl Fn(Option<usize>) -> Option<Cause>,
    ) {
        if targets.is_empty() {
            return self.unmatched(span);
        }
        self.effects.deletions.push(span);
        for &at in targets {
            if let (Some(item), Some(cause)) = (list.old[at].take(), ignored(Some(at))) {
                list.undeleted.push((cause, at, item));
            }
        }
        // kustomize deletes every item with the key.
        for &at in group.places.iter().filter(|&&at| ignored(Some(at)).is_none()) {
            if let Some(spared) = &mut list.old[at] {
                self.effects.differences.mark_absent(spared, repeated_key(span));
            }
        }
    }

    pub(super) fn unmatched(&mut self, span: Span) {
        self.effects.note(Code::Unmatched, span, "this delete item matches nothing");
    }

    fn patch_item(
        &mut self,
        node: &mut Node,
        op: &Op,
        schema: &Field,
        ignored: Option<Cause>,
        is_applied_twice: bool,
    ) -> Result<()> {
        // A scalar item ends up in quotes if either side has them.
        if let Op::Scalar(new) = op
            && new.as_scalar().is_some_and(Scalar::is_quoted)
        {
            *node = new.clone();
        }
        let Op::Map(op) = op else { return Ok(()) };
        let mut theirs = (ignored.is_some() || op.replace.is_some()).then(|| node.clone());
        let ignored = match (ignored, op.replace, &mut theirs) {
            (None, Some(span), Some(theirs)) if is_applied_twice => {
                self.merge_aside(theirs, op, schema);
                Some(Cause::new(
                    Code::IgnoredReplace,
                    span,
                    "kustomize merges this item instead of replacing it",
                ))
            }
            (None, Some(span), _) => {
                let reason = "in kustomize, `$patch: replace` makes a list item do nothing";
                Some(Cause::new(Code::IgnoredReplace, span, reason))
            }
            _ => ignored,
        };
        self.item(node, op, schema.child).map_err(|error| match ignored {
            Some(cause) if error.code().is_none() => error.with_code(cause.code).with_note(cause.reason),
            _ => error,
        })?;
        if let Some((cause, theirs)) = ignored.zip(theirs) {
            self.effects.differences.compare(node, &theirs, cause);
        }
        Ok(())
    }

    /// Merges `op` into kustomize's `item` as if it had no `$patch: replace`.
    fn merge_aside(&mut self, item: &mut Node, op: &MapOp, schema: &Field) {
        let (subject, merge) = (self.subject, MapOp { replace: None, ..op.clone() });
        // Where kustomize fails there is nothing to warn of.
        let _ = self.effects.aside(|effects| Merger::new(effects, subject).item(item, &merge, schema.child));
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
