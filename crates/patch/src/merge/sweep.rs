//! The parts of an object that a patch does not name.
//!
//! kustomize's merge walks them too, and changes some. Where that is harmless it is done here as well:
//! a built-in kind loses its bare keys, and a merged list its empty items. The rest is only marked.

use foldhash::HashSet;
use krustomize_core::schema::{Field, Strategy, TypeId};
use krustomize_core::{Cause, Code, Result};
use krustomize_yaml::{Entry, Node, Scalar, Style, Text, Type, Value};

use super::comments::note_emptied;
use super::walk::{Merger, Subject};
use crate::index::{Pass, is_large};

/// Whether the sweep has nothing to do to `scalar`, as is true of nearly all.
#[inline]
fn is_left_alone(scalar: &Scalar) -> bool {
    scalar.ty != Type::Null
        && scalar.marks.difference().is_none()
        && !scalar.marks.is_untyped()
        && !scalar.needs_quotes()
        && !scalar.looks_like_structure()
}

/// Whether `node` is the value of a bare `key:`. The empty text that a replacement has written is none.
#[inline]
fn is_bare(node: &Node) -> bool {
    node.is_blank() && !node.marks().is_untyped()
}

impl Merger<'_, '_> {
    fn sweeps(&self) -> bool {
        !self.beyond_kustomize && self.subject != Subject::Values
    }

    /// The sweep of a collection whose children have the type `ty` and these merge `keys`.
    pub(super) fn sweep(&self, ty: Option<TypeId>, keys: &[Text]) -> Pass {
        let is_built_in = self.subject == Subject::BuiltIn;
        Pass::Sweep { ty, keys: keys.to_vec(), is_built_in, is_active: self.sweeps() }
    }

    /// Runs `sweep`, unless `node` is large and an earlier patch has found nothing to do in it.
    pub(super) fn sweep_once(
        &mut self,
        node: &Node,
        ty: Option<TypeId>,
        keys: &[Text],
        sweep: impl FnOnce(&mut Self) -> Result<Option<Node>>,
    ) -> Result<Option<Node>> {
        if !is_large(node) {
            return sweep(self);
        }
        let (pass, reported) = (self.sweep(ty, keys), self.effects.diagnostics.len());
        if self.effects.indexes.is_settled(node, &pass) {
            return Ok(None);
        }
        let swept = sweep(self)?;
        if swept.is_none() && self.effects.diagnostics.len() == reported {
            self.effects.indexes.settle(node, pass);
        }
        Ok(swept)
    }

    /// Whether this is a bare `key:` of a built-in kind, which means nothing.
    #[inline]
    pub(super) fn drops(&self, entry: &Entry) -> bool {
        self.subject == Subject::BuiltIn && self.sweeps() && is_bare(&entry.value)
    }

    /// The new value of a field of a map of type `owner`, unless it stays as it is.
    #[inline]
    pub(super) fn sweep_field(&mut self, entry: &Entry, owner: Option<TypeId>) -> Result<Option<Node>> {
        match entry.value.as_scalar() {
            Some(scalar) if is_left_alone(scalar) => Ok(None),
            _ => {
                let swept = self.sweep_value(entry, owner)?;
                if let Some(swept) = swept.as_ref().filter(|_| !entry.value.is_flow()) {
                    note_emptied(&entry.key, entry.span, swept, self.effects);
                }
                Ok(swept)
            }
        }
    }

    fn sweep_value(&mut self, entry: &Entry, owner: Option<TypeId>) -> Result<Option<Node>> {
        let node = &entry.value;
        match &node.value {
            _ if !self.sweeps() => Ok(None),
            Value::Scalar(_) if is_bare(node) && self.subject == Subject::Custom => {
                let cause =
                    Cause::new(Code::DroppedNull, entry.span, "in kustomize any patch drops a bare key");
                Ok(self.effects.differences.absent(node, cause))
            }
            Value::Scalar(_) => Ok(self.sweep_scalar(node)),
            Value::Map(_) => self.sweep_map(node, self.schema.field(owner, &entry.key).child),
            Value::List(_) => match self.schema.field(owner, &entry.key) {
                schema if schema.strategy == Strategy::Merge => self.sweep_keyed(node, schema),
                _ => Ok(None),
            },
        }
    }

    pub(super) fn sweep_map(&mut self, node: &Node, ty: Option<TypeId>) -> Result<Option<Node>> {
        if !self.sweeps() {
            return Ok(None);
        }
        self.sweep_once(node, ty, &[], |merger| merger.sweep_entries(node, ty))
    }

    fn sweep_entries(&mut self, node: &Node, ty: Option<TypeId>) -> Result<Option<Node>> {
        let ty = self.type_of(node, None, ty);
        let mut drops = false;
        let mut swept = node.rewrite_children(|entry, _| {
            let Some(entry) = entry else { return Ok(None) };
            drops |= self.drops(entry);
            self.sweep_field(entry, ty)
        })?;
        if drops && let Some(map) = swept.get_or_insert_with(|| node.clone()).as_map_mut() {
            map.retain(|entry| !is_bare(&entry.value));
        }
        Ok(swept)
    }

    /// kustomize makes each item of a merged list of scalars anew, so one without quotes goes by its text again.
    /// It passes over an empty item, and those that are `merged` because both sides have them.
    pub(super) fn sweep_scalar_items(
        &self,
        list: &Node,
        schema: &Field,
        merged: &HashSet<Text>,
    ) -> Option<Node> {
        if !schema.keys.is_empty() || !self.sweeps() {
            return None;
        }
        let reason = "under any merge patch, kustomize forgets the types of this list's items";
        list.with_children(|_, item| {
            let cause = Cause::new(Code::RetypedValue, item.span, reason).advice("put the items in quotes");
            self.effects.differences.change_theirs(item, cause, |theirs| {
                let is_made_anew = !theirs.text.is_empty() && !merged.contains(&theirs.text);
                (is_made_anew && !theirs.is_quoted() && !theirs.marks.is_untyped())
                    .then(|| Scalar::untyped(theirs.text.clone()))
            })
        })
    }

    /// kustomize quotes a plain `yes` or `a: b` in passing, and so a later patch writes a string there.
    /// It also quotes a number, boolean or `null` that a replacement made.
    #[inline]
    pub(super) fn sweep_scalar(&self, node: &Node) -> Option<Node> {
        let reason = "in kustomize a later patch turns a value that a replacement created into a string";
        let cause = Cause::new(Code::RetypedValue, node.span, reason)
            .advice("give the field a first value of the right type");
        self.effects.differences.change_theirs(node, cause, |theirs: &Scalar| {
            let is_made = theirs.marks.is_untyped() && !theirs.text.is_empty() && !theirs.ty.is_string();
            let is_doubtful =
                (theirs.needs_quotes() || theirs.looks_like_structure()) && !theirs.marks.is_tagged();
            let mut quoted = (is_made || is_doubtful).then(|| theirs.clone())?;
            (quoted.style, quoted.ty) = (Style::Double, Type::Str);
            quoted.marks.set_untyped(false);
            Some(quoted)
        })
    }
}
