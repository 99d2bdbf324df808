//! Hides what is marked as secret, but not whether it changed.

use foldhash::HashMap;
use krustomize_yaml::{KeyMasks, MASK, Node, to_json};

use crate::identity::stem;

/// A value's path, how many values had that path before it, and its text.
type Identity = (String, usize, String);

/// Masks both sides of an object. A value that only one side has says which. Returns whether it has a secret.
pub(crate) fn mask(old: &mut Option<Node>, new: &mut Option<Node>) -> bool {
    let mut keys = KeyMasks::default();
    for object in old.iter_mut().chain(new.iter_mut()) {
        object.mark_secrets();
        keys.apply(object, MASK);
    }
    if !old.iter().chain(new.iter()).any(Node::has_secret) {
        return false;
    }
    let (before, after) = (old.as_ref().map(values), new.as_ref().map(values));
    for (side, others, changed) in [(old, after, "*** (before)"), (new, before, "*** (after)")] {
        let Some(object) = side else { continue };
        let mut mask = |identity, value: &Node| {
            let other = others.as_ref().map(|others| others.get(&identity));
            let mask = match (value.marks().is_secret(), other) {
                (true, Some(None)) => changed,
                // What is secret on one side is not given away by the other.
                (true, _) | (false, Some(Some(true))) => MASK,
                (false, _) => return None,
            };
            Some(Node::string(mask, value.span))
        };
        if let Some(masked) = Walk::default().values(object, &mut mask) {
            *object = masked;
        }
    }
    true
}

/// Whether each value of `object` is secret.
fn values(object: &Node) -> HashMap<Identity, bool> {
    let mut values = HashMap::default();
    Walk::default().values(object, &mut |identity, value| {
        values.insert(identity, value.marks().is_secret());
        None
    });
    values
}

#[derive(Default)]
struct Walk {
    path: String,
    seen: HashMap<String, usize>,
}

impl Walk {
    /// `node` with what `change` gives for its scalars and its secret parts.
    fn values(
        &mut self,
        node: &Node,
        change: &mut impl FnMut(Identity, &Node) -> Option<Node>,
    ) -> Option<Node> {
        if node.as_scalar().is_some() || node.marks().is_secret() {
            let count = self.seen.entry(self.path.clone()).or_default();
            *count += 1;
            return change((self.path.clone(), *count, to_json(node)), node);
        }
        node.with_children(|entry, child| {
            let length = self.path.len();
            self.path.extend(["\0", &entry.map_or_else(|| label(child), |entry| entry.key.to_string())]);
            let changed = self.values(child, change);
            self.path.truncate(length);
            changed
        })
    }
}

/// What an item is known by wherever it stands in its list: its name, or a patch's target.
fn label(item: &Node) -> String {
    match item.get("target") {
        Some(target) => to_json(target),
        None => stem(item.text_at(&["metadata", "name"]).or(item.text_at(&["name"])).unwrap_or_default())
            .to_owned(),
    }
}
