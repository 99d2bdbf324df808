//! An object that exists on both sides, as the API server will see it.

use krustomize_core::Id;
use krustomize_yaml::Node;

use crate::fields::same;
use crate::identity::Key;
use crate::objects::ObjectDiff;
use crate::pattern::is_within;

pub(super) struct Update<'c> {
    pub(super) id: &'c Id,
    pub(super) old: &'c Node,
    pub(super) new: &'c Node,
    pub(super) has_secret: bool,
    /// What has the changed paths that are not ignored. Without it, every difference counts.
    diff: Option<&'c ObjectDiff>,
}

impl<'c> Update<'c> {
    pub(super) fn in_place(object: &'c ObjectDiff, old: &'c Node, new: &'c Node) -> Self {
        Self { id: &object.id, old, new, has_secret: object.unmasked.has_secret, diff: Some(object) }
    }

    pub(super) fn by_move(object: &'c ObjectDiff, former: &ObjectDiff, old: &'c Node, new: &'c Node) -> Self {
        let has_secret = object.unmasked.has_secret || former.unmasked.has_secret;
        Self { id: &object.id, old, new, has_secret, diff: None }
    }

    /// Whether a new hash or namespace makes it another object to the cluster.
    pub(super) fn is_renamed(&self) -> bool {
        Key::of(self.old) != Key::of(self.new)
    }

    /// The old and the new value at a path of plain keys. The server reads an empty one as absent.
    pub(super) fn values(&self, path: &str) -> [Option<&'c Node>; 2] {
        [self.old, self.new].map(|object| {
            path.split('.')
                .try_fold(object, |node, key| node.get(key))
                .filter(|node| !node.is_null_or_empty())
        })
    }

    pub(super) fn texts(&self, path: &str) -> [Option<&'c str>; 2] {
        self.values(path).map(|value| Some(value?.text()?.as_str()))
    }

    /// Whether the value at `path` differs, in a field that is not ignored.
    pub(super) fn changes(&self, path: &str) -> bool {
        let overlaps = |changed: &str| is_within(changed, path) || is_within(path, changed);
        self.diff.is_none_or(|diff| diff.changed_paths().any(overlaps))
            && match self.values(path) {
                [Some(old), Some(new)] => !same(old, new),
                [old, new] => old.is_some() != new.is_some(),
            }
    }

    /// The paths that changed, as reports print them. Those of a moved object are not known.
    pub(super) fn changed_paths(&self) -> impl Iterator<Item = &'c str> {
        self.diff.into_iter().flat_map(ObjectDiff::changed_paths)
    }
}
