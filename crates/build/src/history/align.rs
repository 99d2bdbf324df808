//! Tells which item of a list a step turned into which.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use krustomize_yaml::{Node, to_json};

/// The fields that name an item, the likeliest to be a list's merge key first.
const KEYS: [&str; 9] =
    ["mountPath", "devicePath", "name", "containerPort", "port", "ip", "topologyKey", "key", "type"];

/// The field that every item has, and that tells them all apart both before and after.
pub(super) fn list_key(old: &[Option<&Node>], new: &[Node]) -> Option<&'static str> {
    fn tells_apart<'n>(key: &str, mut items: impl Iterator<Item = &'n Node>) -> bool {
        let mut seen = HashSet::default();
        items.all(|item| item.text_at(&[key]).is_some_and(|value| seen.insert(value)))
    }
    KEYS.into_iter()
        .find(|key| tells_apart(key, new.iter()) && tells_apart(key, old.iter().flatten().copied()))
}

/// For each new item, the index of the old one that it was.
pub(super) fn align(old: &[Option<&Node>], new: &[Node], key: Option<&str>) -> Vec<Option<usize>> {
    let mut pairing = Pairing { free: old.to_vec(), new, pairs: vec![None; new.len()] };
    pairing.by(|_, item| item.span, |old, new| old == new);
    if let Some(key) = key {
        pairing.by(|_, item| item.get(key).map(to_json), |_, _| true);
    }
    pairing.by(|_, item| item.span, |_, _| true);
    if key.is_none() {
        pairing.by(|_, item| to_json(item), |_, _| true);
        pairing.by(|at, _| at, |_, _| true);
    }
    pairing.pairs
}

struct Pairing<'n> {
    /// The old items that have no partner yet.
    free: Vec<Option<&'n Node>>,
    new: &'n [Node],
    pairs: Vec<Option<usize>>,
}

impl Pairing<'_> {
    /// Gives each new item that is left the first free one that has the same `key`, and that `fits`.
    fn by<K: Hash + Eq>(&mut self, key: impl Fn(usize, &Node) -> K, fits: impl Fn(&Node, &Node) -> bool) {
        let mut waiting: HashMap<K, VecDeque<(usize, &Node)>> = HashMap::default();
        for (at, item) in self.free.iter().enumerate().filter_map(|(at, item)| Some((at, (*item)?))) {
            waiting.entry(key(at, item)).or_default().push_back((at, item));
        }
        for (at, (item, pair)) in self.new.iter().zip(&mut self.pairs).enumerate() {
            if pair.is_none()
                && let Some(alike) = waiting.get_mut(&key(at, item))
                && let Some((was, _)) =
                    alike.iter().position(|(_, old)| fits(old, item)).and_then(|at| alike.remove(at))
            {
                (*pair, self.free[was]) = (Some(was), None);
            }
        }
    }
}
