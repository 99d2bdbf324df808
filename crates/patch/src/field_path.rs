//! The dotted paths of replacements: `spec.containers.[name=app].args.0`.

use std::borrow::Cow;
use std::fmt;

use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_yaml::{ErrorKind, List, MAX_DEPTH, Map, Node, Scalar, Span, Style, Text, Value};

use crate::{Differences, Effects, Found, Pattern, Theirs};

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

/// What is done to the fields that a path names as a target.
pub trait Visitor {
    /// Writes to `field`.
    fn field(&mut self, field: &mut Node, found: Found, effects: &mut Effects) -> Result<()>;

    /// Writes to what `rest` names inside the string `text`, and says whether there was such a thing.
    fn inside(&mut self, text: &mut Node, rest: &FieldPath, effects: &mut Effects) -> Result<bool>;
}

impl FieldPath {
    /// Splits `text` at dots, except those written `\.` or inside `[ ]`.
    pub fn parse(text: &str, span: Span) -> Result<Self> {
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

    /// Whether its first step is the field `key`.
    pub fn starts_with(&self, key: &str) -> bool {
        matches!(self.segments.first(), Some(Segment::Name(name)) if name == key)
    }

    /// The value that the path names as a source: `[field=value]` is the first exact match.
    pub fn find<'n>(&self, root: &'n Node) -> Result<&'n Node> {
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
        let (outer, inner) = self.segments.split_at(length);
        (node.text().is_some() && !inner.is_empty()).then(|| (self.part(outer), self.part(inner)))
    }

    fn part(&self, segments: &[Segment]) -> Self {
        Self { text: self.text.clone(), span: self.span, segments: segments.to_vec() }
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

    /// Shows `visitor` each field that the path names as a target. It is an error if there is none.
    ///
    /// `*` is every item. `[field=value]` is every item that has exactly this value or, if there is none,
    /// that contains a match of the pattern.
    pub fn visit<V: Visitor>(
        &self,
        root: &mut Node,
        create: bool,
        effects: &mut Effects,
        visitor: &mut V,
    ) -> Result<()> {
        let mut exact = Vec::new();
        // Only past a segment that can name several values may one list have the exact match and another not.
        if self.segments.iter().filter(|segment| segment.may_name_several()).count() > 1 {
            find_exact(root, &self.segments, &mut exact);
        }
        let mut walk = Walk { path: self, create, visitor, exact: &exact, found: false, miss: None };
        walk.step(root, &self.segments, Found::Existing, effects)?;
        match walk.miss.filter(|_| !walk.found) {
            Some(error) if error.help().is_none() && !create => {
                Err(error.with_help("`options: {create: true}` adds a missing field"))
            }
            Some(error) => Err(error),
            None => Ok(()),
        }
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

    /// If kustomize lacks the item at `at`, which this selects in `list`, then `create` now makes it there too.
    fn create_in_kustomize(&self, list: &mut Node, at: usize, differences: &Differences) {
        if let Self::Select { field, value, .. } = self
            && list.items().iter().skip(at).all(|item| differences.is_absent(item))
            && let Some(item) = list.as_list_mut().and_then(|list| list.items_mut().get_mut(at))
            && let Some(key) = item.get_mut(field).filter(|key| key.text() == Some(value))
        {
            differences.forget(key, |theirs| matches!(theirs, Theirs::Absent));
        }
    }

    fn may_name_several(&self) -> bool {
        match self {
            Self::Name(name) => name == "*",
            Self::Select { .. } => true,
        }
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

/// Adds the number of segments that follow each selector which some item matches exactly.
fn find_exact(node: &Node, segments: &[Segment], exact: &mut Vec<usize>) {
    let Some((segment, rest)) = segments.split_first() else { return };
    match (segment, node.as_list()) {
        (Segment::Name(name), Some(list)) if name == "*" => {
            for item in list.iter() {
                find_exact(item, rest, exact);
            }
        }
        (Segment::Select { field, value, pattern }, Some(list)) => {
            for (item, key) in list.iter().filter_map(|item| Some((item, selected(item, field)?))) {
                if key.text == *value && !exact.contains(&rest.len()) {
                    exact.push(rest.len());
                }
                if pattern.as_ref().is_ok_and(|pattern| pattern.matches(&as_written(key))) {
                    find_exact(item, rest, exact);
                }
            }
        }
        _ => {
            if let Some(child) = segment.find(node) {
                find_exact(child, rest, exact);
            }
        }
    }
}

struct Walk<'w, V> {
    path: &'w FieldPath,
    /// See [`find_exact`].
    exact: &'w [usize],
    create: bool,
    visitor: &'w mut V,
    found: bool,
    /// The first place where the path found nothing.
    miss: Option<Diagnostic>,
}

impl<V: Visitor> Walk<'_, V> {
    fn step(
        &mut self,
        node: &mut Node,
        segments: &[Segment],
        found: Found,
        effects: &mut Effects,
    ) -> Result<()> {
        let Some((segment, rest)) = segments.split_first() else {
            self.found = true;
            return self.visitor.field(node, found, effects);
        };
        if node.text().is_some() && self.visitor.inside(node, &self.path.part(segments), effects)? {
            self.found = true;
            return Ok(());
        }
        let span = self.path.span;
        if node.is_null() && self.create {
            if found == Found::Existing && !effects.differences.is_absent(node) {
                effects.note(Code::NullAsAbsent, node.span, "a replacement writes below this null");
            }
            let empty: Value =
                if segment.wants_list() { List::default().into() } else { Map::default().into() };
            *node = Node::new(empty, span);
        }
        let before = node.children().count();
        let (places, loose) = self.places(node, segment, self.exact.contains(&rest.len()), effects)?;
        if places.is_empty() && self.miss.is_none() {
            self.miss = Some(self.path.absent(segment, node));
        }
        if let ([only], []) = (&places[..], &loose[..])
            && self.create
        {
            segment.create_in_kustomize(node, *only, effects.differences);
        }
        let outside = effects.cursor.depth();
        effects.cursor.enter(node);
        let inside = effects.cursor.depth();
        for at in places {
            let found = if at < before { Found::Existing } else { Found::Created };
            match &mut node.value {
                Value::Map(map) => {
                    let entry = &mut map.entries_mut()[at];
                    effects.cursor.key(&entry.key);
                    self.step(&mut entry.value, rest, found, effects)?;
                }
                Value::List(list) => {
                    effects.cursor.item();
                    self.step(&mut list.items_mut()[at], rest, found, effects)?;
                }
                Value::Scalar(_) => {}
            }
            effects.cursor.back_to(inside);
        }
        for at in loose {
            if let Some(list) = node.as_list_mut() {
                effects.cursor.item();
                self.spare(&mut list.items_mut()[at], rest, effects);
                effects.cursor.back_to(inside);
            }
        }
        effects.cursor.back_to(outside);
        Ok(())
    }

    /// Marks what kustomize writes to an item that matches only loosely.
    fn spare(&mut self, item: &mut Node, rest: &[Segment], effects: &mut Effects) {
        let mut theirs = item.clone();
        let mut walk = Walk {
            path: self.path,
            exact: &[],
            create: self.create,
            visitor: self.visitor,
            found: false,
            miss: None,
        };
        if effects.aside(|effects| walk.step(&mut theirs, rest, Found::Existing, effects)).is_ok() {
            let reason = "kustomize also writes to the items whose value only contains the one in the path";
            effects.differences.compare(item, &theirs, Cause::new(Code::LooseMatch, self.path.span, reason));
        }
    }

    /// The children of `node` that `segment` names, after adding one if that is called for. Then the
    /// loose matches that an exact one excludes.
    fn places(
        &self,
        node: &mut Node,
        segment: &Segment,
        is_exact_elsewhere: bool,
        effects: &mut Effects,
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let count = node.children().count();
        let places: Vec<usize> = match (segment, node.as_list()) {
            (Segment::Name(name), Some(_)) if name == "*" => (0..count).collect(),
            (Segment::Select { field, value, pattern }, Some(list)) => {
                let pattern = pattern.as_ref().map_err(Diagnostic::clone)?;
                let matches =
                    |&at: &usize| selected(&list[at], field).is_some_and(|s| pattern.matches(&as_written(s)));
                let is_exact = |&at: &usize| selected(&list[at], field).is_some_and(|s| s.text == *value);
                let (exact, loose): (Vec<usize>, Vec<usize>) = (0..count).filter(matches).partition(is_exact);
                if !exact.is_empty() || (is_exact_elsewhere && !self.create) {
                    return Ok((exact, loose));
                }
                loose
            }
            _ => segment.place(node).into_iter().collect(),
        };
        if places.is_empty() && self.create && self.add(node, segment, effects) {
            return Ok((vec![count], Vec::new()));
        }
        Ok((places, Vec::new()))
    }

    /// Adds the child that `segment` names, and says whether it could.
    fn add(&self, node: &mut Node, segment: &Segment, effects: &mut Effects) -> bool {
        let (span, count) = (self.path.span, node.children().count());
        match (segment, &mut node.value) {
            (Segment::Name(name), Value::Map(map)) => map.insert(name, Node::null(span)),
            (Segment::Name(name), Value::List(list)) if name.parse() == Ok(count) => {
                list.push(Node::null(span))
            }
            (Segment::Select { field, value, .. }, Value::List(list)) => {
                if value.starts_with('^') || value.ends_with('$') {
                    effects.note(
                        Code::NoCrash,
                        span,
                        format!("an item is created for the pattern `{value}`"),
                    );
                }
                // The item that `^name$` asks for is called `name`.
                let value = value.strip_prefix('^').unwrap_or(value);
                let value = Node::new(Scalar::plain(value.strip_suffix('$').unwrap_or(value)), span);
                let mut item =
                    if field.is_empty() { value } else { Node::map([(field.as_str(), value)], span) };
                let depth = effects.cursor.depth();
                effects.cursor.item();
                effects.conform(&mut item);
                effects.cursor.back_to(depth);
                list.push(item);
            }
            _ => return false,
        }
        true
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
