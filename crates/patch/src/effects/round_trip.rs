//! kustomize passes an object through text or JSON for some steps, and its values come back changed.
//! Here they keep their meaning, and are marked where kustomize's have lost it.

use std::cell::{Cell, RefCell};

use krustomize_core::{Cause, Code, Result};
use krustomize_yaml::{ErrorKind, Link, MAX_DEPTH, Node, Scalar, Span, Style, Type, Value};

use super::Effects;
use crate::Differences;
use crate::difference::why_respelt;

/// A way by which kustomize takes a value out of its tree and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoundTrip {
    /// An object on its way to a plugin, or a builtin's config.
    Printed,
    /// An object under a JSON patch.
    JsonPatched,
    /// A value of a JSON patch.
    JsonValue,
    /// An item of a `List`.
    Unwrapped,
    /// JSON, or YAML in brackets, that is embedded in a string. It is printed as YAML on its way to JSON.
    Embedded,
}

impl RoundTrip {
    fn ends_as_json(self) -> bool {
        matches!(self, Self::Unwrapped | Self::Embedded)
    }
}

/// How near the walk is to the object's own annotations, whose text counts whatever it reads as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Object,
    Metadata,
    Annotations,
    Annotation,
    Elsewhere,
}

impl Level {
    fn below(self, key: Option<&str>) -> Self {
        match (self, key) {
            (Self::Object, Some("metadata")) => Self::Metadata,
            (Self::Metadata, Some("annotations")) => Self::Annotations,
            (Self::Annotations, Some(_)) => Self::Annotation,
            _ => Self::Elsewhere,
        }
    }
}

impl Differences {
    /// Spells the scalars of `object` as they are after `trip`.
    pub fn round_trip(&self, object: &mut Node, trip: RoundTrip) -> Result<()> {
        Walk::new(self, trip).run(object, Level::Object)
    }
}

/// Whether `scalar` is an integer with more digits than a float always holds exactly.
pub(crate) fn is_long_integer(scalar: &Scalar) -> bool {
    scalar.ty == Type::Int && scalar.text.len() > 15
}

impl Effects<'_> {
    /// Makes the trip of an object under a JSON patch, and says whether it has a [long integer](is_long_integer).
    pub(crate) fn json_round_trip(&mut self, object: &mut Node) -> Result<bool> {
        let walk = Walk::new(self.differences, RoundTrip::JsonPatched);
        walk.run(object, Level::Object)?;
        self.printed_keys.extend(walk.odd_keys.into_inner());
        Ok(walk.saw_long_integer.get())
    }

    /// Spells a JSON patch's `value`, which is to stand at the current place.
    pub(crate) fn json_value(&self, value: &mut Node) -> Result<()> {
        let level = self.cursor.keys().fold(Level::Object, Level::below);
        Walk::new(self.differences, RoundTrip::JsonValue).run(value, level)
    }
}

struct Walk<'w> {
    differences: &'w Differences,
    trip: RoundTrip,
    saw_long_integer: Cell<bool>,
    /// The keys whose text reads as no string.
    odd_keys: RefCell<Vec<Span>>,
}

impl<'w> Walk<'w> {
    fn new(differences: &'w Differences, trip: RoundTrip) -> Self {
        Self { differences, trip, saw_long_integer: Cell::new(false), odd_keys: RefCell::default() }
    }

    fn run(&self, node: &mut Node, level: Level) -> Result<()> {
        if let Some(changed) = self.walk(node, level, false, 0)? {
            *node = changed;
        }
        Ok(())
    }

    fn is_json_patch(&self) -> bool {
        matches!(self.trip, RoundTrip::JsonPatched | RoundTrip::JsonValue)
    }

    fn walk(&self, node: &Node, level: Level, in_flow: bool, depth: usize) -> Result<Option<Node>> {
        let flow = match &node.value {
            Value::Scalar(scalar) => return self.scalar(node, scalar, level, in_flow),
            _ if !self.trip.ends_as_json() && node.is_tidy(depth) => return Ok(None),
            _ if depth >= MAX_DEPTH => return Err(ErrorKind::Depth.at(node.span).into()),
            Value::List(list) => list.flow && !list.is_empty(),
            Value::Map(map) => map.flow && !map.is_empty(),
        };
        let changed = node.rewrite_children(|entry, child| {
            if let Some(entry) = entry.filter(|entry| Type::of(&entry.key) != Type::Str) {
                self.odd_keys.borrow_mut().push(entry.span);
            }
            let level = level.below(entry.map(|entry| entry.key.as_str()));
            self.walk(child, level, in_flow || flow, depth + 1)
        })?;
        if !(flow && self.is_json_patch()) {
            return Ok(changed);
        }
        let mut block = changed.unwrap_or_else(|| node.clone());
        match &mut block.value {
            Value::List(list) => list.flow = false,
            Value::Map(map) => map.flow = false,
            Value::Scalar(_) => {}
        }
        Ok(Some(block))
    }

    #[inline]
    fn scalar(&self, node: &Node, old: &Scalar, level: Level, in_flow: bool) -> Result<Option<Node>> {
        self.saw_long_integer.update(|saw| saw || is_long_integer(old));
        let their_old = old.marks.difference().map(|_| self.differences.their_scalar(node));
        let theirs = match &their_old {
            None => match self.in_kustomize(old, in_flow, node.span)? {
                None => return Ok(None),
                theirs => theirs,
            },
            Some(None) => None,
            Some(Some(theirs)) => {
                Some(self.in_kustomize(theirs, in_flow, node.span)?.unwrap_or(theirs.clone()))
            }
        };
        let mut ours = old.settled(self.trip.ends_as_json(), node.span)?.unwrap_or(old.clone());
        let mut cause = why_respelt(old, node.span);
        let is_deletion = old.ty == Type::Null && self.trip == RoundTrip::JsonValue;
        if level == Level::Annotation
            && !is_deletion
            && theirs.as_ref().is_some_and(|new| new.text != old.text)
        {
            (ours.text, ours.ty) = (old.text.clone(), Type::Str);
        } else if theirs.as_ref().is_some_and(|theirs| ours.ty == Type::Int && theirs.ty == Type::Float) {
            cause = Cause::new(
                Code::RespeltValue,
                node.span,
                "a JSON patch makes kustomize rewrite a large number",
            );
        }
        if ours.style == Style::Folded {
            ours.style = Style::Literal;
        }
        if self.is_json_patch() {
            ours.link = ours.link.map(Link::ours_alone);
        }
        let theirs = theirs.map(|theirs| match level {
            Level::Annotation if ours.ty == Type::Str => Scalar::string(theirs.text),
            _ => theirs,
        });
        Ok(Some(self.differences.scalar(
            ours,
            theirs,
            node.span,
            self.differences.cause(node).unwrap_or(cause),
        )))
    }

    /// What the trip makes of `scalar` in kustomize, if anything.
    #[inline]
    fn in_kustomize(&self, scalar: &Scalar, in_flow: bool, span: Span) -> Result<Option<Scalar>> {
        let mut new = match self.trip {
            RoundTrip::Printed | RoundTrip::JsonPatched | RoundTrip::Embedded => scalar.reprinted(in_flow),
            RoundTrip::JsonValue | RoundTrip::Unwrapped => scalar.as_rfc_3339(),
        };
        if new.is_none() && self.is_json_patch() {
            new = scalar.in_exponent_form();
        }
        if new.is_none() {
            new = scalar.settled(self.trip.ends_as_json(), span)?;
        }
        let current = new.as_ref().unwrap_or(scalar);
        let style = match self.trip {
            RoundTrip::JsonPatched | RoundTrip::JsonValue => current.style_after_json(),
            RoundTrip::Unwrapped | RoundTrip::Embedded => (current.ty == Type::Str).then_some(Style::Double),
            RoundTrip::Printed => (current.style == Style::Folded).then_some(Style::Literal),
        };
        let has_state = current.link.is_some_and(Link::is_in_kustomize)
            || current.marks.is_untyped()
            || current.marks.is_tagged();
        if style.is_some() || (self.is_json_patch() && has_state) {
            let new = new.get_or_insert_with(|| scalar.clone());
            new.style = style.unwrap_or(new.style);
            new.marks.set_untyped(false);
            new.marks.set_tagged(false);
        }
        Ok(new)
    }
}
