//! `images` and `replicas`: lists that kustomize sorts by name whenever it sets an entry.
//!
//! Entries apply in order, so sorting can change the build. Here they move only if it might.

use std::collections::HashSet;

use krustomize_yaml::{List, Node};

use crate::fields::{strings, text};

fn name(entry: &Node) -> &str {
    text(entry, "name")
}

/// The entry called `wanted`. A new one goes to its place in a sorted list, and last in any other.
pub(crate) fn entry<'a>(list: &'a mut List, wanted: &str) -> &'a mut Node {
    let at = list.iter().position(|entry| name(entry) == wanted).unwrap_or_else(|| {
        let at = if list.is_sorted_by_key(name) {
            list.partition_point(|entry| name(entry) < wanted)
        } else {
            list.len()
        };
        list.insert(at, strings([("name", wanted)]));
        at
    });
    &mut list.items_mut()[at]
}

/// Keeps the first entry of each name, and sorts the list if two entries that `interact` are out of order.
pub(crate) fn dedup_and_sort(list: &mut List, interact: impl Fn(&Node, &Node) -> bool) {
    let mut seen = HashSet::new();
    list.retain(|entry| seen.insert(name(entry).to_owned()));
    let matters = |a: &Node, b: &Node| name(a) > name(b) && (interact(a, b) || interact(b, a));
    if list.iter().enumerate().any(|(at, a)| list[at + 1..].iter().any(|b| matters(a, b))) {
        list.items_mut().sort_by(|a, b| name(a).cmp(name(b)));
    }
}
