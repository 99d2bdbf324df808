//! One document of a strategic merge patch, and what applying it does to an object's identity.

use foldhash::HashSet;
use krustomize_core::{Cause, Code, Diagnostic, Result, Sink};
use krustomize_kustomization::Selector;
use krustomize_patch::{Effects, MergePatch, ObjectFate, Theirs};
use krustomize_yaml::{Entry, Map, Node, Span};

use crate::context::Context;
use crate::resource::{Resource, ResourceList, ScopedId, Slot, stringified};

#[derive(Clone, Copy, Debug)]
pub(super) struct Delivery {
    /// kustomize restates the patch's labels and annotations as strings, unless it is under
    /// `patches` and has no target.
    pub(super) restated: bool,
    pub(super) targeted: bool,
    pub(super) rename: bool,
    pub(super) rekind: bool,
}

#[derive(Debug)]
pub(super) struct Document {
    /// As it was written, for the identity that it names.
    pub(super) node: Node,
    delivery: Delivery,
    /// The entry that names its file.
    entry: Option<Span>,
    patch: MergePatch,
    /// The most that it adds to an object.
    size: usize,
    /// The `labels: null` and `annotations: null` that kustomize overlooks.
    overlooked: Vec<(&'static str, Span)>,
    /// The null labels and annotations that kustomize would write as text.
    nulls: Vec<(&'static str, Entry)>,
}

impl Document {
    pub(super) fn new(node: Node, delivery: Delivery, entry: Option<Span>) -> Result<Self> {
        let mut body = node.clone();
        let (mut overlooked, mut nulls) = (Vec::new(), Vec::new());
        if let Some(body) = body.as_map_mut() {
            body.retain(|entry| entry.key != "apiVersion" && (entry.key != "kind" || delivery.rekind));
            if let Some(metadata) = body.get_mut("metadata").and_then(Node::as_map_mut) {
                metadata.retain(|entry| entry.key != "namespace" && (entry.key != "name" || delivery.rename));
                for key in ["labels", "annotations"] {
                    if delivery.restated
                        && let Some(span) = restate(metadata, key, &mut nulls)
                    {
                        overlooked.push((key, span));
                    }
                }
            }
        }
        let kind = node.text_at(&["kind"]).unwrap_or("");
        let patch = MergePatch::parse(&body)?.written_for(kind);
        Ok(Self { node, delivery, entry, patch, size: body.weight(), overlooked, nulls })
    }

    /// Applies the document to the objects that a target has selected, or else to the one object that it names.
    pub(super) fn apply(
        &self,
        cx: Context,
        resources: &mut ResourceList,
        targets: Option<(&Selector, &[Slot])>,
    ) -> Result<()> {
        let place = |diagnostic: Diagnostic| match self.entry {
            Some(entry) => diagnostic.through(entry),
            None => diagnostic,
        };
        let named = targets.is_none().then(|| self.find(cx, resources)).transpose().map_err(place)?;
        let (own, mut deletions) = (Sink::default(), HashSet::default());
        let slots = targets.map_or(named.as_slice(), |(_, slots)| slots);
        cx.reader.afford(self.size.saturating_mul(slots.len()), self.node.span).map_err(place)?;
        for &slot in slots {
            cx.schemas.need_built_in();
            let patched = resources.update(slot, |resource| {
                let missed = cx.missed_as_target(resource, targets.map(|(target, _)| target));
                let merge =
                    |resource: &mut Resource| self.merge(cx.reporting_to(&own), resource, &mut deletions);
                Ok((cx.only_here(resource, missed, merge)?, missed))
            });
            let (deleted, missed) = patched.map_err(place)?;
            if deleted
                && let Some(resource) = resources.remove(slot)
                && let Some(cause) = missed
            {
                own.push(Diagnostic::correction(cause, format!("kustomize also prints {}", resource.id)));
            }
        }
        // A delete item has served if it matched in any one of the targets.
        let has_served = |warning: &Diagnostic| {
            warning.code() == Some(Code::Unmatched) && deletions.contains(&warning.span())
        };
        cx.sink().extend(own.take().into_iter().filter(|warning| !has_served(warning)).map(place));
        Ok(())
    }

    fn find(&self, cx: Context, resources: &ResourceList) -> Result<Slot> {
        let id = ScopedId::of(&self.node, cx.schema());
        let span = self.node.at(&["metadata", "name"]).unwrap_or(&self.node).span;
        match &resources.find_id(&id)[..] {
            &[slot] => {
                if let Some(found) = resources.get(slot) {
                    cx.note_forgotten_name(found, span, |resource| resource.has_had(&id));
                }
                Ok(slot)
            }
            [] => {
                let error = Diagnostic::error(span, "no object matches this patch")
                    .with_note(format!("it names {} {id}", id.api_version));
                Err(cx.not_found(error, resources, &id.kind, &id.name))
            }
            slots => {
                let error = Diagnostic::error(
                    span,
                    format!("{} objects match {id}, by their current or an earlier name", slots.len()),
                );
                Err(resources
                    .show(error, slots)
                    .with_help("name one by its current name and namespace, or add a `target`"))
            }
        }
    }

    /// Says whether the object is deleted.
    fn merge(&self, cx: Context, resource: &mut Resource, deletions: &mut HashSet<Span>) -> Result<bool> {
        if self.delivery.rename || self.delivery.rekind {
            resource.remember_id();
        }
        // kustomize's own annotations are in the map too, so it does not take on the patch's brackets.
        let keeps_block_style = resource.state.is_annotated() && resource.annotations().is_empty();
        let (fate, matched) = cx.edit_and_replay(resource, |object, effects| {
            effects.grow(self.size);
            let fate = self.patch.apply(object, effects)?;
            self.tidy_identity(object);
            if keeps_block_style {
                set_block_style(object, "annotations");
            }
            self.heed_nulls(object, effects);
            Ok((fate, std::mem::take(&mut effects.deletions)))
        })?;
        deletions.extend(matched);
        if let Some(span) = self.patch.clears(&["metadata", "annotations"]) {
            resource.forget_state(span);
        }
        Ok(fate == ObjectFate::Deleted)
    }

    /// As in kustomize, an empty namespace goes, and a patch with a target leaves an empty `apiVersion`.
    fn tidy_identity(&self, object: &mut Node) {
        let namespace =
            object.get("metadata").and_then(Node::as_map).and_then(|metadata| metadata.get("namespace"));
        if namespace.is_some_and(|namespace| namespace.text().is_none_or(|text| text.is_empty()))
            && let Some(metadata) = object.get_mut("metadata").and_then(Node::as_map_mut)
        {
            metadata.remove("namespace");
        }
        if self.delivery.targeted
            && object.get("apiVersion").is_none()
            && let Some(object) = object.as_map_mut()
        {
            object.insert("apiVersion", Node::string("", self.node.span));
        }
    }

    fn heed_nulls(&self, object: &mut Node, effects: &mut Effects) {
        for (key, null) in &self.nulls {
            effects.note(Code::NullDeletes, null.span, "this null deletes the key");
            // A later label step finds the key there, and so does not share its value with other places.
            if let Some(map) = object.get_mut("metadata").and_then(|metadata| metadata.get_mut(key)) {
                let cause = Cause::new(Code::NullDeletes, null.span, "kustomize keeps the key of this null");
                effects.differences.mark(
                    map,
                    cause,
                    Theirs::Field(null.key.clone(), stringified(&null.value)),
                );
            }
        }
        for &(key, span) in &self.overlooked {
            // kustomize leaves a map that holds nothing, and so nothing is lost.
            if object.at(&["metadata", key]).is_none_or(|map| map.entries().is_empty()) {
                continue;
            }
            let Some(metadata) = object.get_mut("metadata") else { continue };
            let Some(removed) = metadata.as_map_mut().and_then(|metadata| metadata.remove(key)) else {
                continue;
            };
            let in_both = |entry: &&Entry| !effects.differences.is_absent(&entry.value);
            let theirs =
                Node::new(removed.entries().iter().filter(in_both).cloned().collect::<Map>(), removed.span);
            let reason = "with a `target` or under `patchesStrategicMerge`, kustomize ignores this null";
            let cause = Cause::new(Code::IgnoredNull, span, reason);
            effects.differences.mark(metadata, cause, Theirs::Field(key.into(), theirs));
        }
    }
}

fn set_block_style(object: &mut Node, key: &str) {
    if object.at(&["metadata", key]).and_then(Node::as_map).is_some_and(|map| map.flow)
        && let Some(map) = object.make_map(&["metadata", key], Span::NONE)
    {
        map.flow = false;
    }
}

/// Makes the values under `key` strings, but for nulls and directives. If there are none the key
/// goes, and if it was null its place is returned.
fn restate(metadata: &mut Map, key: &'static str, nulls: &mut Vec<(&str, Entry)>) -> Option<Span> {
    let entry = metadata.entry(key)?;
    if entry.value.is_null_or_empty() {
        // A bare key is more often what is left once its children are commented out.
        let null = (entry.value.is_null() && !entry.value.is_blank()).then_some(entry.span);
        metadata.remove(key);
        return null;
    }
    let map = metadata.get_mut(key)?.as_map_mut()?;
    map.flow = false;
    for entry in map.entries_mut() {
        let is_directive = entry.key.starts_with('$') || entry.value.get("$patch").is_some();
        if entry.value.is_null() || entry.value.get("$patch").is_some() {
            nulls.push((key, entry.clone()));
        } else if !is_directive {
            entry.value = stringified(&entry.value);
        }
    }
    None
}
