//! The keys of the items on both sides of a merge.

use foldhash::{HashMap, HashSet};
use krustomize_yaml::{Node, Span, Text};

use super::ops::Item;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) first: Text,
    /// The other keys' values, or nothing if the item gives none of them.
    pub(super) second: Option<Text>,
}

impl Key {
    fn new<'t>(keys: &[Text], own: Option<&Text>, field: impl Fn(&str) -> Option<&'t Text>) -> Option<Self> {
        let Some((first, others)) = keys.split_first() else {
            return own.map(|text| Self { first: text.clone(), second: None });
        };
        let field = |key: &Text| field(key).filter(|text| !text.is_empty());
        let second = match others {
            [] => None,
            [only] => field(only).cloned(),
            _ => Some(
                others
                    .iter()
                    .map(|key| field(key).map_or("", Text::as_str))
                    .collect::<Vec<_>>()
                    .join("\0")
                    .into(),
            ),
        };
        Some(Self { first: field(first)?.clone(), second })
    }

    fn of_node(node: &Node, keys: &[Text]) -> Option<Self> {
        Self::new(keys, node.text(), |key| node.get(key)?.text())
    }

    pub(super) fn of_item(item: &Item, keys: &[Text]) -> Option<Self> {
        match item {
            Item::Delete(fields) => Self::of_node(fields, keys),
            Item::Keep(op) => Self::new(keys, op.text(), |key| op.field(key)?.text()),
        }
    }
}

/// Both sides of a merge, with their keys.
#[derive(Clone)]
pub(super) struct Sides<'p> {
    pub(super) old: Vec<(Option<Key>, Node)>,
    pub(super) patch: Vec<(Key, &'p Item)>,
    /// Whether some item has a second key.
    pub(super) in_place: bool,
}

impl<'p> Sides<'p> {
    pub(super) fn new(
        old: impl IntoIterator<Item = Node>,
        patch: Vec<(Key, &'p Item)>,
        keys: &[Text],
    ) -> Self {
        let old = old.into_iter().map(|node| (Key::of_node(&node, keys), node)).collect();
        let mut sides = Self { old, patch, in_place: false };
        let in_place = sides.keys().any(|key| key.second.is_some());
        sides.in_place = in_place;
        sides
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        self.old.iter().flat_map(|(key, _)| key).chain(self.patch.iter().map(|(key, _)| key))
    }

    /// Whether some items give the second key and some leave it out.
    pub(super) fn is_mixed(&self) -> bool {
        self.in_place && self.keys().any(|key| key.second.is_none())
    }

    pub(super) fn has_repeats(&self) -> bool {
        repeats(self.old.iter().flat_map(|(key, _)| key)) || repeats(self.patch.iter().map(|(key, _)| key))
    }

    /// Gives every item a second key: TCP for a port, otherwise that of the object's namesake.
    pub(super) fn fill_second_keys(&mut self, keys: &[Text]) {
        let namesakes: HashMap<Text, Text> = self
            .old
            .iter()
            .rev()
            .filter_map(|(key, _)| key.clone())
            .filter_map(|key| Some((key.first, key.second?)))
            .collect();
        let is_port = keys.last().is_some_and(|key| key == "protocol");
        let all =
            self.old.iter_mut().flat_map(|(key, _)| key).chain(self.patch.iter_mut().map(|(key, _)| key));
        for key in all.filter(|key| key.second.is_none()) {
            key.second = Some(if is_port {
                "TCP".into()
            } else {
                namesakes.get(&key.first).cloned().unwrap_or_default()
            });
        }
    }

    /// Leaves out the patch items that kustomize overlooks because they lack the second key.
    pub(super) fn overlook_short_keys(&mut self) {
        let full: HashSet<Text> =
            self.keys().filter(|key| key.second.is_some()).map(|key| key.first.clone()).collect();
        let mut seen = HashSet::default();
        self.patch.retain(|(key, item)| {
            key.second.is_some()
                || (seen.insert(key.first.clone())
                    && matches!(item, Item::Keep(_))
                    && !full.contains(&key.first))
        });
    }

    /// A delete item that kustomize adds to the list, since the patch also has it without the second key.
    pub(super) fn undone_deletion(&self) -> Option<Span> {
        self.applied_twice().find_map(|(_, item)| match item {
            Item::Delete(fields) => Some(fields.span),
            Item::Keep(_) => None,
        })
    }

    /// A deletion inside one of the object's items that kustomize undoes for the same reason.
    pub(super) fn undone_inner_deletion(&self) -> Option<Span> {
        let old: HashSet<&Key> = self.old.iter().flat_map(|(key, _)| key).collect();
        self.applied_twice().find_map(|(key, item)| match item {
            Item::Keep(op) if old.contains(key) => op.holds().deletion,
            _ => None,
        })
    }

    /// The patch items that kustomize applies a second time, by then without their directives.
    fn applied_twice(&self) -> impl Iterator<Item = &(Key, &'p Item)> {
        let short: HashSet<&Text> =
            self.patch.iter().filter(|(key, _)| key.second.is_none()).map(|(key, _)| &key.first).collect();
        self.patch.iter().filter(move |(key, _)| key.second.is_some() && short.contains(&key.first))
    }
}

fn repeats<'k>(keys: impl Iterator<Item = &'k Key> + Clone) -> bool {
    if keys.clone().nth(8).is_none() {
        return keys.clone().enumerate().any(|(at, key)| keys.clone().take(at).any(|earlier| earlier == key));
    }
    let mut seen = HashSet::default();
    keys.into_iter().any(|key| !seen.insert(key))
}
