//! JSON patches (RFC 6902), as lenient as kustomize's: `replace` adds a missing key, an absent key
//! tests and copies as null, and a negative index counts from the end.

mod pointer;

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::{Entry, Extent, Node, Type, Value};

use crate::{Effects, RoundTrip, Theirs};
pub use pointer::pointer_segments;
use pointer::{Aim, Pointer};

/// A list of operations, parsed once and applied to any number of objects.
#[derive(Clone, Debug)]
pub struct JsonPatch(Vec<(Pointer, Operation)>);

#[derive(Clone, Debug)]
enum Operation {
    Add(Node),
    Remove,
    Replace(Node),
    Move(Pointer),
    Copy(Pointer),
    Test(Node),
}

const OPERATIONS: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

impl JsonPatch {
    /// Reads a list of operations.
    pub fn parse(patch: &Node) -> Result<Self> {
        let Some(list) = patch.as_list() else {
            return Err(Diagnostic::error(
                patch.span,
                format!("a JSON patch must be a list, not {}", patch.describe()),
            ));
        };
        list.iter().map(parse_operation).collect::<Result<_, _>>().map(Self)
    }

    /// Whether some operation replaces or removes the whole map at the end of `keys`.
    pub fn clears(&self, keys: &[&str]) -> bool {
        let covers = |path: &Pointer| {
            path.segments.len() <= keys.len() && path.segments.iter().zip(keys).all(|(step, key)| step == key)
        };
        self.0.iter().any(|(path, operation)| match operation {
            Operation::Test(_) => false,
            Operation::Move(from) => covers(from) || covers(path),
            _ => covers(path),
        })
    }

    /// Applies the operations in order. After an error the object may be half patched.
    pub fn apply(&self, object: &mut Node, effects: &mut Effects) -> Result<()> {
        effects.differences.round_trip(object, RoundTrip::JsonPatched)?;
        let mut copied = Extent::default();
        for (path, operation) in &self.0 {
            if !path.skipped().is_empty() {
                let message =
                    format!("`{}` is ignored, because the path does not start with `/`", path.skipped());
                effects.note(Code::IgnoredText, path.span, message);
            }
            if let Operation::Add(value) | Operation::Replace(value) = operation
                && value.span == path.span
            {
                effects.note(
                    Code::IgnoredText,
                    path.span,
                    "this operation has no `value`, so it writes null",
                );
            }
            if let Operation::Add(value) | Operation::Replace(value) = operation {
                effects.grow(value.weight());
            }
            let mut counted = |value: Node| -> Result<Node> {
                let added = value.extent().and_then(|extent| copied.add(extent, path.segments.len()));
                added.map(|()| value).map_err(|kind| kind.at(path.span).into())
            };
            match operation {
                Operation::Add(value) => write(object, path, Written::New(value), Aim::Gap, effects)?,
                Operation::Remove => drop(remove(object, path, effects)?),
                Operation::Replace(value) => write(object, path, Written::New(value), Aim::Item, effects)?,
                Operation::Move(from)
                    if path.segments.len() > from.segments.len()
                        && path.segments.starts_with(&from.segments) =>
                {
                    return Err(Diagnostic::error(path.span, "a value cannot be moved into itself"));
                }
                Operation::Move(from) => {
                    let value = counted(remove(object, from, effects)?)?;
                    write(object, path, Written::Copied(value), Aim::Gap, effects)?;
                }
                Operation::Copy(from) => {
                    let value = counted(get(object, from, effects)?)?;
                    effects.grow(value.weight());
                    write(object, path, Written::Copied(value), Aim::Gap, effects)?;
                }
                Operation::Test(value) => {
                    let found = get(object, path, effects)?;
                    // A patch that tests for what an earlier one wrote goes on working where that was retyped.
                    if found != *value && effects.differences.their_scalars(&found) != *value {
                        let error = Diagnostic::error(path.span, "this `test` fails");
                        return Err(error.related(found.span, "the object's value"));
                    }
                }
            }
        }
        note_wide_integer(object, effects);
        Ok(())
    }
}

/// kustomize passes every number of the object through a float.
fn note_wide_integer(object: &Node, effects: &mut Effects) {
    /// A float holds this many digits exactly.
    const EXACT: usize = 15;
    object.any(&mut |node| {
        let wide = node.as_scalar().filter(|scalar| scalar.ty == Type::Int && scalar.text.len() > EXACT);
        let rounded = wide
            .is_some_and(|wide| wide.text.parse::<f64>().is_ok_and(|float| wide.text != float.to_string()));
        if rounded {
            effects.note(
                Code::WholeInput,
                node.span,
                "this integer keeps its last digits through a JSON patch",
            );
        }
        rounded
    });
}

fn parse_operation(node: &Node) -> Result<(Pointer, Operation)> {
    let keys = || node.entries().iter().map(|entry| entry.key.as_str());
    let text = |key: &str| {
        let found = node.get(key).and_then(|value| Some((value.text()?, value.span)));
        found.ok_or_else(|| {
            let error = Diagnostic::error(node.span, format!("this JSON patch operation has no `{key}`"));
            match krustomize_core::nearest(key, keys()) {
                Some(given) => error.with_help(format!("did you mean `{key}` instead of `{given}`?")),
                None => error,
            }
        })
    };
    let pointer = |key| text(key).and_then(|(text, span)| Pointer::parse(text, span));
    let path = pointer("path");
    // A missing value takes the place of the path, which tells it from a written null.
    let missing = Node::null(path.as_ref().map_or(node.span, |path| path.span));
    let value = || node.as_map().and_then(|map| map.get("value")).unwrap_or(&missing).clone();
    let (name, span) = text("op")?;
    let operation = match name.as_str() {
        "add" => Operation::Add(value()),
        "remove" => Operation::Remove,
        "replace" => Operation::Replace(value()),
        "move" => Operation::Move(pointer("from")?),
        "copy" => Operation::Copy(pointer("from")?),
        "test" => Operation::Test(value()),
        _ => {
            return Err(Diagnostic::error(span, format!("`{name}` is not a JSON patch operation"))
                .suggest(name, OPERATIONS));
        }
    };
    Ok((path?, operation))
}

fn get(object: &mut Node, path: &Pointer, effects: &mut Effects) -> Result<Node> {
    let Some(last) = path.segments.len().checked_sub(1) else { return Ok(object.clone()) };
    let parent = path.parent(object, false, effects)?;
    let found = path.place(last, parent, Aim::Item, effects)?.and_then(|at| parent.children().nth(at));
    Ok(found.cloned().unwrap_or(Node::null(krustomize_yaml::Span::NONE)))
}

/// A value on its way into the object.
enum Written<'p> {
    /// From the patch.
    New(&'p Node),
    /// From the object.
    Copied(Node),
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

/// `value` with a mark on each field whose key kustomize reads as a boolean, or nothing if it has none.
fn with_lost_keys(value: &Node, effects: &Effects) -> Option<Node> {
    let marked = value.rewrite_children(|entry, child| {
        Ok::<_, ()>(match entry.and_then(|entry| effects.lost_key(entry)) {
            Some(cause) => effects.differences.absent(child, cause),
            None => with_lost_keys(child, effects),
        })
    });
    marked.ok()?
}

fn write(object: &mut Node, path: &Pointer, value: Written, aim: Aim, effects: &mut Effects) -> Result<()> {
    let Some(last) = path.segments.len().checked_sub(1) else {
        effects.cursor.back_to(0);
        *object = value.over(None, effects)?;
        return Ok(());
    };
    let parent = path.parent(object, aim == Aim::Gap, effects)?;
    let place = path.place(last, parent, aim, effects)?;
    path.step_into(last, parent, effects);
    effects.differences.forget_field(parent, &path.segments[last]);
    let old = place.filter(|_| aim == Aim::Item || parent.as_map().is_some());
    let value = value.over(old.and_then(|at| parent.children().nth(at)), effects)?;
    match (&mut parent.value, place, aim) {
        (Value::List(list), Some(at), Aim::Gap) => list.insert(at, value),
        (Value::List(list), Some(at), Aim::Item) => list.items_mut()[at] = value,
        (Value::Map(map), Some(at), _) => map.entries_mut()[at].value = value,
        // It is the path that writes a new key.
        (Value::Map(map), None, _) => map.push(Entry::new(path.segments[last].clone(), path.span, value)),
        _ => {}
    }
    Ok(())
}

fn remove(object: &mut Node, path: &Pointer, effects: &mut Effects) -> Result<Node> {
    let Some(last) = path.segments.len().checked_sub(1) else {
        return Err(Diagnostic::error(path.span, "a JSON patch cannot remove the whole object")
            .with_help("use a merge patch with `$patch: delete`"));
    };
    let parent = path.parent(object, false, effects)?;
    let place = path.place(last, parent, Aim::Item, effects)?;
    let removed = match (&mut parent.value, place) {
        (Value::List(list), Some(at)) => list.remove(at),
        (Value::Map(map), _) => map.remove(&path.segments[last]),
        _ => None,
    };
    // What an earlier patch has removed only here, this one removes in kustomize too.
    let is_theirs = |theirs: &Theirs| matches!(theirs, Theirs::Field(key, _) if *key == path.segments[last]);
    let only_theirs = effects.differences.find(parent, is_theirs).map(|_| Node::null(path.span));
    effects.differences.forget_field(parent, &path.segments[last]);
    removed.or(only_theirs).ok_or_else(|| path.absent(last, parent))
}
