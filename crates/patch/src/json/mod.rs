//! JSON patches (RFC 6902), as lenient as kustomize's: `replace` adds a missing key, an absent key
//! tests and copies as null, and a negative index counts from the end.

mod pointer;

use krustomize_compat::Code;
use krustomize_yaml::{Entry, Extent, Node, Settler, Type, Value};

use crate::{Effects, Error};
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

/// Gives values the quoting that they have after a passage through JSON.
fn json_settler(skip_reprint: bool) -> Settler {
    let mut settler = Settler::default();
    settler.forget_styles = true;
    settler.skip_reprint = skip_reprint;
    settler
}

fn settled(value: &Node, effects: &mut Effects) -> Result<Node, Error> {
    let mut value = value.clone();
    effects.settle(&mut value, &mut json_settler(true))?;
    Ok(value)
}

impl JsonPatch {
    /// Reads a list of operations.
    pub fn parse(patch: &Node) -> Result<Self, Error> {
        let Some(list) = patch.as_list() else {
            return Err(Error::new(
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
    pub fn apply(&self, object: &mut Node, effects: &mut Effects) -> Result<(), Error> {
        effects.settle(object, &mut json_settler(false))?;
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
            let mut counted = |value: Node| -> Result<Node, Error> {
                let added = value.extent().and_then(|extent| copied.add(extent, path.segments.len()));
                added.map(|()| value).map_err(|kind| kind.at(path.span).into())
            };
            match operation {
                Operation::Add(value) => add(object, path, settled(value, effects)?, effects)?,
                Operation::Remove => drop(remove(object, path, effects)?),
                Operation::Replace(value) => replace(object, path, settled(value, effects)?, effects)?,
                Operation::Move(from)
                    if path.segments.len() > from.segments.len()
                        && path.segments.starts_with(&from.segments) =>
                {
                    return Err(Error::new(path.span, "a value cannot be moved into itself"));
                }
                Operation::Move(from) => {
                    let value = counted(remove(object, from, effects)?)?;
                    add(object, path, value, effects)?;
                }
                Operation::Copy(from) => {
                    let value = counted(get(object, from, effects)?)?;
                    add(object, path, value, effects)?;
                }
                Operation::Test(value) => {
                    let found = get(object, path, effects)?;
                    if found != *value {
                        let error = Error::new(path.span, "this `test` fails");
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

fn parse_operation(node: &Node) -> Result<(Pointer, Operation), Error> {
    let keys = || node.entries().iter().map(|entry| entry.key.as_str());
    let text = |key: &str| {
        let found = node.get(key).and_then(|value| Some((value.text()?, value.span)));
        found.ok_or_else(|| {
            let error = Error::new(node.span, format!("this JSON patch operation has no `{key}`"));
            match crate::nearest(key, keys()) {
                Some(given) => error.help(format!("did you mean `{key}` instead of `{given}`?")),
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
            return Err(
                Error::new(span, format!("`{name}` is not a JSON patch operation")).suggest(name, OPERATIONS)
            );
        }
    };
    Ok((path?, operation))
}

fn get(object: &mut Node, path: &Pointer, effects: &mut Effects) -> Result<Node, Error> {
    let Some(last) = path.segments.len().checked_sub(1) else { return Ok(object.clone()) };
    let parent = path.parent(object, false, effects)?;
    let found = path.place(last, parent, Aim::Item, effects)?.and_then(|at| parent.children().nth(at));
    Ok(found.cloned().unwrap_or(Node::null(krustomize_yaml::Span::NONE)))
}

fn add(object: &mut Node, path: &Pointer, value: Node, effects: &mut Effects) -> Result<(), Error> {
    write(object, path, value, Aim::Gap, effects)
}

fn replace(object: &mut Node, path: &Pointer, value: Node, effects: &mut Effects) -> Result<(), Error> {
    write(object, path, value, Aim::Item, effects)
}

fn write(
    object: &mut Node,
    path: &Pointer,
    value: Node,
    aim: Aim,
    effects: &mut Effects,
) -> Result<(), Error> {
    let Some(last) = path.segments.len().checked_sub(1) else {
        *object = value;
        return Ok(());
    };
    let parent = path.parent(object, aim == Aim::Gap, effects)?;
    let place = path.place(last, parent, aim, effects)?;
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

fn remove(object: &mut Node, path: &Pointer, effects: &mut Effects) -> Result<Node, Error> {
    let Some(last) = path.segments.len().checked_sub(1) else {
        return Err(Error::new(path.span, "a JSON patch cannot remove the whole object")
            .help("use a merge patch with `$patch: delete`"));
    };
    let parent = path.parent(object, false, effects)?;
    let place = path.place(last, parent, Aim::Item, effects)?;
    let removed = match (&mut parent.value, place) {
        (Value::List(list), Some(at)) => list.remove(at),
        (Value::Map(map), _) => map.remove(&path.segments[last]),
        _ => None,
    };
    removed.ok_or_else(|| path.absent(last, parent))
}
