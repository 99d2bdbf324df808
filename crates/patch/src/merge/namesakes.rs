//! What kustomize makes of a patched list in which it takes one item for another. Nothing here changes a result.
//!
//! That happens if a key is repeated, or if some items give a second key, such as a port's `protocol`, and their
//! namesakes do not. It merges the first item that each side has for a key, and then keeps the object's last.

use foldhash::{HashMap, HashSet};
use krustomize_core::schema::Field;
use krustomize_core::{Cause, Code, Result};
use krustomize_yaml::{List, Node, Span, Text};

use super::keys::{Key, Sides};
use super::ops::{Item, MapOp, Op};
use super::walk::Merger;

pub(super) fn repeated_key(span: Span) -> Cause {
    Cause::new(Code::RepeatedKey, span, "under any merge patch, kustomize keeps one item for each key")
}

pub(super) fn no_second_key(span: Span, sides: &Sides) -> Cause {
    if sides.is_ports {
        let reason = "kustomize confuses ports that leave out `protocol` with those that give it";
        return Cause::new(Code::PortProtocol, span, reason);
    }
    let reason = "this list has two merge keys, and kustomize confuses items that leave out the second with those that give it";
    Cause::new(Code::PortProtocol, span, reason).advice(
        "give every item both keys, such as `topologyKey` and `whenUnsatisfiable`, in the object and in its patches",
    )
}

/// Why kustomize confuses some of the object's `old` items or of the patch's, if it does.
pub(super) fn confusion(old: &[Node], sides: &Sides) -> Option<Cause> {
    if !sides.is_mixed() && !sides.has_repeats() {
        return None;
    }
    let in_patch = || sides.patch.iter().map(|(key, item)| (key, item.span()));
    let in_object = || sides.old.iter().zip(old).filter_map(|(key, item)| Some((key.as_ref()?, item.span)));
    if let Some(span) = first_repeated(in_object()).or_else(|| first_repeated(in_patch())) {
        return Some(repeated_key(span));
    }
    let firsts = |has_second: bool| -> HashSet<&Text> {
        let keys = in_patch().chain(in_object()).filter(|(key, _)| key.second.is_some() == has_second);
        keys.map(|(key, _)| &key.first).collect()
    };
    let (short, whole) = (firsts(false), firsts(true));
    let is_confused = |key: &Key| short.contains(&key.first) && whole.contains(&key.first);
    let is_overlooked = |key: &Key, item: &Item| key.second.is_none() && matches!(item, Item::Delete(_));
    let in_patch = sides.patch.iter().filter(|(key, item)| is_confused(key) || is_overlooked(key, item));
    let span = in_patch.min_by_key(|(key, _)| key.second.is_some()).map(|(_, item)| item.span());
    let in_object = || in_object().find(|(key, _)| is_confused(key) && key.second.is_none());
    span.or_else(|| Some(in_object()?.1)).map(|span| no_second_key(span, sides))
}

/// The place of the first item whose key comes again.
fn first_repeated<'k>(items: impl Iterator<Item = (&'k Key, Span)>) -> Option<Span> {
    let mut firsts = HashMap::default();
    items.into_iter().find_map(|(key, span)| firsts.insert(key, span))
}

impl Merger<'_, '_> {
    /// kustomize's list, once the patch of `sides` is merged into the `old` items. Its marks say how it differs
    /// from there in other ways.
    pub(super) fn their_list(&mut self, old: Vec<Node>, sides: &Sides, schema: &Field) -> Result<List> {
        let patch: HashMap<&Key, &Item> = sides.patch.iter().rev().map(|(key, item)| (key, *item)).collect();
        let places: HashMap<&Key, usize> =
            sides.old.iter().enumerate().rev().filter_map(|(at, key)| Some((key.as_ref()?, at))).collect();
        let mut old = old;
        let (mut front, mut deleted, mut done) = (Vec::new(), HashSet::default(), HashSet::default());
        for key in sides.turns() {
            let (is_again, place) = (!done.insert(key), places.get(key).copied());
            let has_null_second = || {
                let second = place.zip(schema.keys.get(1)).and_then(|(at, key)| old[at].as_map()?.get(key));
                second.is_some_and(Node::is_null)
            };
            match (patch.get(key), place) {
                (Some(Item::Delete(_)), _)
                    if key.second.is_some() || !sides.in_place || has_null_second() =>
                {
                    deleted.insert(key);
                }
                (Some(Item::Keep(op)), Some(at)) if is_again => self.merge_again(&mut old[at], op, schema)?,
                (Some(Item::Keep(op)), Some(at)) => self.patch_item(&mut old[at], op, schema)?,
                (Some(Item::Keep(op)), None) if !is_again => {
                    front.extend(self.new_item(op, schema)?.map(|item| (Some(key), item)));
                }
                (_, Some(at)) => {
                    if let Some(swept) = self.sweep_map(&old[at], schema.child)? {
                        old[at] = swept;
                    }
                }
                (_, None) => {}
            }
        }
        let old = sides.old.iter().map(Option::as_ref).zip(old);
        let items =
            front.into_iter().chain(old.filter(|(key, _)| key.is_none_or(|key| !deleted.contains(key))));
        let mut items = last_of_each(items.collect());
        if !sides.in_place {
            let turns: HashMap<&Key, usize> = sides.turns().into_iter().zip(0..).collect();
            items.sort_by_key(|(key, _)| key.and_then(|key| turns.get(key)));
        }
        Ok(items.into_iter().map(|(_, item)| item).collect())
    }

    /// The second time, an item has lost its directives. So one that was to replace the object's is merged into it.
    fn merge_again(&mut self, item: &mut Node, op: &Op, schema: &Field) -> Result<()> {
        if let Op::Map(op @ MapOp { replace: Some(_), .. }) = op
            && let Some(theirs) = self.effects.differences.their_tree(item)
        {
            *item = theirs;
            self.item(item, &MapOp { replace: None, ..op.clone() }, schema.child)?;
        }
        Ok(())
    }
}

/// The items that no later one displaces. One without a second key displaces all its namesakes.
fn last_of_each(mut items: Vec<(Option<&Key>, Node)>) -> Vec<(Option<&Key>, Node)> {
    let mut later: HashSet<(&Text, Option<&Text>)> = HashSet::default();
    items.reverse();
    items.retain(|(key, _)| {
        key.is_none_or(|Key { first, second }| {
            !later.contains(&(first, None)) && later.insert((first, second.as_ref()))
        })
    });
    items.reverse();
    items
}
