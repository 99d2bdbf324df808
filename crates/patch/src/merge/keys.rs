//! The keys of the items on both sides of a merge.

use foldhash::{HashMap, HashSet};
use krustomize_core::schema::Field;
use krustomize_yaml::{Node, Span, Text};

use super::ops::Item;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) first: Text,
    /// The other keys' values, or nothing if the item gives none of them.
    pub(super) second: Option<Text>,
}

impl Key {
    fn new<'t>(
        list: &'t Field,
        own: Option<&Text>,
        field: impl Fn(&str) -> Option<&'t Text>,
    ) -> Option<Self> {
        let Some((first, others)) = list.keys.split_first() else {
            return own.map(|text| Self { first: text.clone(), second: None });
        };
        let field = |key: &Text| field(key).filter(|text| !text.is_empty());
        let or_default = |key: &Text| field(key).or_else(|| default_of(key, list));
        let second = match others {
            [] => None,
            [only] => field(only).cloned(),
            _ => Some(
                others
                    .iter()
                    .map(|key| or_default(key).map_or("", Text::as_str))
                    .collect::<Vec<_>>()
                    .join("\0")
                    .into(),
            ),
        };
        Some(Self { first: or_default(first)?.clone(), second })
    }

    pub(super) fn of_node(node: &Node, list: &Field) -> Option<Self> {
        Self::new(list, node.text(), |key| node.get(key)?.text())
    }

    pub(super) fn of_item(item: &Item, list: &Field) -> Option<Self> {
        match item {
            Item::Delete(fields) => Self::of_node(fields, list),
            Item::Keep(op) => Self::new(list, op.text(), |key| op.field(key)?.text()),
        }
    }
}

fn default_of<'f>(key: &Text, list: &'f Field) -> Option<&'f Text> {
    list.defaults.iter().find(|(name, _)| name == key).map(|(_, value)| value)
}

/// Both sides of a merge, with their keys as they are written.
pub(super) struct Sides<'p> {
    pub(super) old: Vec<Option<Key>>,
    pub(super) patch: Vec<(Key, &'p Item)>,
    /// Whether some item has a second key.
    pub(super) in_place: bool,
    /// If some items give the second key and some do not: the first that is given beside each first key.
    seconds: Option<HashMap<Text, Text>>,
    default_second: Option<Text>,
    pub(super) is_ports: bool,
}

impl<'p> Sides<'p> {
    pub(super) fn new(old: &[Node], patch: Vec<(Key, &'p Item)>, list: &Field) -> Self {
        let old: Vec<_> = old.iter().map(|node| Key::of_node(node, list)).collect();
        let all = || old.iter().flatten().chain(patch.iter().map(|(key, _)| key));
        let in_place = all().any(|key| key.second.is_some());
        let seconds = (in_place && all().any(|key| key.second.is_none()))
            .then(|| all().rev().filter_map(|key| Some((key.first.clone(), key.second.clone()?))).collect());
        let is_ports = list.keys.last().is_some_and(|key| key == "protocol");
        let default_second = list.keys.get(1).and_then(|key| default_of(key, list)).cloned();
        let default_second = default_second.or_else(|| is_ports.then(|| "TCP".into()));
        Self { old, patch, in_place, seconds, default_second, is_ports }
    }

    pub(super) fn has_keys(&self) -> bool {
        !self.patch.is_empty() || self.old.iter().any(Option::is_some)
    }

    /// Whether some items give the second key and some leave it out.
    pub(super) fn is_mixed(&self) -> bool {
        self.seconds.is_some()
    }

    /// Whether `key` leaves out the second part that a namesake gives.
    pub(super) fn is_part_of_another(&self, key: &Key) -> bool {
        key.second.is_none() && self.seconds.as_ref().is_some_and(|seconds| seconds.contains_key(&key.first))
    }

    /// The key that items are matched by. A second key that is left out has its default, as TCP for a port, or else is
    /// that of the item's namesake.
    pub(super) fn completed(&self, key: &Key) -> Key {
        let second = match (&key.second, &self.seconds) {
            (None, Some(_)) if self.default_second.is_some() => self.default_second.clone(),
            (None, Some(seconds)) => seconds.get(&key.first).cloned(),
            (given, _) => given.clone(),
        };
        Key { first: key.first.clone(), second }
    }

    /// Whether one side has a key twice.
    pub(super) fn has_repeats(&self) -> bool {
        repeats(self.old.iter().flatten()) || repeats(self.patch.iter().map(|(key, _)| key))
    }

    /// The keys in the order in which kustomize goes through them: the patch's, and then the object's.
    ///
    /// A key without its second part counts as a namesake that has one, which so gets two turns. That is the
    /// first of those if it comes earlier, and else the last.
    pub(super) fn turns(&self) -> Vec<&Key> {
        let mut seen = HashSet::default();
        let all = self.patch.iter().map(|(key, _)| key).chain(self.old.iter().flatten());
        let keys: Vec<&Key> = all.filter(|key| seen.insert(*key)).collect();
        let whole = keys.iter().filter(|key| key.second.is_some());
        let lasts: HashMap<&Text, &Key> = whole.map(|key| (&key.first, *key)).collect();
        let mut firsts: HashMap<&Text, &Key> = HashMap::default();
        let mut turns = Vec::with_capacity(keys.len());
        for key in keys {
            if key.second.is_some() {
                firsts.entry(&key.first).or_insert(key);
                turns.push(key);
            } else {
                turns.push(firsts.get(&key.first).or(lasts.get(&key.first)).copied().unwrap_or(key));
            }
        }
        turns
    }

    /// A deletion that kustomize undoes, since its item gets a second turn, by then without its directives.
    pub(super) fn undone_deletion(&self) -> Option<Span> {
        self.seconds.as_ref()?;
        let patch: HashMap<&Key, &Item> = self.patch.iter().rev().map(|(key, item)| (key, *item)).collect();
        let (old, mut seen) = (self.old.iter().flatten().collect::<HashSet<_>>(), HashSet::default());
        self.turns().into_iter().filter(|key| !seen.insert(*key)).find_map(|key| match patch.get(key)? {
            Item::Delete(fields) => Some(fields.span),
            Item::Keep(op) => op.holds().deletion.filter(|_| old.contains(key)),
        })
    }
}

/// Whether two of `keys` are equal.
fn repeats<'k>(keys: impl Iterator<Item = &'k Key> + Clone) -> bool {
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
