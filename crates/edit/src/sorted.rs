//! `images` and `replicas`: lists that kustomize sorts by name whenever it sets an entry.
//!
//! Entries apply in order, so sorting can change the build. Here they move only if it might.

use std::collections::HashMap;

use krustomize_yaml::{List, Node};

use crate::Result;
use crate::fields::{strings, text};

fn name(entry: &Node) -> &str {
    text(entry, "name")
}

/// Has `write` change the entry of each name in `changes`. A new one goes to its place in a sorted list, and last in
/// any other. Of several entries with one name, the first is kept.
pub(crate) fn set<'c, T>(
    list: &mut List,
    changes: impl IntoIterator<Item = (&'c str, T)>,
    write: impl Fn(T, &mut Node) -> Result<()>,
) -> Result<()> {
    let was_sorted = list.is_sorted_by_key(name);
    let mut places = HashMap::new();
    list.retain(|entry| {
        let next = places.len();
        *places.entry(name(entry).to_owned()).or_insert(next) == next
    });
    for (wanted, change) in changes {
        let at = *places.entry(wanted.to_owned()).or_insert_with(|| {
            list.push(strings([("name", wanted)]));
            list.len() - 1
        });
        write(change, &mut list.items_mut()[at])?;
    }
    if was_sorted {
        sort(list);
    }
    Ok(())
}

pub(crate) fn sort(list: &mut List) {
    list.items_mut().sort_by(|a, b| name(a).cmp(name(b)));
}

/// Whether sorting would change the order of the entries at `a` and `b`.
pub(crate) fn would_swap(list: &List, a: usize, b: usize) -> bool {
    name(&list[a.min(b)]) > name(&list[a.max(b)])
}
