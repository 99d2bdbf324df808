//! Writes a replacement's value into the JSON or YAML that a field holds as text.

use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_patch::{Effects, ExactMatches, FieldPath, RoundTrip};
use krustomize_yaml::{
    Dialect, Node, Scalar, Source, Text, Type, read, reprint, sections, to_json, to_json_pretty,
};

use super::comments::keep_odd_comments;
use super::write::Write;

/// A text after the write, here and in kustomize.
struct Edited {
    ours: Text,
    theirs: Text,
    cause: Option<Cause>,
}

impl Write<'_> {
    /// Writes to what `path` names in the text of `field`.
    pub(super) fn embedded(
        &mut self,
        field: &mut Node,
        path: &FieldPath,
        effects: &mut Effects,
    ) -> Result<()> {
        let edited = self.edit(field, path, effects).map_err(|error| {
            let is_about_delimiter = error.span() == self.options.delimiter.span;
            let error = if field.marks().is_secret() {
                // What is wrong inside the text cannot be said without giving part of it away.
                Diagnostic::error(path.span(), format!("cannot find `{path}` in the text of this Secret"))
            } else if is_about_delimiter {
                error
            } else {
                error.through(path.span())
            };
            if is_about_delimiter { error.with_code(Code::EmbeddedDelimiter) } else { error }
        })?;
        if !self.options.delimiter.is_empty() {
            let message = "this delimiter also applies inside the embedded text";
            effects.note(Code::EmbeddedDelimiter, self.options.delimiter.span, message);
        }
        let Edited { ours, theirs, cause } = edited;
        let their_old = effects.their_text(field, false);
        match effects.differences.cause(field).filter(|_| their_old.as_ref() != field.text()) {
            Some(earlier) => {
                let theirs = their_old.map(|old| {
                    let text = Node::string(old.clone(), field.span);
                    effects
                        .aside(|effects| self.edit(&text, path, effects))
                        .map_or(old, |edited| edited.theirs)
                });
                self.store(field, ours, theirs, Some(earlier), effects);
            }
            None => self.store(field, ours, Some(theirs), cause, effects),
        }
        Ok(())
    }

    /// The same for a field that `*` or a pattern has led to, where kustomize writes to a copy that it
    /// then drops. Says whether `path` names anything there.
    pub(super) fn embedded_past_pattern(
        &mut self,
        field: &mut Node,
        path: &FieldPath,
        effects: &mut Effects,
    ) -> bool {
        let Ok(edited) = self.edit(field, path, effects) else { return false };
        let reason = "kustomize loses a write into embedded text if `*` or a pattern leads there";
        let cause = Cause::new(Code::IgnoredWrite, path.span(), reason);
        self.store(field, edited.ours, effects.their_text(field, false), Some(cause), effects);
        true
    }

    fn store(
        &self,
        field: &mut Node,
        ours: Text,
        theirs: Option<Text>,
        cause: Option<Cause>,
        effects: &mut Effects,
    ) {
        let span = self.path.span();
        let retext = |old: Option<Scalar>, text| {
            let mut scalar = old.unwrap_or(Scalar::string(""));
            (scalar.text, scalar.ty) = (text, Type::Str);
            scalar
        };
        let theirs = theirs.map(|text| retext(effects.differences.their_scalar(field), text));
        let mut ours = retext(field.as_scalar().cloned(), ours);
        ours.marks.add_secret(self.value.has_secret());
        let cause = cause.unwrap_or(Cause::new(Code::RespeltValue, span, "kustomize reformats this text"));
        effects.write(field, ours, theirs, span, cause);
    }

    /// Edits the first document of the field's text, which is the one that kustomize looks at.
    fn edit(&mut self, field: &Node, path: &FieldPath, effects: &mut Effects) -> Result<Edited> {
        // The sources keep each text that is parsed.
        effects.grow(field.weight());
        let text = field.text().map_or("", Text::as_str);
        let format = Format::of(text);
        let whole = effects.sources.embed(field.span, text.strip_prefix('\u{feff}').unwrap_or(text));
        let mut documents = read(&whole, format.dialect())?.documents.into_iter();
        let mut root = documents.next().unwrap_or(Node::new(Scalar::string(""), whole.span(0)));
        let (mut source, mut later) = (whole.clone(), "");
        if documents.next().is_some() {
            let first = sections(&whole)
                .iter()
                .map(|part| part.range())
                .find(|part| part.contains(&root.span.offset()));
            let (first, rest) = whole.text().split_at(first.map_or(0, |first| first.end));
            (source, later) = (effects.sources.embed(field.span, first), rest);
            root = read(&source, format.dialect())?.documents.into_iter().next().unwrap_or(root);
        }

        let mut write = Write::new(self.value.clone(), path, self.options)?;
        (write.embedded, write.copied) = (Some(&*source), self.copied);
        // No schema reaches into a text.
        let (place, noted) = (std::mem::take(&mut effects.cursor), effects.diagnostics.len());
        let written =
            path.visit(&mut root, self.options.create, &ExactMatches::default(), effects, &mut write);
        effects.cursor = place;
        written?;
        self.copied = write.copied;

        if format == Format::Json {
            effects.differences.round_trip(&mut root, RoundTrip::Embedded)?;
        }
        let mut cause = effects.differences.first_cause(&root);
        let mut ours = format.print(&root, &source);
        let theirs = cause.and_then(|_| effects.differences.their_tree(&root));
        let theirs = theirs.filter(|root| root.extent().is_ok()).map(|root| format.print(&root, &source));
        if format == Format::Yaml {
            keep_odd_comments(&mut ours, &source, effects);
        }
        let mut theirs = theirs.unwrap_or_else(|| ours.clone());
        if let Some(misfit) =
            effects.diagnostics[noted..].iter().find_map(misfit).filter(|_| format == Format::Json)
        {
            (theirs, cause) = (text.to_owned(), Some(misfit));
        }
        if !later.is_empty() {
            ours.extend(["\n", later]);
            let reason = "kustomize keeps only the first document of a text that it writes into";
            cause = Some(
                Cause::new(Code::DroppedField, path.span(), reason)
                    .advice("give each document a key of its own"),
            );
        }
        Ok(Edited { ours: ours.into(), theirs: theirs.into(), cause })
    }
}

/// The cause, if `note` is of a value that does not fit its place.
fn misfit(note: &Diagnostic) -> Option<Cause> {
    let code = note.code().filter(|code| matches!(code, Code::NullAsAbsent | Code::Shape))?;
    Some(Cause::new(
        code,
        note.span(),
        "kustomize leaves a JSON text as it is if a value does not fit its place",
    ))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Yaml,
}

impl Format {
    /// As in kustomize, JSON after a byte order mark counts as YAML.
    fn of(text: &str) -> Self {
        if text.trim_start().starts_with(['{', '[']) { Self::Json } else { Self::Yaml }
    }

    /// JSON has no tags and no aliases, so those of a text that only looks like it must take effect.
    fn dialect(self) -> Dialect {
        if self == Self::Json { Dialect::Resource } else { Dialect::Embedded }
    }

    /// Prints `root`, which was read from `source`.
    fn print(self, root: &Node, source: &Source) -> String {
        match self {
            Self::Yaml => reprint(root, source).trim().to_owned(),
            Self::Json if source.text().contains('\n') && source.text().contains("  ") => {
                to_json_pretty(root)
            }
            Self::Json => to_json(root),
        }
    }
}
