//! One document of a strategic merge patch, and what applying it does to an object's identity.

use std::sync::Arc;

use foldhash::HashSet;
use krustomize_compat::Code;
use krustomize_patch::{Effects, MergePatch, Outcome, Schema, Witness};
use krustomize_yaml::{Map, Node, Span};

use crate::resource::{Doubt, Id, Resource, ResourceList, Slot, stringified};
use crate::run::Run;
use crate::{Diagnostic, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Delivery {
    /// kustomize restates the patch's labels and annotations as strings, unless it is under
    /// `patches` and has no target.
    pub(super) restated: bool,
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
    patch: Arc<MergePatch>,
    /// The `labels: null` and `annotations: null` that kustomize overlooks.
    overlooked: Vec<(&'static str, Span)>,
    /// The null labels and annotations that kustomize would write as text.
    nulls: Vec<Span>,
}

impl Document {
    pub(super) fn new(node: Node, delivery: Delivery, entry: Option<Span>) -> Result<Self> {
        let mut body = node.clone();
        let (mut overlooked, mut nulls) = (Vec::new(), Vec::new());
        if let Some(body) = body.as_map_mut() {
            body.retain(|entry| entry.key != "apiVersion" && (entry.key != "kind" || delivery.rekind));
            if let Some(metadata) = body.get_mut("metadata").and_then(Node::as_map_mut) {
                metadata.retain(|entry| entry.key != "namespace" && (entry.key != "name" || delivery.rename));
                for key in ["labels", "annotations"].into_iter().filter(|_| delivery.restated) {
                    overlooked.extend(restate(metadata, key, &mut nulls).map(|span| (key, span)));
                }
            }
        }
        let kind = node.text_at(&["kind"]).unwrap_or("");
        let patch = MergePatch::parse(&body)
            .map_err(|error| Diagnostic::from(error).secret(kind == "Secret"))?
            .written_for(kind);
        Ok(Self { node, delivery, entry, patch: Arc::new(patch), overlooked, nulls })
    }

    /// Applies the document to `targets`, or else to the one object that it names.
    pub(super) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        targets: Option<&[Slot]>,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let place = |diagnostic: Diagnostic| self.entry.into_iter().fold(diagnostic, Diagnostic::through);
        let named =
            targets.is_none().then(|| self.find(run.schema(), resources)).transpose().map_err(place)?;
        let (mut own, mut deletions) = (Vec::new(), HashSet::default());
        for &slot in targets.unwrap_or(named.as_slice()) {
            run.load_built_in_schema();
            let deleted = resources
                .update(slot, |resource| self.merge(run, resource, &mut own, &mut deletions))
                .map_err(place)?;
            if deleted {
                resources.remove(slot);
            }
        }
        // A delete item has served if it matched in any one of the targets.
        own.retain(|notice| notice.code() != Some(Code::Unmatched) || !deletions.contains(&notice.span()));
        notices.extend(own.into_iter().map(place));
        Ok(())
    }

    fn find(&self, schema: &Schema, resources: &ResourceList) -> Result<Slot> {
        let id = Id::of(&self.node, schema);
        let span = self.node.at(&["metadata", "name"]).unwrap_or(&self.node).span;
        match &resources.find_id(&id)[..] {
            [slot] => Ok(*slot),
            [] => {
                let error = Diagnostic::error(span, "no object matches this patch")
                    .with_note(format!("it names {} {id}", id.api_version));
                Err(resources.suggest(error, &id.kind, &id.name))
            }
            slots => {
                let error = Diagnostic::error(span, format!("{} objects are or were {id}", slots.len()));
                Err(resources
                    .show(error, slots)
                    .with_help("name one by its current name and namespace, or add a `target`"))
            }
        }
    }

    /// Says whether the object is deleted.
    fn merge(
        &self,
        run: &Run,
        resource: &mut Resource,
        notices: &mut Vec<Diagnostic>,
        deletions: &mut HashSet<Span>,
    ) -> Result<bool> {
        if self.delivery.rename || self.delivery.rekind {
            resource.remember_id();
        }
        let before = resource.node.clone();
        let (outcome, lists) = run.edit(resource, notices, |object, effects| {
            let outcome = self.patch.apply(object, run.schema(), effects)?;
            self.restore_identity(object, &before);
            self.heed_nulls(object, effects);
            deletions.extend(effects.deletions.drain(..));
            Ok((outcome, std::mem::take(&mut effects.replaced_lists)))
        })?;
        if !lists.is_empty() {
            resource.doubts.push(Doubt::ReplacedLists { before, patch: Arc::clone(&self.patch), lists });
        }
        if let Some(span) = self.patch.clears(&["metadata", "annotations"]) {
            resource.forget_state(span, run.lossless());
        }
        Ok(outcome == Outcome::Deleted)
    }

    /// Puts back what `$patch: replace` took with it. An empty namespace goes.
    fn restore_identity(&self, object: &mut Node, before: &Node) {
        for keys in [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]] {
            let (Some((key, parents)), Some(old)) = (keys.split_last(), before.at(keys)) else { continue };
            if object.at(keys).is_none() {
                object
                    .make_map(parents, old.span)
                    .into_iter()
                    .for_each(|parent| parent.insert(key, old.clone()));
            }
        }
        let namespace =
            object.get("metadata").and_then(Node::as_map).and_then(|metadata| metadata.get("namespace"));
        if namespace.is_some_and(|namespace| namespace.text().is_none_or(|text| text.is_empty())) {
            object
                .get_mut("metadata")
                .and_then(Node::as_map_mut)
                .map(|metadata| metadata.remove("namespace"));
        }
    }

    fn heed_nulls(&self, object: &mut Node, effects: &mut Effects) {
        for &span in &self.nulls {
            effects.note(Code::NullDeletes, span, "this null deletes the key");
        }
        for &(key, span) in &self.overlooked {
            let Some(map) = object.at(&["metadata", key]).filter(|map| !map.entries().is_empty()) else {
                continue;
            };
            if effects.mends(Code::IgnoredNull) {
                object.get_mut("metadata").and_then(Node::as_map_mut).map(|metadata| metadata.remove(key));
            } else {
                effects.quirk(
                    Code::IgnoredNull,
                    span,
                    Witness::Node(map.span),
                    format!("this null leaves the `{key}` as they are"),
                );
            }
        }
    }
}

/// Makes the values under `key` strings, but for nulls and directives. If there are none the key
/// goes, and if it was null its place is returned.
fn restate(metadata: &mut Map, key: &str, nulls: &mut Vec<Span>) -> Option<Span> {
    let entry = metadata.entry(key)?;
    if entry.value.is_null_or_empty() {
        let null = entry.value.is_null().then_some(entry.span);
        metadata.remove(key);
        return null;
    }
    for entry in metadata.get_mut(key)?.as_map_mut()?.entries_mut() {
        let is_directive = entry.key.starts_with('$') || entry.value.get("$patch").is_some();
        if entry.value.is_null() || entry.value.get("$patch").is_some() {
            nulls.push(entry.span);
        } else if !is_directive {
            entry.value = stringified(&entry.value);
        }
    }
    None
}
