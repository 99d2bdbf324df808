//! Replacements from and into the files of a ConfigMap or a Secret, where kustomize cannot reach.

use krustomize_core::{Code, Result};
use krustomize_formats::{Embedded, Format, Storage};
use krustomize_patch::{Effects, ExactMatches, FieldPath, Visitor};
use krustomize_yaml::{Dialect, Node, Sources, Span, Text, read};

/// A file that a path leads into, and the rest of that path.
pub(super) struct Inside {
    key: Text,
    storage: Storage,
    path: FieldPath,
}

impl Inside {
    /// `outer` names a scalar of `object`, and `inner` something in its text.
    pub(super) fn of(object: &Node, outer: &FieldPath, inner: &FieldPath) -> Option<Self> {
        let [field, key] = outer.keys()?[..] else { return None };
        let path = if Format::of(key).is_flat() { inner.as_one_key() } else { inner.clone() };
        Some(Self { key: key.clone(), storage: Storage::of(object, field)?, path })
    }

    /// Whether kustomize can write into `value` too. Its layout of the result then has to be kept to.
    pub(super) fn is_open_to_kustomize(&self, value: &Node) -> bool {
        let text = value.text().filter(|_| self.storage == Storage::Text);
        let source =
            text.map(|text| Sources::default().embed(Span::NONE, text.trim_start_matches('\u{feff}')));
        let Some(Ok(stream)) = source.map(|source| read(&source, Dialect::Embedded)) else { return false };
        let first = stream.documents.first().and_then(Node::as_map);
        match Format::of(&self.key) {
            Format::Yaml | Format::Json => {
                !(stream.documents.len() > 1 && first.is_some() && self.path.starts_at_item())
            }
            _ => first.is_some_and(|map| map.iter().all(|entry| !entry.key.contains('='))),
        }
    }

    /// What the path names in `value`.
    pub(super) fn read(&self, value: &Node, effects: &mut Effects) -> Result<Node> {
        let embedded = self.open(value, effects)?;
        let found =
            self.path_in(&embedded).find(embedded.file().tree()).map_err(|error| embedded.discreet(error))?;
        Ok(embedded.taken_out(found.clone()))
    }

    /// Has `visitor` write to what the path names in `value`.
    pub(super) fn write(
        &self,
        value: &mut Node,
        create: bool,
        visitor: &mut impl Visitor,
        effects: &mut Effects,
    ) -> Result<()> {
        let (embedded, span) = (self.open(value, effects)?, self.path.span());
        let mut tree = embedded.file().tree().clone();
        // No schema reaches into a text.
        let place = std::mem::take(&mut effects.cursor);
        let written =
            self.path_in(&embedded).visit(&mut tree, create, &ExactMatches::default(), effects, visitor);
        effects.cursor = place;
        written.map_err(|error| embedded.discreet(error))?;
        *value = embedded.rewrite(&tree, span, effects.is_generated, effects.sources)?;
        Ok(())
    }

    fn open(&self, value: &Node, effects: &mut Effects) -> Result<Embedded> {
        let span = self.path.span();
        // The sources keep each text that is parsed.
        effects.grow(value.weight());
        effects.note(Code::InsideFile, span, format!("this path leads into the file `{}`", self.key));
        Embedded::open(&self.key, value, self.storage, effects.sources).map_err(|error| error.through(span))
    }

    /// The path from the top of the file's tree. As in kustomize, one that names no document is for the first.
    fn path_in(&self, embedded: &Embedded) -> FieldPath {
        if embedded.file().has_documents() && !self.path.starts_at_item() {
            self.path.in_first_item()
        } else {
            self.path.clone()
        }
    }
}
