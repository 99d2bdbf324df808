//! `patches`, `patchesStrategicMerge` and `patchesJson6902`: reading them, and finding their objects.

mod last_line;
mod merge;
mod text;

use std::sync::Arc;

use krustomize_core::{Code, Diagnostic, Result, Sink};
use krustomize_kustomization::{Patch, PatchField, PatchText, Selector};
use krustomize_patch::{Effects, JsonPatch};
use krustomize_yaml::{Node, Source, Span};

use crate::context::Context;
use crate::layer::Layer;
use crate::load::Reader;
use crate::resource::{Resource, ResourceList, Slot, Upcoming};
use crate::step::{Action, Detail, Operations, Step};
use merge::{Delivery, Document};
use text::Text;

/// A patch whose text has been read and parsed.
#[derive(Debug)]
pub(crate) struct LoadedPatch {
    /// The entry in the kustomization or config.
    span: Span,
    field: PatchField,
    target: Option<Arc<Selector>>,
    /// What it was read from, if that is one text.
    text: Option<Arc<Source>>,
    body: Body,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
enum Body {
    Merge(Vec<Document>),
    /// kustomize looks inside the operations only when an object matches, so an error waits too.
    /// The node is the patch as it was written.
    Json(Result<JsonPatch>, Node),
}

impl LoadedPatch {
    /// Reads an entry of `patches` or `patchesJson6902`.
    pub(super) fn load(patch: &Patch, reader: Reader) -> Result<Self> {
        let &Patch { span, field, ref target, .. } = patch;
        let mut text = Text::load(&patch.text, reader)?;
        text.trimmed = field == PatchField::Patches && matches!(patch.text, PatchText::Inline(_));
        let body = if field == PatchField::Json6902 || text.is_list() {
            text.operations(reader.loader).map(|written| Body::Json(JsonPatch::parse(&written), written))
        } else {
            let (restated, targeted) = (target.is_some(), target.is_some());
            let delivery = Delivery {
                restated,
                targeted,
                rename: patch.allow_name_change,
                rekind: patch.allow_kind_change,
            };
            text.documents(delivery, reader.loader).map(Body::Merge)
        };
        // Only a patch that can be read gets far enough to meet its objects.
        if body.is_err() && target.as_deref().is_some_and(may_select_secrets) {
            text.source.conceal();
        }
        let body = body.map_err(|error| text.place(error))?;
        match (&body, target) {
            (Body::Json(_, written), Some(_))
                if field == PatchField::Json6902 && written.items().is_empty() =>
            {
                text.sink.push(Diagnostic::coded(
                    Code::WholeInput,
                    written.span,
                    "this patch has no operations",
                ));
            }
            (Body::Json(..), None) => return Err(Diagnostic::error(span, "a JSON patch needs a `target`")),
            (Body::Merge(documents), Some(target)) if documents.len() > 1 => {
                let error =
                    Diagnostic::error(target.span, "a patch with several documents cannot have a `target`");
                return Err(error.with_help("each document names its own object"));
            }
            _ => {}
        }
        let diagnostics = text.sink.take().into_iter().map(|diagnostic| text.place(diagnostic)).collect();
        Ok(Self { span, field, target: target.clone(), text: Some(text.source), body, diagnostics })
    }

    /// Reads all of `patchesStrategicMerge`. It fails with the errors of all entries.
    pub(super) fn load_strategic_merge(entries: &[PatchText], reader: Reader) -> Result<Self> {
        let sink = Sink::default();
        let documents = reader.reporting_to(&sink).map_all(entries, |reader, entry| {
            let text = Text::load(entry, reader)?;
            let delivery = Delivery { restated: true, targeted: false, rename: false, rekind: false };
            let documents = text.documents(delivery, reader.loader).map_err(|error| text.place(error))?;
            reader.sink.extend(text.sink.take());
            Ok(documents)
        })?;
        sink.take_errors()?;
        let documents: Vec<Document> = documents.into_iter().flatten().collect();
        let span = entries
            .first()
            .map_or(Span::NONE, |(PatchText::File(entry) | PatchText::Inline(entry))| entry.span);
        if documents.is_empty() {
            return Err(Diagnostic::error(span, "this patch is empty"));
        }
        let (field, body) = (PatchField::StrategicMerge, Body::Merge(documents));
        Ok(Self { span, field, target: None, text: None, body, diagnostics: sink.take() })
    }

    pub(super) fn kind_name(&self) -> &'static str {
        match self.field {
            PatchField::Patches => "PatchTransformer",
            PatchField::StrategicMerge => "PatchStrategicMergeTransformer",
            PatchField::Json6902 => "PatchJson6902Transformer",
        }
    }

    pub(super) fn may_delete(&self) -> bool {
        let has_directive = |document: &Document| document.node.get("$patch").is_some();
        matches!(&self.body, Body::Merge(documents) if documents.iter().any(has_directive))
    }

    pub(super) fn action(&self) -> Action {
        let action = Action::new(Step::Patch, self.span);
        if let Body::Json(_, written) = &self.body {
            action.with(Detail::JsonPatch(Operations::new(written.clone())))
        } else {
            action
        }
    }

    pub(super) fn apply<'s>(
        &self,
        cx: Context,
        layer: &mut Layer,
        upcoming: impl FnOnce() -> Upcoming<'s>,
    ) -> Result<()> {
        cx.sink().extend(self.diagnostics.iter().cloned());
        let target = self.target.as_deref();
        let slots =
            target.map(|target| self.find_targets(cx, target, &layer.resources, upcoming)).transpose()?;
        match &self.body {
            Body::Merge(documents) => {
                for document in documents {
                    document.apply(cx, &mut layer.resources, target.zip(slots.as_deref()))?;
                    layer.note_step(cx, || self.action().with(Detail::MergePatch(document.node.clone())));
                }
            }
            Body::Json(patch, _) => {
                for slot in slots.unwrap_or_default() {
                    let patched = layer.resources.update(slot, |resource| {
                        let missed = cx.missed_as_target(resource, target);
                        cx.only_here(resource, missed, |resource| self.apply_json(patch, cx, resource))
                    });
                    patched.map_err(|error| error.through(self.span))?;
                }
            }
        }
        Ok(())
    }

    fn find_targets<'s>(
        &self,
        cx: Context,
        target: &Selector,
        resources: &ResourceList,
        upcoming: impl FnOnce() -> Upcoming<'s>,
    ) -> Result<Vec<Slot>> {
        let slots = resources.patch_targets(target)?;
        if slots.is_empty() {
            cx.report(resources.unmatched(
                target,
                "patch",
                super::may_suggest(cx.sink().count(), resources.slots().len()).then(upcoming),
            ));
        }
        // With a target, nothing in the patch itself need say that it is for a Secret.
        let is_secret = |&slot: &Slot| resources.get(slot).is_some_and(Resource::is_secret);
        let is_for_secrets =
            if slots.is_empty() { may_select_secrets(target) } else { slots.iter().any(is_secret) };
        if is_for_secrets && let Some(text) = &self.text {
            text.conceal();
        }
        Ok(slots)
    }

    fn apply_json(&self, patch: &Result<JsonPatch>, cx: Context, resource: &mut Resource) -> Result<()> {
        let patch = patch.as_ref().map_err(Clone::clone)?;
        if self.field == PatchField::Patches {
            resource.remember_id();
        }
        if let Some(span) =
            patch.reads(&["metadata", "annotations"]).filter(|_| resource.state.is_annotated())
        {
            cx.report(Diagnostic::coded(
                Code::LeakedState,
                span,
                "kustomize's internal annotations are not among these",
            ));
        }
        cx.edit_and_replay(resource, |object, effects| {
            let written_before = PAIRS.map(|keys| (keys, nulls_in(object, keys)));
            patch.apply(object, effects)?;
            for (keys, spared) in written_before {
                delete_nulls(object, keys, &spared, effects);
            }
            let annotations = object.at(&["metadata", "annotations"]).map_or(&[][..], Node::entries);
            if let Some(odd) = annotations.iter().find(|entry| entry.value.as_scalar().is_none()) {
                effects.note(
                    Code::Shape,
                    odd.value.span,
                    "kustomize empties this annotation, which is no text",
                );
            }
            object.as_map().map(drop).ok_or_else(|| Diagnostic::expected("a Kubernetes object", object))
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

fn may_select_secrets(target: &Selector) -> bool {
    target.kind.matches("Secret")
}

/// The labels and annotations of an object and of its pods.
const PAIRS: [&[&str]; 6] = [
    &["metadata", "labels"],
    &["metadata", "annotations"],
    &["spec", "template", "metadata", "labels"],
    &["spec", "template", "metadata", "annotations"],
    &["spec", "jobTemplate", "spec", "template", "metadata", "labels"],
    &["spec", "jobTemplate", "spec", "template", "metadata", "annotations"],
];

/// The nulls in the map at `keys`.
fn nulls_in(object: &Node, keys: &[&str]) -> Vec<Span> {
    let values = object.at(keys).into_iter().flat_map(Node::children);
    values.filter(|value| value.is_null()).map(|value| value.span).collect()
}

/// A label or an annotation that a patch sets to null would otherwise end as an empty text, or as `null`.
fn delete_nulls(object: &mut Node, keys: &[&str], spared: &[Span], effects: &mut Effects) {
    let mut nulls = nulls_in(object, keys);
    nulls.retain(|span| !spared.contains(span));
    for span in nulls {
        effects.note(Code::NullDeletes, span, "this null deletes the key");
        if let Some(map) = object.make_map(keys, span) {
            map.retain(|entry| !entry.value.is_null() || entry.value.span != span);
        }
    }
}
