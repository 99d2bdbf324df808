//! Walks to the fields that a path names as a target, creating them if asked.

use std::borrow::Cow;

use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_yaml::{List, Node, Scalar, Style, Value, to_yaml};

use super::{FieldPath, Segment};
use crate::index::{Index, child_count, is_large, selected};
use crate::{Effects, Found, Indexes, Pattern};

const LOOSE: &str = "kustomize also writes to the items whose value only contains the one in the path";

/// What is done to the fields that a path names as a target.
pub trait Visitor {
    /// Writes to `field`.
    fn field(&mut self, field: &mut Node, found: Found, effects: &mut Effects) -> Result<()>;

    /// Writes to what `rest` names inside the string `text`, and says whether there was such a thing.
    fn inside(&mut self, text: &mut Node, rest: &FieldPath, effects: &mut Effects) -> Result<bool>;
}

/// The selectors of a path that some item matches exactly, each by the number of segments that follow it.
#[derive(Clone, Debug, Default)]
pub struct ExactMatches(Vec<usize>);

impl FieldPath {
    /// Adds the selectors that an item in `root` matches exactly to `exact`, and says whether that has them all.
    pub fn note_exact_matches(&self, root: &Node, exact: &mut ExactMatches, indexes: &mut Indexes) -> bool {
        let selectors =
            self.segments.iter().filter(|segment| matches!(segment, Segment::Select { .. })).count();
        if exact.0.len() < selectors {
            find_exact(root, &self.segments, &mut exact.0, indexes);
        }
        exact.0.len() == selectors
    }

    /// Shows `visitor` each field that the path names as a target. It is an error if there is none.
    ///
    /// `*` is every item. `[field=value]` is every item that has exactly this value or, if there is none,
    /// that contains a match of the pattern. An exact match `elsewhere`, in another target, counts too.
    pub fn visit<V: Visitor>(
        &self,
        root: &mut Node,
        create: bool,
        elsewhere: &ExactMatches,
        effects: &mut Effects,
        visitor: &mut V,
    ) -> Result<()> {
        let mut exact = elsewhere.0.clone();
        // Only past a segment that can name several values may one list have the exact match and another not.
        if self.segments.iter().filter(|segment| segment.may_name_several()).count() > 1 {
            find_exact(root, &self.segments, &mut exact, &mut effects.indexes);
        }
        let (exact, elsewhere) = (&exact[..], &elsewhere.0[..]);
        let mut walk = Walk { path: self, create, visitor, exact, elsewhere, found: false, miss: None };
        walk.step(root, &self.segments, Found::Existing, effects)?;
        match walk.miss.filter(|_| !walk.found) {
            Some(error) if error.help().is_none() && !create => {
                Err(error.with_help("`options: {create: true}` adds a missing field"))
            }
            Some(error) => Err(error),
            None => Ok(()),
        }
    }
}

/// The places of the items of `list` that a target's `[field=value]` may match, exactly or not.
fn candidates(list: &Node, field: &str, value: &str, index: &mut Index) -> Vec<usize> {
    // A dot at either end may match a quote, which is no part of the text.
    let name = value.trim_start_matches('^').trim_end_matches('$').trim_matches('.');
    if Pattern::is_name(name) && !name.is_empty() && !name.contains(['"', '\'']) {
        index.items_containing(list, field, name)
    } else {
        (0..list.items().len()).collect()
    }
}

/// The places of the items that `[field=value]` matches only in kustomize, which tries it on the YAML of a map or a list.
fn collections_matching(list: &List, field: &str, pattern: &Pattern) -> Vec<usize> {
    let matches = |&at: &usize| {
        let value = if field.is_empty() { Some(&list[at]) } else { list[at].get(field) };
        value.is_some_and(|value| value.as_scalar().is_none() && pattern.matches(to_yaml(value).trim_end()))
    };
    (0..list.len()).filter(matches).collect()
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
fn find_exact(node: &Node, segments: &[Segment], exact: &mut Vec<usize>, indexes: &mut Indexes) {
    let Some((segment, rest)) = segments.split_first() else { return };
    match (segment, node.as_list()) {
        (Segment::Name(name), Some(list)) if name == "*" => {
            for item in list.iter() {
                find_exact(item, rest, exact, indexes);
            }
        }
        (Segment::Select { field, value, pattern }, Some(list)) => {
            let places = indexes.read(node, |index| candidates(node, field, value, index));
            for (item, key) in
                places.into_iter().filter_map(|at| Some((&list[at], selected(&list[at], field)?)))
            {
                if key.text == *value && !exact.contains(&rest.len()) {
                    exact.push(rest.len());
                }
                if pattern.as_ref().is_ok_and(|pattern| pattern.matches(&as_written(key))) {
                    find_exact(item, rest, exact, indexes);
                }
            }
        }
        _ => {
            if let Some(child) = segment.find(node, indexes) {
                find_exact(child, rest, exact, indexes);
            }
        }
    }
}

struct Walk<'w, V> {
    path: &'w FieldPath,
    /// See [`find_exact`].
    exact: &'w [usize],
    /// Those of them that were found in any of the targets.
    elsewhere: &'w [usize],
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
        if self.create {
            self.path.check_creation(segment, node)?;
            self.path.make_parent(node, found, segment, effects);
        }
        // A list that is made for `*` would have no item to write to.
        if let (Segment::Name(key), [Segment::Name(next), ..]) = (segment, rest)
            && self.create
            && next == "*"
            && node.as_map().is_some_and(|map| map.get(key).is_none())
        {
            effects.note(Code::Shape, self.path.span, "a map that lacks the list for `*` is passed over");
            self.miss.get_or_insert_with(|| self.path.absent(segment, node));
            return Ok(());
        }
        let (before, mut index) = (child_count(node), effects.indexes.take(node));
        let (places, loose) =
            self.places(node, &mut index, segment, self.exact.contains(&rest.len()), effects)?;
        effects.diagnostics.extend(self.path.lenient_step(segment, node, !places.is_empty()));
        // An object that kustomize writes to only by a loose match is no target here, and that is no error.
        self.found |= places.is_empty() && !loose.is_empty() && self.elsewhere.contains(&rest.len());
        if places.is_empty() && self.miss.is_none() {
            let error = self.path.absent(segment, node);
            self.miss = Some(if loose.is_empty() {
                error
            } else {
                error.with_code(Code::LooseMatch).with_note(LOOSE)
            });
        }
        let outside = effects.cursor.depth();
        effects.cursor.enter(node);
        let inside = effects.cursor.depth();
        // A write may change the value that later ones get, so the loose matches take their turns with the others.
        let mut loose = loose.into_iter().peekable();
        for at in places {
            while let Some(spared) = loose.next_if(|&spared| spared < at) {
                self.spare(node, spared, rest, effects);
            }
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
            index.changed(node, at);
            effects.cursor.back_to(inside);
        }
        for spared in loose {
            self.spare(node, spared, rest, effects);
        }
        effects.cursor.back_to(outside);
        effects.indexes.put(node, index);
        Ok(())
    }

    /// Marks what kustomize writes to an item of `list` that matches only loosely.
    fn spare(&mut self, list: &mut Node, at: usize, rest: &[Segment], effects: &mut Effects) {
        let Some(item) = list.child_mut(at) else { return };
        let (mut theirs, depth) = (item.clone(), effects.cursor.depth());
        effects.cursor.item();
        let mut walk = Walk {
            path: self.path,
            exact: &[],
            elsewhere: &[],
            create: self.create,
            visitor: self.visitor,
            found: false,
            miss: None,
        };
        // kustomize writes nothing through a null.
        let (is_written, fails) = effects.aside(|effects| {
            let noted = effects.diagnostics.len();
            let is_ok = walk.step(&mut theirs, rest, Found::Existing, effects).is_ok();
            let has = |code| effects.diagnostics[noted..].iter().any(|note| note.code() == Some(code));
            (is_ok && !has(Code::NullAsAbsent), !is_ok || has(Code::Shape))
        });
        if is_written {
            effects.differences.compare(item, &theirs, Cause::new(Code::LooseMatch, self.path.span, LOOSE));
        }
        if fails {
            effects.note(
                Code::NeedsCorrection,
                self.path.span,
                "kustomize fails on an item that matches only loosely",
            );
        }
        effects.cursor.back_to(depth);
    }

    /// The children of `node` that `segment` names, after adding one if that is called for. Then the
    /// loose matches that are left alone: those that an exact one excludes, and collections.
    fn places(
        &self,
        node: &mut Node,
        index: &mut Index,
        segment: &Segment,
        is_exact_elsewhere: bool,
        effects: &mut Effects,
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let count = child_count(node);
        let mut spared = Vec::new();
        let places: Vec<usize> = match (segment, node.as_list()) {
            (Segment::Name(name), Some(_)) if name == "*" => (0..count).collect(),
            (Segment::Select { field, value, pattern }, Some(list)) => {
                let pattern = pattern.as_ref().map_err(Diagnostic::clone)?;
                let matches =
                    |&at: &usize| selected(&list[at], field).is_some_and(|s| pattern.matches(&as_written(s)));
                let is_exact = |&at: &usize| selected(&list[at], field).is_some_and(|s| s.text == *value);
                let (exact, mut loose): (Vec<usize>, Vec<usize>) =
                    candidates(node, field, value, index).into_iter().filter(matches).partition(is_exact);
                // A long list is searched through an index, which a look at each item would defeat.
                if field.is_empty() || !is_large(node) {
                    spared = collections_matching(list, field, pattern);
                }
                if !exact.is_empty() || (is_exact_elsewhere && !self.create) {
                    loose.append(&mut spared);
                    loose.sort_unstable();
                    return Ok((exact, loose));
                }
                if let Some(&first) = loose.first().filter(|_| Pattern::is_name(value)) {
                    effects.diagnostics.push(self.inexact(field, value, &list[first]));
                }
                loose
            }
            _ => segment.place(node, index).into_iter().collect(),
        };
        if places.is_empty() && self.create && self.path.add(node, segment, effects) {
            index.inserted(node, count);
            return Ok((vec![count], spared));
        }
        Ok((places, spared))
    }

    /// The warning for a name that is taken as a pattern, since `item` only contains it.
    fn inexact(&self, field: &str, value: &str, item: &Node) -> Diagnostic {
        let message =
            format!("no item matches `[{field}={value}]` exactly, so this writes to one that contains it");
        Diagnostic::coded(Code::Unmatched, self.path.span, message)
            .related(item.span, "this item is written to")
            .with_help(format!("give the item's whole name, or write `^{value}$` to match nothing else"))
    }
}
