//! Follows every field of an object from one revision to the next.

use std::collections::BTreeMap;

use foldhash::HashMap;
use krustomize_core::Diagnostic;
use krustomize_formats::{Embedded, Storage};
use krustomize_patch::Indexes;
use krustomize_yaml::{Node, Sources, Span, Style, Text, to_json};

use super::Secrets;
use super::align::{align, list_key};
use crate::step::{Action, Blame, Segment, Write};

/// What stands in the place of a Secret's value.
pub const MASK: &str = "<secret>";

/// A field and everything that was ever below it.
#[derive(Default)]
pub(super) struct FieldHistory {
    /// When it was made, set or deleted. A change further down is an event of that field alone.
    pub(super) events: Vec<Event>,
    /// Its value, unless it is deleted.
    value: Option<Node>,
    /// Its last value as it may be shown.
    pub(super) shown: Option<Node>,
    pub(super) fields: BTreeMap<Text, FieldHistory>,
    /// The items of the last list that it was, in order.
    pub(super) items: Vec<FieldHistory>,
    /// The items that were dropped before that, and their last indexes.
    pub(super) dropped: Vec<(usize, FieldHistory)>,
    /// The field that tells it from the other items of its list.
    pub(super) key: Option<&'static str>,
    /// What is in it, if it is or was a file of a ConfigMap or a Secret.
    pub(super) file: Option<Box<FileHistory>>,
}

/// The keys of a file. They are looked at only by a path that leads into it.
#[derive(Default)]
pub(super) struct FileHistory {
    /// Nothing in it is masked.
    pub(super) root: FieldHistory,
    /// Whether none of its keys and values may be shown.
    pub(super) is_secret: bool,
    /// Why its last text cannot be read, if it cannot.
    pub(super) error: Option<Diagnostic>,
}

/// What the spans of the nodes that are replayed say.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spans {
    /// Who wrote each.
    OfObject,
    /// Where each is in a file that has been read anew.
    OfFile,
    /// Nothing, since nobody has written the file as it is. The value that holds it has this one.
    InValue(Span),
}

pub(super) struct Event {
    pub(super) revision: usize,
    pub(super) blame: Blame,
    /// As it may be shown, or nothing for a deletion.
    pub(super) value: Option<Node>,
}

/// One revision, being applied.
pub(super) struct Replay<'a> {
    pub(super) revision: usize,
    pub(super) action: &'a Action,
    pub(super) object: &'a Node,
    pub(super) secrets: Secrets,
    pub(super) sources: &'a Sources,
    pub(super) path: Vec<Segment>,
    /// For lookups in the action's patch.
    pub(super) indexes: Indexes,
    pub(super) spans: Spans,
}

fn is_leaf(node: &Node) -> bool {
    node.children().next().is_none()
}

/// Whether the value is written from the line below its key on.
fn starts_below(node: &Node) -> bool {
    !is_leaf(node)
        || node.as_scalar().is_some_and(|scalar| matches!(scalar.style, Style::Literal | Style::Folded))
}

impl FieldHistory {
    pub(super) fn is_present(&self) -> bool {
        self.value.is_some()
    }

    fn key_value(&self) -> Option<(&'static str, Node)> {
        Some((self.key?, self.shown.as_ref()?.get(self.key?)?.clone()))
    }
}

impl Replay<'_> {
    /// Takes `life` to `new`, whose key if it has one was written at `key`.
    pub(super) fn field(&mut self, history: &mut FieldHistory, new: Option<&Node>, key: Span) {
        let old = std::mem::replace(&mut history.value, new.cloned());
        let is_set = match (&old, new) {
            (None, None) => return,
            (Some(old), Some(new)) if old.shares(new) && !is_leaf(new) => return,
            (Some(old), Some(new)) if is_leaf(old) || is_leaf(new) => old != new || self.restates(old, new),
            (Some(old), Some(new)) => old.as_map().is_some() != new.as_map().is_some(),
            _ => true,
        };
        // The keys inside a secret value are a part of it.
        let opened = new.filter(|new| self.secrets == Secrets::Show || !new.marks().is_secret());
        let is_set = is_set || (opened.is_none() && old.as_ref() != new);
        self.fields(history, opened);
        self.items(history, opened);
        if let Some(new) = new {
            history.shown = Some(self.masked(history, new));
        }
        if is_set {
            self.file(history, new);
            let span = new.map(|new| match self.spans {
                Spans::InValue(span) => span,
                _ if old.is_none() && starts_below(new) => key.or(new.span),
                _ => new.span,
            });
            let write = Write { path: &self.path, old: old.as_ref(), new: span, object: self.object };
            let blame = self.action.blame(&write, self.sources, &mut self.indexes);
            history.events.push(Event {
                revision: self.revision,
                blame,
                value: new.and(history.shown.clone()),
            });
        }
    }

    /// Takes the keys of the file that the field may hold to those of its `new` text.
    fn file(&mut self, history: &mut FieldHistory, new: Option<&Node>) {
        let ([Segment::Key(field), Segment::Key(key)], Spans::OfObject) = (&self.path[..], self.spans) else {
            return;
        };
        let Some(storage) = Storage::of(self.object, field) else { return };
        let value = new.filter(|value| value.text().is_some_and(|text| Embedded::is_evident(key, text)));
        if value.is_none() && history.file.is_none() {
            return;
        }
        let file = history.file.get_or_insert_default();
        file.is_secret |= self.secrets == Secrets::Mask && value.is_some_and(Node::has_secret);
        let opened = value.map(|value| Embedded::open(key, value, storage, self.sources)).transpose();
        file.error = opened.as_ref().err().cloned();
        let embedded = opened.ok().flatten();
        self.spans = match embedded.as_ref().zip(value) {
            Some((embedded, value)) if !embedded.has_place() => Spans::InValue(value.span),
            _ => Spans::OfFile,
        };
        self.field(&mut file.root, embedded.as_ref().map(|embedded| embedded.file().tree()), Span::NONE);
        self.spans = Spans::OfObject;
    }

    /// Whether the step wrote the value that was there. It then owns it: editing the old line does nothing.
    fn restates(&self, old: &Node, new: &Node) -> bool {
        let only_names_its_item = match &self.path[..] {
            [.., Segment::Item(_, Some((key, _))), Segment::Key(field)] => field == key,
            [Segment::Key(field)] => field == "apiVersion" || field == "kind",
            _ => false,
        };
        self.spans == Spans::OfObject
            && old.span != new.span
            && !only_names_its_item
            && !self.action.rewrites_all()
    }

    fn masked(&self, history: &FieldHistory, new: &Node) -> Node {
        if self.secrets == Secrets::Show {
            return new.clone();
        }
        if new.marks().is_secret() && !new.is_null_or_empty() {
            return Node::string(MASK, new.span);
        }
        let mut items = history.items.iter();
        let masked = new.with_children(|entry, _| {
            let child = entry.map_or_else(|| items.next(), |entry| history.fields.get(&entry.key));
            child.and_then(|child| child.shown.clone())
        });
        masked.unwrap_or_else(|| new.clone())
    }

    fn below(&mut self, segment: Segment, history: &mut FieldHistory, new: Option<&Node>, key: Span) {
        self.path.push(segment);
        self.field(history, new, key);
        self.path.pop();
    }

    fn fields(&mut self, history: &mut FieldHistory, new: Option<&Node>) {
        let mut absent = std::mem::take(&mut history.fields);
        for entry in new.into_iter().flat_map(Node::entries) {
            let mut field = absent.remove(&entry.key).unwrap_or_default();
            self.below(Segment::Key(entry.key.clone()), &mut field, Some(&entry.value), entry.span);
            history.fields.insert(entry.key.clone(), field);
        }
        for (key, mut field) in absent {
            self.below(Segment::Key(key.clone()), &mut field, None, Span::NONE);
            history.fields.insert(key, field);
        }
    }

    fn items(&mut self, history: &mut FieldHistory, new: Option<&Node>) {
        let Some(new) = new.and_then(Node::as_list) else {
            for (at, item) in history.items.iter_mut().enumerate() {
                self.below(Segment::Item(at, item.key_value()), item, None, Span::NONE);
            }
            return;
        };
        let old: Vec<Option<&Node>> = history.items.iter().map(|item| item.value.as_ref()).collect();
        let key = list_key(&old, new);
        let pairs = align(&old, new, key);
        let mut old: Vec<Option<FieldHistory>> = history.items.drain(..).map(Some).collect();
        let kept: Vec<Option<FieldHistory>> = pairs.into_iter().map(|at| old[at?].take()).collect();
        for (at, mut item) in old.into_iter().enumerate().filter_map(|(at, item)| Some((at, item?))) {
            self.below(Segment::Item(at, item.key_value()), &mut item, None, Span::NONE);
            history.dropped.push((at, item));
        }
        // An item that is deleted and added again goes on with its history.
        let name = |(key, value): &(&'static str, Node)| (*key, to_json(value));
        let named = history.dropped.iter().enumerate().rev();
        let places: HashMap<_, usize> =
            named.filter_map(|(at, (_, item))| Some((name(&item.key_value()?), at))).collect();
        let mut dropped: Vec<_> = history.dropped.drain(..).map(Some).collect();
        for (at, (node, kept)) in new.iter().zip(kept).enumerate() {
            let key_value = key.and_then(|key| Some((key, node.get(key)?.clone())));
            let revived = || Some(dropped[*places.get(&name(key_value.as_ref()?))?].take()?.1);
            let mut item = kept.or_else(revived).unwrap_or_default();
            item.key = key;
            self.below(Segment::Item(at, key_value), &mut item, Some(node), Span::NONE);
            history.items.push(item);
        }
        history.dropped.extend(dropped.into_iter().flatten());
    }
}
