//! Finds out whether a Kustomization waits, in the end, for itself.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use krustomize_flux::GROUP;

use super::Run;
use crate::cluster::Address;
use crate::id::ObjectId;
use crate::kustomization::Kustomization;
use crate::triggers::key_of;

/// The search only improves a message, and must not let a vast graph hold a worker.
const MOST_SEARCHED: usize = 500;

impl Run<'_> {
    /// The shortest way from this Kustomization through `dependency` and back, with both of its ends.
    pub(super) async fn cycle_through(&self, dependency: &Kustomization) -> Option<Vec<ObjectId>> {
        let own = &self.address.id;
        let mut dependants = HashMap::from([(dependency.id(), own.clone())]);
        let mut queue = VecDeque::from([Arc::new(dependency.clone())]);
        while !dependants.contains_key(own) {
            let object = queue.pop_front()?;
            for next in dependencies(&object) {
                if dependants.len() < MOST_SEARCHED
                    && let Entry::Vacant(unseen) = dependants.entry(next)
                {
                    if let Some(found) = self.look_up(unseen.key()).await {
                        queue.push_back(found);
                    }
                    unseen.insert(object.id());
                }
            }
        }
        let mut cycle = vec![own.clone(), dependants.remove(own)?];
        while let Some(dependant) = cycle.last().and_then(|id| dependants.remove(id)) {
            cycle.push(dependant);
        }
        cycle.reverse();
        Some(cycle)
    }

    /// Only another shard's costs a request.
    async fn look_up(&self, id: &ObjectId) -> Option<Arc<Kustomization>> {
        let watched = self.context.store.get(&key_of(id));
        if watched.is_some() || self.context.flags.watch_label_selector.is_empty() {
            return watched;
        }
        let address = Address::of::<Kustomization>(id.clone()).ok()?;
        self.context.cluster.get(&address).await.ok()?.map(Arc::new)
    }
}

fn dependencies(object: &Kustomization) -> Vec<ObjectId> {
    object
        .spec()
        .depends_on
        .iter()
        .map(|dependency| ObjectId::in_group(GROUP, &dependency.reference.id))
        .collect()
}
