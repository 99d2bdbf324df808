//! A map. Clones share its entries, and copy them on the first write.

use std::num::NonZeroU16;
use std::ops::Deref;

use ecow::EcoVec;
use foldhash::{HashMap, HashMapExt};

use super::Node;
use crate::{Marks, Needle, Span, Text};

/// Up to this many keys, a scan beats building an index.
pub(crate) const SCAN_LIMIT: usize = 24;

/// A key and its value. Every key is text: `8080` and `"8080"` are one key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The key.
    pub key: Text,
    /// Where the key was written.
    pub span: Span,
    /// The value.
    pub value: Node,
}

impl Entry {
    /// An entry whose key was written at `span`.
    #[inline]
    pub fn new(key: impl Into<Text>, span: Span, value: Node) -> Self {
        Self { key: key.into(), span, value }
    }
}

/// A mapping, in the order of its source. Keys are unique.
#[derive(Clone, Debug, Default)]
pub struct Map {
    entries: EcoVec<Entry>,
    /// Whether it was written `{like: this}`, which affects how kustomize reads some values in it.
    pub flow: bool,
    pub(crate) marks: Marks,
    tidy: Option<Tidy>,
}

/// The note that a map is [tidy](crate::tidy). It is packed, so that it fits in the map's padding.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)]
pub(crate) struct Tidy {
    weight: NonZeroU16,
    /// How many collections it was read in. Its weight depends on that.
    depth: u8,
}

impl Tidy {
    pub(crate) const MOST_WEIGHT: usize = u16::MAX as usize;

    /// Nothing for a map that is too large or too deep. Its parts have notes of their own.
    #[inline]
    pub(crate) fn new(weight: usize, depth: usize) -> Option<Self> {
        Some(Self { weight: NonZeroU16::new(weight.try_into().ok()?)?, depth: depth.try_into().ok()? })
    }

    #[inline]
    pub(crate) fn weight_at(self, depth: usize) -> Option<usize> {
        let Self { weight, depth: read_at } = self;
        (usize::from(read_at) == depth).then_some(weight.get().into())
    }
}

impl Map {
    #[inline]
    pub(crate) fn tidy(&self) -> Option<Tidy> {
        self.tidy
    }

    #[inline]
    pub(crate) fn set_tidy(&mut self, tidy: Option<Tidy>) {
        self.tidy = tidy;
    }

    /// The one way to change the entries.
    #[inline]
    fn edit(&mut self) -> &mut EcoVec<Entry> {
        self.tidy = None;
        &mut self.entries
    }

    /// The index of the entry of `key`.
    #[inline]
    pub fn position(&self, key: &str) -> Option<usize> {
        self.find(key.into())
    }

    /// The same, and quicker for a key that is a [`Text`] already.
    #[inline]
    pub fn find(&self, key: Needle) -> Option<usize> {
        self.entries.iter().position(|entry| entry.key.is(key))
    }

    /// The entry of `key`.
    #[inline]
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let key = key.into();
        self.entries.iter().find(|entry| entry.key.is(key))
    }

    /// The value of `key`, even if it is null.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The value of `key`, to change. Nothing is copied if the key is absent.
    #[inline]
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let at = self.position(key)?;
        Some(&mut self.entries_mut()[at].value)
    }

    /// The value of `key`, after adding `make()` if it is absent.
    pub fn get_or_insert_with(&mut self, key: &str, make: impl FnOnce() -> Node) -> &mut Node {
        let at = self.position(key).unwrap_or_else(|| {
            let value = make();
            self.push(Entry::new(key, value.span, value));
            self.entries.len() - 1
        });
        &mut self.entries_mut()[at].value
    }

    /// Sets `key`, in its old place if it has one.
    pub fn insert(&mut self, key: &str, value: Node) {
        match self.get_mut(key) {
            Some(old) => *old = value,
            None => self.push(Entry::new(key, value.span, value)),
        }
    }

    /// Appends an entry whose key the caller knows to be absent.
    pub fn push(&mut self, entry: Entry) {
        self.edit().push(entry);
    }

    /// Sets many keys, in time that is linear in both sides.
    pub fn overlay(&mut self, entries: &[Entry]) {
        let places = self.positions(entries.iter().map(|entry| entry.key.as_str()));
        for (entry, place) in entries.iter().zip(places) {
            match place {
                Some(at) => self.entries_mut()[at] = entry.clone(),
                None => self.push(entry.clone()),
            }
        }
    }

    /// The index of each of `keys`, in time that is linear in both sides.
    pub fn positions<'k>(&self, keys: impl ExactSizeIterator<Item = &'k str>) -> Vec<Option<usize>> {
        if keys.len().min(self.len()) <= SCAN_LIMIT {
            return keys.map(|key| self.position(key)).collect();
        }
        let mut index = HashMap::with_capacity(self.len());
        index.extend(self.iter().enumerate().map(|(at, entry)| (entry.key.as_str(), at)));
        keys.map(|key| index.get(key).copied()).collect()
    }

    /// Removes `key`, and returns its value.
    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let at = self.position(key)?;
        Some(self.edit().remove(at).value)
    }

    /// Keeps the entries that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&Entry) -> bool) {
        self.edit().retain(|entry| keep(entry));
    }

    /// The entries, to change in place.
    #[inline]
    pub fn entries_mut(&mut self) -> &mut [Entry] {
        self.edit().make_mut()
    }
}

impl Deref for Map {
    type Target = [Entry];

    #[inline]
    fn deref(&self) -> &[Entry] {
        &self.entries
    }
}

/// The keys must be unique.
impl FromIterator<Entry> for Map {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), ..Self::default() }
    }
}

/// The keys must be unique. The entries move in one copy, which collecting them would not do.
impl From<Vec<Entry>> for Map {
    #[inline]
    fn from(entries: Vec<Entry>) -> Self {
        Self { entries: entries.into(), ..Self::default() }
    }
}
