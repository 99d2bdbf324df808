//! JSON patches (RFC 6902), as lenient as kustomize's: `replace` adds a missing key, an absent key
//! tests and copies as null, and a negative index counts from the end.

mod access;
mod pointer;
mod subject;

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::{Extent, Node, Span};

use crate::Effects;
use crate::effects::is_long_integer;
use crate::index::Pass;
use access::Written;
pub use pointer::pointer_segments;
use pointer::{Aim, Pointer};
use subject::Subject;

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
        let covers = |path: &Pointer| path.covers(keys);
        self.0.iter().any(|(path, operation)| match operation {
            Operation::Test(_) => false,
            Operation::Move(from) => covers(from) || covers(path),
            _ => covers(path),
        })
    }

    /// The place of an operation that copies, moves or tests the whole map at the end of `keys`.
    pub fn reads(&self, keys: &[&str]) -> Option<Span> {
        self.0.iter().find_map(|(path, operation)| match operation {
            Operation::Copy(from) | Operation::Move(from) => from.covers(keys).then_some(from.span),
            Operation::Test(_) => path.covers(keys).then_some(path.span),
            _ => None,
        })
    }

    /// Applies the operations in order. After an error the object may be half patched.
    pub fn apply(&self, object: &mut Node, effects: &mut Effects) -> Result<()> {
        let is_first = !effects.indexes.is_settled(object, &Pass::RoundTrip);
        let had_long_integer = is_first && effects.json_round_trip(object)?;
        let (mut subject, mut copied) = (Subject::new(object), Extent::default());
        for run in self.0.chunk_by(are_removals_from_one_parent) {
            let done = subject.remove_together(run, effects)?;
            for (path, operation) in &run[done..] {
                operation.note_ignored_text(path, effects);
                operation.apply(&mut subject, path, &mut copied, effects)?;
            }
        }
        subject.close(effects)?;
        let writes_wide_integer =
            |(_, operation): &(_, Operation)| operation.value().and_then(wide_integer).is_some();
        if (had_long_integer || self.0.iter().any(writes_wide_integer))
            && let Some(span) = wide_integer(object)
        {
            effects.note(Code::WholeInput, span, "this integer keeps its last digits through a JSON patch");
        }
        // A written value has made the trip, but one that is copied may have been retyped since.
        if !self.0.iter().any(|(_, operation)| matches!(operation, Operation::Copy(_) | Operation::Move(_))) {
            effects.indexes.settle(object, Pass::RoundTrip);
        }
        Ok(())
    }
}

impl Operation {
    /// The value that it brings.
    fn value(&self) -> Option<&Node> {
        if let Self::Add(value) | Self::Replace(value) = self { Some(value) } else { None }
    }

    fn note_ignored_text(&self, path: &Pointer, effects: &mut Effects) {
        if !path.skipped().is_empty() {
            let message =
                format!("`{}` is ignored, because the path does not start with `/`", path.skipped());
            effects.note(Code::IgnoredText, path.span, message);
        }
        if self.value().is_some_and(|value| value.span == path.span) {
            effects.note(Code::IgnoredText, path.span, "this operation has no `value`, so it writes null");
        }
    }

    /// `copied` is what the patch has copied so far.
    fn apply(
        &self,
        subject: &mut Subject,
        path: &Pointer,
        copied: &mut Extent,
        effects: &mut Effects,
    ) -> Result<()> {
        effects.grow(self.value().map_or(0, Node::weight));
        let mut counted = |value: Node| -> Result<Node> {
            let added = value.extent().and_then(|extent| copied.add(extent, path.segments.len()));
            added.map(|()| value).map_err(|kind| kind.at(path.span).into())
        };
        match self {
            Self::Add(value) => subject.write(path, Written::New(value), Aim::Gap, effects),
            Self::Remove => subject.remove(path, effects).map(drop),
            Self::Replace(value) => subject.write(path, Written::New(value), Aim::Item, effects),
            Self::Move(from)
                if path.segments.len() > from.segments.len() && path.segments.starts_with(&from.segments) =>
            {
                Err(Diagnostic::error(path.span, "a value cannot be moved into itself"))
            }
            Self::Move(from) => {
                let value = counted(subject.remove(from, effects)?)?;
                effects.sources.conceal_copy(&value);
                subject.write(path, Written::Copied(value), Aim::Gap, effects)
            }
            Self::Copy(from) => {
                let value = counted(subject.get(from, effects)?)?;
                effects.grow(value.weight());
                effects.sources.conceal_copy(&value);
                subject.write(path, Written::Copied(value), Aim::Gap, effects)
            }
            Self::Test(value) => subject.test(path, value, effects),
        }
    }
}

/// The first integer in `node` that kustomize rounds, since it passes every number through a float.
fn wide_integer(node: &Node) -> Option<Span> {
    match node.as_scalar() {
        Some(scalar) if is_long_integer(scalar) => scalar
            .text
            .parse::<f64>()
            .is_ok_and(|float| scalar.text != float.to_string())
            .then_some(node.span),
        _ => node.children().find_map(wide_integer),
    }
}

fn are_removals_from_one_parent(a: &(Pointer, Operation), b: &(Pointer, Operation)) -> bool {
    matches!((&a.1, &b.1), (Operation::Remove, Operation::Remove)) && a.0.parent() == b.0.parent()
}

fn parse_operation(node: &Node) -> Result<(Pointer, Operation)> {
    let keys = || node.entries().iter().map(|entry| entry.key.as_str());
    let text = |key: &str| {
        let found = node.get(key).and_then(|value| Some((value.text()?, value.span)));
        found.ok_or_else(|| {
            let error = Diagnostic::error(node.span, format!("this JSON patch operation has no `{key}`"));
            match krustomize_core::nearest(key, keys()) {
                Some(given) => error
                    .suggesting(krustomize_core::Suggestion::respell(given, key))
                    .with_help(format!("did you mean `{key}` instead of `{given}`?")),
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
