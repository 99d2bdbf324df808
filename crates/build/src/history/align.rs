//! Tells which item of a list a step turned into which.

use foldhash::HashSet;
use krustomize_yaml::Node;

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
    let mut pairs = vec![None; new.len()];
    let mut free: Vec<(usize, &Node)> =
        old.iter().enumerate().filter_map(|(at, item)| Some((at, (*item)?))).collect();
    let mut pair = |fits: &dyn Fn(&Node, &Node, bool) -> bool| {
        for (at, (item, pair)) in
            new.iter().zip(&mut pairs).enumerate().filter(|(_, (_, pair))| pair.is_none())
        {
            let found = free.iter().position(|&(was, old)| fits(old, item, was == at));
            *pair = found.map(|found| free.remove(found).0);
        }
    };
    pair(&|old, new, _| old.span == new.span && old == new);
    pair(&|old, new, _| key.is_some_and(|key| old.get(key) == new.get(key)));
    pair(&|old, new, _| old.span == new.span);
    pair(&|old, new, _| key.is_none() && old == new);
    pair(&|_, _, in_place| key.is_none() && in_place);
    pairs
}
