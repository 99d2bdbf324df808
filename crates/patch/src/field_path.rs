//! The dotted paths of replacements: `spec.containers.[name=app].args.0`.

use std::borrow::Cow;
use std::fmt;

use krustomize_compat::Code;
use krustomize_yaml::{ErrorKind, List, MAX_DEPTH, Map, Node, Scalar, Span, Style, Text, Value};

use crate::{Effects, Error, Pattern};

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
    Select { field: Text, value: Text, pattern: Result<Pattern, Error> },
}

/// How a target field came to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Found {
    /// The object had it.
    Existing,
    /// It was made just now.
    Created,
}

type Visit<'v, 'a> = dyn FnMut(&mut Node, Found, &mut Effects<'a>) -> Result<(), Error> + 'v;

impl FieldPath {
    /// Splits `text` at dots, except those written `\.` or inside `[ ]`.
    pub fn parse(text: &str, span: Span) -> Result<Self, Error> {
        let mut parts: Vec<String> = Vec::new();
        for piece in text.split('.') {
            match parts.last_mut() {
                Some(last) if last.ends_with('\\') => {
                    last.pop();
                    last.extend([".", piece]);
                }
                Some(last) if last.starts_with('[') && !last.ends_with(']') => last.extend([".", piece]),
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

    /// Whether the path names the field at the end of `keys`, or a map that it lies in.
    pub fn leads_to(&self, keys: &[&str]) -> bool {
        let is_key =
            |(segment, key): (&Segment, &&str)| matches!(segment, Segment::Name(name) if name == key);
        self.segments.len() <= keys.len() && self.segments.iter().zip(keys).all(is_key)
    }

    /// The value that the path names as a source: `[field=value]` is the first exact match.
    pub fn find<'n>(&self, root: &'n Node) -> Result<&'n Node, Error> {
        self.segments
            .iter()
            .try_fold(root, |node, segment| segment.find(node).ok_or_else(|| self.absent(segment, node)))
    }

    /// If the path leads into a scalar before it ends: the path to the scalar, and the rest.
    pub fn split_at_scalar(&self, root: &Node) -> Option<(Self, Self)> {
        let (mut node, mut length) = (root, 0);
        while node.as_scalar().is_none() {
            node = self.segments.get(length)?.find(node)?;
            length += 1;
        }
        let part = |segments: &[Segment]| Self {
            text: self.text.clone(),
            span: self.span,
            segments: segments.to_vec(),
        };
        let (outer, inner) = self.segments.split_at(length);
        (node.text().is_some() && !inner.is_empty()).then(|| (part(outer), part(inner)))
    }

    /// The value that [`find`](Self::find) gives, to change.
    pub fn find_mut<'n>(&self, root: &'n mut Node) -> Option<&'n mut Node> {
        self.segments.iter().try_fold(root, |node, segment| {
            let at = segment.place(node)?;
            match &mut node.value {
                Value::Map(map) => Some(&mut map.entries_mut()[at].value),
                Value::List(list) => Some(&mut list.items_mut()[at]),
                Value::Scalar(_) => None,
            }
        })
    }

    /// Calls `visit` on each field that the path names as a target. It is an error if there is none.
    ///
    /// `*` is every item, and `[field=value]` every item that contains a match of the pattern.
    pub fn for_each<'a>(
        &self,
        root: &mut Node,
        create: bool,
        effects: &mut Effects<'a>,
        visit: &mut Visit<'_, 'a>,
    ) -> Result<(), Error> {
        let mut walk = Walk { path: self, create, effects, visit, found: false, miss: None };
        walk.step(root, &self.segments, Found::Existing)?;
        match walk.miss.filter(|_| !walk.found) {
            Some(error) if error.help.is_none() && !create => {
                Err(error.help("`options: {create: true}` adds a missing field"))
            }
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    fn absent(&self, segment: &Segment, node: &Node) -> Error {
        let error = Error::new(self.span, format!("`{self}` finds nothing at `{segment}`"));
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

    fn place(&self, node: &Node) -> Option<usize> {
        match (self, &node.value) {
            (Self::Name(name), Value::Map(map)) => map.position(name),
            (Self::Name(name), Value::List(list)) if name == "-" => list.len().checked_sub(1),
            (Self::Name(name), Value::List(list)) => name.parse().ok().filter(|&at| at < list.len()),
            (Self::Select { field, value, .. }, Value::List(list)) => {
                list.iter().position(|item| selected(item, field).is_some_and(|scalar| scalar.text == *value))
            }
            _ => None,
        }
    }

    fn find<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        node.children().nth(self.place(node)?)
    }

    fn wants_list(&self) -> bool {
        match self {
            Self::Name(name) => name == "*" || name.parse::<usize>().is_ok(),
            Self::Select { .. } => true,
        }
    }
}

fn selected<'n>(item: &'n Node, field: &str) -> Option<&'n Scalar> {
    if field.is_empty() { item.as_scalar() } else { item.as_map()?.get(field)?.as_scalar() }
}

/// The text that a target's pattern is tried on. In kustomize it includes the quotes.
fn as_written(scalar: &Scalar) -> Cow<'_, str> {
    match scalar.style {
        Style::Double => format!("\"{}\"", scalar.text).into(),
        Style::Single => format!("'{}'", scalar.text).into(),
        _ => scalar.text.as_str().into(),
    }
}

struct Walk<'w, 'v, 'a> {
    path: &'w FieldPath,
    create: bool,
    effects: &'w mut Effects<'a>,
    visit: &'w mut Visit<'v, 'a>,
    found: bool,
    /// The first place where the path found nothing.
    miss: Option<Error>,
}

impl Walk<'_, '_, '_> {
    fn step(&mut self, node: &mut Node, segments: &[Segment], found: Found) -> Result<(), Error> {
        let Some((segment, rest)) = segments.split_first() else {
            self.found = true;
            return (self.visit)(node, found, self.effects);
        };
        let span = self.path.span;
        if node.is_null() && self.create {
            if found == Found::Existing {
                self.effects.note(Code::NullAsAbsent, node.span, "a replacement writes below this null");
            }
            let empty: Value =
                if segment.wants_list() { List::default().into() } else { Map::default().into() };
            *node = Node::new(empty, span);
        }
        let before = node.children().count();
        let places = self.places(node, segment)?;
        if places.is_empty() && self.miss.is_none() {
            self.miss = Some(self.path.absent(segment, node));
        }
        for at in places {
            let found = if at < before { Found::Existing } else { Found::Created };
            match &mut node.value {
                Value::Map(map) => self.step(&mut map.entries_mut()[at].value, rest, found)?,
                Value::List(list) => self.step(&mut list.items_mut()[at], rest, found)?,
                Value::Scalar(_) => {}
            }
        }
        Ok(())
    }

    /// The children of `node` that `segment` names, after adding one if that is called for.
    fn places(&mut self, node: &mut Node, segment: &Segment) -> Result<Vec<usize>, Error> {
        let span = self.path.span;
        let count = node.children().count();
        let places: Vec<usize> = match (segment, node.as_list()) {
            (Segment::Name(name), Some(_)) if name == "*" => (0..count).collect(),
            (Segment::Select { field, pattern, .. }, Some(list)) => {
                let pattern = pattern.as_ref().map_err(Error::clone)?;
                let matches =
                    |&at: &usize| selected(&list[at], field).is_some_and(|s| pattern.matches(&as_written(s)));
                (0..count).filter(matches).collect()
            }
            _ => segment.place(node).into_iter().collect(),
        };
        if !places.is_empty() || !self.create {
            return Ok(places);
        }
        match (segment, &mut node.value) {
            (Segment::Name(name), Value::Map(map)) => map.insert(name, Node::null(span)),
            (Segment::Name(name), Value::List(list)) if name.parse() == Ok(count) => {
                list.push(Node::null(span))
            }
            (Segment::Select { field, value, .. }, Value::List(list)) => {
                if value.starts_with('^') || value.ends_with('$') {
                    self.effects.note(
                        Code::NoCrash,
                        span,
                        format!("an item is made for the pattern `{value}`"),
                    );
                }
                // The item that `^name$` asks for is called `name`.
                let value = value.strip_prefix('^').unwrap_or(value);
                let value = Node::new(Scalar::plain(value.strip_suffix('$').unwrap_or(value)), span);
                list.push(if field.is_empty() { value } else { Node::map([(field.as_str(), value)], span) });
            }
            _ => return Ok(places),
        }
        Ok(vec![count])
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
