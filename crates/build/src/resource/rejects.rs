//! The `reject` entries of a replacement's target, and which of them bear on which object.

use foldhash::{HashMap, HashSet};
use krustomize_kustomization::Selector;

use super::select::{clues, halves};
use super::{Resource, ResourceList, Slot};

/// With no more entries than this, or no more objects, each entry is tried on each object.
const FEW: usize = 8;

pub(crate) struct Rejects<'r> {
    entries: &'r [Selector],
    /// The entries that each object matches in whole or in part, unless all are to be tried.
    by_slot: Option<HashMap<Slot, Vec<usize>>>,
}

impl<'r> Rejects<'r> {
    /// `selected` is the number of objects that will be asked about.
    pub(crate) fn new(entries: &'r [Selector], selected: usize, resources: &ResourceList) -> Self {
        let is_valid = |entry: &Selector| entry.labels.is_ok() && entry.annotations.is_ok();
        let is_worth_it = entries.len().min(selected) > FEW && entries.iter().all(is_valid);
        Self { entries, by_slot: is_worth_it.then(|| by_slot(entries, resources)) }
    }

    /// The entries that have to be tried on the object in `slot`, in order.
    pub(crate) fn of(&self, slot: Slot) -> Vec<&'r Selector> {
        match &self.by_slot {
            Some(by_slot) => {
                by_slot.get(&slot).into_iter().flatten().rev().map(|&at| &self.entries[at]).collect()
            }
            None => self.entries.iter().collect(),
        }
    }
}

/// The entries for each slot, the last first. Of those that an object matches by half, only the last has an effect.
fn by_slot(entries: &[Selector], resources: &ResourceList) -> HashMap<Slot, Vec<usize>> {
    let mut by_slot: HashMap<Slot, Vec<usize>> = HashMap::default();
    let (mut seen_ids, mut seen_metadata) = (HashSet::default(), HashSet::default());
    for (at, entry) in entries.iter().enumerate().rev() {
        let id = [&entry.group, &entry.version, &entry.kind, &entry.name, &entry.namespace];
        let metadata = [&entry.labels, &entry.annotations].map(|selector| selector.as_ref().ok());
        let searches = match halves(entry) {
            [false, false] => continue,
            [true, true] => [
                Some([true, true]),
                seen_ids.insert(id.map(|field| field.written.as_str())).then_some([true, false]),
                seen_metadata.insert(metadata).then_some([false, true]),
            ],
            one => [Some(one), None, None],
        };
        for [by_id, by_metadata] in searches.into_iter().flatten() {
            let matches = |resource: &Resource| {
                (!by_id || resource.has_selected_id(entry))
                    && (!by_metadata || resource.has_selected_metadata(entry).unwrap_or(false))
            };
            for slot in resources.find(clues(entry, by_id, by_metadata), matches) {
                by_slot.entry(slot).or_default().push(at);
            }
        }
    }
    by_slot
}
