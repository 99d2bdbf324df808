//! Writes a replacement's value into the fields that one path names.

use krustomize_core::{Code, Result};
use krustomize_kustomization::FieldOptions;
use krustomize_patch::{Effects, FieldPath, Found, Visitor};
use krustomize_yaml::{Extent, Node, Scalar, Source, Span, Text};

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
}

impl<'w> Write<'w> {
    pub(super) fn new(value: Node, path: &'w FieldPath, options: &'w FieldOptions) -> Result<Self> {
        let size = value.extent().map_err(|kind| kind.at(path.span()))?;
        Ok(Self { value, path, options, embedded: None, source: None, size, copied: Extent::default() })
    }

    /// Writes to `object`. If the value's `source` is among the fields, the later ones get its new text.
    pub(super) fn to(
        &mut self,
        object: &mut Node,
        source: Option<&FieldPath>,
        effects: &mut Effects,
    ) -> Result<()> {
        if let Some((outer, inner)) = self.path.split_at_scalar(object)
            && let Some(field) = outer.find_mut(object)
        {
            return self.embedded(field, &inner, effects);
        }
        effects.cursor.start(object);
        let (path, create) = (self.path, self.options.create);
        let Some(source) = source else { return path.visit(object, create, effects, self) };
        // Copies and aliases share a span, so for this write the source bears one that no other field has.
        let own = source.find_mut(object).map(|field| std::mem::replace(&mut field.span, source.span()));
        self.source = Some(source.span());
        let written = path.visit(object, create, effects, self);
        if let Some((field, own)) =
            source.find_mut(object).filter(|field| field.span == source.span()).zip(own)
        {
            field.span = own;
        }
        written
    }

    fn set(&self, field: &mut Node, found: Found, effects: &mut Effects) -> Result<()> {
        let (span, differences) = (self.path.span(), effects.differences);
        let splices = self.options.splits(field)?;
        if !splices && (self.value.as_scalar().is_none() || field.as_scalar().is_none()) {
            if found == Found::Existing && field.as_scalar().is_some() && !differences.is_absent(field) {
                let code = if field.is_null() { Code::NullAsAbsent } else { Code::Shape };
                effects.note(
                    code,
                    span,
                    format!("{} is written over {}", self.value.describe(), field.describe()),
                );
            }
            *field = self.value.clone();
            effects.conform(field);
            return Ok(());
        }
        let mut ours = self.value.as_scalar().cloned().unwrap_or(Scalar::string(""));
        let mut theirs =
            differences.their_scalar(&self.value).map_or(ours.text.clone(), |theirs| theirs.text);
        let mut cause = differences.cause(&self.value).filter(|_| theirs != ours.text);
        if splices {
            let old = field.text().map_or("", Text::as_str);
            let their_old = effects.their_text(field, true).unwrap_or_default();
            cause = cause.or(differences.cause(field).filter(|_| their_old != old));
            ours.text = self.options.splice(old, &ours.text);
            ours.marks.add_secret(field.marks().is_secret());
            theirs = self.options.splice(&their_old, &theirs);
        }
        // Without `create`, kustomize does not write to a field that it lacks.
        let lacked =
            differences.cause(field).filter(|_| !self.options.create && differences.is_absent(field));
        effects.copy_text((field, found), ours, theirs, span, cause);
        if let Some(cause) = lacked {
            differences.mark_absent(field, cause);
        }
        Ok(())
    }
}

impl Visitor for Write<'_> {
    fn field(&mut self, field: &mut Node, found: Found, effects: &mut Effects) -> Result<()> {
        let span = self.path.span();
        self.copied.add(self.size, 0).map_err(|kind| kind.at(span))?;
        let old_span = field.span;
        self.set(field, found, effects)?;
        if old_span != Span::NONE && self.source == Some(old_span) {
            self.size = field.extent().map_err(|kind| kind.at(span))?;
            self.value = field.clone();
        }
        // In an embedded text a scalar keeps its place, and so its comments.
        if field.as_scalar().is_some() && self.embedded.is_some_and(|text| text.holds(old_span)) {
            field.span = old_span;
        }
        Ok(())
    }

    fn inside(&mut self, text: &mut Node, rest: &FieldPath, effects: &mut Effects) -> Result<bool> {
        Ok(self.embedded.is_none() && self.embedded_past_pattern(text, rest, effects))
    }
}
