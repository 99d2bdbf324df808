//! The objects of a layer, in order, with indexes that keep lookups from being scans.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Bound;
use std::sync::OnceLock;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};
use krustomize_core::{Code, Diagnostic, Result, Sink, nearest};
use krustomize_yaml::{Span, Text};
use smallvec::SmallVec;

use super::{Name, Resource, ScopedId};

/// Up to this many objects, a scan beats building an index.
const SCAN_LIMIT: usize = 24;

/// A place in the list. It stays valid when other objects are removed.
pub(crate) type Slot = usize;

type Slots = SmallVec<[u32; 2]>;

#[derive(Debug, Default)]
pub(crate) struct ResourceList {
    slots: Vec<Option<Resource>>,
    indexes: Indexes,
}

/// Each index is built when it is first needed, and covers past identities as well as current ones.
/// It may list a slot that no longer fits, so what it gives is always checked.
#[derive(Debug, Default)]
struct Indexes {
    by_id: OnceLock<HashMap<u64, Slots>>,
    /// Ordered, so that a pattern with a literal start is a range.
    by_name: OnceLock<BTreeMap<Text, Slots>>,
    by_kind: OnceLock<HashMap<Text, Slots>>,
}

fn hash(name: Name) -> u64 {
    FixedState::default().hash_one(name)
}

fn enter(slots: &mut Slots, slot: Slot) {
    // The limit on objects keeps slots far below `u32::MAX`.
    if slots.last() != Some(&(slot as u32)) {
        slots.push(slot as u32);
    }
}

impl Indexes {
    fn enter(&mut self, name: Name, slot: Slot) {
        if let Some(index) = self.by_id.get_mut() {
            enter(index.entry(hash(name)).or_default(), slot);
        }
        if let Some(index) = self.by_name.get_mut() {
            enter(index.entry(name.name.into()).or_default(), slot);
        }
        if let Some(index) = self.by_kind.get_mut() {
            enter(index.entry(name.kind.into()).or_default(), slot);
        }
    }
}

impl Clone for ResourceList {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

impl FromIterator<Resource> for ResourceList {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> Self {
        Self { slots: resources.into_iter().map(Some).collect(), indexes: Indexes::default() }
    }
}

impl ResourceList {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.slots.iter().flatten()
    }

    /// Every object, to change. Their identities may change, so the indexes go.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Resource> {
        self.indexes = Indexes::default();
        self.slots.iter_mut().flatten()
    }

    /// Every object, for changes that leave its identity alone.
    pub(crate) fn iter_mut_keeping_ids(&mut self) -> impl Iterator<Item = &mut Resource> {
        self.slots.iter_mut().flatten()
    }

    pub(crate) fn into_vec(self) -> Vec<Resource> {
        self.slots.into_iter().flatten().collect()
    }

    pub(crate) fn get(&self, slot: Slot) -> Option<&Resource> {
        self.slots.get(slot)?.as_ref()
    }

    /// The slot that the next object will get.
    pub(crate) fn end(&self) -> Slot {
        self.slots.len()
    }

    pub(crate) fn push(&mut self, resource: Resource) {
        for name in resource.names() {
            self.indexes.enter(name, self.slots.len());
        }
        self.slots.push(Some(resource));
    }

    pub(crate) fn extend(&mut self, resources: impl Iterator<Item = Resource>) {
        self.indexes = Indexes::default();
        self.slots.extend(resources.map(Some));
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.slots.reserve(count);
    }

    /// How many objects there are, and the sum of their sizes.
    pub(crate) fn totals(&self) -> (usize, usize) {
        self.iter().fold((0, 0), |(count, size), resource| (count + 1, size + resource.size))
    }

    pub(crate) fn remove(&mut self, slot: Slot) -> Option<Resource> {
        self.slots.get_mut(slot)?.take()
    }

    /// Changes one object, and keeps the indexes true.
    pub(crate) fn update<T: Default>(
        &mut self,
        slot: Slot,
        change: impl FnOnce(&mut Resource) -> Result<T>,
    ) -> Result<T> {
        let Some(Some(resource)) = self.slots.get_mut(slot) else { return Ok(T::default()) };
        let before = hash(resource.id.current());
        let result = change(resource)?;
        if hash(resource.id.current()) != before {
            self.indexes.enter(resource.id.current(), slot);
        }
        Ok(result)
    }

    fn build<I: Default>(&self, mut add: impl FnMut(&mut I, Name, Slot)) -> I {
        let mut index = I::default();
        for (slot, resource) in self.slots.iter().enumerate() {
            for name in resource.iter().flat_map(Resource::names) {
                add(&mut index, name, slot);
            }
        }
        index
    }

    /// The objects that `test` accepts, in order. It is only asked about those that have had a name
    /// that starts with `name` (or is it, if exact) or, failing that, the kind `kind`.
    pub(crate) fn find(
        &self,
        (name, exact): (&str, bool),
        kind: &str,
        test: impl Fn(&Resource) -> bool,
    ) -> Vec<Slot> {
        if self.slots.len() <= SCAN_LIMIT || (name.is_empty() && kind.is_empty()) {
            return self.check(0..self.slots.len(), test);
        }
        if name.is_empty() {
            let add = |index: &mut HashMap<Text, Slots>, name: Name, slot| {
                enter(index.entry(name.kind.into()).or_default(), slot)
            };
            return self.check_all(self.indexes.by_kind.get_or_init(|| self.build(add)).get(kind), test);
        }
        let add = |index: &mut BTreeMap<Text, Slots>, name: Name, slot| {
            enter(index.entry(name.name.into()).or_default(), slot)
        };
        let after = self
            .indexes
            .by_name
            .get_or_init(|| self.build(add))
            .range::<str, _>((Bound::Included(name), Bound::Unbounded));
        let found = after.take_while(|(key, _)| if exact { *key == name } else { key.starts_with(name) });
        self.check_all(found.map(|(_, slots)| slots), test)
    }

    /// The objects that are, or were, the one that `id` names.
    pub(crate) fn find_id(&self, id: &ScopedId) -> Vec<Slot> {
        if self.slots.len() <= SCAN_LIMIT {
            return self.check(0..self.slots.len(), |resource| resource.has_had(id));
        }
        let add = |index: &mut HashMap<u64, Slots>, name: Name, slot| {
            enter(index.entry(hash(name)).or_default(), slot)
        };
        let index = self.indexes.by_id.get_or_init(|| self.build(add));
        self.check_all(index.get(&hash(id.current())), |resource| resource.has_had(id))
    }

    fn check_all<'s>(
        &self,
        lists: impl IntoIterator<Item = &'s Slots>,
        test: impl Fn(&Resource) -> bool,
    ) -> Vec<Slot> {
        let mut slots = self.check(lists.into_iter().flatten().map(|&slot| slot as Slot), test);
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    fn check(&self, slots: impl Iterator<Item = Slot>, test: impl Fn(&Resource) -> bool) -> Vec<Slot> {
        slots.filter(|&slot| self.get(slot).is_some_and(&test)).collect()
    }

    /// The first two objects that have one identity, once equal copies of a local config are made one.
    pub(crate) fn first_duplicate(&mut self, sink: &Sink) -> Option<(Slot, Slot)> {
        let mut seen = HashMap::with_capacity(self.slots.len());
        let mut copies = Vec::new();
        for (slot, resource) in self.slots.iter().enumerate() {
            let Some(resource) = resource else { continue };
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
            if let (Some(copy), Some(first)) = (self.remove(slot), &mut self.slots[first]) {
                let message = format!("two equal copies of the local config {} are treated as one", copy.id);
                sink.push(Diagnostic::coded(Code::NeedlessConflict, copy.span(), message));
                first.vars.extend(copy.vars);
            }
        }
        None
    }

    /// The error for two objects with one identity, which the entries at `entries` brought.
    pub(crate) fn duplicate_error(&self, slots: [Slot; 2], entries: [Span; 2]) -> Diagnostic {
        let [first, second] = slots.map(|slot| self.get(slot).map_or(Span::NONE, Resource::span));
        let id = self.get(slots[0]).map(|resource| resource.id.clone()).unwrap_or_default();
        if first != second {
            let error = Diagnostic::error(second, format!("{id} is defined twice"))
                .related(first, "it is first defined here");
            return error
                .with_help("to change an object, list the second file under `patches`")
                .through(entries[1]);
        }
        let error = Diagnostic::error(entries[1], format!("{id} is included twice"));
        let error = if entries[0] == entries[1] {
            error
        } else {
            error.related(entries[0], "it is first included here")
        };
        error.related(first, "it is defined here")
    }

    /// Fails if the step at `span` has left two objects with one identity.
    pub(crate) fn check_unique(&mut self, span: Span, sink: &Sink) -> Result<()> {
        let Some((Some(first), Some(second))) =
            self.first_duplicate(sink).map(|(a, b)| (self.get(a), self.get(b)))
        else {
            return Ok(());
        };
        let error = Diagnostic::error(span.or(second.span()), format!("two objects end up as {}", first.id));
        let error = error.related(first.span(), "one is defined here");
        Err(if span == Span::NONE {
            error
        } else {
            error.related(second.span(), "the other is defined here")
        })
    }

    /// Adds to `error` the object that someone who asked for this kind and name may have meant.
    pub(crate) fn suggest(&self, error: Diagnostic, kind: &str, name: &str) -> Diagnostic {
        let of_kind = || self.iter().filter(|resource| super::fits(kind, &resource.id.kind));
        let named = |wanted: &str, resource: &Resource| resource.names().any(|had| had.name == wanted);
        let near = || nearest(name, of_kind().flat_map(Resource::names).map(|had| had.name));
        let found = of_kind()
            .find(|resource| named(name, resource))
            .or_else(|| near().and_then(|near| of_kind().find(|resource| named(near, resource))))
            .or_else(|| self.iter().find(|resource| named(name, resource)));
        match found {
            Some(found) => {
                error.suggest_object(format_args!("{} {}", found.id.api_version, found.id), found.span())
            }
            None if of_kind().next().is_none() => {
                error.suggest(kind, self.iter().map(|resource| resource.id.kind.as_str()))
            }
            None => error,
        }
    }

    /// Adds to `error` the places of the objects in `slots`.
    pub(crate) fn show(&self, mut error: Diagnostic, slots: &[Slot]) -> Diagnostic {
        for resource in slots.iter().take(5).filter_map(|&slot| self.get(slot)) {
            error = error.related(resource.span(), format!("{} matches", resource.id));
        }
        error
    }
}
