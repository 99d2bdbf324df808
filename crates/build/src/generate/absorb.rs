//! Adds a generated object to a layer, or merges it into the one that is there.

use std::sync::Arc;

use krustomize_core::secret::encode_in_lines;
use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_kustomization::{Behavior, Word};
use krustomize_patch::{Differences, Effects};
use krustomize_yaml::{Entry, Map, Node, Span, Text, Type};

use super::Generated;
use super::data::data_value;
use crate::context::Context;
use crate::layer::Layer;
use crate::limits;
use crate::resource::{Origin, Resource, stringified};
use crate::step::{Action, Step};

pub(crate) fn absorb(
    cx: Context,
    generated: Generated,
    origin: Option<Arc<Origin>>,
    layer: &mut Layer,
) -> Result<()> {
    // A builtin's object is placed at its entry, and another program's in what it printed.
    let step = match &generated.resource {
        resource if resource.span() == generated.span => Step::Generator,
        resource if resource.state.from_helm => Step::Helm,
        _ => Step::Plugin,
    };
    let action = Action::new(step, generated.span);
    add_or_merge(cx, generated, origin, layer)?;
    layer.note_step(cx, || action);
    Ok(())
}

/// Absorbs an object whose predecessor, if any, comes from a chart of its own kustomization.
pub(crate) fn absorb_after_charts(
    cx: Context,
    mut generated: Generated,
    origin: Option<Arc<Origin>>,
    namespace: &Word,
    layer: &mut Layer,
) -> Result<()> {
    // The chart has already put its objects where the kustomization is about to put the others.
    if generated.lacks_predecessor(&layer.resources) && generated.resource.id.namespace.is_empty() {
        generated.resource.id.namespace = namespace.text.clone();
    }
    let message = "this generator runs after the chart that makes its object";
    cx.report(Diagnostic::coded(Code::NeedlessConflict, generated.span, message));
    absorb(cx, generated, origin, layer)
}

fn add_or_merge(
    cx: Context,
    generated: Generated,
    origin: Option<Arc<Origin>>,
    layer: &mut Layer,
) -> Result<()> {
    let Generated { mut resource, behavior, span, is_mutable, .. } = generated;
    resource.size = resource.node.weight();
    cx.reader.charge(limits::BYTES_PER_OBJECT, span)?;
    let resources = &mut layer.resources;
    let id = &resource.id;
    match (&resources.find_id(id)[..], behavior) {
        ([], Behavior::Create) => {
            resources.push(resource.with_origin(origin));
            Ok(())
        }
        ([], _) => {
            let error = Diagnostic::error(
                span,
                format!("there is no {id} for this generator to merge into or replace"),
            );
            Err(cx.not_found(error, resources, &id.kind, &id.name))
        }
        (slots @ [_], Behavior::Create) => {
            let error = Diagnostic::error(span, format!("{id} already exists"));
            let error = resources.show(error, slots);
            if resource.state.from_helm {
                return Err(error);
            }
            Err(error.with_help("add `behavior: merge` or `behavior: replace`"))
        }
        (&[slot], _) => resources.update(slot, |old| {
            if behavior == Behavior::Replace {
                old.origin = origin;
            }
            if is_mutable && let Some(fields) = old.node.as_map_mut() {
                fields.remove("immutable");
            }
            succeed(cx, old, &resource, behavior)?;
            // kustomize's own annotations live on too, and a spec without `create` can reach their map.
            if old.state.is_annotated() || old.origin.is_some() {
                old.restate_annotations();
            }
            Ok(())
        }),
        (slots, _) => Err(resources.show(
            Diagnostic::error(
                span,
                format!("{} objects match {id}, by their current or an earlier name", slots.len()),
            ),
            slots,
        )),
    }
}

/// Puts `new` in the place of `old`, whose name, history, labels and annotations live on.
fn succeed(cx: Context, old: &mut Resource, new: &Resource, behavior: Behavior) -> Result<()> {
    old.size += new.size;
    old.state.needs_hash &= new.state.needs_hash;
    old.forgotten.needs_hash &= new.state.needs_hash;
    cx.edit(old, |object, effects| {
        let old = std::mem::replace(object, new.node.clone());
        inherit_metadata(object, &old, effects.differences);
        if behavior == Behavior::Merge {
            merge_data(object, &old, effects);
            keep_other_fields(object, &old, effects.differences);
        }
        Ok(())
    })
}

/// Sets `key` to `old`'s entries under `new`'s, or removes it if there are none.
fn merge_field(parent: &mut Map, key: &str, old: impl Iterator<Item = Entry>, span: Span) {
    let mut merged: Map = old.collect();
    merged.overlay(parent.get(key).map_or(&[], Node::entries));
    if merged.is_empty() {
        parent.remove(key);
    } else {
        parent.insert(key, Node::new(merged, span));
    }
}

/// The entries of `map` with each value made a string by `restate`, here and in kustomize.
fn entries<'n>(
    map: Option<&'n Node>,
    differences: &'n Differences,
    restate: impl Fn(&Node) -> Node + 'n,
) -> impl Iterator<Item = Entry> + 'n {
    map.into_iter().flat_map(Node::entries).map(move |entry| {
        let mut value = restate(&entry.value);
        value.marks_mut().inherit_secrecy(entry.value.marks());
        if let (Some(cause), Some(ours)) = (differences.cause(&entry.value), value.as_scalar()) {
            let theirs =
                differences.their_scalar(&entry.value).map(|theirs| restate(&Node::new(theirs, value.span)));
            value = differences.scalar(
                ours.clone(),
                theirs.as_ref().and_then(Node::as_scalar).cloned(),
                value.span,
                cause,
            );
        }
        Entry::new(entry.key.clone(), entry.span, value)
    })
}

fn inherit_metadata(object: &mut Node, old: &Node, differences: &Differences) {
    let span = object.span;
    let Some(metadata) = object.make_map(&["metadata"], span) else { return };
    for key in ["labels", "annotations"] {
        if let Some(own) = metadata.get_mut(key) {
            *own = Node::new(entries(Some(own), differences, stringified).collect::<Map>(), span);
        }
        merge_field(metadata, key, entries(old.at(&["metadata", key]), differences, stringified), span);
    }
    for key in ["name", "namespace"] {
        match old.at(&["metadata", key]).filter(|value| value.text().is_some_and(|text| !text.is_empty())) {
            Some(value) => metadata.insert(key, value.clone()),
            None if key == "namespace" => drop(metadata.remove(key)),
            None => {}
        }
    }
    for keys in [&["metadata"][..], &["metadata", "labels"], &["metadata", "annotations"]] {
        inherit_marks(object, old, keys);
    }
}

/// What kustomize has besides in the map at `keys`, it goes on having.
fn inherit_marks(object: &mut Node, old: &Node, keys: &[&str]) {
    let difference = old.at(keys).and_then(|old| old.marks().difference());
    if difference.is_some()
        && let Some(map) = keys.iter().try_fold(object, |node, key| node.get_mut(key))
    {
        map.marks_mut().set_difference(difference);
    }
}

fn merge_data(object: &mut Node, old: &Node, effects: &mut Effects) {
    let span = object.span;
    let Some(map) = object.as_map_mut() else { return };
    let text = |value: &Node| value.text().cloned().unwrap_or_default();
    let plain = |value: &Node| data_value(&text(value), value.span);
    if let Some(strings) = old.get("stringData").filter(|strings| !strings.entries().is_empty()) {
        effects.note(Code::WholeInput, strings.span, "this `stringData` is moved into `data` by a generator");
        let encoded = |value: &Node| data_value(&encode_in_lines(text(value).as_bytes()), value.span);
        merge_field(map, "data", entries(Some(strings), effects.differences, encoded), span);
    }
    for key in ["data", "binaryData"] {
        // kustomize writes these keys anew, without their quotes.
        for entry in old.get(key).into_iter().flat_map(Node::entries) {
            if Type::of(&entry.key) != Type::Str {
                effects.note(Code::MapKey, entry.span, "this key is taken as text");
            }
        }
        merge_field(map, key, entries(old.get(key), effects.differences, plain), span);
    }
    for keys in [&[][..], &["data"], &["binaryData"]] {
        inherit_marks(object, old, keys);
    }
}

/// kustomize loses every other field of the old object.
fn keep_other_fields(object: &mut Node, old: &Node, differences: &Differences) {
    let handled =
        |key: &Text| matches!(key.as_str(), "data" | "binaryData" | "stringData" | "labels" | "annotations");
    for keys in [&[][..], &["metadata"]] {
        let Some(map) = object.make_map(keys, old.span) else { continue };
        for entry in old.at(keys).into_iter().flat_map(Node::entries) {
            let is_same = |new: &Node| *new == entry.value;
            let chosen = map.get(&entry.key).is_some_and(|new| new.span != Span::NONE || is_same(new));
            if chosen || handled(&entry.key) || entry.value.is_null_or_empty() {
                continue;
            }
            let reason =
                "in kustomize a generator with `behavior: merge` keeps only data, labels and annotations";
            let cause = Cause::new(Code::DroppedField, entry.span.or(entry.value.span).or(old.span), reason);
            let mut kept = entry.value.clone();
            match map.get(&entry.key) {
                Some(default) => differences.compare(&mut kept, default, cause),
                None => differences.mark_absent(&mut kept, cause),
            }
            map.insert(&entry.key, kept);
        }
    }
}
