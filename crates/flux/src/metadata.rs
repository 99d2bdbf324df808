//! The metadata that Flux requires of an object, and the metadata that it adds.

use krustomize_core::{Diagnostic, Id, Result};
use krustomize_yaml::{Entry, Node, Span};

use crate::object::non_empty;
use crate::{GROUP, Kustomization};

pub(crate) fn check_identity(object: &Node) -> Result<()> {
    let metadata = object.get("metadata").unwrap_or(object);
    for (within, field) in [(object, "apiVersion"), (object, "kind"), (metadata, "name")] {
        if non_empty(within, field).and_then(Node::text).is_none() {
            let span =
                within.as_map().and_then(|map| map.entry(field)).map_or(within.span, |entry| entry.span);
            return Err(Diagnostic::error(
                span,
                format!("this object has no `{field}`, which Flux requires"),
            ));
        }
    }
    Ok(())
}

/// The labels by which Flux knows the objects of `kustomization`.
pub(crate) fn owner_labels(kustomization: &Kustomization) -> Vec<Entry> {
    if kustomization.is_nameless() {
        return Vec::new();
    }
    origin_labels(GROUP, kustomization.id(), kustomization.span)
}

/// The labels by which the controller of `group` knows the objects of `id`.
pub(crate) fn origin_labels(group: &str, id: &Id, span: Span) -> Vec<Entry> {
    let label = |key, value: &str| Entry::new(format!("{group}/{key}"), span, Node::string(value, span));
    vec![label("name", &id.name), label("namespace", &id.namespace)]
}

pub(crate) fn add_metadata(object: &mut Node, field: &str, pairs: &[Entry]) -> Result<()> {
    let Some(first) = pairs.first() else { return Ok(()) };
    let old = object.at(&["metadata", field]).unwrap_or(object).span;
    let not_a_map = || Diagnostic::error(old, format!("`metadata.{field}` must be a map"));
    object.make_map(&["metadata", field], first.span).ok_or_else(not_a_map)?.overlay(pairs);
    Ok(())
}
