//! Strategic merge patches.

mod edit;
mod extras;
mod keyed;
mod keys;
mod ops;
mod walk;

use krustomize_compat::Code;
use krustomize_yaml::{Node, Span, Text};

use crate::{Effects, Error, Schema};
use ops::Op;
use walk::Merger;

/// A strategic merge patch, parsed once and applied to any number of objects.
#[derive(Clone, Debug)]
pub struct MergePatch {
    op: Op,
    written_for: Option<Text>,
}

/// What became of the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was patched in place.
    Patched,
    /// The patch deletes all of it. It is left as it was.
    Deleted,
}

impl MergePatch {
    /// Reads a patch and its directives.
    pub fn parse(patch: &Node) -> Result<Self, Error> {
        match patch.as_map() {
            Some(_) => Op::parse(patch).map(|op| Self { op, written_for: None }),
            None => {
                Err(Error::new(patch.span, format!("a merge patch must be a map, not {}", patch.describe())))
            }
        }
    }

    /// Names the kind whose merge keys hold for an object whose own kind has none.
    #[must_use]
    pub fn written_for(self, kind: &str) -> Self {
        Self { written_for: Some(kind.into()), ..self }
    }

    /// Merges the patch into `object`. After an error the object may be half patched.
    pub fn apply(&self, object: &mut Node, schema: &Schema, effects: &mut Effects) -> Result<Outcome, Error> {
        let Op::Map(op) = &self.op else { return Ok(Outcome::Deleted) };
        let text = |key| object.text_at(&[key]).unwrap_or("");
        let (api_version, kind) = (text("apiVersion"), text("kind"));
        let built_in =
            Schema::kustomize().is_built_in(api_version, kind) || schema.is_built_in(api_version, kind);
        let root =
            schema.root(api_version, kind).or_else(|| schema.root(api_version, self.written_for.as_ref()?));
        let mut merger = Merger { schema, effects, built_in, depth: 0, probing: false };
        if !merger.ignores_replace(op, object, "a whole object") {
            merger.map(object, op, root)?;
        }
        effects.spread(object);
        Ok(Outcome::Patched)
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

/// Whether a map inside a custom resource is the `spec` of a pod.
pub fn is_pod_spec(node: &Node) -> bool {
    let is_container = |item: &Node| item.get("name").is_some();
    let containers = ["containers", "initContainers"].into_iter().filter_map(|key| node.get(key));
    containers.map(Node::items).any(|items| !items.is_empty() && items.iter().all(is_container))
}

impl Merger<'_, '_> {
    /// Whether `$patch: replace` in `op` goes unheeded, as it does in kustomize on items and objects.
    fn ignores_replace(&mut self, op: &ops::MapOp, old: &Node, what: &str) -> bool {
        let Some(span) = op.replace.filter(|_| !self.effects.mends(Code::IgnoredReplace)) else {
            return false;
        };
        let (old, new) = (self.content(old), Op::Map(op.clone()).literal().map(|new| self.content(&new)));
        let same = new.as_ref() == Some(&old);
        if !same {
            let message = format!("`$patch: replace` does nothing on {what}");
            self.effects.quirk(Code::IgnoredReplace, span, crate::Witness::Node(old.span), message);
        }
        true
    }

    /// `node` without what identifies it, if it is the whole object, since no patch changes that.
    fn content(&self, node: &Node) -> Node {
        let mut content = node.clone();
        if let Some(object) = content.as_map_mut().filter(|_| self.depth == 0) {
            object.retain(|entry| entry.key != "apiVersion" && entry.key != "kind");
            if let Some(metadata) = object.get_mut("metadata").and_then(Node::as_map_mut) {
                metadata.retain(|entry| {
                    entry.key != "name" && entry.key != "namespace" && !entry.value.is_null_or_empty()
                });
            }
        }
        content
    }
}
