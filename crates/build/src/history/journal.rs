//! Keeps each object's tree after every step that changed it. Trees share what did not change.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::Sources;

use super::History;
use crate::resource::{Resource, ResourceList, Slot, Trail};
use crate::step::{Action, Revision};

/// What a layer needs to tell what a step did. It stays empty unless history is asked for.
///
/// It compares the objects before and after, so a step need not say what it changes or deletes.
#[derive(Debug, Default)]
pub(crate) struct Journal {
    present: BTreeMap<Slot, Trail<Revision>>,
    deleted: Vec<Trail<Revision>>,
}

fn address(revisions: &Trail<Revision>) -> Option<*const Revision> {
    revisions.iter().next().map(std::ptr::from_ref)
}

impl Journal {
    /// Puts down to `action` whatever has happened to `resources` since the last call.
    pub(crate) fn record(&mut self, resources: &mut ResourceList, action: Action) {
        let (slots, before) = match resources.take_changes() {
            Some(slots) => {
                let before = slots.iter().filter_map(|slot| self.present.remove(slot)).collect();
                (slots, before)
            }
            None => (resources.slots().collect(), self.take_present()),
        };
        let mut step = Recording { journal: self, action: Arc::new(action), seen: HashSet::default() };
        resources.revise(&slots, |slot, resource| step.see(slot, resource));
        step.end(before);
    }

    /// The same for objects that have left their list.
    pub(crate) fn record_all(&mut self, resources: &mut [Resource], action: Action) {
        let before = self.take_present();
        let mut step = Recording { journal: self, action: Arc::new(action), seen: HashSet::default() };
        for (slot, resource) in (0..).zip(resources) {
            step.see(slot, resource);
        }
        step.end(before);
    }

    fn take_present(&mut self) -> Vec<Trail<Revision>> {
        std::mem::take(&mut self.present).into_values().collect()
    }

    /// Goes on with the journal of a base whose objects have kept their slots.
    pub(crate) fn take_over(&mut self, base: Self) {
        if self.deleted.is_empty() {
            *self = base;
        } else {
            self.adopt(&base);
            self.present = base.present;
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
            .values()
            .chain(&self.deleted)
            .filter_map(|revisions| History::new(revisions, sources))
            .collect()
    }
}

/// One step, being recorded.
struct Recording<'j> {
    journal: &'j mut Journal,
    action: Arc<Action>,
    /// The last revisions, before the step, of the objects that are still there.
    seen: HashSet<Option<*const Revision>>,
}

impl Recording<'_> {
    fn see(&mut self, slot: Slot, Resource { node, revisions, .. }: &mut Resource) {
        self.seen.insert(address(revisions));
        let last = revisions.iter().next().and_then(|last| last.node.as_ref());
        if last.is_none_or(|last| !last.shares(node)) {
            revisions.push(Revision { action: Arc::clone(&self.action), node: Some(node.clone()) });
        }
        self.journal.present.insert(slot, revisions.clone());
    }

    /// Those that were there `before` and have not been seen are deleted.
    fn end(self, before: Vec<Trail<Revision>>) {
        for mut revisions in before.into_iter().filter(|old| !self.seen.contains(&address(old))) {
            revisions.push(Revision { action: Arc::clone(&self.action), node: None });
            self.journal.deleted.push(revisions);
        }
    }
}
