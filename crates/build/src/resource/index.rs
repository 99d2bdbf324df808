//! Narrows a search of a layer's objects down to a few.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use krustomize_patch::{NameIndex, Pattern};
use krustomize_yaml::{Entry, Node};
use smallvec::SmallVec;

use super::{Name, Resource, ScopedId, effective};

/// A place in a list. It stays valid when other objects are removed, or put in front.
pub(crate) type Slot = isize;

pub(super) type Slots = SmallVec<[Slot; 2]>;

/// No selector can ask for a longer value.
const LONGEST_VALUE: usize = 63;

/// What objects are filed by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Part {
    Name,
    Namespace,
    Kind,
    Group,
    Version,
    Label,
    Annotation,
}

const PARTS: [Part; 7] =
    [Part::Name, Part::Namespace, Part::Kind, Part::Group, Part::Version, Part::Label, Part::Annotation];

/// Something that holds, or once held, of every object that a search is for.
#[derive(Clone, Copy)]
pub(crate) enum Clue<'a> {
    /// An empty text says nothing.
    Is(Part, &'a str),
    Matches(Part, &'a Pattern),
    /// It has this label or annotation, with one of these values if there are any.
    Has(Part, &'a str, &'a [String]),
}

/// Each index is built when it is first needed, and covers past identities as well as current ones.
/// It may list a slot that no longer fits, so what it gives is always checked.
#[derive(Debug, Default)]
pub(super) struct Index {
    by_id: OnceLock<HashMap<u64, Slots>>,
    by_part: OnceLock<Box<[OnceLock<NameIndex<Slots>>; PARTS.len()]>>,
}

/// What an object was filed by before a change.
pub(super) struct Filed {
    id: ScopedId,
    /// Its labels and annotations, if they are indexed.
    pairs: [Option<Node>; 2],
}

fn hash(name: Name) -> u64 {
    FixedState::default().hash_one(name)
}

fn enter(slots: &mut Slots, slot: Slot) {
    if slots.last() != Some(&slot) {
        slots.push(slot);
    }
}

fn enter_ids(index: &mut HashMap<u64, Slots>, slot: Slot, resource: &Resource) {
    for name in resource.names() {
        enter(index.entry(hash(name)).or_default(), slot);
    }
}

fn enter_pairs<'e>(index: &mut NameIndex<Slots>, slot: Slot, pairs: impl IntoIterator<Item = &'e Entry>) {
    for Entry { key, value, .. } in pairs {
        let value =
            value.as_scalar().map(|value| value.text.as_str()).filter(|text| text.len() <= LONGEST_VALUE);
        enter(index.entry(&format!("{key}={}", value.unwrap_or_default())), slot);
    }
}

impl Part {
    /// The labels or annotations of `resource`, if it is one of those.
    fn pairs(self, resource: &Resource) -> Option<&Node> {
        match self {
            Self::Label => resource.node.at(&["metadata", "labels"]),
            Self::Annotation => resource.node.at(&["metadata", "annotations"]),
            _ => None,
        }
    }

    fn enter(self, index: &mut NameIndex<Slots>, slot: Slot, resource: &Resource) {
        let id = &resource.id;
        let texts: SmallVec<[&str; 6]> = match self {
            Self::Name => resource.names().map(|had| had.name).collect(),
            Self::Kind => resource.names().map(|had| had.kind).collect(),
            Self::Namespace => {
                let as_written = [id.namespace.as_str(), effective(&id.namespace)];
                resource.names().map(|had| had.namespace).chain(as_written).collect()
            }
            Self::Group => [id.group()].into_iter().collect(),
            Self::Version => [id.version()].into_iter().collect(),
            Self::Label | Self::Annotation => {
                return enter_pairs(index, slot, self.pairs(resource).map_or(&[][..], Node::entries));
            }
        };
        for text in texts {
            enter(index.entry(text), slot);
        }
    }
}

impl Index {
    fn built(&mut self, part: Part) -> Option<&mut NameIndex<Slots>> {
        self.by_part.get_mut()?[part as usize].get_mut()
    }

    /// Files an object that is new.
    pub(super) fn enter(&mut self, slot: Slot, resource: &Resource) {
        self.enter_parts(&PARTS, slot, resource);
    }

    fn enter_parts(&mut self, parts: &[Part], slot: Slot, resource: &Resource) {
        if let Some(index) = self.by_id.get_mut() {
            enter_ids(index, slot, resource);
        }
        for &part in parts {
            if let Some(index) = self.built(part) {
                part.enter(index, slot, resource);
            }
        }
    }

    /// Nothing, as long as no index has been built.
    pub(super) fn filed(&mut self, resource: &Resource) -> Option<Filed> {
        if self.by_id.get().is_none() && self.by_part.get().is_none() {
            return None;
        }
        let pairs =
            [Part::Label, Part::Annotation].map(|part| self.built(part).and(part.pairs(resource)).cloned());
        Some(Filed { id: resource.id.clone(), pairs })
    }

    /// Files an object under what has changed since it was `filed`.
    pub(super) fn refile(&mut self, slot: Slot, resource: &Resource, filed: Filed) {
        if resource.id != filed.id {
            self.enter_parts(&PARTS[..Part::Label as usize], slot, resource);
        }
        for (part, old) in [Part::Label, Part::Annotation].into_iter().zip(filed.pairs) {
            let (Some(index), Some(new)) = (self.built(part), part.pairs(resource)) else { continue };
            if old.as_ref().is_some_and(|old| old.shares(new)) {
                continue;
            }
            let old = old.as_ref().map_or(&[][..], Node::entries);
            let text = |entry: &Entry| entry.value.as_scalar().map(|value| value.text.clone());
            let is_kept = |at, new: &Entry| {
                old.get(at).is_some_and(|old: &Entry| old.key == new.key && text(old) == text(new))
            };
            let changed = new.entries().iter().enumerate().filter(|&(at, entry)| !is_kept(at, entry));
            enter_pairs(index, slot, changed.map(|(_, entry)| entry));
        }
    }

    /// The slots of those of `all` that may have had this `name`.
    pub(super) fn named<'r>(&self, name: Name, all: impl Iterator<Item = (Slot, &'r Resource)>) -> &[Slot] {
        let index = self.by_id.get_or_init(|| {
            let mut index = HashMap::default();
            for (slot, resource) in all {
                enter_ids(&mut index, slot, resource);
            }
            index
        });
        index.get(&hash(name)).map_or(&[], |slots| slots)
    }

    /// The slots of those of `all` that `clue` may hold of, unless it may hold of any.
    pub(super) fn following<'r>(
        &self,
        clue: Clue,
        all: impl Iterator<Item = (Slot, &'r Resource)>,
    ) -> Option<Vec<&Slots>> {
        let part = match clue {
            Clue::Is(_, "") => return None,
            Clue::Is(part, _) | Clue::Matches(part, _) | Clue::Has(part, ..) => part,
        };
        let index = self.by_part.get_or_init(Box::default)[part as usize].get_or_init(|| {
            let mut index = NameIndex::default();
            for (slot, resource) in all {
                part.enter(&mut index, slot, resource);
            }
            index
        });
        match clue {
            Clue::Is(_, text) => Some(Vec::from_iter(index.get(text))),
            Clue::Matches(_, pattern) => pattern.candidates(index),
            Clue::Has(_, key, []) => Some(index.starting_with(&format!("{key}=")).collect()),
            Clue::Has(_, key, values) => {
                Some(values.iter().filter_map(|value| index.get(&format!("{key}={value}"))).collect())
            }
        }
    }
}
