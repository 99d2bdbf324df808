//! Hides the values of Secrets, but not whether they changed.

use std::convert::Infallible;

use foldhash::HashSet;
use krustomize_yaml::{Node, Span, to_json};

use crate::identity::stem;

/// Where a Secret has its values. kubectl's annotation holds a copy of them all.
const PLACES: [&[&str]; 3] = [
    &["data"],
    &["stringData"],
    &["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
];

/// A value, with the Secret's name, the place and the key that it is under.
type Value = (String, usize, String, String);

/// Masks both sides of an object. A value that only one side has says which.
pub(crate) fn mask(old: &mut Option<Node>, new: &mut Option<Node>) {
    let (before, after) = (values(old), values(new));
    for (side, others, changed) in [(old, after, "*** (before)"), (new, before, "*** (after)")] {
        let Some(object) = side else { continue };
        let mut mask = |value| match &others {
            Some(others) if !others.contains(&value) => changed,
            _ => "***",
        };
        if let Some(masked) = masked(object, &mut mask) {
            *object = masked;
        }
    }
}

fn values(side: &Option<Node>) -> Option<HashSet<Value>> {
    let mut values = HashSet::default();
    masked(side.as_ref()?, &mut |value| {
        values.insert(value);
        ""
    });
    Some(values)
}

/// `node` with its values replaced, if it is a Secret or holds one, as a template or a policy may.
fn masked(node: &Node, mask: &mut impl FnMut(Value) -> &'static str) -> Option<Node> {
    if node.text_at(&["kind"]) != Some("Secret") {
        let Ok(rewritten) = node.rewrite_children(|_, child| Ok::<_, Infallible>(masked(child, mask)));
        return rewritten;
    }
    let name = stem(node.text_at(&["metadata", "name"]).unwrap_or_default());
    let mut secret = node.clone();
    for (at, keys) in PLACES.into_iter().enumerate() {
        let Some(place) = keys.iter().try_fold(&mut secret, |node, key| node.get_mut(key)) else { continue };
        let mut hide = |key: &str, value: &mut Node| {
            *value = Node::string(mask((name.into(), at, key.into(), to_json(value))), Span::NONE);
        };
        match place.as_map_mut() {
            Some(map) => map.entries_mut().iter_mut().for_each(|entry| hide(&entry.key, &mut entry.value)),
            None => hide("", place),
        }
    }
    Some(secret)
}
