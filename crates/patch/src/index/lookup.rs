//! Finds the children of one large map or list, and keeps up with changes to it.

use std::collections::VecDeque;

use foldhash::HashMap;
use krustomize_core::schema::MOST_FIELDS;
use krustomize_yaml::{Node, Scalar, Text, Value};

use crate::NameIndex;

/// How many lookups scan a collection before it is worth a table.
const SCANS: usize = 8;

/// A longer text has too many suffixes to file, and is a candidate for every search.
const LONGEST_FILED: usize = 128;

/// Names a child while others come and go. Children are numbered in order, with room between them.
type Id = i64;
const ROOM: Id = 1 << 32;

pub(crate) fn is_large(node: &Node) -> bool {
    child_count(node) > MOST_FIELDS
}

pub(crate) fn child_count(node: &Node) -> usize {
    node.entries().len() + node.items().len()
}

/// What `[field=value]` compares in `item`. An empty `field` is the item itself.
pub(crate) fn selected<'n>(item: &'n Node, field: &str) -> Option<&'n Scalar> {
    if field.is_empty() { item.as_scalar() } else { item.as_map()?.get(field)?.as_scalar() }
}

/// The index of one collection. It may list a child that no longer fits, so what it gives has to be checked.
#[derive(Debug, Default)]
pub(crate) struct Index {
    scans: usize,
    /// Those of the children, once there is a table.
    ids: VecDeque<Id>,
    tables: Vec<Table>,
}

/// A map's entries by key, or a list's items by the text of one field.
#[derive(Debug, Default)]
struct Table {
    field: Text,
    by_text: HashMap<Text, Vec<Id>>,
    /// Made for the first search within the texts.
    suffixes: Option<Suffixes>,
}

#[derive(Debug, Default)]
struct Suffixes {
    filed: NameIndex<Vec<Text>>,
    long: Vec<Text>,
}

impl Index {
    /// The place of `key` in the map `node`.
    pub(crate) fn position(&mut self, node: &Node, key: &str) -> Option<usize> {
        let map = node.as_map()?;
        let Some((table, ids)) = self.table(node, "") else { return map.position(key) };
        let mut places = table.by_text.get(key)?.iter().filter_map(|id| ids.binary_search(id).ok());
        places.find(|&at| map[at].key == key)
    }

    /// The places, in order, of the items of `list` whose `field` may be `text`.
    pub(crate) fn items_with(&mut self, list: &Node, field: &str, text: &str) -> Vec<usize> {
        match self.table(list, field) {
            Some((table, ids)) => places(ids, table.by_text.get(text)),
            None => (0..list.items().len()).collect(),
        }
    }

    /// The places, in order, of the items of `list` whose `field` may contain `dotted`, where a dot is any character.
    pub(crate) fn items_containing(&mut self, list: &Node, field: &str, dotted: &str) -> Vec<usize> {
        let Some((Table { by_text, suffixes, .. }, ids)) = self.table(list, field) else {
            return (0..list.items().len()).collect();
        };
        let suffixes = suffixes.get_or_insert_with(|| {
            let mut suffixes = Suffixes::default();
            for text in by_text.keys() {
                suffixes.enter(text);
            }
            suffixes
        });
        let texts = suffixes.filed.starting_like(dotted).into_iter().flatten().chain(&suffixes.long);
        places(ids, texts.filter_map(|text| by_text.get(text)))
    }

    /// Catches up with a change to the child at `at`.
    pub(crate) fn changed(&mut self, node: &Node, at: usize) {
        if let Some(&id) = self.ids.get(at) {
            for table in &mut self.tables {
                table.enter(node, at, id);
            }
        }
    }

    /// Catches up with the insertion of the child at `at`.
    pub(crate) fn inserted(&mut self, node: &Node, at: usize) {
        if self.tables.is_empty() {
            return;
        }
        let id = match (at.checked_sub(1).and_then(|before| self.ids.get(before)), self.ids.get(at)) {
            (Some(before), Some(after)) if after - before < 2 => return *self = Self::default(),
            (Some(before), Some(after)) => before.midpoint(*after),
            (Some(last), None) => last + ROOM,
            (None, first) => first.map_or(0, |first| first - ROOM),
        };
        self.ids.insert(at, id);
        self.changed(node, at);
    }

    /// Removes the children at `places`, which are in order, from `node` and from the index.
    pub(crate) fn remove(&mut self, node: &mut Node, places: &[usize]) {
        let keeps = || {
            let (mut doomed, mut at) = (places.iter().peekable(), 0);
            move || {
                at += 1;
                doomed.next_if_eq(&&(at - 1)).is_none()
            }
        };
        let (mut keeps_child, mut keeps_id) = (keeps(), keeps());
        match (&mut node.value, places) {
            (Value::Scalar(_), _) | (_, []) => return,
            (Value::List(list), &[only]) => drop(list.remove(only)),
            (Value::Map(map), &[only]) => drop(map.remove(&map[only].key.clone())),
            (Value::List(list), _) => list.retain(|_| keeps_child()),
            (Value::Map(map), _) => map.retain(|_| keeps_child()),
        }
        match places {
            &[only] => drop(self.ids.remove(only)),
            _ => self.ids.retain(|_| keeps_id()),
        }
    }

    /// The table for `field`, unless a scan does as well.
    fn table(&mut self, node: &Node, field: &str) -> Option<(&mut Table, &VecDeque<Id>)> {
        self.scans += 1;
        if self.scans <= SCANS || !is_large(node) {
            return None;
        }
        if self.tables.is_empty() {
            self.ids = (0..).map(|nth| nth * ROOM).take(child_count(node)).collect();
        }
        let at = self.tables.iter().position(|table| table.field == field).unwrap_or_else(|| {
            let mut table = Table { field: field.into(), ..Table::default() };
            for (at, &id) in self.ids.iter().enumerate() {
                table.enter(node, at, id);
            }
            self.tables.push(table);
            self.tables.len() - 1
        });
        Some((&mut self.tables[at], &self.ids))
    }
}

fn places<'t>(ids: &VecDeque<Id>, found: impl IntoIterator<Item = &'t Vec<Id>>) -> Vec<usize> {
    let mut places: Vec<usize> =
        found.into_iter().flatten().filter_map(|id| ids.binary_search(id).ok()).collect();
    places.sort_unstable();
    places.dedup();
    places
}

impl Table {
    fn enter(&mut self, node: &Node, at: usize, id: Id) {
        let key = node.entries().get(at).map(|entry| &entry.key);
        let Some(text) = key.or_else(|| Some(&selected(node.items().get(at)?, &self.field)?.text)) else {
            return;
        };
        let ids = self.by_text.entry(text.clone()).or_default();
        if ids.is_empty()
            && let Some(suffixes) = &mut self.suffixes
        {
            suffixes.enter(text);
        }
        if let Err(place) = ids.binary_search(&id) {
            ids.insert(place, id);
        }
    }
}

impl Suffixes {
    fn enter(&mut self, text: &Text) {
        if text.len() > LONGEST_FILED {
            return self.long.push(text.clone());
        }
        for (start, _) in text.char_indices() {
            self.filed.entry(&text[start..]).push(text.clone());
        }
    }
}
