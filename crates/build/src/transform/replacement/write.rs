//! Writes a replacement's value into the fields that one path names.

use krustomize_core::{Cause, Code, Result};
use krustomize_kustomization::FieldOptions;
use krustomize_patch::{Effects, ExactMatches, FieldPath, Found, Theirs, Visitor};
use krustomize_yaml::{Extent, Node, Scalar, Source, Span, Text, Type};

use super::comments::{MOVED_COMMENT, comment_around};
use super::file::Inside;

pub(super) struct Write<'w> {
    pub(super) value: Node,
    pub(super) path: &'w FieldPath,
    pub(super) options: &'w FieldOptions,
    /// The text that is written into, if it is not the object itself.
    pub(super) embedded: Option<&'w Source>,
    /// The span of the value's own field, if the write may change it there.
    source: Option<Span>,
    /// A value can be copied into itself again and again, doubling each time.
    size: Extent,
    pub(super) copied: Extent,
    /// How many fields have been written to.
    pub(super) count: usize,
}

impl<'w> Write<'w> {
    pub(super) fn new(value: Node, path: &'w FieldPath, options: &'w FieldOptions) -> Result<Self> {
        let size = value.extent().map_err(|kind| kind.at(path.span()))?;
        Ok(Self {
            value,
            path,
            options,
            embedded: None,
            source: None,
            size,
            copied: Extent::default(),
            count: 0,
        })
    }

    /// Writes to `object`. If the value's `source` is among the fields, the later ones get its new text.
    pub(super) fn to(
        &mut self,
        object: &mut Node,
        source: Option<&FieldPath>,
        exact: &ExactMatches,
        effects: &mut Effects,
    ) -> Result<()> {
        if let Some((outer, inner)) = self.path.split_at_scalar(object, &mut effects.indexes)
            && let (file, Some(field)) = (Inside::of(object, &outer, &inner), outer.find_mut(object))
        {
            return match file.filter(|file| !file.is_open_to_kustomize(field)) {
                Some(file) => file.write(field, self.options.create, self, effects),
                None => self.embedded(field, &inner, effects),
            };
        }
        effects.cursor.start(object);
        let (path, create) = (self.path, self.options.create);
        // Copies and aliases share a span, so for this write the source bears one that no other field has.
        let own = source.and_then(|source| {
            self.source = Some(source.span());
            Some(std::mem::replace(&mut source.find_mut(object)?.span, source.span()))
        });
        let written = path.visit(object, create, exact, effects, self);
        if let Some((source, own)) = source.zip(own)
            && let Some(field) = source.find_mut(object).filter(|field| field.span == source.span())
        {
            field.span = own;
        }
        written?;
        effects.note_copied_comments(&self.value, object);
        Ok(())
    }

    /// Puts the value in the place of `field`, where one of the two is a map or a list.
    fn set_whole(&self, field: &mut Node, found: Found, effects: &mut Effects) {
        let old = std::mem::replace(field, self.value.clone());
        effects.conform(field);
        if let Some(comment) = self.embedded.and_then(|text| comment_around(&old, text)) {
            effects.note(Code::EmbeddedComment, comment, MOVED_COMMENT);
        }
        // An item that is made for `[=value]` has that value.
        if (found == Found::Existing || !old.is_null())
            && old.as_scalar().is_some()
            && let Some(mut theirs) = effects.differences.their_scalar(&old)
        {
            let code = if old.is_null() { Code::NullAsAbsent } else { Code::Shape };
            let reason = "kustomize empties a scalar instead of writing a map or a list over it";
            theirs.text = Text::new();
            let theirs = Theirs::Value(Node::new(theirs, old.span));
            effects.differences.mark(field, Cause::new(code, self.path.span(), reason), theirs);
            let message = format!("{} is written over {}", field.describe(), old.describe());
            effects.note(code, self.path.span(), message);
        }
    }

    fn set(&self, field: &mut Node, found: Found, effects: &mut Effects) -> Result<()> {
        let (span, differences) = (self.path.span(), effects.differences);
        let splices = self.options.splits(field)?;
        if !splices && (self.value.as_scalar().is_none() || field.as_scalar().is_none()) {
            self.set_whole(field, found, effects);
            return Ok(());
        }
        let mut ours = self.value.as_scalar().cloned().unwrap_or(Scalar::string(""));
        let their_value = differences.their_scalar(&self.value).unwrap_or_else(|| ours.clone());
        ours.marks.add_secret(their_value.marks.is_secret());
        let mut theirs = their_value.text;
        let mut cause = differences.cause(&self.value).filter(|_| theirs != ours.text);
        if splices {
            let old = field.text().map_or("", Text::as_str);
            let their_old = effects.their_text(field, true).unwrap_or_default();
            cause = cause.or(differences.cause(field).filter(|_| their_old != old));
            ours.text = self.options.splice(old, &ours.text);
            ours.marks.add_secret(field.marks().is_secret());
            theirs = self.options.splice(&their_old, &theirs);
        }
        effects.copy_text((field, found), ours, theirs, span, cause);
        Ok(())
    }
}

impl Visitor for Write<'_> {
    fn field(&mut self, field: &mut Node, found: Found, effects: &mut Effects) -> Result<()> {
        let span = self.path.span();
        self.copied.add(self.size, 0).map_err(|kind| kind.at(span))?;
        self.count += 1;
        let (old_span, old_type) = (field.span, field.as_scalar().map(|old| old.ty));
        let was_block = old_type.is_none() && !field.is_flow();
        self.set(field, found, effects)?;
        if old_span != Span::NONE && self.source == Some(old_span) {
            self.size = field.extent().map_err(|kind| kind.at(span))?;
            self.value = field.clone();
        }
        // In an embedded text a scalar keeps the old place, and so its comments. A block has only its children's.
        if self.embedded.is_some_and(|text| text.holds(old_span))
            && !was_block
            && let Some(new) = field.as_scalar_mut()
        {
            // It also stays a float, which shows as `!!float 1`.
            if old_type == Some(Type::Float) && new.ty == Type::Int {
                new.ty = Type::Float;
            }
            field.span = old_span;
        }
        Ok(())
    }

    fn inside(&mut self, text: &mut Node, rest: &FieldPath, effects: &mut Effects) -> Result<bool> {
        Ok(self.embedded.is_none() && self.embedded_past_pattern(text, rest, effects))
    }
}
