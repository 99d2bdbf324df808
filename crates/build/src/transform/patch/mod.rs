//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reading them, and finding their objects.

mod last_line;
mod merge;

use std::sync::Arc;

use krustomize_compat::Code;
use krustomize_patch::{Effects, JsonPatch};
use krustomize_yaml::{Node, Source, Span};

use crate::config::{Fields, Home, Mode, Word, expected, flag};
use crate::diagnostic;
use crate::history::{Action, Detail, Step};
use crate::layer::Layer;
use crate::load::{Loader, Purpose};
use crate::resource::{Resource, Selector, Slot};
use crate::run::Run;
use crate::{Diagnostic, Result};
use merge::{Delivery, Document};

#[derive(Debug)]
pub(crate) struct Patch {
    /// The entry in the kustomization or config.
    span: Span,
    field: Field,
    target: Option<Box<Selector>>,
    /// What it was read from, if that is one text.
    text: Option<Arc<Source>>,
    body: Body,
    notices: Vec<Diagnostic>,
}

/// The three ways to list a patch differ in small things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Patches,
    StrategicMerge,
    Json6902,
}

#[derive(Debug)]
enum Body {
    Merge(Vec<Document>),
    /// kustomize looks inside the operations only when an object matches, so an error waits too.
    /// The node is the patch as it was written.
    Json(Result<JsonPatch>, Node),
}

/// A patch's text, before it is known which kind it is.
struct Text {
    source: Arc<Source>,
    /// The `path` or `patch` field.
    span: Span,
    /// Whether kustomize trims it before it reads it.
    trimmed: bool,
    is_decrypted: bool,
    notices: Vec<Diagnostic>,
}

impl Text {
    fn file(path: &Word, home: Home) -> Result<Self> {
        let file = home.loader.plain_text(&home.file(path)?, Some(Purpose::Patch));
        let (file, is_decrypted) = file.map_err(|error| error.through(path.span))?;
        Ok(Self {
            source: file.source,
            span: path.span,
            trimmed: false,
            is_decrypted,
            notices: file.repair.into_iter().collect(),
        })
    }

    fn inline(text: &Word, home: Home) -> Self {
        Self {
            source: home.loader.sources.embed(text.span, text),
            span: text.span,
            trimmed: false,
            is_decrypted: false,
            notices: Vec::new(),
        }
    }

    fn either(path: Word, inline: Word, inline_field: &str, entry: Span, home: Home) -> Result<Self> {
        match (path.non_empty(), Some(inline).filter(|text| !text.trim().is_empty())) {
            (Some(path), None) => Self::file(&path, home),
            (None, Some(inline)) => Ok(Self::inline(&inline, home)),
            (Some(path), Some(_)) => Err(Diagnostic::error(
                path.span,
                format!("a patch takes `path` or `{inline_field}`, not both"),
            )),
            (None, None) => {
                Err(Diagnostic::error(entry, format!("a patch needs `path` or `{inline_field}`")))
            }
        }
    }

    /// The two kinds are read in different dialects, so this is decided before parsing.
    fn is_list(&self) -> bool {
        let lines = self.source.text().lines().map(|line| line.strip_prefix("---").unwrap_or(line).trim());
        let first = lines.into_iter().find(|line| !line.is_empty() && !line.starts_with(['#', '%']));
        first.is_some_and(|line| line == "-" || line.starts_with("- ") || line.starts_with('['))
    }

    /// Adds the entry to the chain, unless the text is in the entry itself.
    fn place(&self, diagnostic: Diagnostic) -> Diagnostic {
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

    fn json(&mut self, home: Home) -> Result<Body> {
        let mut document =
            Loader::parse_config(&self.source, &mut self.notices)?.unwrap_or(Node::null(self.span));
        if self.trimmed {
            last_line::mark(&mut document, &self.source, &home.loader.differences);
        }
        self.mark_if_decrypted(&mut document);
        let is_map = |item: &&Node| item.as_map().is_some();
        if let Some(other) =
            document.as_list().map_or(Some(&document), |list| list.iter().find(|item| !is_map(item)))
        {
            return Err(expected("a list of JSON patch operations", other));
        }
        let text = self.source.text().trim();
        if text.starts_with('[') && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            self.notices.push(Diagnostic::coded(
                Code::WholeInput,
                document.span,
                "this JSON patch is flow-style YAML",
            ));
        }
        Ok(Body::Json(JsonPatch::parse(&document).map_err(Into::into), document))
    }

    fn documents(&mut self, delivery: Delivery, home: Home) -> Result<Vec<Document>> {
        let mut parsed = home.loader.parse_objects(&self.source)?;
        // A merge uses only the first of a repeated key, so no repeat reaches the output.
        self.notices
            .extend(parsed.notices.into_iter().map(|notice| notice.caused_by(diagnostic::Cause::Input)));
        match parsed.objects.last_mut() {
            None => {
                self.notices.push(Diagnostic::coded(Code::IgnoredText, self.span, "this patch holds nothing"))
            }
            Some(last) if self.trimmed => last_line::mark(last, &self.source, &home.loader.differences),
            Some(_) => {}
        }
        parsed.objects.iter_mut().for_each(|object| self.mark_if_decrypted(object));
        let entry = self.source.host().is_none().then_some(self.span);
        parsed.objects.into_iter().map(|node| Document::new(node, delivery, entry)).collect()
    }
}

impl Patch {
    /// Reads an entry of `patches`, or a `PatchTransformer`.
    pub(crate) fn read(entry: &Node, mode: Mode, home: Home) -> Result<Self> {
        if entry.text().is_some() {
            return Err(expected("a map", entry).with_help("write `- path: FILE`"));
        }
        let (path, inline, target, options) = Fields::read(entry, mode, |fields| {
            Ok((
                fields.word("path")?,
                fields.word("patch")?,
                fields.optional("target", Selector::read)?,
                fields.node("options"),
            ))
        })?;
        let option = |name| options.and_then(|options| options.get(name)).map_or(Ok(false), flag);
        let delivery = Delivery {
            restated: target.is_some(),
            targeted: target.is_some(),
            rename: option("allowNameChange")?,
            rekind: option("allowKindChange")?,
        };
        let mut text = Text::either(path, inline, "patch", entry.span, home)?;
        text.trimmed = text.source.host().is_some();
        let body =
            if text.is_list() { text.json(home) } else { text.documents(delivery, home).map(Body::Merge) };
        Self::new(entry.span, Field::Patches, target, body, text)?.checked()
    }

    /// Reads an entry of `patchesJson6902`, or a `PatchJson6902Transformer`.
    pub(crate) fn read_json6902(
        entry: &Node,
        mode: Mode,
        inline_field: &'static str,
        home: Home,
    ) -> Result<Self> {
        let (path, inline, target) = Fields::read(entry, mode, |fields| {
            fields.node("options");
            Ok((fields.word("path")?, fields.word(inline_field)?, fields.optional("target", Selector::read)?))
        })?;
        if !target.as_ref().is_some_and(Selector::names_an_object) {
            return Err(Diagnostic::error(entry.span, "this patch needs `target.name`"));
        }
        let mut text = Text::either(path, inline, inline_field, entry.span, home)?;
        Self::new(entry.span, Field::Json6902, target, text.json(home), text)
    }

    /// Reads all of `patchesStrategicMerge`, whose entries are paths or patches.
    pub(crate) fn strategic_merge(entries: &[Word], home: Home) -> Result<Self> {
        let read = home.loader.workers.try_map(entries, |entry| {
            let mut text =
                if entry.is_inline_yaml() { Text::inline(entry, home) } else { Text::file(entry, home)? };
            let delivery = Delivery { restated: true, targeted: false, rename: false, rekind: false };
            let documents = text.documents(delivery, home).map_err(|error| text.place(error))?;
            Ok::<_, Diagnostic>((documents, text.notices))
        })?;
        let (documents, notices): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        let documents: Vec<Document> = documents.into_iter().flatten().collect();
        let span = entries.first().map_or(Span::NONE, |entry| entry.span);
        if documents.is_empty() {
            return Err(Diagnostic::error(span, "this patch is empty"));
        }
        Ok(Self {
            span,
            field: Field::StrategicMerge,
            target: None,
            text: None,
            body: Body::Merge(documents),
            notices: notices.concat(),
        })
    }

    fn new(
        span: Span,
        field: Field,
        target: Option<Selector>,
        body: Result<Body>,
        text: Text,
    ) -> Result<Self> {
        // Only a patch that can be read gets far enough to meet its objects.
        if body.is_err() && target.as_ref().is_some_and(Selector::may_select_secrets) {
            text.source.conceal();
        }
        let body = body.map_err(|error| text.place(error))?;
        let notices = text.notices.iter().map(|notice| text.place(notice.clone())).collect();
        Ok(Self { span, field, target: target.map(Box::new), text: Some(text.source), body, notices })
    }

    fn checked(self) -> Result<Self> {
        match (&self.body, &self.target) {
            (Body::Json(..), None) => Err(Diagnostic::error(self.span, "a JSON patch needs a `target`")),
            (Body::Merge(documents), Some(target)) if documents.len() > 1 => {
                Err(Diagnostic::error(target.span, "a patch with several documents cannot have a `target`")
                    .with_help("each document names its own object"))
            }
            _ => Ok(self),
        }
    }

    pub(super) fn kind_name(&self) -> &'static str {
        match self.field {
            Field::Patches => "PatchTransformer",
            Field::StrategicMerge => "PatchStrategicMergeTransformer",
            Field::Json6902 => "PatchJson6902Transformer",
        }
    }

    pub(super) fn may_delete(&self) -> bool {
        let has_directive = |document: &Document| document.node.get("$patch").is_some();
        matches!(&self.body, Body::Merge(documents) if documents.iter().any(has_directive))
    }

    pub(super) fn action(&self) -> Action {
        let action = Action::new(Step::Patch, self.span);
        if let Body::Json(_, written) = &self.body {
            action.with(Detail::JsonPatch(written.clone()))
        } else {
            action
        }
    }

    pub(super) fn apply(&self, run: &Run, layer: &mut Layer) -> Result<()> {
        let Layer { resources, notices, .. } = layer;
        notices.extend(self.notices.iter().cloned());
        let slots = self.target.as_ref().map(|target| target.patch_targets(resources)).transpose()?;
        if let (Some(target), Some([])) = (&self.target, slots.as_deref()) {
            notices.push(target.unmatched(
                "patch",
                resources,
                super::may_suggest(notices.len(), resources.end()),
            ));
        }
        // With a target, nothing in the patch itself need say that it is for a Secret.
        let is_secret = |&slot: &Slot| resources.get(slot).is_some_and(Resource::is_secret);
        let is_for_secrets = |slots: &[Slot]| match slots {
            [] => self.target.as_deref().is_some_and(Selector::may_select_secrets),
            slots => slots.iter().any(is_secret),
        };
        if let Some(text) = self.text.as_ref().filter(|_| slots.as_deref().is_some_and(is_for_secrets)) {
            text.conceal();
        }
        match &self.body {
            Body::Merge(documents) => documents.iter().try_for_each(|document| {
                document.apply(
                    run,
                    &mut layer.resources,
                    self.target.as_deref().zip(slots.as_deref()),
                    &mut layer.notices,
                )?;
                run.note_step(layer, || self.action().with(Detail::MergePatch(document.node.clone())));
                Ok(())
            }),
            Body::Json(patch, _) => slots.into_iter().flatten().try_for_each(|slot| {
                let patched = resources.update(slot, |resource| {
                    let missed = self.target.as_ref().and_then(|target| target.missed_as_target(resource));
                    run.only_here(resource, missed, |resource| self.apply_json(patch, run, resource, notices))
                });
                patched.map_err(|error| error.through(self.span))
            }),
        }
    }

    fn apply_json(
        &self,
        patch: &Result<JsonPatch>,
        run: &Run,
        resource: &mut Resource,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let patch = patch.as_ref().map_err(Clone::clone)?;
        if self.field == Field::Patches {
            resource.remember_id();
        }
        run.edit(resource, notices, |object, effects| {
            let written_before = null_annotations(object);
            patch.apply(object, effects)?;
            delete_null_annotations(object, &written_before, effects);
            object.as_map().map(drop).ok_or_else(|| expected("a Kubernetes object", object))
        })?;
        if patch.clears(&["metadata", "annotations"]) {
            resource.forget_origins();
        }
        if resource.state.is_annotated() || !resource.annotations().is_empty() {
            resource.restate_annotations();
        }
        Ok(())
    }
}

fn null_annotations(object: &Node) -> Vec<Span> {
    let annotations = object.at(&["metadata", "annotations"]).into_iter().flat_map(Node::children);
    annotations.filter(|value| value.is_null()).map(|value| value.span).collect()
}

/// An annotation that a patch sets to null would otherwise end as the text `null`.
fn delete_null_annotations(object: &mut Node, spared: &[Span], effects: &mut Effects) {
    let mut nulls = null_annotations(object);
    nulls.retain(|span| !spared.contains(span));
    for span in nulls {
        effects.note(Code::NullDeletes, span, "this null deletes the annotation");
        if let Some(annotations) = object.make_map(&["metadata", "annotations"], span) {
            annotations.retain(|entry| !entry.value.is_null() || entry.value.span != span);
        }
    }
}
