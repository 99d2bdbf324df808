//! What applying or pruning did to an object.

use std::fmt;

use crate::id::ObjectId;
use crate::kustomization::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Created,
    Configured,
    Unchanged,
    Skipped,
    Deleted,
}

#[derive(Clone, Debug)]
pub(crate) struct ObjectResult {
    pub(crate) id: ObjectId,
    pub(crate) version: String,
    /// Empty for an object that was skipped without a look.
    pub(crate) uid: String,
    pub(crate) action: Action,
}

impl ObjectResult {
    pub(crate) fn entry(&self) -> Entry {
        Entry::new(&self.id, &self.version)
    }

    pub(crate) fn is_change(&self) -> bool {
        !matches!(self.action, Action::Unchanged | Action::Skipped)
    }
}

/// A line of an event.
impl fmt::Display for ObjectResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.id, format!("{:?}", self.action).to_lowercase())
    }
}
