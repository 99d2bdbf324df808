//! What an earlier check has found to be right, so that an edit costs only the objects that it changes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use krustomize_core::Id;
use krustomize_yaml::Node;

use crate::programs::Programs;
use crate::release::Release;

/// The objects that passed the last check of one root.
///
/// Faults are not kept. They have places, which may have moved while the values stayed the same.
#[derive(Default)]
pub struct Verdicts {
    pub(crate) programs: Arc<Programs>,
    passes: Mutex<Passes>,
}

#[derive(Default)]
struct Passes {
    earlier: HashMap<Id, Case>,
    latest: HashMap<Id, Case>,
}

/// All that a verdict depends on. Trees that share their parts compare at once.
#[derive(Clone, PartialEq)]
pub(crate) struct Case {
    pub(crate) object: Node,
    /// Nothing for a built-in kind.
    pub(crate) schema: Option<Node>,
    pub(crate) release: Release,
}

impl Verdicts {
    /// Call this before each check. It drops the objects that the last one no longer had.
    pub fn age(&self) {
        let mut passes = self.passes();
        if !passes.latest.is_empty() {
            passes.earlier = std::mem::take(&mut passes.latest);
        }
    }

    pub(crate) fn has_passed(&self, case: &Case) -> bool {
        let earlier = self.passes().earlier.get(&Id::of(&case.object)).cloned();
        earlier.as_ref() == Some(case)
    }

    pub(crate) fn note_pass(&self, case: Case) {
        self.passes().latest.insert(Id::of(&case.object), case);
    }

    fn passes(&self) -> MutexGuard<'_, Passes> {
        self.passes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
