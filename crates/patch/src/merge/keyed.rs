//! Lists that merge by key.
//!
//! kustomize has two orders. Normally the patch's items come first, then the object's others. Once
//! any item has a second key (a port's `protocol`), only new items come first, and the object's
//! stay in place. Either way it keeps one item for each key, which is where data gets lost.

use foldhash::{HashMap, HashSet};
use krustomize_compat::Code;
use krustomize_yaml::{List, Node, Span, Text};

use super::keys::{Key, Sides};
use super::ops::{Holds, Item, ListOp, Op};
use super::walk::{Merger, set_items};
use crate::schema::Field;
use crate::{Effects, Error, Witness};

/// An item of the result.
struct Slot {
    key: Option<Key>,
    /// Nothing once it is deleted, collapsed or moved.
    node: Option<Node>,
    patched: bool,
}

impl Merger<'_, '_> {
    /// Merges `op` into the list or null `node`.
    pub(super) fn keyed(
        &mut self,
        node: &mut Node,
        op: &ListOp,
        name: &str,
        schema: &Field,
    ) -> Result<(), Error> {
        let sides = if node.is_null() || op.replace.is_some() {
            self.fresh_sides(node, op, name, schema)?
        } else {
            let keyed = op.items.iter().filter(|item| !item.is_hollow()).map(|item| {
                match Key::of_item(item, &schema.keys) {
                    Some(key) => Ok((key, item)),
                    None => Err(missing_key(item, name, &schema.keys)),
                }
            });
            Sides::new(node.items().to_vec(), keyed.collect::<Result<_, _>>()?, &schema.keys)
        };
        let span = if node.items().is_empty() { op.span } else { node.span };
        let items = self.merge_and_report(sides, span, schema)?;
        set_items(node, items, op);
        Ok(())
    }

    /// With nothing to merge into, the patch's items stand as the object's.
    fn fresh_sides<'p>(
        &mut self,
        node: &Node,
        op: &ListOp,
        name: &str,
        schema: &Field,
    ) -> Result<Sides<'p>, Error> {
        if let Some(span) = op.replace.filter(|_| node.is_null()) {
            self.effects.note(
                Code::Directive,
                span,
                format!("`$patch: replace` gives the absent `{name}` its items"),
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
        let mut items = Vec::with_capacity(op.items.len());
        let mut seen = HashSet::default();
        for item in &op.items {
            let repeats = Key::of_item(item, &schema.keys).is_some_and(|key| !seen.insert(key));
            match item {
                // kustomize looks inside only the first item with a key, so a later one keeps its nulls.
                Item::Keep(op) if repeats && !self.effects.mends(Code::RepeatedKey) => {
                    items.extend(op.literal())
                }
                Item::Keep(op) => items.extend(self.new_item(op, schema)?),
                Item::Delete(fields) => self.unmatched(fields.span),
            }
        }
        Ok(Sides::new(items, Vec::new(), &schema.keys))
    }

    /// What a patch does to a merged list that it does not name, if anything.
    pub(super) fn sweep_keyed(
        &mut self,
        node: &Node,
        list: &List,
        schema: &Field,
    ) -> Result<Option<Node>, Error> {
        let sides = Sides::new(list.iter().cloned(), Vec::new(), &schema.keys);
        let mut filled = list.iter().filter(|item| !is_hollow(item));
        if sides.keys().next().is_none()
            && let (Some(first), Some(_)) = (filled.next(), filled.next())
        {
            self.effects.note(Code::MissingKey, first.span, "this item has no merge key, and is kept");
        }
        let items = self.merge_and_report(sides, node.span, schema)?;
        let unchanged = |(new, old): (&Node, &Node)| new.shares(old) || new.as_scalar().is_some();
        if items.len() == list.len() && items.iter().zip(list.iter()).all(unchanged) {
            return Ok(None);
        }
        let mut swept = node.clone();
        let op = ListOp {
            span: node.span,
            flow: list.flow,
            replace: None,
            items: Vec::new(),
            holds: Holds::default(),
        };
        set_items(&mut swept, items, &op);
        Ok(Some(swept))
    }

    /// Merges, and reports each quirk whose mending would give another list.
    fn merge_and_report(&mut self, mut sides: Sides, list: Span, schema: &Field) -> Result<Vec<Node>, Error> {
        if !self.effects.mends(Code::DroppedNull) {
            sides.old.retain(|(_, item)| !is_hollow(item));
        }
        if let Some((_, keyless)) = sides.old.iter().find(|(key, _)| key.is_none())
            && sides.keys().next().is_some()
        {
            self.effects.note(Code::MissingKey, keyless.span, "this item has no merge key, and is kept");
        }
        if let Some(span) = sides.is_mixed().then(|| sides.undone_deletion()).flatten() {
            self.effects.note(Code::Directive, span, "this item is deleted, not added");
        }
        if let Some(span) = sides.is_mixed().then(|| sides.undone_inner_deletion()).flatten() {
            self.effects.note(Code::Directive, span, "what this deletes is not added again");
        }
        let suspects = [(Code::RepeatedKey, sides.has_repeats()), (Code::PortProtocol, sides.is_mixed())];
        let suspects = suspects
            .map(|(code, found)| (found && !self.probing && !self.effects.mends(code)).then_some(code));
        let spare = suspects.iter().any(Option::is_some).then(|| sides.clone());
        let items = self.merge(sides, schema)?;
        for (code, sides) in suspects.into_iter().filter_map(|code| code.zip(spare.clone())) {
            let effects = &mut Effects::new(self.effects.lossless.with(code));
            let mended = Merger { effects, probing: true, ..*self }.merge(sides, schema).unwrap_or_default();
            if mended != items {
                self.report(code, &items, &mended, list, schema);
            }
        }
        Ok(items)
    }

    fn report(&mut self, code: Code, items: &[Node], mended: &[Node], list: Span, schema: &Field) {
        let kept: HashSet<Span> = items.iter().map(|item| item.span).collect();
        let lost = mended.iter().map(|item| item.span).find(|span| !kept.contains(span));
        let key = schema.keys.join("` and `");
        let message = match (code, schema.keys.last()) {
            (Code::RepeatedKey, None) => "a patch drops this item, because it is repeated".to_owned(),
            (Code::RepeatedKey, _) => {
                format!("a patch drops this item, because another has the same `{key}`")
            }
            (_, key) => format!(
                "an item without `{}` makes a patch lose or ignore part of this list",
                key.map_or("", Text::as_str)
            ),
        };
        self.effects.quirk(code, lost.unwrap_or(list), Witness::Node(list), message);
    }

    fn merge(&mut self, mut sides: Sides, schema: &Field) -> Result<Vec<Node>, Error> {
        if sides.is_mixed() && self.effects.mends(Code::PortProtocol) {
            sides.fill_second_keys(&schema.keys);
        } else if sides.is_mixed() {
            sides.overlook_short_keys();
        }
        let (mixed, collapse) =
            (sides.is_mixed(), sides.has_repeats() && !self.effects.mends(Code::RepeatedKey));
        let mut old: Vec<Slot> =
            sides.old.into_iter().map(|(key, node)| Slot { key, node: Some(node), patched: false }).collect();
        let mut slots = self.apply_items(&mut old, &sides.patch, sides.in_place, schema)?;
        let mut seen = HashSet::default();
        for Slot { key, node, patched } in &mut old {
            // kustomize looks inside only the first item with a key.
            let visited = key.as_ref().is_some_and(|key| !collapse || seen.insert(key.clone()));
            if let Some(node) = node.as_mut().filter(|_| visited && !*patched)
                && let Some(swept) = self.sweep_map(node, schema.child)?
            {
                *node = swept;
            }
        }
        slots.append(&mut old);
        if collapse {
            collapse_repeats(&mut slots, sides.in_place);
        }
        if mixed {
            drop_before_short_keys(&mut slots);
        }
        Ok(slots.into_iter().filter_map(|slot| slot.node).collect())
    }

    /// Applies the patch's items to `old`, and returns the items that go in front.
    fn apply_items(
        &mut self,
        old: &mut [Slot],
        patch: &[(Key, &Item)],
        in_place: bool,
        schema: &Field,
    ) -> Result<Vec<Slot>, Error> {
        let keep_repeats = self.effects.mends(Code::RepeatedKey);
        // For each key: the places of the object's items, the patch's count, and how many are done.
        let mut groups: HashMap<&Key, (Vec<usize>, usize, usize)> = HashMap::default();
        for (key, _) in patch {
            groups.entry(key).or_default().1 += 1;
        }
        for (at, slot) in old.iter().enumerate().take(if patch.is_empty() { 0 } else { usize::MAX }) {
            if let Some((places, ..)) = slot.key.as_ref().and_then(|key| groups.get_mut(key)) {
                places.push(at);
            }
        }
        let mut front = Vec::new();
        for (key, item) in patch {
            let Some((places, count, done)) = groups.get_mut(key) else { continue };
            let nth = std::mem::replace(done, *done + 1);
            let op = match item {
                _ if nth > 0 && !keep_repeats => continue,
                Item::Keep(op) => op,
                Item::Delete(fields) => {
                    self.delete(old, places, fields.span);
                    continue;
                }
            };
            // One patch item serves all of the object's namesakes; several pair up with them in order.
            let targets =
                if keep_repeats && *count == 1 { &places[..] } else { places.get(nth..=nth).unwrap_or(&[]) };
            if targets.iter().all(|&at| old[at].node.is_none()) {
                front.push(Slot { key: Some(key.clone()), node: self.new_item(op, schema)?, patched: true });
            }
            for &at in targets {
                self.patch_item(&mut old[at], op, schema)?;
                if !in_place {
                    front.push(Slot { key: Some(key.clone()), node: old[at].node.take(), patched: true });
                }
            }
        }
        Ok(front)
    }

    fn delete(&mut self, old: &mut [Slot], places: &[usize], span: Span) {
        places.iter().for_each(|&at| old[at].node = None);
        if places.is_empty() { self.unmatched(span) } else { self.effects.deletions.push(span) }
    }

    pub(super) fn unmatched(&mut self, span: Span) {
        self.effects.note(Code::Unmatched, span, "this delete item matches nothing");
    }

    fn patch_item(&mut self, slot: &mut Slot, op: &Op, schema: &Field) -> Result<(), Error> {
        slot.patched = true;
        match (&mut slot.node, op) {
            (Some(node), Op::Map(op)) if !self.ignores_replace(op, node, "a list item") => {
                self.map(node, op, schema.child)
            }
            _ => Ok(()),
        }
    }

    /// An item that the object lacks, less its nulls and directives.
    pub(super) fn new_item(&mut self, op: &Op, schema: &Field) -> Result<Option<Node>, Error> {
        let Op::Map(map) = op else { return Ok(op.literal()) };
        let mut node = Node::null(map.span);
        self.map(&mut node, map, schema.child)?;
        Ok(Some(node))
    }
}

/// A stray `-` or `{}` holds nothing to keep, and kustomize drops it.
fn is_hollow(item: &Node) -> bool {
    item.as_list().is_none() && item.is_null_or_empty()
}

/// Keeps the last of the items with one key: where it stands, or else where the first does.
fn collapse_repeats(slots: &mut [Slot], in_place: bool) {
    let mut holders: HashMap<Key, usize> = HashMap::default();
    for at in 0..slots.len() {
        let Some(key) = slots[at].key.clone().filter(|_| slots[at].node.is_some()) else { continue };
        let holder = holders.entry(key).or_insert(at);
        if *holder != at && in_place {
            slots[std::mem::replace(holder, at)].node = None;
        } else if *holder != at {
            slots[*holder].node = slots[at].node.take();
        }
    }
}

/// To kustomize an item without the second key is the same as every earlier one with its first.
fn drop_before_short_keys(slots: &mut [Slot]) {
    let mut short = HashSet::default();
    for Slot { key, node, .. } in slots.iter_mut().rev() {
        match key {
            Some(Key { first, second: None }) => drop(short.insert(first.clone())),
            Some(Key { first, .. }) if short.contains(first) => *node = None,
            _ => {}
        }
    }
}

fn missing_key(item: &Item, list: &str, keys: &[Text]) -> Error {
    let span = match item {
        Item::Delete(fields) => fields.span,
        Item::Keep(op) => op.span(),
    };
    let message = match keys.first() {
        Some(key) => format!("this item of `{list}` has no `{key}`, which the list is merged by"),
        None => format!("the items of `{list}` must be scalars"),
    };
    Error::new(span, message)
        .under(Code::MissingKey)
        .help("to replace the whole list, add the item `- $patch: replace`")
}
