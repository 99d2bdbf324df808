//! Says which part of a changed tree takes the place of which part of the old one.
//!
//! The writers go by spans: a node with the span of an old one gets its text and its comments, and a node with
//! none is new.

use std::collections::VecDeque;

use foldhash::HashMap;
use krustomize_yaml::{Node, Source, Span, Value};

/// `new` with the spans of what it replaces in `old`, and with none that lie outside `source`.
pub(crate) fn with_old_spans(new: &Node, old: Option<&Node>, source: &Source) -> Node {
    let own = |span| if source.holds(span) { span } else { Span::NONE };
    let mut node = new.clone();
    node.span = old.map_or(own(new.span), |old| old.span);
    if old.is_some_and(|old| old.shares(new)) {
        return node;
    }
    match &mut node.value {
        Value::Scalar(_) => {}
        Value::Map(map) => {
            let old = old.and_then(Node::as_map);
            let places = old.map(|old| old.positions(new.entries().iter().map(|entry| entry.key.as_str())));
            for (at, entry) in map.entries_mut().iter_mut().enumerate() {
                let was = old.zip(places.as_ref()).and_then(|(old, places)| Some(&old[places[at]?]));
                entry.span = was.map_or(own(entry.span), |was| was.span);
                entry.value = with_old_spans(&entry.value, was.map(|was| &was.value), source);
            }
        }
        Value::List(list) => {
            let old = old.map_or(&[][..], Node::items);
            for (item, was) in list.items_mut().iter_mut().zip(predecessors(old, new.items())) {
                *item = with_old_spans(item, was.map(|at| &old[at]), source);
            }
        }
    }
    node
}

/// For each new item, the old one that it is, or else the one that is gone from its place.
fn predecessors(old: &[Node], new: &[Node]) -> Vec<Option<usize>> {
    let mut found = same_items(old, new);
    let mut is_taken = vec![false; old.len()];
    for &at in found.iter().flatten() {
        is_taken[at] = true;
    }
    let mut next = 0;
    for was in &mut found {
        if was.is_none() && is_taken.get(next) == Some(&false) {
            (*was, is_taken[next]) = (Some(next), true);
        }
        next = was.map_or(next, |at| at + 1);
    }
    found
}

/// For each new item, the old one that has its span. An alias has that of its anchor, so several may.
pub(crate) fn same_items(old: &[Node], new: &[Node]) -> Vec<Option<usize>> {
    let mut unused: HashMap<_, VecDeque<_>> = HashMap::default();
    for (at, item) in old.iter().enumerate() {
        unused.entry(item.span).or_default().push_back(at);
    }
    new.iter().map(|item| unused.get_mut(&item.span)?.pop_front()).collect()
}
