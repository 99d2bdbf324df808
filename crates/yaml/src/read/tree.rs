//! Makes nodes of what is scanned, expanding aliases and `<<` within the limits.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::cursor::Result;
use super::leaf::{Anchor, Leaf};
use super::properties::{Properties, Tag};
use super::stream::{Dialect, Oddity, Stream};
use crate::node::SCAN_LIMIT;
use crate::scalar::{is_word, old_bool};
use crate::{Entry, Error, ErrorKind, Extent, List, Map, Node, Scalar, Span, Style, Text, Type, Value, tidy};

/// After this many errors in a section, the rest would be noise.
const MOST_ERRORS: usize = 100;

/// A map whose end has not come yet.
pub(super) struct OpenMap {
    /// Where its entries start on the stack.
    start: usize,
    /// Whether a key is an unquoted `<<`.
    merges: bool,
}

pub(super) struct TreeBuilder {
    pub(super) dialect: Dialect,
    // Children wait on shared stacks, so that each collection is allocated once, at its final size.
    pub(super) entries: Vec<Entry>,
    pub(super) items: Vec<Node>,
    /// The node of each anchor once it has ended, and its extent once an alias has asked for that.
    anchors: Vec<Option<(Node, Option<Extent>)>>,
    pub(super) stream: Stream,
    /// The errors so far, if the caller wants to go on after them.
    pub(super) errors: Option<Vec<Error>>,
    /// Whether a repeated key is let pass in every dialect.
    pub(super) allows_repeats: bool,
}

impl TreeBuilder {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            entries: Vec::with_capacity(16),
            items: Vec::new(),
            anchors: Vec::new(),
            stream: Stream::default(),
            errors: None,
            allows_repeats: false,
        }
    }

    pub(super) fn add_oddity(&mut self, oddity: Oddity, span: Span) {
        self.stream.oddities.push((oddity, span));
    }

    /// Keeps `error` if reading is to go on after it, and otherwise fails with it.
    #[cold]
    pub(super) fn report(&mut self, error: Error) -> Result<()> {
        let is_limit = matches!(error.kind, ErrorKind::Depth | ErrorKind::Expansion);
        match &mut self.errors {
            Some(errors) if !is_limit && errors.len() + 1 < MOST_ERRORS => errors.push(error),
            _ => return Err(error.into()),
        }
        Ok(())
    }

    /// The node of a value that lies in `depth` collections.
    #[inline(always)]
    pub(super) fn value(
        &mut self,
        leaf: Leaf,
        properties: Properties,
        span: Span,
        depth: usize,
    ) -> Result<Node> {
        if properties.is_empty() && leaf.alias.is_none() {
            return Ok(Node::new(self.untagged_value(leaf), span));
        }
        self.node(leaf, properties, span, depth, Self::untagged_value)
    }

    #[inline(always)]
    fn untagged_value(&self, leaf: Leaf) -> Scalar {
        if is_word(&leaf.text) {
            return Scalar { style: leaf.style, ..Scalar::new(leaf.text, Type::Str) };
        }
        self.typed_value(leaf.text, leaf.style)
    }

    #[inline(never)]
    fn typed_value(&self, text: Text, style: Style) -> Scalar {
        let scalar = untagged(text, style);
        if self.dialect != Dialect::Config || scalar.is_quoted() {
            return scalar;
        }
        match old_bool(&scalar.text) {
            Some(value) => Scalar::new(if value { "true" } else { "false" }, Type::Bool),
            None if scalar.ty == Type::Timestamp => Scalar::new(scalar.text, Type::Str),
            None => scalar,
        }
    }

    /// The text and the place of a key of `map`.
    #[inline(always)]
    pub(super) fn key(
        &mut self,
        map: &mut OpenMap,
        leaf: Leaf,
        properties: Properties,
        span: Span,
        depth: usize,
    ) -> Result<(Text, Span)> {
        // Nearly every key is a bare word, which needs no node on its way into the map.
        if is_word(&leaf.text) && properties.is_empty() {
            return Ok((leaf.text, span));
        }
        let node = self.node(leaf, properties, span, depth, |_, leaf| untagged(leaf.text, leaf.style))?;
        self.key_of(map, node)
    }

    pub(super) fn key_of(&mut self, map: &mut OpenMap, node: Node) -> Result<(Text, Span)> {
        let Value::Scalar(key) = node.value else { return Err(ErrorKind::ComplexKey.at(node.span).into()) };
        match (key.ty, key.style, key.text.as_bytes()) {
            (Type::Str, Style::Plain, b"<<") => map.merges = self.dialect != Dialect::Embedded,
            (Type::Str, Style::Plain, [0xc2, 0xa0, ..]) => self.add_oddity(Oddity::NoBreakIndent, node.span),
            (Type::Str, _, b"<<") => self.add_oddity(Oddity::BeyondKustomize, node.span),
            (Type::Str, ..) => {}
            _ => self.add_oddity(Oddity::NonStringKey, node.span),
        }
        Ok((key.text, node.span))
    }

    #[inline(never)]
    fn node(
        &mut self,
        leaf: Leaf,
        properties: Properties,
        span: Span,
        depth: usize,
        untagged: fn(&Self, Leaf) -> Scalar,
    ) -> Result<Node> {
        if leaf.alias.is_some() && !properties.is_empty() {
            return Err(ErrorKind::Syntax("an alias cannot have an anchor or a tag".into()).at(span).into());
        }
        // In an annotation or a generator's data, kustomize leaves it undecoded.
        if properties.tag == Some(Tag::Binary) {
            self.add_oddity(Oddity::BeyondKustomize, span);
        }
        let scalar = match (leaf.alias, properties.tag) {
            _ if self.dialect == Dialect::Embedded => untagged(self, leaf),
            (Some(anchor), _) => return self.alias(anchor, span, depth),
            (None, None | Some(Tag::Any)) => untagged(self, leaf),
            (None, Some(tag)) => match tagged(&leaf, tag) {
                Ok(scalar) => scalar,
                Err(kind) => self.report(kind.at(span)).map(|()| untagged(self, leaf))?,
            },
        };
        let node = Node::new(scalar, span);
        self.define(properties.anchor, &node);
        Ok(node)
    }

    #[inline(always)]
    pub(super) fn define(&mut self, anchor: Option<Anchor>, node: &Node) {
        if let Some(anchor) = anchor {
            self.anchors.resize(self.anchors.len().max(anchor.get()), None);
            self.anchors[anchor.get() - 1] = Some((node.clone(), None));
        }
    }

    fn alias(&mut self, anchor: Anchor, span: Span, depth: usize) -> Result<Node> {
        // The scanner has refused unknown anchors, so one that is missing here is still open.
        let Some(Some((node, extent))) = self.anchors.get_mut(anchor.get() - 1) else {
            return Err(ErrorKind::RecursiveAlias.at(span).into());
        };
        let known = match *extent {
            Some(known) => known,
            None => *extent.insert(node.extent().map_err(|kind| kind.at(span))?),
        };
        self.stream.expansion.add(known, depth).map_err(|kind| kind.at(span))?;
        Ok(node.clone())
    }

    /// The list of the items from `start` on.
    #[inline]
    pub(super) fn close_list(&mut self, start: usize, flow: bool) -> List {
        let mut list = List::from(self.items.split_off(start));
        list.flow = flow;
        list
    }

    #[inline]
    pub(super) fn open_map(&self) -> OpenMap {
        OpenMap { start: self.entries.len(), merges: false }
    }

    /// The map of the entries since `open`, each of which lies in `depth` collections.
    #[inline]
    pub(super) fn close_map(&mut self, open: OpenMap, flow: bool, depth: usize) -> Result<Map> {
        let mut map = if open.merges || repeats_a_key(&self.entries[open.start..]) {
            self.resolve_keys(&open)?
        } else {
            self.entries.split_off(open.start).into()
        };
        map.flow = flow;
        if matches!(self.dialect, Dialect::Resource | Dialect::Lenient) {
            tidy::note(&mut map, depth - 1);
        }
        Ok(map)
    }

    #[cold]
    fn resolve_keys(&mut self, open: &OpenMap) -> Result<Map> {
        let mut map = UniqueEntries::default();
        let mut seen: HashMap<Text, Span> = HashMap::new();
        for entry in self.entries.split_off(open.start) {
            if open.merges && entry.key == "<<" {
                // In a resource the map's own keys win wherever they are; elsewhere the later key does.
                for merged in self.merged_entries(&entry.value)? {
                    map.set(merged, self.dialect == Dialect::Config);
                }
                continue;
            }
            let count = seen.len();
            let first = *seen.entry(entry.key.clone()).or_insert(entry.span);
            match ((seen.len() == count).then_some(first), self.dialect) {
                (None, _) => map.set(entry, true),
                (Some(_), Dialect::Config) => {
                    self.add_oddity(Oddity::RepeatedKey, entry.span);
                    map.set(entry, true);
                }
                (Some(first), dialect) if dialect == Dialect::Lenient || self.allows_repeats => {
                    self.stream.repeats.push((first, entry));
                }
                (Some(first), _) => {
                    self.report(ErrorKind::RepeatedKey { key: entry.key, first }.at(entry.span))?;
                }
            }
        }
        Ok(map.entries.into())
    }

    /// What the value of a `<<` key contributes. Among several maps the earliest wins.
    fn merged_entries(&mut self, value: &Node) -> Result<Vec<Entry>> {
        let mut merged = UniqueEntries::default();
        for node in value.as_list().map_or(std::slice::from_ref(value), |list| list) {
            if node.as_map().is_none() {
                self.report(ErrorKind::BadMerge.at(node.span))?;
            }
            for entry in node.entries() {
                merged.set(entry.clone(), false);
            }
        }
        Ok(merged.entries)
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

#[inline]
fn repeats_a_key(entries: &[Entry]) -> bool {
    if entries.len() > SCAN_LIMIT {
        return entries.iter().map(|entry| entry.key.as_str()).collect::<HashSet<_>>().len() < entries.len();
    }
    (1..entries.len()).any(|at| entries[..at].iter().any(|earlier| earlier.key == entries[at].key))
}

#[inline(always)]
fn untagged(text: Text, style: Style) -> Scalar {
    let ty = if style == Style::Plain { Type::of(&text) } else { Type::Str };
    Scalar { style, ..Scalar::new(text, ty) }
}

fn tagged(Leaf { text, style, .. }: &Leaf, tag: Tag) -> std::result::Result<Scalar, ErrorKind> {
    let string = |text: Text| Scalar { style: *style, ..Scalar::new(text, Type::Str) };
    let Tag::Type(wanted) = tag else {
        let bytes = BASE64_STANDARD.decode(text.replace("\n", "")).or(Err(ErrorKind::BadTag("binary")))?;
        return Ok(string(String::from_utf8_lossy(&bytes).into()));
    };
    let name = match (wanted, Type::of(text)) {
        (Type::Str, _) => {
            let mut string = string(text.clone());
            string.marks.set_tagged(string.needs_quotes());
            return Ok(string);
        }
        (Type::Float, Type::Int) => return Ok(Scalar::new(text, wanted)),
        (_, found) if found == wanted => return Ok(Scalar::new(text, wanted)),
        (Type::Null, _) => "null",
        (Type::Bool, _) => "bool",
        (Type::Int, _) => "int",
        (Type::Float, _) => "float",
        (Type::Timestamp, _) => "timestamp",
    };
    Err(ErrorKind::BadTag(name))
}
