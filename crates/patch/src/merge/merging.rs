//! A merged list, half way through its patch.

use krustomize_core::Cause;
use krustomize_yaml::Node;

use super::order::Named;

/// A list while a patch's items are applied to it.
pub(super) struct Merging {
    /// The object's items, with nothing in the place of one that is deleted or has joined `named`.
    pub(super) old: Vec<Option<Node>>,
    pub(super) is_patched: Vec<bool>,
    /// The items that leave their place or are new, in the patch's order.
    pub(super) named: Vec<Named>,
    /// The deleted items that kustomize keeps, with the places that they had.
    pub(super) undeleted: Vec<(Cause, usize, Node)>,
}

impl Merging {
    /// Takes out the `undeleted` items, with the places that they have in kustomize now.
    pub(super) fn undeleted_places(&mut self) -> Vec<(Cause, usize, Node)> {
        let mut undeleted = std::mem::take(&mut self.undeleted);
        undeleted.sort_by_key(|(_, was_at, _)| *was_at);
        let (mut passed, mut before) = (0, self.named.len());
        for (_, at, _) in &mut undeleted {
            before += self.old[passed..*at].iter().flatten().count();
            passed = std::mem::replace(at, before);
            before += 1;
        }
        undeleted
    }
}
