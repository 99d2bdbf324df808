//! Objects that leave one target of a cluster and join another.

use foldhash::HashMap;

use crate::Status;
use crate::comparison::Comparison;
use crate::identity::Key;
use crate::objects::ObjectDiff;

type Member<'c> = (&'c Comparison, &'c ObjectDiff);

/// The added and the removed objects of each cluster.
pub(super) struct Moves<'c>(HashMap<(&'c str, Status, Key<'c>), Member<'c>>);

impl<'c> Moves<'c> {
    pub(super) fn new(comparisons: &'c [Comparison]) -> Self {
        let mut index = HashMap::default();
        for target in comparisons {
            for object in &target.objects {
                if let Some((cluster, key)) = identity(target, object) {
                    index.entry((cluster, object.status(), key)).or_insert((target, object));
                }
            }
        }
        Self(index)
    }

    /// Where a removed object is added, or an added one was removed.
    pub(super) fn counterpart(&self, target: &'c Comparison, object: &'c ObjectDiff) -> Option<Member<'c>> {
        let (cluster, key) = identity(target, object)?;
        let opposite = if object.status() == Status::Added { Status::Removed } else { Status::Added };
        self.0.get(&(cluster, opposite, key)).copied()
    }
}

/// Unmasked, since all masked names look alike.
fn identity<'c>(target: &'c Comparison, object: &'c ObjectDiff) -> Option<(&'c str, Key<'c>)> {
    let only_side = object.unmasked.old.as_ref().xor(object.unmasked.new.as_ref())?;
    Some((target.cluster.as_deref()?, Key::of(only_side).without_hash()))
}
