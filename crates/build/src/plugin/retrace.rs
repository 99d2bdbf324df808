//! Gives what a plugin left unchanged its old place back, for messages, warnings and comments.

use krustomize_yaml::{Entry, List, Map, Node, Value};

/// What an unchanged value gets back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The plugin's quoting stays, since it decides the type of what a later patch writes.
    Place,
    /// Its place, quoting and layout.
    Text,
}

/// `new`, with its keys in the order of `old`.
pub fn retrace(new: &Node, old: &Node, keep: Keep) -> Node {
    let mut traced = with_places(new, old, keep);
    if traced.span == old.span {
        traced.marks_mut().set_difference(old.marks().difference());
        traced.marks_mut().inherit_secrecy(old.marks());
    }
    traced
}

fn with_places(new: &Node, old: &Node, keep: Keep) -> Node {
    let flow = |new, old| if keep == Keep::Text { old } else { new };
    match (&new.value, &old.value) {
        (Value::Scalar(_), Value::Scalar(_)) if new == old && keep == Keep::Text => old.clone(),
        (Value::Scalar(scalar), Value::Scalar(_)) if new == old => Node::new(scalar.clone(), old.span),
        (Value::Map(map), Value::Map(was)) => {
            let mut entries: Vec<_> = was
                .positions(map.iter().map(|entry| entry.key.as_str()))
                .into_iter()
                .zip(map.iter())
                .collect();
            entries.sort_by_key(|(at, _)| at.unwrap_or(usize::MAX));
            let entry = |(at, entry): (Option<usize>, &Entry)| match at.map(|at| &was[at]) {
                Some(was) => Entry::new(was.key.clone(), was.span, retrace(&entry.value, &was.value, keep)),
                None => entry.clone(),
            };
            let mut traced: Map = entries.into_iter().map(entry).collect();
            traced.flow = flow(map.flow, was.flow && !was.is_empty());
            Node::new(traced, old.span)
        }
        (Value::List(list), Value::List(was)) => {
            let item = |(at, item): (usize, &Node)| match counterpart(item, at, was) {
                Some(was) => retrace(item, was, keep),
                None => item.clone(),
            };
            let mut traced: List = list.iter().enumerate().map(item).collect();
            traced.flow = flow(list.flow, was.flow && !was.is_empty());
            Node::new(traced, old.span)
        }
        _ => new.clone(),
    }
}

/// The old item with the same name or value, preferably at the same index.
fn counterpart<'o>(item: &Node, at: usize, old: &'o [Node]) -> Option<&'o Node> {
    let name = item.get("name");
    let same = |other: &&Node| if name.is_some() { other.get("name") == name } else { *other == item };
    let edited = old.get(at).filter(|_| name.is_none() && item.as_map().is_some());
    old.get(at).filter(same).or_else(|| old.iter().find(same)).or(edited)
}
