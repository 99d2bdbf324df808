//! The dotted paths of replacements: `spec.containers.[name=app].args.0`.

mod lenience;
mod make;
mod visit;

use std::fmt;

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{ErrorKind, MAX_DEPTH, Node, Span, Text, Value};

use crate::index::{Index, selected};
use crate::{Indexes, Pattern};
pub use visit::{ExactMatches, Visitor};

/// A path through maps and lists.
#[derive(Clone, Debug)]
pub struct FieldPath {
    text: Text,
    span: Span,
    segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
enum Segment {
    /// A key or, in a list, an index, `-` or `*`.
    Name(Text),
    /// `[field=value]`, or `[=value]` among scalars. A value is a pattern only in a target.
    Select { field: Text, value: Text, pattern: Result<Pattern> },
}

impl FieldPath {
    /// Splits `text` at dots, except those written `\.` or inside `[ ]`.
    pub fn parse(text: &str, span: Span) -> Result<Self> {
        Self::parse_with(".", text, span)
    }

    /// The same with another `separator`.
    pub fn parse_with(separator: &str, text: &str, span: Span) -> Result<Self> {
        let mut parts: Vec<String> = Vec::new();
        for piece in text.split(separator) {
            match parts.last_mut() {
                Some(last) if last.ends_with('\\') => {
                    last.pop();
                    last.extend([separator, piece]);
                }
                Some(last) if last.starts_with('[') && !last.ends_with(']') => {
                    last.extend([separator, piece])
                }
                _ => parts.push(piece.to_owned()),
            }
        }
        if parts.len() > MAX_DEPTH {
            return Err(ErrorKind::Depth.at(span).into());
        }
        let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
        Ok(Self { text: text.into(), span, segments: parts.map(|part| Segment::parse(part, span)).collect() })
    }

    /// Where the path was written.
    pub fn span(&self) -> Span {
        self.span
    }

    /// How many steps it takes.
    pub fn depth(&self) -> usize {
        self.segments.len()
    }

    /// Whether the path names the field at the end of `keys`, or a map that it lies in.
    pub fn leads_to(&self, keys: &[&str]) -> bool {
        let is_key =
            |(segment, key): (&Segment, &&str)| matches!(segment, Segment::Name(name) if name == key);
        self.segments.len() <= keys.len() && self.segments.iter().zip(keys).all(is_key)
    }

    /// The path as it is written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether its first step is the field `key`.
    pub fn starts_with(&self, key: &str) -> bool {
        matches!(self.segments.first(), Some(Segment::Name(name)) if name == key)
    }

    /// Its steps, if they are all names.
    pub fn keys(&self) -> Option<Vec<&Text>> {
        let names = self.segments.iter();
        names.map(|segment| if let Segment::Name(name) = segment { Some(name) } else { None }).collect()
    }

    /// Whether its first step can only be taken in a list.
    pub fn starts_at_item(&self) -> bool {
        self.segments.first().is_some_and(Segment::wants_list)
    }

    /// The same steps from the first item of a list.
    pub fn in_first_item(&self) -> Self {
        self.part(&[&[Segment::Name("0".into())], &self.segments[..]].concat())
    }

    /// The path with its dots taken as parts of one key.
    pub fn as_one_key(&self) -> Self {
        let steps: Vec<String> = self.segments.iter().map(Segment::to_string).collect();
        self.part(&[Segment::Name(steps.join(".").into())])
    }

    /// The value that the path names as a source: `[field=value]` is the first exact match.
    pub fn find<'n>(&self, root: &'n Node) -> Result<&'n Node> {
        self.find_with(root, &mut Indexes::default())
    }

    /// Like [`find`](Self::find), for one of many lookups in an object.
    pub fn find_with<'n>(&self, root: &'n Node, indexes: &mut Indexes) -> Result<&'n Node> {
        self.segments.iter().try_fold(root, |node, segment| {
            segment.find(node, indexes).ok_or_else(|| self.absent(segment, node))
        })
    }

    /// The path with an index for each item that it picks in `root`, so that it names the same field after a write.
    #[must_use]
    pub fn pinned(&self, root: &Node, indexes: &mut Indexes) -> Self {
        let (mut node, mut pinned) = (root, self.clone());
        for segment in &mut pinned.segments {
            let place = indexes.read(node, |index| segment.place(node, index));
            let Some((at, child)) = place.and_then(|at| Some((at, node.child(at)?))) else { break };
            if node.as_list().is_some() {
                *segment = Segment::Name(at.to_string().into());
            }
            node = child;
        }
        pinned
    }

    /// If the path leads into a scalar before it ends: the path to the scalar, and the rest.
    pub fn split_at_scalar(&self, root: &Node, indexes: &mut Indexes) -> Option<(Self, Self)> {
        let (mut node, mut length) = (root, 0);
        while node.as_scalar().is_none() {
            node = self.segments.get(length)?.find(node, indexes)?;
            length += 1;
        }
        let (outer, inner) = self.segments.split_at(length);
        (node.text().is_some() && !inner.is_empty()).then(|| (self.part(outer), self.part(inner)))
    }

    fn part(&self, segments: &[Segment]) -> Self {
        Self { text: self.text.clone(), span: self.span, segments: segments.to_vec() }
    }

    /// The value that [`find`](Self::find) gives, to change.
    pub fn find_mut<'n>(&self, root: &'n mut Node) -> Option<&'n mut Node> {
        self.segments.iter().try_fold(root, |node, segment| {
            let at = segment.place(node, &mut Index::default())?;
            node.child_mut(at)
        })
    }

    fn absent(&self, segment: &Segment, node: &Node) -> Diagnostic {
        let error = Diagnostic::error(self.span, format!("cannot find `{segment}` in the path `{self}`"));
        match (segment, &node.value) {
            (Segment::Name(name), Value::Map(map)) => {
                error.suggest(name, map.iter().map(|entry| entry.key.as_str()))
            }
            (Segment::Select { field, value, .. }, Value::List(list)) => {
                error.suggest(value, list.iter().filter_map(|item| item.text_at(&[field])))
            }
            (_, Value::List(list)) => error.related(node.span, format!("this list has {} items", list.len())),
            _ => error.related(node.span, format!("this is {}", node.describe())),
        }
    }
}

impl Segment {
    fn parse(text: &str, span: Span) -> Self {
        let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            return Self::Name(text.into());
        };
        match inner.split_once('=') {
            Some((field, value)) => Self::Select {
                field: field.into(),
                value: value.into(),
                pattern: Pattern::anywhere(value, span),
            },
            None => Self::Name(inner.into()),
        }
    }

    fn place(&self, node: &Node, index: &mut Index) -> Option<usize> {
        match (self, &node.value) {
            (Self::Name(name), Value::Map(_)) => index.position(node, name),
            (Self::Name(name), Value::List(list)) if name == "-" => list.len().checked_sub(1),
            (Self::Name(name), Value::List(list)) => name.parse().ok().filter(|&at| at < list.len()),
            (Self::Select { field, value, .. }, Value::List(list)) => {
                let is_it =
                    |&at: &usize| selected(&list[at], field).is_some_and(|scalar| scalar.text == *value);
                index.items_with(node, field, value).into_iter().find(is_it)
            }
            _ => None,
        }
    }

    fn find<'n>(&self, node: &'n Node, indexes: &mut Indexes) -> Option<&'n Node> {
        node.child(indexes.read(node, |index| self.place(node, index))?)
    }

    fn may_name_several(&self) -> bool {
        match self {
            Self::Name(name) => name == "*",
            Self::Select { .. } => true,
        }
    }

    /// Whether `node` has the shape that kustomize expects where it takes this step.
    fn fits(&self, node: &Node) -> bool {
        match (self, &node.value) {
            (_, Value::Scalar(_)) => false,
            (Self::Name(name), Value::List(_)) if name == "-" => true,
            (_, Value::List(_)) => self.wants_list(),
            (_, Value::Map(_)) => !self.wants_list(),
        }
    }

    fn wants_list(&self) -> bool {
        match self {
            Self::Name(name) => name == "*" || name.parse::<usize>().is_ok(),
            Self::Select { .. } => true,
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Select { field, value, .. } => write!(f, "[{field}={value}]"),
        }
    }
}
