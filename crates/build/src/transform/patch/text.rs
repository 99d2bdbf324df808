//! Reads the text of a patch, as merge documents or as a list of JSON operations.

use std::sync::Arc;

use krustomize_core::{Code, Diagnostic, Result, Sink, Tag};
use krustomize_kustomization::PatchText;
use krustomize_yaml::{Node, Source, Span};

use super::last_line;
use super::merge::{Delivery, Document};
use crate::load::{Loader, Purpose, Reader};

/// A patch's text, before it is known which kind it is.
pub(super) struct Text {
    pub(super) source: Arc<Source>,
    /// The `path` or `patch` field.
    span: Span,
    /// Whether kustomize trims it before it reads it.
    pub(super) trimmed: bool,
    is_decrypted: bool,
    pub(super) sink: Sink,
}

impl Text {
    pub(super) fn load(text: &PatchText, reader: Reader) -> Result<Self> {
        let (loader, sink) = (reader.loader, Sink::default());
        let ((source, is_decrypted), span) = match text {
            PatchText::File(path) => {
                let read = loader.plain_text(&reader.file(path)?, Some(Purpose::Patch), &sink);
                (read.map_err(|error| error.through(path.span))?, path.span)
            }
            PatchText::Inline(text) => ((loader.sources.embed(text.span, text), false), text.span),
        };
        Ok(Self { source, span, trimmed: false, is_decrypted, sink })
    }

    /// The two kinds are read in different dialects, so this is decided before parsing.
    pub(super) fn is_list(&self) -> bool {
        let lines = self.source.text().lines().map(|line| line.strip_prefix("---").unwrap_or(line).trim());
        let first = lines.into_iter().find(|line| !line.is_empty() && !line.starts_with(['#', '%']));
        first.is_some_and(|line| line == "-" || line.starts_with("- ") || line.starts_with('['))
    }

    /// Adds the entry to the chain, unless the text is in the entry itself.
    pub(super) fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
        if self.source.host().is_some() { diagnostic } else { diagnostic.through(self.span) }
    }

    /// Any value may have been encrypted. The keys never are.
    fn mark_if_decrypted(&self, patch: &mut Node) {
        if self.is_decrypted {
            patch.rewrite_scalars(&mut |scalar, span| {
                let mut value = Node::new(scalar.clone(), span);
                value.mark_secret();
                Some(value)
            });
        }
    }

    /// The text as a list of JSON operations, which have yet to be looked into.
    pub(super) fn operations(&self, loader: &Loader) -> Result<Node> {
        let mut document = Loader::parse_config(&self.source, &self.sink)?.unwrap_or(Node::null(self.span));
        if self.trimmed {
            last_line::mark(&mut document, &self.source, &loader.differences);
        }
        self.mark_if_decrypted(&mut document);
        let other = document
            .as_list()
            .map_or(Some(&document), |list| list.iter().find(|item| item.as_map().is_none()));
        if let Some(other) = other {
            return Err(Diagnostic::expected("a list of JSON patch operations", other));
        }
        let text = self.source.text().trim();
        if text.starts_with('[') && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            self.sink.push(Diagnostic::coded(
                Code::WholeInput,
                document.span,
                "this JSON patch is flow-style YAML",
            ));
        }
        Ok(document)
    }

    /// The text as the documents of a merge patch.
    pub(super) fn documents(&self, delivery: Delivery, loader: &Loader) -> Result<Vec<Document>> {
        let mut parsed = loader.parse_objects(&self.source)?;
        // A merge uses only the first of a repeated key, so no repeat reaches the output.
        self.sink.extend(parsed.diagnostics.into_iter().map(|diagnostic| diagnostic.tagged(Tag::Input)));
        match parsed.objects.last_mut() {
            None => {
                self.sink.push(Diagnostic::coded(Code::IgnoredText, self.span, "this patch holds nothing"))
            }
            Some(last) if self.trimmed => last_line::mark(last, &self.source, &loader.differences),
            Some(_) => {}
        }
        for object in &mut parsed.objects {
            self.mark_if_decrypted(object);
        }
        let entry = self.source.host().is_none().then_some(self.span);
        parsed.objects.into_iter().map(|node| Document::new(node, delivery, entry)).collect()
    }
}
