//! Strategic merge patches.

mod comments;
mod edit;
mod extras;
mod keyed;
mod keys;
mod losses;
mod namesakes;
mod ops;
mod order;
mod rivals;
mod sweep;
mod unkeyed;
mod walk;
mod window;

use krustomize_core::{Cause, Code, Diagnostic, Result, Schema};
use krustomize_yaml::{Node, Span, Text};

use crate::Effects;
use ops::Op;
use walk::{Merger, Subject};

/// A strategic merge patch, parsed once and applied to any number of objects.
#[derive(Clone, Debug)]
pub struct MergePatch {
    op: Op,
    written_for: Option<Text>,
}

/// Whether a merge patch has changed its object or deletes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectFate {
    /// It was patched in place.
    Patched,
    /// The patch deletes all of it. It is left as it was.
    Deleted,
}

impl MergePatch {
    /// Reads a patch and its directives.
    pub fn parse(patch: &Node) -> Result<Self> {
        match patch.as_map() {
            Some(_) => Op::parse(patch).map(|op| Self { op, written_for: None }),
            None => Err(Diagnostic::error(
                patch.span,
                format!("a merge patch must be a map, not {}", patch.describe()),
            )),
        }
    }

    /// Names the kind whose merge keys hold for an object whose own kind has none.
    #[must_use]
    pub fn written_for(self, kind: &str) -> Self {
        Self { written_for: Some(kind.into()), ..self }
    }

    /// Merges the patch into `object`. After an error the object may be half patched.
    pub fn apply(&self, object: &mut Node, effects: &mut Effects) -> Result<ObjectFate> {
        let Op::Map(op) = &self.op else { return Ok(ObjectFate::Deleted) };
        let text = |key| object.text_at(&[key]).unwrap_or("");
        let (api_version, kind, schema) = (text("apiVersion"), text("kind"), effects.schema);
        let subject = if Schema::is_built_in(api_version, kind) { Subject::BuiltIn } else { Subject::Custom };
        let root =
            schema.root(api_version, kind).or_else(|| schema.root(api_version, self.written_for.as_ref()?));
        let (identity, before) = (identity(object), op.replace.map(|span| (span, object.clone())));
        effects.cursor.start(object);
        Merger::new(effects, subject).map(object, op, root)?;
        restore(object, identity);
        if let Some((span, before)) = before {
            let reason = "in kustomize, `$patch: replace` on a whole object makes the patch do nothing";
            effects.differences.compare(object, &before, Cause::new(Code::IgnoredReplace, span, reason));
        }
        effects.spread(object);
        Ok(ObjectFate::Patched)
    }

    /// Merges the patch into a chart's `values`. No value is retyped, and new items go last.
    pub fn apply_to_values(&self, values: &mut Node, effects: &mut Effects) -> Result<ObjectFate> {
        let Op::Map(op) = &self.op else { return Ok(ObjectFate::Deleted) };
        effects.cursor.back_to(0);
        Merger::new(effects, Subject::Values).map(values, op, None)?;
        Ok(ObjectFate::Patched)
    }

    /// Where the patch deletes or replaces the whole map at the end of `keys`, if it does.
    pub fn clears(&self, keys: &[&str]) -> Option<Span> {
        let mut op = &self.op;
        for key in keys {
            op = op.field(key)?;
            match op {
                Op::Map(ops::MapOp { replace: None, .. }) => {}
                other => return Some(other.span()),
            }
        }
        None
    }
}

/// The fields that say which object this is. No patch removes them.
const IDENTITY: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

fn identity(object: &Node) -> [Option<Node>; 4] {
    IDENTITY.map(|keys| object.at(keys).cloned())
}

/// Puts back what `$patch: replace` took with it.
fn restore(object: &mut Node, identity: [Option<Node>; 4]) {
    for (keys, old) in IDENTITY.into_iter().zip(identity) {
        if let (Some((key, parents)), Some(old)) = (keys.split_last(), old)
            && object.at(keys).is_none()
            && let Some(parent) = object.make_map(parents, old.span)
        {
            parent.insert(key, old);
        }
    }
}
