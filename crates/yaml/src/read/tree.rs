//! Builds nodes from parser events, expanding aliases and `<<` within the limits.

use std::ops::Range;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Dialect, Oddity, Stream};
use crate::node::SCAN_LIMIT;
use crate::scalar::old_bool;
use crate::{
    Entry, Error, ErrorKind, Extent, List, MAX_DEPTH, Map, Node, Scalar, Span, Style, Text, Type, Value,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    List,
    Map,
}

/// A collection whose end has not come yet.
struct OpenCollection {
    shape: Shape,
    flow: bool,
    anchor: usize,
    span: Span,
    /// Where its children start on the builder's stack of entries or items.
    start: usize,
    /// The key that is waiting for its value.
    key: Option<(Text, Span)>,
    /// Whether a key is an unquoted `<<`.
    merges: bool,
}

impl OpenCollection {
    fn wants_key(&self) -> bool {
        self.shape == Shape::Map && self.key.is_none()
    }
}

pub(super) struct TreeBuilder {
    dialect: Dialect,
    open: Vec<OpenCollection>,
    // Children wait on shared stacks, so that each collection is allocated once, at its final size.
    entries: Vec<Entry>,
    items: Vec<Node>,
    anchors: HashMap<usize, (Node, Option<Extent>)>,
    stream: Stream,
}

impl TreeBuilder {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            open: Vec::with_capacity(16),
            entries: Vec::with_capacity(32),
            items: Vec::new(),
            anchors: HashMap::new(),
            stream: Stream::default(),
        }
    }

    pub(super) fn add_oddity(&mut self, oddity: Oddity, span: Span) {
        self.stream.oddities.push((oddity, span));
    }

    pub(super) fn finish(self) -> Stream {
        self.stream
    }

    #[inline]
    pub(super) fn scalar(
        &mut self,
        text: &str,
        style: Style,
        tag: Option<&str>,
        anchor: usize,
        span: Span,
    ) -> Result<(), Error> {
        let ty = if style == Style::Plain { Type::of(text) } else { Type::Str };
        // Nearly every key is a bare word, which needs no node on its way into the map.
        if let (Type::Str, None, 0) = (ty, tag, anchor)
            && text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic)
            && let Some(open) = self.open.last_mut().filter(|open| open.wants_key())
        {
            open.key = Some((text.into(), span));
            return Ok(());
        }
        let mut scalar = match tag.filter(|_| self.dialect != Dialect::Embedded) {
            Some(tag) => tagged(text, tag).map_err(|kind| kind.at(span))?,
            None => Scalar::new(allocate_text(text), ty),
        };
        if scalar.ty == Type::Str {
            scalar.style = style;
        }
        if self.dialect == Dialect::Config && tag.is_none() && style == Style::Plain && !self.wants_key() {
            match old_bool(text) {
                Some(value) => scalar = Scalar::new(if value { "true" } else { "false" }, Type::Bool),
                None if scalar.ty == Type::Timestamp => scalar.ty = Type::Str,
                None => {}
            }
        }
        self.attach(Node::new(scalar, span), anchor)
    }

    pub(super) fn open(&mut self, shape: Shape, flow: bool, anchor: usize, span: Span) -> Result<(), Error> {
        if self.open.len() >= MAX_DEPTH {
            return Err(ErrorKind::Depth.at(span));
        }
        let start = if shape == Shape::Map { self.entries.len() } else { self.items.len() };
        self.open.push(OpenCollection { shape, flow, anchor, span, start, key: None, merges: false });
        Ok(())
    }

    pub(super) fn close(&mut self) -> Result<(), Error> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let node = match open.shape {
            Shape::List => {
                let mut list: List = self.items.drain(open.start..).collect();
                list.flow = open.flow;
                Node::new(list, open.span)
            }
            Shape::Map => {
                let mut map = self.take_map(&open)?;
                map.flow = open.flow;
                Node::new(map, open.span)
            }
        };
        self.attach(node, open.anchor)
    }

    pub(super) fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Error> {
        // The parser has refused unknown anchors, so one that is missing here is still open.
        let (node, extent) = self.anchors.get_mut(&anchor).ok_or(ErrorKind::RecursiveAlias.at(span))?;
        let known = match *extent {
            Some(known) => known,
            None => *extent.insert(node.extent().map_err(|kind| kind.at(span))?),
        };
        let node = node.clone();
        self.stream.expansion.add(known, self.open.len()).map_err(|kind| kind.at(span))?;
        self.attach(node, 0)
    }

    fn wants_key(&self) -> bool {
        self.open.last().is_some_and(OpenCollection::wants_key)
    }

    #[inline]
    fn attach(&mut self, node: Node, anchor: usize) -> Result<(), Error> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), None));
        }
        let Some(open) = self.open.last_mut() else {
            if !node.is_null() {
                self.stream.documents.push(node);
            }
            return Ok(());
        };
        if open.shape == Shape::List {
            self.items.push(node);
        } else if let Some((key, span)) = open.key.take() {
            self.entries.push(Entry { key, span, value: node });
        } else {
            let Value::Scalar(key) = node.value else { return Err(ErrorKind::ComplexKey.at(node.span)) };
            match (key.ty, key.style, key.text.as_bytes()) {
                (Type::Str, Style::Plain, b"<<") => open.merges = self.dialect != Dialect::Embedded,
                (Type::Str, Style::Plain, [0xc2, 0xa0, ..]) => {
                    self.stream.oddities.push((Oddity::NoBreakIndent, node.span));
                }
                (Type::Str, _, b"<<") => self.stream.oddities.push((Oddity::BeyondKustomize, node.span)),
                (Type::Str, ..) => {}
                _ => self.stream.oddities.push((Oddity::NonStringKey, node.span)),
            }
            open.key = Some((key.text, node.span));
        }
        Ok(())
    }

    fn take_map(&mut self, open: &OpenCollection) -> Result<Map, Error> {
        if !open.merges && !repeats_a_key(&self.entries[open.start..]) {
            return Ok(self.entries.drain(open.start..).collect());
        }
        let mut map = UniqueEntries::default();
        let written: Vec<Entry> = self.entries.drain(open.start..).collect();
        let mut seen: HashMap<Text, Span> = HashMap::new();
        for entry in written {
            if open.merges && entry.key == "<<" {
                // In a resource the map's own keys win wherever they are; elsewhere the later key does.
                for merged in merged_entries(&entry.value)? {
                    map.set(merged, self.dialect == Dialect::Config);
                }
                continue;
            }
            let count = seen.len();
            let first = *seen.entry(entry.key.clone()).or_insert(entry.span);
            match ((seen.len() == count).then_some(first), self.dialect) {
                (Some(first), Dialect::Lenient) => {
                    self.stream.repeats.push((first, entry));
                    continue;
                }
                (Some(first), Dialect::Resource | Dialect::Embedded) => {
                    return Err(ErrorKind::RepeatedKey { key: entry.key, first }.at(entry.span));
                }
                (Some(_), Dialect::Config) => self.stream.oddities.push((Oddity::RepeatedKey, entry.span)),
                (None, _) => {}
            }
            map.set(entry, true);
        }
        Ok(map.entries.into_iter().collect())
    }
}

/// Entries with unique keys, in the order of their first appearance.
#[derive(Default)]
struct UniqueEntries {
    entries: Vec<Entry>,
    places: HashMap<Text, usize>,
}

impl UniqueEntries {
    fn set(&mut self, entry: Entry, overwrite: bool) {
        let at = *self.places.entry(entry.key.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(at) {
            Some(old) if overwrite => *old = entry,
            Some(_) => {}
            None => self.entries.push(entry),
        }
    }
}

/// An allocator sets a region aside for each medium size that it sees, so embedded files such as
/// dashboards are kept in few sizes.
#[inline]
fn allocate_text(text: &str) -> Text {
    const MEDIUM: Range<usize> = 8 << 10..64 << 10;
    /// What a [`Text`] keeps before its bytes.
    const HEADER: usize = 2 * size_of::<usize>();
    if !MEDIUM.contains(&text.len()) {
        return text.into();
    }
    let mut stored = Text::with_capacity((HEADER + text.len()).next_power_of_two() - HEADER);
    stored.push_str(text);
    stored
}

/// What the value of a `<<` key contributes. Among several maps the earliest wins.
fn merged_entries(value: &Node) -> Result<Vec<Entry>, Error> {
    let mut merged = UniqueEntries::default();
    for node in value.as_list().map_or(std::slice::from_ref(value), |list| list) {
        for entry in node.as_map().ok_or(ErrorKind::BadMerge.at(node.span))?.iter() {
            merged.set(entry.clone(), false);
        }
    }
    Ok(merged.entries)
}

fn repeats_a_key(entries: &[Entry]) -> bool {
    if entries.len() <= SCAN_LIMIT {
        return (1..entries.len())
            .any(|at| entries[..at].iter().any(|earlier| earlier.key == entries[at].key));
    }
    entries.iter().map(|entry| entry.key.as_str()).collect::<HashSet<_>>().len() < entries.len()
}

/// A scalar with an explicit tag. Tags that YAML does not define give strings.
fn tagged(text: &str, tag: &str) -> Result<Scalar, ErrorKind> {
    let scalar = Scalar::plain(text);
    let (name, fits) = match tag {
        "null" => ("null", scalar.ty == Type::Null),
        "bool" => ("bool", scalar.ty == Type::Bool),
        "int" => ("int", scalar.ty == Type::Int),
        "float" if scalar.ty == Type::Int => return Ok(Scalar::new(text, Type::Float)),
        "float" => ("float", scalar.ty == Type::Float),
        "timestamp" => ("timestamp", scalar.ty == Type::Timestamp),
        "binary" => {
            let bytes =
                BASE64_STANDARD.decode(text.replace('\n', "")).or(Err(ErrorKind::BadTag("binary")))?;
            return Ok(Scalar::new(String::from_utf8_lossy(&bytes), Type::Str));
        }
        _ => return Ok(Scalar::new(text, Type::Str)),
    };
    if fits { Ok(scalar) } else { Err(ErrorKind::BadTag(name)) }
}
