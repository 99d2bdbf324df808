//! The repairs that no step makes: places where kustomize fails on an object that needs nothing special.

use foldhash::HashSet;
use krustomize_core::{Code, Diagnostic, Sink};
use krustomize_yaml::{Node, Span};

use crate::resource::{Pending, Resource};

/// Adds a note for each such place, and drops the notes on keys that never reach kustomize's printer.
pub(super) fn review(resources: &[Resource], sink: &Sink) {
    let is_map_key = |note: &Diagnostic| note.code() == Some(Code::MapKey);
    if !sink.find(is_map_key).is_empty() {
        let keys = printed_keys(resources);
        sink.retain(|note| !is_map_key(note) || keys.contains(&note.span()));
    }
    for resource in resources {
        if let Some(note) = comma_in_name(resource) {
            sink.push(resource.blame(note));
        }
        if let Some(note) = odd_subject(resource) {
            sink.push(resource.blame(note));
        }
    }
}

fn printed_keys(resources: &[Resource]) -> HashSet<Span> {
    let mut spans = HashSet::default();
    for resource in resources {
        for pending in resource.pending.iter() {
            if let Pending::Printed(keys) = pending {
                spans.extend(keys.iter());
            }
        }
        resource.node.any(&mut |node| {
            spans.extend(node.entries().iter().map(|entry| entry.span));
            false
        });
    }
    spans
}

/// kustomize keeps an object's earlier names in one comma-separated string.
fn comma_in_name(resource: &Resource) -> Option<Diagnostic> {
    let message = "an object with a comma in its name is renamed or moved";
    let has_comma = resource.past().any(|past| past.name.contains(','));
    has_comma.then(|| Diagnostic::coded(Code::NoCrash, resource.span(), message))
}

/// kustomize takes it for granted that a subject is a map, and its kind and namespace strings.
fn odd_subject(resource: &Resource) -> Option<Diagnostic> {
    let is_namespaced = resource.id.kind == "RoleBinding";
    if !is_namespaced && resource.id.kind != "ClusterRoleBinding" {
        return None;
    }
    let subjects = resource.node.get("subjects")?.items();
    if let Some(odd) =
        subjects.iter().find(|subject| subject.as_map().is_none() && (is_namespaced || !subject.is_null()))
    {
        return Some(Diagnostic::coded(
            Code::NoCrash,
            odd.span,
            "this subject is no map, and is left as it is",
        ));
    }
    let in_namespaces = subjects.iter().filter_map(Node::as_map).filter(|map| map.get("namespace").is_some());
    let is_odd = |kind: &&Node| is_namespaced && !kind.as_scalar().is_some_and(|kind| kind.ty.is_string());
    if let Some(kind) = in_namespaces.filter_map(|map| map.get("kind")).find(is_odd) {
        return Some(Diagnostic::coded(
            Code::NoCrash,
            kind.span,
            "this kind is no string, and is left as it is",
        ));
    }
    let accounts = subjects.iter().filter(|subject| subject.text_at(&["kind"]) == Some("ServiceAccount"));
    let null = accounts
        .filter_map(Node::as_map)
        .filter_map(|map| map.get("namespace"))
        .find(|node| node.is_null() && is_namespaced)?;
    Some(Diagnostic::coded(Code::NullAsAbsent, null.span, "this null namespace is treated as not set"))
}
