//! The type of a value that a patch, a replacement or a var writes.
//!
//! 1. A schema that allows one type decides.
//! 2. Otherwise a patch's value has the type that it was written with, but over a string a number that
//!    would be respelt stays a string.
//! 3. Otherwise a replacement takes the type of the value that it overwrites, or else of its text.

use krustomize_core::schema::{Cursor, Expected, ListKeys};
use krustomize_core::{Cause, Code, Diagnostic, Result, Schema};
use krustomize_yaml::{Node, Scalar, Span, Style, Text, Type};

use super::Effects;
use crate::difference::as_written;

/// What a write would have asked a CRD. The CRD may be in the build, and not have been read yet.
#[derive(Debug)]
pub struct Question {
    cursor: Cursor,
    subject: Subject,
}

#[derive(Debug)]
enum Subject {
    /// The keys of the list, which was replaced.
    Keys,
    /// The type of the scalar, which was written so.
    Type(Scalar),
    /// Whether there is such a field. If not, this is the error.
    Field(Diagnostic),
}

impl Question {
    /// Whether the write would have gone otherwise under `schema`.
    pub fn matters_under(&self, schema: &Schema) -> bool {
        match &self.subject {
            Subject::Keys => schema.list_keys(&self.cursor).is_some(),
            Subject::Type(written) => {
                matches!(schema.expected(&self.cursor), Some(Expected::Only(ty)) if with_type(written, ty).is_some())
            }
            Subject::Field(_) => false,
        }
    }

    /// The error that the write comes to, unless `schema` has its field.
    pub fn error_under(&self, schema: &Schema) -> Option<&Diagnostic> {
        match &self.subject {
            Subject::Field(error) if !schema.describes(&self.cursor) => Some(error),
            _ => None,
        }
    }
}

/// How a target field came to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Found {
    /// The object had it.
    Existing,
    /// It was made just now.
    Created,
}

pub(super) fn old_quotes(span: Span) -> Cause {
    Cause::new(Code::RetypedValue, span, "kustomize keeps the quotes of the value that it overwrites")
        .advice("remove the quotes around the old value, or use a JSON patch")
}

pub(super) fn by_text(span: Span) -> Cause {
    Cause::new(Code::RetypedValue, span, "kustomize goes by the text, or by the type of the old value")
        .advice("give the field a first value of the right type, in quotes if it is a string")
}

/// Whether a schema could give `scalar` another type. Most values are plain words, and need no lookup.
fn is_ambiguous(scalar: &Scalar) -> bool {
    scalar.ty.is_number_or_bool() || (scalar.ty == Type::Str && Type::of(&scalar.text).is_number_or_bool())
}

/// `scalar` as a value of the `wanted` type, if it has another and its text allows it.
fn with_type(scalar: &Scalar, wanted: Type) -> Option<Scalar> {
    let mut typed = match (scalar.ty, Type::of(&scalar.text), wanted) {
        (Type::Bool | Type::Int | Type::Float, _, Type::Str) => Scalar::string(scalar.text.clone()),
        (Type::Str, Type::Bool, Type::Bool)
        | (Type::Str, Type::Int, Type::Int | Type::Float)
        | (Type::Str, Type::Float, Type::Float) => Scalar::plain(scalar.text.clone()),
        _ => return None,
    };
    typed.marks.add_secret(scalar.marks.is_secret());
    Some(typed)
}

impl Effects<'_> {
    /// Whether a CRD that has not been read yet could tell more about the object.
    fn lacks_crd(&self) -> bool {
        self.cursor.object().is_some_and(|(api_version, kind)| {
            !self.schema.has_crd(api_version, kind) && !Schema::is_built_in(api_version, kind)
        })
    }

    fn ask(&mut self, subject: Subject) {
        if self.lacks_crd() {
            self.questions.push(Question { cursor: self.cursor.clone(), subject });
        }
    }

    /// The keys of the list here, which kustomize would replace.
    pub(crate) fn list_keys(&mut self) -> Option<ListKeys> {
        let keys = self.schema.list_keys(&self.cursor);
        if keys.is_none() {
            self.ask(Subject::Keys);
        }
        keys
    }

    /// Fails with `error` unless a schema has a field here. If a CRD may yet come, the error waits.
    pub(crate) fn require_field(&mut self, error: Diagnostic) -> Result<()> {
        if self.schema.describes(&self.cursor) {
            return Ok(());
        }
        if !self.lacks_crd() {
            return Err(error);
        }
        self.ask(Subject::Field(error));
        Ok(())
    }

    /// Gives `ours` the type that the schema asks for here, or that of `theirs` if it takes either.
    fn by_schema(&mut self, ours: Scalar, theirs: Option<&Scalar>) -> Scalar {
        if !is_ambiguous(&ours) {
            return ours;
        }
        match (self.schema.expected(&self.cursor), theirs) {
            (Some(Expected::Only(wanted)), _) => with_type(&ours, wanted).unwrap_or(ours),
            (Some(Expected::Either), Some(theirs)) => with_type(&ours, theirs.ty).unwrap_or(ours),
            (Some(Expected::Either), None) => ours,
            (None, _) => {
                self.ask(Subject::Type(ours.clone()));
                ours
            }
        }
    }

    /// What kustomize has once it has written `new` over `field`: the old quoting stays.
    pub(super) fn overwritten_in_kustomize(&self, field: &Node, new: &Node) -> Option<Scalar> {
        let mut theirs = self.differences.their_scalar(new)?;
        let Some(old) = self.differences.their_scalar(field) else { return Some(theirs) };
        // kustomize prints a tag that the text does not imply, as in `!!float 1`, and that outweighs quotes.
        let shows_tag = theirs.ty == Type::Float && Type::of(&theirs.text) == Type::Int;
        theirs.marks.set_tagged(if old.is_quoted() {
            theirs.ty.is_number_or_bool() || theirs.ty == Type::Timestamp
        } else {
            old.marks.is_tagged()
        });
        if old.is_quoted() && !shows_tag {
            theirs.ty = Type::Str;
        }
        theirs.style = old.style;
        Some(theirs)
    }

    /// Writes a merge patch's scalar over `field`.
    pub(crate) fn patch_scalar(&mut self, field: &mut Node, new: &Node) {
        let theirs = self.overwritten_in_kustomize(field, new);
        self.write_patched(field, new, theirs);
    }

    /// Writes the scalar `new` over `field`, where kustomize takes it as it is.
    pub fn replace_scalar(&mut self, field: &mut Node, new: &Node) {
        let theirs = self.differences.their_scalar(new);
        self.write_patched(field, new, theirs);
    }

    fn write_patched(&mut self, field: &mut Node, new: &Node, theirs: Option<Scalar>) {
        let Some(written) = new.as_scalar() else { return };
        let mut ours = written.clone();
        if field.as_scalar().is_some_and(|old| old.ty.is_string()) && written.is_respelt_number() {
            ours = with_type(written, Type::Str).unwrap_or(ours);
        }
        let ours = self.by_schema(ours, theirs.as_ref());
        let ours = self.with_written_word(ours, new);
        let is_quoted = theirs.as_ref().is_some_and(|theirs| theirs.ty != written.ty);
        let cause = if is_quoted { old_quotes(new.span) } else { as_written(new.span) };
        self.write(field, ours, theirs, new.span, self.differences.cause(new).unwrap_or(cause));
    }

    /// A JSON patch's `yes` has been read as `true`, but as a string it is `yes`.
    fn with_written_word(&self, ours: Scalar, written: &Node) -> Scalar {
        let was_bool = written.as_scalar().is_some_and(|written| written.ty == Type::Bool);
        if was_bool
            && ours.ty == Type::Str
            && let Some(word) = self.bool_word_at(written.span)
        {
            return Scalar::string(word);
        }
        ours
    }

    /// Gives each scalar of a value that has just been put here the type that the schema asks for.
    pub fn conform(&mut self, node: &mut Node) {
        self.conform_only(node, &|span| Some(as_written(span)));
    }

    /// Like [`conform`](Self::conform), for the scalars at whose places `why` says why kustomize does not.
    pub fn conform_only(&mut self, node: &mut Node, why: &dyn Fn(Span) -> Option<Cause>) {
        if let Some(typed) = self.conformed(node, why) {
            *node = typed;
        }
    }

    fn conformed(&mut self, node: &Node, why: &dyn Fn(Span) -> Option<Cause>) -> Option<Node> {
        if let Some(scalar) = node.as_scalar() {
            let cause = is_ambiguous(scalar).then(|| why(node.span))??;
            let ours = self.by_schema(scalar.clone(), None);
            if ours.ty == scalar.ty {
                return None;
            }
            let (ours, theirs) = (self.with_written_word(ours, node), self.differences.their_scalar(node));
            let cause = self.differences.cause(node).unwrap_or(cause);
            return Some(self.differences.scalar(ours, theirs, node.span, cause));
        }
        let outside = self.cursor.depth();
        self.cursor.enter(node);
        let inside = self.cursor.depth();
        let typed = node.with_children(|entry, child| {
            match entry {
                Some(entry) => self.cursor.key(&entry.key),
                None => self.cursor.item(),
            }
            let typed = self.conformed(child, why);
            self.cursor.back_to(inside);
            typed
        });
        self.cursor.back_to(outside);
        typed
    }

    /// Writes a replacement's text into the scalar `field`. `theirs` is the text that kustomize writes,
    /// and `cause` says why if that is another.
    pub fn copy_text(
        &mut self,
        (field, found): (&mut Node, Found),
        mut ours: Scalar,
        theirs: Text,
        span: Span,
        cause: Option<Cause>,
    ) {
        let old = field.as_scalar().filter(|old| found == Found::Existing && old.ty != Type::Null);
        ours.style = Style::Plain;
        ours.ty = match old {
            Some(old) => fitted(old.ty, &ours.text).unwrap_or(Type::Str),
            None if ours.text.is_empty() => Type::Str,
            None => Type::of(&ours.text),
        };
        let theirs = match self.differences.their_scalar(field).filter(|_| found == Found::Existing) {
            Some(old) if !old.marks.is_untyped() => self.copied_over(old, theirs, span),
            _ => Some(Scalar::untyped(theirs)),
        };
        if ours.ty == Type::Null
            && matches!(self.schema.expected(&self.cursor), Some(Expected::Only(Type::Str)))
        {
            ours.ty = Type::Str;
        }
        let ours = self.by_schema(ours, theirs.as_ref());
        // Where kustomize fails there is nothing to warn of. It fails only as it prints, so a later text may yet fit.
        let theirs = theirs.unwrap_or_else(|| {
            let mut misfit = ours.clone();
            misfit.marks.set_untyped(misfit.ty == Type::Str);
            misfit
        });
        self.write(field, ours, Some(theirs), span, cause.unwrap_or(by_text(span)));
    }

    /// What kustomize makes of `text` in the place of `old`, whose type and style stay. Nothing if it fails.
    fn copied_over(&mut self, mut old: Scalar, text: Text, span: Span) -> Option<Scalar> {
        if old.by_its_tag().is_some_and(|typed| fitted(typed.ty, &text).is_none()) {
            self.note(Code::Shape, span, "the text does not fit the value that an earlier step wrote here");
        }
        match fitted(old.ty, &text) {
            Some(ty) => {
                (old.ty, old.text) = (ty, text);
                return Some(old);
            }
            None if old.ty == Type::Null => self.note(Code::NullAsAbsent, span, "this overwrites a null"),
            None => {
                let message = format!("the text is not {}, so it is written as a string", old.ty.describe());
                self.note(Code::Shape, span, message);
            }
        }
        None
    }
}

/// The type that `text` has in the place of a value of type `old`, if it fits there.
fn fitted(old: Type, text: &str) -> Option<Type> {
    match (old, Type::of(text)) {
        (Type::Str, _) => Some(Type::Str),
        (Type::Float, Type::Int) => Some(Type::Int),
        (Type::Null, _) => None,
        (old, read) => (old == read).then_some(old),
    }
}
