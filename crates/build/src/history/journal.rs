//! Keeps each object's tree after every step that changed it. Trees share what did not change.

use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::Sources;

use super::History;
use crate::resource::{Resource, Trail};
use crate::step::{Action, Revision};

/// What a layer needs to tell what a step did. It stays empty unless history is asked for.
///
/// It compares the objects before and after, so a step need not say what it changes or deletes.
#[derive(Debug, Default)]
pub(crate) struct Journal {
    present: Vec<Trail<Revision>>,
    deleted: Vec<Trail<Revision>>,
}

fn address(revisions: &Trail<Revision>) -> Option<*const Revision> {
    revisions.iter().next().map(std::ptr::from_ref)
}

impl Journal {
    /// Puts down to `action` whatever has happened to `resources` since the last call.
    pub(crate) fn record<'r>(&mut self, resources: impl Iterator<Item = &'r mut Resource>, action: Action) {
        let action = Arc::new(action);
        // Most objects keep their places, and only the others need to be looked for.
        let (mut arrived, mut displaced) = (HashSet::default(), Vec::new());
        let mut count = 0;
        for Resource { node, revisions, .. } in resources {
            if count == self.present.len() {
                self.present.push(Trail::default());
            }
            let known = &mut self.present[count];
            count += 1;
            if address(known) != address(revisions) {
                arrived.insert(address(revisions));
                displaced.push(std::mem::replace(known, revisions.clone()));
            }
            let last = revisions.iter().next().and_then(|last| last.node.as_ref());
            if last.is_none_or(|last| !last.shares(node)) {
                revisions.push(Revision { action: Arc::clone(&action), node: Some(node.clone()) });
                *known = revisions.clone();
            }
        }
        displaced.extend(self.present.drain(count..));
        for mut revisions in
            displaced.into_iter().filter(|old| !old.is_empty() && !arrived.contains(&address(old)))
        {
            revisions.push(Revision { action: Arc::clone(&action), node: None });
            self.deleted.push(revisions);
        }
    }

    /// Takes over what a base deleted, once however often the base is included.
    pub(crate) fn adopt(&mut self, base: &Self) {
        if !base.deleted.is_empty() {
            let known: HashSet<_> = self.deleted.iter().map(address).collect();
            self.deleted.extend(base.deleted.iter().filter(|new| !known.contains(&address(new))).cloned());
        }
    }

    pub(crate) fn into_histories(self, sources: &Arc<Sources>) -> Vec<History> {
        self.present
            .iter()
            .chain(&self.deleted)
            .filter_map(|revisions| History::new(revisions, sources))
            .collect()
    }
}
