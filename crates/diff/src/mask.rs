//! Hides the values of Secrets, but not whether they changed.

use std::convert::Infallible;

use foldhash::HashSet;
use krustomize_yaml::{Node, Span, to_json};

use crate::identity::stem;

/// kubectl's annotation holds a copy of all of a Secret's values.
const LAST_APPLIED: [&str; 3] =
    ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];

/// A value, with the Secret's name or the patch's target, and the field and the key that it is under.
type Value = (String, String, String, String);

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

/// `node` with its values replaced, if it is a Secret or holds one, as a template or a patch may.
fn masked(node: &Node, mask: &mut impl FnMut(Value) -> &'static str) -> Option<Node> {
    let owner = || match node.get("target") {
        Some(target) => to_json(target),
        None => stem(node.text_at(&["metadata", "name"]).unwrap_or_default()).to_owned(),
    };
    let Ok(rewritten) = node.rewrite_children(|entry, child| {
        Ok::<_, Infallible>(match entry.filter(|entry| node.is_secret_field(&entry.key)) {
            Some(entry) => Some(hidden(child, &owner(), &entry.key, mask)),
            None => masked(child, mask),
        })
    });
    let Some(copy) = node.at(&LAST_APPLIED).filter(|_| node.text_at(&["kind"]) == Some("Secret")) else {
        return rewritten;
    };
    let mut secret = rewritten.unwrap_or_else(|| node.clone());
    *LAST_APPLIED.iter().try_fold(&mut secret, |node, key| node.get_mut(key))? =
        hidden(copy, &owner(), "", mask);
    Some(secret)
}

/// A mask in the place of `value`, or of each of its values if it is a map.
fn hidden(value: &Node, owner: &str, field: &str, mask: &mut impl FnMut(Value) -> &'static str) -> Node {
    let mut hide = |key: &str, value: &mut Node| {
        *value = Node::string(mask((owner.into(), field.into(), key.into(), to_json(value))), Span::NONE);
    };
    let mut value = value.clone();
    match value.as_map_mut() {
        Some(map) => map.entries_mut().iter_mut().for_each(|entry| hide(&entry.key, &mut entry.value)),
        None => hide("", &mut value),
    }
    value
}
