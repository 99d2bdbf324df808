//! Reads, writes and removes the value that a pointer names.

use std::collections::BTreeSet;

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::{Entry, Node, Span, Type, Value, old_bool};

use super::pointer::{Aim, Pointer, selector};
use crate::index::{child_count, is_large};
use crate::{Effects, Theirs};

pub(super) fn get(object: &mut Node, path: &Pointer, effects: &mut Effects) -> Result<Node> {
    let Some(last) = path.segments.len().checked_sub(1) else { return Ok(object.clone()) };
    path.in_parent(object, false, effects, |parent, index, effects| {
        let found = path.place(last, parent, index, Aim::Item, effects)?.and_then(|at| parent.child(at));
        Ok(found.cloned().unwrap_or(Node::null(Span::NONE)))
    })
}

/// A value on its way into the object.
pub(super) enum Written<'p> {
    /// From the patch.
    New(&'p Node),
    /// From the object.
    Copied(Node),
    /// From either, into a file. It is neither typed by a schema nor respelt.
    InFile(Node),
}

impl Written<'_> {
    /// The node to put at the current place, over `old`.
    fn over(self, old: Option<&Node>, effects: &mut Effects) -> Result<Node> {
        let value = match self {
            Self::New(value) => value,
            Self::Copied(mut value) => {
                effects.conform(&mut value);
                return Ok(value);
            }
            Self::InFile(value) => return Ok(text_over_string(&value, old).unwrap_or(value)),
        };
        let mut node = with_lost_keys(value, effects).unwrap_or_else(|| value.clone());
        match old.filter(|old| old.as_scalar().is_some() && value.as_scalar().is_some()) {
            Some(old) => {
                node = old.clone();
                effects.replace_scalar(&mut node, value);
            }
            None => effects.conform(&mut node),
        }
        effects.json_value(&mut node)?;
        Ok(node)
    }
}

/// Over a string, `1.10` and `off` stay the text that they are.
fn text_over_string(value: &Node, old: Option<&Node>) -> Option<Node> {
    let (new, old) = (value.as_scalar()?, old?.as_scalar()?);
    let is_word = new.ty == Type::Bool && old_bool(&new.text).is_some();
    (old.ty.is_string() && !old.needs_quotes() && (is_word || new.is_respelt_number())).then(|| {
        let mut text = Node::string(new.text.clone(), value.span);
        *text.marks_mut() = new.marks;
        text
    })
}

/// `value` with a mark on each field whose key kustomize reads as a boolean, or nothing if it has none.
fn with_lost_keys(value: &Node, effects: &Effects) -> Option<Node> {
    value.with_children(|entry, child| match entry.and_then(|entry| effects.lost_key(entry)) {
        Some(cause) => effects.differences.absent(child, cause),
        None => with_lost_keys(child, effects),
    })
}

pub(super) fn write(
    object: &mut Node,
    path: &Pointer,
    value: Written,
    aim: Aim,
    effects: &mut Effects,
) -> Result<()> {
    let Some(last) = path.segments.len().checked_sub(1) else {
        if aim == Aim::Gap {
            effects.note(Code::JsonAdd, path.span, "this writes the whole object");
        }
        effects.cursor.back_to(0);
        *object = value.over(None, effects)?;
        return Ok(());
    };
    path.in_parent(object, aim == Aim::Gap, effects, |parent, index, effects| {
        let place = path.place(last, parent, index, aim, effects)?;
        path.step_into(last, parent, effects);
        effects.differences.forget_field(parent, &path.segments[last]);
        let old = place.filter(|_| aim == Aim::Item || parent.as_map().is_some());
        let value = value.over(old.and_then(|at| parent.child(at)), effects)?;
        let at = place.unwrap_or(child_count(parent));
        match (&mut parent.value, old) {
            (Value::List(list), Some(_)) => list.items_mut()[at] = value,
            (Value::List(list), None) => list.insert(at, value),
            (Value::Map(map), Some(_)) => map.entries_mut()[at].value = value,
            // It is the path that writes a new key.
            (Value::Map(map), None) => map.push(Entry::new(path.segments[last].clone(), path.span, value)),
            (Value::Scalar(_), _) => {}
        }
        match old {
            Some(_) => index.changed(parent, at),
            None => index.inserted(parent, at),
        }
        Ok(())
    })
}

pub(super) fn remove(object: &mut Node, path: &Pointer, effects: &mut Effects) -> Result<Node> {
    let Some(last) = path.segments.len().checked_sub(1) else {
        return Err(Diagnostic::error(path.span, "a JSON patch cannot remove the whole object")
            .with_help("use a merge patch with `$patch: delete`"));
    };
    path.in_parent(object, false, effects, |parent, index, effects| {
        let place = path.place(last, parent, index, Aim::Item, effects)?;
        let removed = place.and_then(|at| parent.child(at)).cloned();
        index.remove(parent, place.as_slice());
        // What an earlier patch has removed only here, this one removes in kustomize too.
        let is_theirs =
            |theirs: &Theirs| matches!(theirs, Theirs::Field(key, _) if *key == path.segments[last]);
        let only_theirs = effects.differences.find(parent, is_theirs).map(|_| Node::null(path.span));
        effects.differences.forget_field(parent, &path.segments[last]);
        removed.or(only_theirs).ok_or_else(|| path.absent(last, parent))
    })
}

/// Makes the first of a `run` of removals in one go, and says how many. One by one, each would move all that
/// follows it. It stops at the first that depends on those before it, or that fails.
pub(super) fn remove_together<T>(object: &mut Node, run: &[(Pointer, T)], effects: &mut Effects) -> usize {
    let [(first, _), _, ..] = run else { return 0 };
    let Some(last) = first.segments.len().checked_sub(1) else { return 0 };
    let picked_by = first.parent().last().and_then(|segment| selector(segment)).map(|(field, _)| field);
    let removed = first.in_parent(object, false, effects, |parent, index, effects| {
        let mut doomed = BTreeSet::new();
        for (path, _) in run.iter().take_while(|_| is_large(parent) && parent.marks().difference().is_none())
        {
            let is_independent = match (&parent.value, path.segments.get(last)) {
                (Value::List(_), Some(segment)) => selector(segment).is_some(),
                (_, Some(segment)) => picked_by != Some(segment.as_str()),
                (_, None) => false,
            };
            if !is_independent || !path.skipped().is_empty() {
                break;
            }
            match path.place(last, parent, index, Aim::Item, effects) {
                Ok(Some(at)) if doomed.insert(at) => {}
                _ => break,
            }
        }
        let places = Vec::from_iter(doomed);
        index.remove(parent, &places);
        Ok(places.len())
    });
    removed.unwrap_or(0)
}
