//! Writes a replacement's value into a field, or into the JSON or YAML that a field holds.

use krustomize_compat::Code;
use krustomize_patch::{Effects, FieldPath, Found, Witness};
use krustomize_yaml::{
    Dialect, Extent, Node, Scalar, Settler, Source, Span, Text, Type, read, reprint, to_json, to_json_pretty,
};

use super::FieldOptions;
use crate::run::Run;
use crate::{Diagnostic, Result};

pub(super) struct Write<'w> {
    pub(super) run: &'w Run<'w>,
    pub(super) value: &'w Node,
    /// Where the value lies in this object, if the write may change it there.
    pub(super) source: Option<&'w FieldPath>,
    pub(super) options: &'w FieldOptions,
    pub(super) secret: bool,
}

impl Write<'_> {
    pub(super) fn at(&self, path: &FieldPath, object: &mut Node, effects: &mut Effects) -> Result<()> {
        match path.split_at_scalar(object).and_then(|(outer, inner)| Some((outer.find_mut(object)?, inner))) {
            Some((field, inner)) => self.embedded(field, &inner, effects),
            None => self.fields(path, object, effects),
        }
    }

    /// Writes to the object's own fields. If the source is among them, the later ones get its new text.
    fn fields(&self, path: &FieldPath, object: &mut Node, effects: &mut Effects) -> Result<()> {
        let Some(source) = self.source else { return self.each(path, object, None, effects) };
        // Copies and aliases share a span, so for this write the source bears one that no other field has.
        let own = source.find_mut(object).map(|field| std::mem::replace(&mut field.span, source.span()));
        let written = self.each(path, object, None, effects);
        if let Some((field, own)) =
            source.find_mut(object).filter(|field| field.span == source.span()).zip(own)
        {
            field.span = own;
        }
        written
    }

    /// Writes to each field at `path`. In an `embedded` text a scalar keeps its place, and so its comments.
    fn each(
        &self,
        path: &FieldPath,
        root: &mut Node,
        embedded: Option<&Source>,
        effects: &mut Effects,
    ) -> Result<()> {
        // A value can be copied into itself again and again, doubling each time.
        let mut size = self.value.extent().map_err(|kind| kind.at(path.span()))?;
        let mut copied = Extent::default();
        let mut failure = Ok(());
        let mut rewritten = None;
        path.for_each(root, self.options.create, effects, &mut |field, found, effects| {
            copied.add(size, 0).map_err(|kind| kind.at(path.span()))?;
            let place = Some(field.span).filter(|&span| embedded.is_some_and(|source| source.holds(span)));
            let is_source = field.span != Span::NONE && self.source.map(FieldPath::span) == Some(field.span);
            let write = Write { value: rewritten.as_ref().unwrap_or(self.value), ..*self };
            failure = failure.clone().and_then(|()| write.set(field, found, path.span(), effects));
            if is_source {
                size = field.extent().map_err(|kind| kind.at(path.span()))?;
                rewritten = Some(field.clone());
            }
            field.span = place.filter(|_| field.as_scalar().is_some()).unwrap_or(field.span);
            Ok(())
        })?;
        failure
    }

    fn set(&self, field: &mut Node, found: Found, span: Span, effects: &mut Effects) -> Result<()> {
        let (text, meant) = match (self.options.split(field)?, self.value.as_scalar()) {
            (Some(parts), value) => (self.splice(parts, value.map_or("", |value| &value.text)), Type::Str),
            (None, Some(value)) if field.as_scalar().is_some() => (value.text.clone(), value.ty),
            (None, _) => {
                if found == Found::Existing && field.as_scalar().is_some() {
                    let code = if field.is_null() { Code::NullAsAbsent } else { Code::Shape };
                    effects.note(
                        code,
                        span,
                        format!("{} is written over {}", self.value.describe(), field.describe()),
                    );
                }
                *field = self.value.clone();
                return Ok(());
            }
        };
        let new = match (found, field.as_scalar()) {
            (Found::Existing, Some(old)) if !old.untyped => retyped(old, text, meant, span, effects),
            _ => {
                let mut new = effects.typed_by_text(text, meant, span);
                new.untyped = !effects.mends(Code::RetypedValue);
                new
            }
        };
        effects.store(field, new, span);
        Ok(())
    }

    /// A negative index prepends, and one past the end appends.
    fn splice<'t>(&self, mut parts: Vec<&'t str>, value: &'t str) -> Text {
        match usize::try_from(self.options.index).map(|index| parts.get_mut(index)) {
            Err(_) => parts.insert(0, value),
            Ok(Some(part)) => *part = value,
            Ok(None) => parts.push(value),
        }
        parts.join(&self.options.delimiter).into()
    }

    fn embedded(&self, field: &mut Node, path: &FieldPath, effects: &mut Effects) -> Result<()> {
        let Some(mut scalar) = field.as_scalar().cloned() else { return Ok(()) };
        let source = self.run.loader().sources.embed(field.span, &scalar.text);
        let edited = self.edit_text(&source, path, effects).map_err(|error| match self.secret {
            // What is wrong inside the text cannot be said without giving part of it away.
            true => {
                Diagnostic::error(path.span(), format!("`{path}` finds nothing in the text of this Secret"))
            }
            false if error.span() == self.options.delimiter.span => error.under(Code::EmbeddedDelimiter),
            false => error.through(path.span()),
        })?;
        if !self.options.delimiter.is_empty() {
            effects.note(
                Code::EmbeddedDelimiter,
                self.options.delimiter.span,
                "this delimiter holds inside the embedded text",
            );
        }
        scalar.text = edited.into();
        scalar.ty = Type::Str;
        effects.store(field, scalar, path.span());
        Ok(())
    }

    fn edit_text(&self, source: &Source, path: &FieldPath, effects: &mut Effects) -> Result<String> {
        let mut documents = read(source, Dialect::Embedded)?.documents.into_iter();
        let mut root = documents.next().unwrap_or(Node::new(Scalar::string(""), source.span(0)));
        if let Some(second) = documents.next() {
            return Err(Diagnostic::error(
                second.span,
                "a replacement cannot write into a text of several YAML documents",
            ));
        }
        // The text becomes one string, in which nothing of a notice's witness would be left to see.
        let first_notice = effects.notices.len();
        self.each(path, &mut root, Some(source), effects)?;
        effects.notices[first_notice..]
            .iter_mut()
            .for_each(|notice| notice.witness = Witness::Node(path.span()));
        let text = source.text();
        if !text.trim_start().starts_with(['{', '[']) {
            return Ok(reprint(&root, source).trim().to_owned());
        }
        let mut settler = Settler::default();
        settler.json_numbers = true;
        settler.settle(&mut root)?;
        Ok(if text.contains('\n') && text.contains("  ") { to_json_pretty(&root) } else { to_json(&root) })
    }
}

/// An existing scalar keeps its type and style, as far as the new text allows.
fn retyped(old: &Scalar, text: Text, meant: Type, span: Span, effects: &mut Effects) -> Scalar {
    let mut new = old.clone();
    new.ty = match (old.ty, Type::of(&text)) {
        (Type::Str, _)
            if meant == Type::Float && text.contains("e+") && !effects.mends(Code::RespeltValue) =>
        {
            let message = "this number is copied in exponent form, as a JSON patch leaves it";
            effects.quirk(Code::RespeltValue, span, Witness::Node(span), message);
            Type::Str
        }
        (Type::Str, _) => Type::Str,
        (Type::Null, _) => {
            effects.note(Code::NullAsAbsent, span, "this fills a null");
            meant
        }
        (Type::Float, Type::Int) => Type::Int,
        (old, read) if old == read => old,
        (old, _) => {
            effects.note(
                Code::Shape,
                span,
                format!("the text is not {}, so it is written as a string", old.describe()),
            );
            Type::Str
        }
    };
    new.text = text;
    new
}
