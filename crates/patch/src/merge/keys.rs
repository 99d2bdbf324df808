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

    pub(super) fn of_node(node: &Node, keys: &[Text]) -> Option<Self> {
        Self::new(keys, node.text(), |key| node.get(key)?.text())
    }

    pub(super) fn of_item(item: &Item, keys: &[Text]) -> Option<Self> {
        match item {
            Item::Delete(fields) => Self::of_node(fields, keys),
            Item::Keep(op) => Self::new(keys, op.text(), |key| op.field(key)?.text()),
        }
    }
}

/// Both sides of a merge, with their keys as they are written.
pub(super) struct Sides<'p> {
    pub(super) old: Vec<Option<Key>>,
    pub(super) patch: Vec<(Key, &'p Item)>,
    /// Whether some item has a second key.
    pub(super) in_place: bool,
    /// If some items give the second key and some do not: the first that is given beside each first key.
    seconds: Option<HashMap<Text, Text>>,
    /// In that case: the first keys that the patch gives without a second.
    short: HashSet<Text>,
    is_ports: bool,
}

impl<'p> Sides<'p> {
    pub(super) fn new(old: &[Node], patch: Vec<(Key, &'p Item)>, keys: &[Text]) -> Self {
        let old: Vec<_> = old.iter().map(|node| Key::of_node(node, keys)).collect();
        let all = || old.iter().flatten().chain(patch.iter().map(|(key, _)| key));
        let in_place = all().any(|key| key.second.is_some());
        let seconds: Option<HashMap<Text, Text>> = (in_place && all().any(|key| key.second.is_none()))
            .then(|| all().rev().filter_map(|key| Some((key.first.clone(), key.second.clone()?))).collect());
        let is_ports = keys.last().is_some_and(|key| key == "protocol");
        let short = patch.iter().filter(|(key, _)| seconds.is_some() && key.second.is_none());
        let short = short.map(|(key, _)| key.first.clone()).collect();
        Self { old, patch, in_place, seconds, short, is_ports }
    }

    pub(super) fn has_keys(&self) -> bool {
        !self.patch.is_empty() || self.old.iter().any(Option::is_some)
    }

    /// Whether some items give the second key and some leave it out.
    pub(super) fn is_mixed(&self) -> bool {
        self.seconds.is_some()
    }

    /// The key that items are matched by. A second key that is left out is TCP for a port, and otherwise
    /// that of the item's namesake.
    pub(super) fn completed(&self, key: &Key) -> Key {
        let second = match (&key.second, &self.seconds) {
            (None, Some(_)) if self.is_ports => Some("TCP".into()),
            (None, Some(seconds)) => seconds.get(&key.first).cloned(),
            (given, _) => given.clone(),
        };
        Key { first: key.first.clone(), second }
    }

    /// Whether kustomize passes over a patch item because it lacks the second key.
    pub(super) fn is_overlooked(&self, key: &Key, item: &Item) -> bool {
        self.seconds.as_ref().is_some_and(|seconds| {
            key.second.is_none() && (matches!(item, Item::Delete(_)) || seconds.contains_key(&key.first))
        })
    }

    /// Whether the patch also has this item without its second key. kustomize then applies the item a second
    /// time, by then without its directives.
    pub(super) fn is_applied_twice(&self, key: &Key) -> bool {
        key.second.is_some() && self.short.contains(&key.first)
    }

    /// A deletion that kustomize undoes, since it applies its item twice.
    pub(super) fn undone_deletion(&self) -> Option<Span> {
        self.seconds.as_ref()?;
        let old: HashSet<&Key> = self.old.iter().flatten().collect();
        let mut twice = self.patch.iter().filter(|(key, _)| self.is_applied_twice(key));
        twice.find_map(|(key, item)| match item {
            Item::Delete(fields) => Some(fields.span),
            Item::Keep(op) => op.holds().deletion.filter(|_| old.contains(key)),
        })
    }
}

/// Whether two of `keys` are equal.
pub(super) fn repeats<'k>(keys: impl Iterator<Item = &'k Key> + Clone) -> bool {
    if keys.clone().nth(8).is_none() {
        return keys.clone().enumerate().any(|(at, key)| keys.clone().take(at).any(|earlier| earlier == key));
    }
    let mut seen = HashSet::default();
    keys.into_iter().any(|key| !seen.insert(key))
}

/// A stray `-` or `{}` holds nothing to keep, and kustomize drops it.
pub(super) fn is_hollow(item: &Node) -> bool {
    item.as_list().is_none() && item.is_null_or_empty()
}
