//! The objects of a layer, in order. What a step costs depends on the objects that it touches, not on the others.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};
use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_yaml::Span;

use super::index::{Clue, Index, Slot};
use super::{Resource, ScopedId};

/// Up to this many objects, a scan beats building an index.
const SCAN_LIMIT: usize = 24;

#[derive(Debug, Default)]
pub(crate) struct ResourceList {
    slots: VecDeque<Option<Resource>>,
    /// The slot of the front one.
    first: Slot,
    index: Index,
    /// How many objects there are, and the sum of their sizes.
    totals: OnceLock<(usize, usize)>,
    /// How many kustomizations have [taken it over](Self::take_over).
    carried: isize,
    /// Since it was last known to hold no duplicate.
    unchecked: Changed,
    /// Since the journal last looked.
    unrecorded: Changed,
}

/// The slots whose objects have come, gone or been written to.
#[derive(Debug, Default)]
enum Changed {
    #[default]
    All,
    Only(Vec<Slot>),
}

impl FromIterator<Resource> for ResourceList {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> Self {
        Self { slots: resources.into_iter().map(Some).collect::<Vec<_>>().into(), ..Self::default() }
    }
}

impl ResourceList {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.slots.iter().flatten()
    }

    fn with_slots(&self) -> impl Iterator<Item = (Slot, &Resource)> {
        (self.first..).zip(&self.slots).filter_map(|(slot, resource)| Some((slot, resource.as_ref()?)))
    }

    /// Every object, to change. Anything about them may change, so all that is known of them goes.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Resource> {
        (self.index, self.totals) = Default::default();
        (self.unchecked, self.unrecorded) = (Changed::All, Changed::All);
        self.slots.iter_mut().flatten()
    }

    pub(crate) fn into_vec(self) -> Vec<Resource> {
        // Unlike `flatten`, this reuses the memory of the slots.
        let carry = |slot: Option<Resource>| {
            let mut resource = slot?;
            resource.route.carry(self.carried);
            Some(resource)
        };
        Vec::from(self.slots).into_iter().filter_map(carry).collect()
    }

    pub(crate) fn get(&self, slot: Slot) -> Option<&Resource> {
        self.slots.get(self.ordinal(slot))?.as_ref()
    }

    fn get_mut(&mut self, slot: Slot) -> Option<&mut Resource> {
        let ordinal = self.ordinal(slot);
        self.slots.get_mut(ordinal)?.as_mut()
    }

    /// How many slots come before `slot`.
    pub(crate) fn ordinal(&self, slot: Slot) -> usize {
        usize::try_from(slot - self.first).unwrap_or(usize::MAX)
    }

    /// All slots, including those whose object is gone.
    pub(crate) fn slots(&self) -> Range<Slot> {
        self.first..self.first.saturating_add_unsigned(self.slots.len())
    }

    /// How many objects there are, and the sum of their sizes.
    pub(crate) fn totals(&self) -> (usize, usize) {
        let sum = || self.iter().fold((0, 0), |(count, size), resource| (count + 1, size + resource.size));
        *self.totals.get_or_init(sum)
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.slots.reserve(count);
    }

    pub(crate) fn push(&mut self, mut resource: Resource) {
        self.admit(self.slots().end, &mut resource);
        self.slots.push_back(Some(resource));
    }

    /// Appends copies of the objects of a `base`, which the entry at `span` includes.
    pub(crate) fn copy_from(&mut self, base: &Self, span: Span) {
        self.include(base.iter().cloned(), base.carried, span);
    }

    /// Appends the objects of a `base` that nobody else has.
    pub(crate) fn move_from(&mut self, base: Self, span: Span) {
        self.include(base.slots.into_iter().flatten(), base.carried, span);
    }

    fn include(&mut self, resources: impl Iterator<Item = Resource>, carried: isize, span: Span) {
        for mut resource in resources {
            resource.route.carry(carried);
            resource.route.hop(span);
            self.push(resource);
        }
    }

    /// Like [`move_from`](Self::move_from), but it is the objects that are here already that move, and those of
    /// the `base` keep their slots. Only one base of a kustomization can be included in this way.
    pub(crate) fn take_over(&mut self, base: Self) {
        let earlier = std::mem::replace(self, base).into_vec();
        self.carried += 1;
        for mut resource in earlier.into_iter().rev() {
            self.first -= 1;
            self.admit(self.first, &mut resource);
            self.slots.push_front(Some(resource));
        }
    }

    fn admit(&mut self, slot: Slot, resource: &mut Resource) {
        resource.route.carry(-self.carried);
        self.index.enter(slot, resource);
        self.note_change(slot, None, Some(resource.size));
    }

    pub(crate) fn remove(&mut self, slot: Slot) -> Option<Resource> {
        let ordinal = self.ordinal(slot);
        let resource = self.slots.get_mut(ordinal)?.take()?;
        self.note_change(slot, Some(resource.size), None);
        Some(resource)
    }

    /// Changes one object, and keeps the index true.
    pub(crate) fn update<T: Default>(
        &mut self,
        slot: Slot,
        change: impl FnOnce(&mut Resource) -> Result<T>,
    ) -> Result<T> {
        let ordinal = self.ordinal(slot);
        let Some(Some(resource)) = self.slots.get_mut(ordinal) else { return Ok(T::default()) };
        let (filed, old_size) = (self.index.filed(resource), resource.size);
        let result = change(resource)?;
        if let Some(filed) = filed {
            self.index.refile(slot, resource, filed);
        }
        let new_size = resource.size;
        self.note_change(slot, Some(old_size), Some(new_size));
        Ok(result)
    }

    /// `old` and `new` are the sizes of the object in `slot`, if it has one.
    fn note_change(&mut self, slot: Slot, old: Option<usize>, new: Option<usize>) {
        if let Some((count, size)) = self.totals.get_mut() {
            *count = *count + usize::from(new.is_some()) - usize::from(old.is_some());
            *size = *size + new.unwrap_or(0) - old.unwrap_or(0);
        }
        for changed in [&mut self.unchecked, &mut self.unrecorded] {
            if let Changed::Only(slots) = changed {
                slots.push(slot);
            }
        }
    }

    /// The slots that have changed since the last call, in order, or nothing if any may have.
    pub(crate) fn take_changes(&mut self) -> Option<Vec<Slot>> {
        match std::mem::replace(&mut self.unrecorded, Changed::Only(Vec::new())) {
            Changed::All => None,
            Changed::Only(slots) => Some(in_order(slots)),
        }
    }

    /// Gives `record` the objects in `slots`, whose revisions it may add to.
    pub(crate) fn revise(&mut self, slots: &[Slot], mut record: impl FnMut(Slot, &mut Resource)) {
        for &slot in slots {
            if let Some(resource) = self.get_mut(slot) {
                record(slot, resource);
            }
        }
    }

    /// The objects that `test` accepts, in order. It is only asked about those that the best of the `clues` leads to.
    pub(crate) fn find<'c>(
        &self,
        clues: impl IntoIterator<Item = Clue<'c>>,
        test: impl Fn(&Resource) -> bool,
    ) -> Vec<Slot> {
        let (mut best, mut fewest) = (None, self.slots.len());
        for clue in clues {
            if fewest <= SCAN_LIMIT {
                break;
            }
            let Some(lists) = self.index.following(clue, self.with_slots()) else { continue };
            let count = lists.iter().map(|slots| slots.len()).sum();
            if count < fewest {
                (best, fewest) = (Some(lists), count);
            }
        }
        match best {
            Some(lists) => self.check(lists.into_iter().flatten().copied(), test),
            None => self.check(self.slots(), test),
        }
    }

    /// The objects that are, or were, the one that `id` names.
    pub(crate) fn find_id(&self, id: &ScopedId) -> Vec<Slot> {
        let test = |resource: &Resource| resource.has_had(id);
        if self.slots.len() <= SCAN_LIMIT {
            return self.check(self.slots(), test);
        }
        self.check(self.index.named(id.current(), self.with_slots()).iter().copied(), test)
    }

    fn check(&self, slots: impl Iterator<Item = Slot>, test: impl Fn(&Resource) -> bool) -> Vec<Slot> {
        in_order(slots.filter(|&slot| self.get(slot).is_some_and(&test)).collect())
    }

    /// The slots that may share their identity with another.
    fn suspects(&self) -> Vec<Slot> {
        match &self.unchecked {
            Changed::Only(slots) if slots.len() + SCAN_LIMIT < self.slots.len() / 2 => {
                let changed = in_order(slots.clone()).into_iter().filter_map(|slot| self.get(slot));
                in_order(changed.flat_map(|resource| self.find_id(&resource.id)).collect())
            }
            _ => self.slots().collect(),
        }
    }

    /// Whether two objects have one kind and one name. This tries each pair.
    fn has_namesakes(&self) -> bool {
        let mut rest = self.iter();
        while let Some(Resource { id, .. }) = rest.next() {
            if rest.clone().any(|other| other.id.kind == id.kind && other.id.name == id.name) {
                return true;
            }
        }
        false
    }

    /// The first two objects that have one identity, once equal copies of a local config are made one.
    pub(crate) fn first_duplicate(&mut self, sink: &Sink) -> Option<(Slot, Slot)> {
        if self.slots.len() <= SCAN_LIMIT && !self.has_namesakes() {
            self.unchecked = Changed::Only(Vec::new());
            return None;
        }
        let suspects = self.suspects();
        let mut seen = HashMap::with_capacity(suspects.len());
        let mut copies = Vec::new();
        for slot in suspects {
            let Some(resource) = self.get(slot) else { continue };
            let id = (resource.id.api_version.as_str(), resource.id.current());
            let (first, original) = seen.entry(id).or_insert((slot, resource));
            // A hook is not applied with its release, so it may be named like another object.
            if *first == slot || resource.is_post_rendered_hook() {
                continue;
            }
            if original.is_post_rendered_hook() {
                (*first, *original) = (slot, resource);
            } else if resource.is_local_config() && resource.node == original.node {
                copies.push((*first, slot));
            } else {
                return Some((*first, slot));
            }
        }
        for (first, slot) in copies {
            if let (Some(copy), Some(first)) = (self.remove(slot), self.get_mut(first)) {
                let message = format!("two equal copies of the local config {} are treated as one", copy.id);
                sink.push(Diagnostic::coded(Code::NeedlessConflict, copy.span(), message));
                first.vars.extend(copy.vars);
            }
        }
        self.unchecked = Changed::Only(Vec::new());
        None
    }
}

fn in_order(mut slots: Vec<Slot>) -> Vec<Slot> {
    slots.sort_unstable();
    slots.dedup();
    slots
}
