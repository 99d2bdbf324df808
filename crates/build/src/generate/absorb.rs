//! Adds a generated object to a layer, or merges it into the one that is there.

use std::sync::Arc;

use krustomize_compat::Code;
use krustomize_patch::{Effects, Witness};
use krustomize_yaml::{Entry, Map, Node, Span, Text};

use super::data::{data_value, encode};
use super::{Behavior, Generated};
use crate::history::{Action, Step};
use crate::layer::Layer;
use crate::resource::{Origin, Resource, stringified};
use crate::run::Run;
use crate::{Diagnostic, Result};

impl Run<'_> {
    pub(crate) fn absorb(
        &self,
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
        self.join(generated, origin, layer)?;
        self.note_step(layer, || action);
        Ok(())
    }

    fn join(&self, generated: Generated, origin: Option<Arc<Origin>>, layer: &mut Layer) -> Result<()> {
        let Generated { resource, behavior, span } = generated;
        let Layer { resources, notices, .. } = layer;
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
                Err(resources.suggest(error, &id.kind, &id.name))
            }
            (slots @ [_], Behavior::Create) => {
                let error = Diagnostic::error(span, format!("{id} exists already"));
                let error = resources.show(error, slots);
                Err(match resource.state.from_helm {
                    true => error,
                    false => error.with_help("add `behavior: merge` or `behavior: replace`"),
                })
            }
            (&[slot], _) => resources.update(slot, |old| {
                if behavior == Behavior::Replace {
                    old.origin = origin;
                }
                self.succeed(old, &resource, behavior, notices)?;
                // Like any generated object it has annotations now, which a spec without `create` can reach.
                old.restate_annotations();
                Ok(())
            }),
            (slots, _) => Err(resources
                .show(Diagnostic::error(span, format!("{} objects are or were {id}", slots.len())), slots)),
        }
    }

    /// Puts `new` in the place of `old`, whose name, history, labels and annotations live on.
    fn succeed(
        &self,
        old: &mut Resource,
        new: &Resource,
        behavior: Behavior,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        old.state.needs_hash &= new.state.needs_hash;
        self.edit(old, notices, |object, effects| {
            let old = std::mem::replace(object, new.node.clone());
            inherit_metadata(object, &old);
            if behavior == Behavior::Merge {
                merge_data(object, &old, effects);
                keep_other_fields(object, &old, effects);
            }
            Ok(())
        })
    }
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

fn entries(map: Option<&Node>, value: impl Fn(&Node) -> Node) -> impl Iterator<Item = Entry> {
    map.into_iter()
        .flat_map(Node::entries)
        .map(move |entry| Entry::new(entry.key.clone(), entry.span, value(&entry.value)))
}

fn inherit_metadata(object: &mut Node, old: &Node) {
    let span = object.span;
    let Some(metadata) = object.make_map(&["metadata"], span) else { return };
    for key in ["labels", "annotations"] {
        merge_field(metadata, key, entries(old.at(&["metadata", key]), stringified), span);
    }
    for key in ["name", "namespace"] {
        match old.at(&["metadata", key]).filter(|value| value.text().is_some_and(|text| !text.is_empty())) {
            Some(value) => metadata.insert(key, value.clone()),
            None if key == "namespace" => drop(metadata.remove(key)),
            None => {}
        }
    }
}

fn merge_data(object: &mut Node, old: &Node, effects: &mut Effects) {
    let span = object.span;
    let Some(map) = object.as_map_mut() else { return };
    let text = |value: &Node| value.text().cloned().unwrap_or_default();
    let plain = |value: &Node| data_value(&text(value), value.span);
    if let Some(strings) = old.get("stringData").filter(|strings| !strings.entries().is_empty()) {
        effects.note(Code::WholeInput, strings.span, "this `stringData` is moved into `data` by a generator");
        let encoded = |value: &Node| data_value(&encode(text(value).as_bytes()), value.span);
        merge_field(map, "data", entries(Some(strings), encoded), span);
    }
    for key in ["data", "binaryData"] {
        merge_field(map, key, entries(old.get(key), plain), span);
    }
}

/// kustomize loses every other field of the old object.
fn keep_other_fields(object: &mut Node, old: &Node, effects: &mut Effects) {
    let handled =
        |key: &Text| matches!(key.as_str(), "data" | "binaryData" | "stringData" | "labels" | "annotations");
    for keys in [&[][..], &["metadata"]] {
        let Some(map) = object.make_map(keys, old.span) else { continue };
        for entry in old.at(keys).into_iter().flat_map(Node::entries) {
            let chosen = map.get(&entry.key).is_some_and(|new| new.span != Span::NONE || *new == entry.value);
            if chosen || handled(&entry.key) || entry.value.is_null_or_empty() {
                continue;
            }
            if effects.mends(Code::DroppedField) {
                map.insert(&entry.key, entry.value.clone());
            } else {
                let message = format!("a generator with `behavior: merge` drops this `{}`", entry.key);
                effects.quirk(Code::DroppedField, entry.span.or(old.span), Witness::Always, message);
            }
        }
    }
}
