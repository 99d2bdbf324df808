//! JSON pointers, with `[field=value]` and `[=value]` segments.

use std::borrow::Cow;

use krustomize_core::{Code, Diagnostic, Result, is_slip};
use krustomize_yaml::{Entry, ErrorKind, List, MAX_DEPTH, Map, Node, Span, Text, Value};

use crate::Effects;
use crate::error::ambiguous;
use crate::index::{Index, is_large};

/// How many segments lead to a file in a ConfigMap or a Secret: the field, and the key.
pub(super) const FILE_DEPTH: usize = 2;

#[derive(Clone, Debug)]
pub(super) struct Pointer {
    text: Text,
    pub(super) span: Span,
    pub(super) segments: Vec<Text>,
    /// Whether it is followed from the top of a file, to which its first segments have led.
    is_in_file: bool,
}

/// Whether an index names an item, or a gap between items.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Item,
    Gap,
}

/// The unescaped segments of a JSON patch's `path`, or nothing if it has text and no `/`.
///
/// As in kustomize, the text before the first `/` is skipped, and a `~` that starts no escape stands for itself.
pub fn pointer_segments(path: &str) -> Option<Vec<Text>> {
    let start = if path.is_empty() { 0 } else { path.find('/')? };
    let escaped = escape_stray_tildes(&path[start..]);
    let pointer = jsonptr::Pointer::parse(&escaped).ok()?;
    Some(pointer.tokens().map(|token| Text::from(&*token.decoded())).collect())
}

fn escape_stray_tildes(path: &str) -> Cow<'_, str> {
    let Some((start, rest)) = path.split_once('~') else { return path.into() };
    let mut escaped = start.to_owned();
    for piece in rest.split('~') {
        escaped.extend([if piece.starts_with(['0', '1']) { "~" } else { "~0" }, piece]);
    }
    escaped.into()
}

impl Pointer {
    pub(super) fn parse(text: &Text, span: Span) -> Result<Self> {
        let Some(segments) = pointer_segments(text) else {
            return Err(Diagnostic::error(span, "a JSON patch path must start with `/`"));
        };
        if segments.len() > MAX_DEPTH {
            return Err(ErrorKind::Depth.at(span).into());
        }
        Ok(Self { text: text.clone(), span, segments, is_in_file: false })
    }

    /// The part that leads to a file.
    pub(super) fn to_file(&self) -> Self {
        Self { segments: self.segments[..FILE_DEPTH].to_vec(), ..self.clone() }
    }

    /// The part that lies in a file. Messages still show all of it.
    pub(super) fn in_file(&self) -> Self {
        Self { is_in_file: true, ..self.clone() }
    }

    /// Whether it names the field at the end of `keys`, or a map that this lies in.
    pub(super) fn covers(&self, keys: &[&str]) -> bool {
        self.segments.len() <= keys.len() && self.segments.iter().zip(keys).all(|(step, key)| step == key)
    }

    /// All segments but the last.
    pub(super) fn parent(&self) -> &[Text] {
        self.segments.split_last().map_or(&[], |(_, parent)| parent)
    }

    /// The text before the first `/`, which kustomize skips.
    pub(super) fn skipped(&self) -> &str {
        self.text.split('/').next().unwrap_or("")
    }

    /// The pointer up to and including segment `last`.
    fn upto(&self, last: usize) -> &str {
        self.text.match_indices('/').nth(last + 1).map_or(&self.text, |(end, _)| &self.text[..end])
    }

    pub(super) fn lacks(&self, at: usize) -> Diagnostic {
        Diagnostic::error(self.span, format!("the object has no `{}`", self.upto(at)))
    }

    /// The error for a segment that `parent` has nothing at.
    pub(super) fn absent(&self, at: usize, parent: &Node) -> Diagnostic {
        let keys = parent.entries().iter().map(|entry| entry.key.as_str());
        let error = self.lacks(at);
        match &parent.value {
            Value::Map(_) => error.suggest(&self.segments[at], keys),
            Value::List(_) if self.segments[at].starts_with('[') => {
                error.with_help("write a `/` in a selector as `~1`")
            }
            Value::List(list) => error.related(parent.span, format!("this list has {} items", list.len())),
            Value::Scalar(_) => error.related(parent.span, format!("this is {}", parent.describe())),
        }
    }

    /// Does `work` on the collection that holds what the pointer names. With `make`, absent and null ones are made.
    pub(super) fn in_parent<T>(
        &self,
        root: &mut Node,
        make: bool,
        effects: &mut Effects,
        work: impl FnOnce(&mut Node, &mut Index, &mut Effects) -> Result<T>,
    ) -> Result<T> {
        effects.cursor.start(root);
        self.descend(if self.is_in_file { FILE_DEPTH } else { 0 }, root, make, effects, work)
    }

    fn descend<T>(
        &self,
        at: usize,
        node: &mut Node,
        make: bool,
        effects: &mut Effects,
        work: impl FnOnce(&mut Node, &mut Index, &mut Effects) -> Result<T>,
    ) -> Result<T> {
        let mut index = effects.indexes.take(node);
        let result = if at + 1 < self.segments.len() {
            let (place, child) = self.child(at, node, &mut index, make, effects)?;
            let result = self.descend(at + 1, child, make, effects, work)?;
            index.changed(node, place);
            result
        } else {
            work(node, &mut index, effects)?
        };
        effects.indexes.put(node, index);
        Ok(result)
    }

    /// What segment `at`, which is not the last, names in `node`, and its place there.
    fn child<'n>(
        &self,
        at: usize,
        node: &'n mut Node,
        index: &mut Index,
        make: bool,
        effects: &mut Effects,
    ) -> Result<(usize, &'n mut Node)> {
        let (segment, next) = (&self.segments[at], &self.segments[at + 1]);
        let found = self.place(at, node, index, Aim::Item, effects)?;
        let makes = make && node.as_scalar().is_none() && selector(next).is_none();
        if found.is_none() && !makes {
            return Err(self.absent(at, node));
        }
        self.step_into(at, node, effects);
        let place = found.unwrap_or(node.entries().len());
        if found.is_none() {
            self.check_spelling(at, node, effects)?;
            if !self.is_in_file && effects.schema.has_left_built_in(&effects.cursor) {
                let message = format!("this creates `{}`, which is no field of this kind", self.upto(at));
                effects.note(Code::IgnoredText, self.span, message);
            }
            if let Some(map) = node.as_map_mut() {
                map.push(Entry::new(segment.clone(), self.span, Node::null(self.span)));
            }
            index.inserted(node, place);
        }
        let child = node.child_mut(place).ok_or_else(|| self.lacks(at))?;
        if child.is_null() && makes {
            let is_list = next == "-" || effects.schema.has_list(&effects.cursor);
            self.check_made(at, is_list, effects)?;
            let message = format!("`{}` does not exist, so it is created", self.upto(at));
            effects.note(Code::JsonAdd, self.span, message);
            let empty: Value = if is_list { List::default().into() } else { Map::default().into() };
            *child = Node::new(empty, self.span);
        }
        Ok((place, child))
    }

    /// Takes the current place from `parent` down to what segment `at` names in it.
    pub(super) fn step_into(&self, at: usize, parent: &Node, effects: &mut Effects) {
        effects.cursor.enter(parent);
        match parent.as_list() {
            Some(_) => effects.cursor.item(),
            None => effects.cursor.key(&self.segments[at]),
        }
    }

    /// A parent is not made if its name is a slip for a sibling's, unless a schema has it.
    fn check_spelling(&self, at: usize, siblings: &Node, effects: &mut Effects) -> Result<()> {
        // So many keys are data, and are alike by design.
        if is_large(siblings) {
            return Ok(());
        }
        let name = &self.segments[at];
        let meant =
            siblings.entries().iter().map(|entry| entry.key.as_str()).filter(|key| is_slip(name, key));
        let error = self.lacks(at).suggest(name, meant).with_code(Code::JsonAdd);
        match error.help() {
            None => Ok(()),
            // No CRD can come and vouch for a file's key.
            Some(_) if self.is_in_file && !effects.schema.describes(&effects.cursor) => Err(error),
            Some(_) => effects.require_field(error),
        }
    }

    /// Making parents must not turn a slip in the path into data.
    fn check_made(&self, at: usize, is_list: bool, effects: &mut Effects) -> Result<()> {
        let absent = || self.lacks(at);
        if let [.., metadata, map, _] = &self.segments[..=at]
            && metadata == "metadata"
            && (map == "labels" || map == "annotations")
        {
            return Err(absent().with_help("write a `/` in a key as `~1`"));
        }
        if self.segments[at].split_once('[').is_some_and(|(_, rest)| rest.contains('=')) {
            return Err(absent().with_help("put a `/` before the selector, as in `/containers/[name=app]`"));
        }
        if let index @ [b'0'..=b'9'] = self.segments[at + 1].as_bytes()
            && !is_list
        {
            let message = format!(
                "there is no list `{}`, so `{}` becomes a key of a new map",
                self.upto(at),
                char::from(index[0])
            );
            effects.note(Code::Unmatched, self.span, message);
        }
        Ok(())
    }

    /// Where segment `at` lies in `parent`. Only a map may lack it without an error.
    pub(super) fn place(
        &self,
        at: usize,
        parent: &Node,
        index: &mut Index,
        aim: Aim,
        effects: &mut Effects,
    ) -> Result<Option<usize>> {
        let segment = &self.segments[at];
        let list = match &parent.value {
            Value::Map(_) => return Ok(index.position(parent, segment)),
            Value::List(list) => list,
            Value::Scalar(_) => return Err(self.absent(at, parent)),
        };
        if let Some((field, value)) = selector(segment) {
            effects.note(Code::JsonSelect, self.span, format!("`{segment}` picks a list item"));
            return self.select(at, list, index.items_with(parent, field, value), field, value).map(Some);
        }
        let count = list.len() + usize::from(aim == Aim::Gap);
        let index = match segment.parse::<isize>() {
            Ok(index) if index < 0 => count.checked_add_signed(index),
            Ok(index) => Some(index.unsigned_abs()),
            Err(_) => (segment == "-").then_some(list.len()),
        };
        index.filter(|&index| index < count).map(Some).ok_or_else(|| self.absent(at, parent))
    }

    fn select(
        &self,
        at: usize,
        list: &List,
        mut places: Vec<usize>,
        field: &str,
        value: &str,
    ) -> Result<usize> {
        places.retain(|&at| selected(&list[at], field) == Some(value));
        match places[..] {
            [only] => Ok(only),
            [] => Err(Diagnostic::error(self.span, format!("no item matches `{}`", self.upto(at)))
                .suggest(value, list.iter().filter_map(|item| selected(item, field)))),
            _ => {
                let message = format!("{} items match `{}`", places.len(), self.upto(at));
                Err(ambiguous(self.span, message, places.iter().map(|&at| list[at].span)))
            }
        }
    }
}

pub(super) fn selector(segment: &str) -> Option<(&str, &str)> {
    segment.strip_prefix('[')?.strip_suffix(']')?.split_once('=')
}

/// The text that a selector compares: that of the item's `field`, or with none the item's own.
pub(super) fn selected<'n>(item: &'n Node, field: &str) -> Option<&'n str> {
    if field.is_empty() { item.text().map(Text::as_str) } else { item.text_at(&[field]) }
}
