//! Applies a rendered `templatePatch`.
//!
//! It is a strategic merge patch, but `finalizers` is the only list of an Application that a template can have and
//! that merges. Every other list is replaced.

use std::collections::HashSet;

use krustomize_yaml::{Entry, Map, Node};

use crate::fields;
use crate::stop::{Outcome, Stop};

pub(crate) fn apply(application: &Node, patch: &Node) -> Outcome<Node> {
    if patch.is_null() {
        return Ok(application.clone());
    }
    let mut patched = merge(Some(application), fields::map(patch)?)?;

    const FINALIZERS: &[&str] = &["metadata", "finalizers"];
    if let (Some(old), Some(new)) = (application.at(FINALIZERS), patch.at(FINALIZERS))
        && new.as_list().is_some()
        && let Some(metadata) = patched.make_map(&["metadata"], patch.span)
    {
        let mut seen = HashSet::new();
        let all = new.items().iter().chain(old.items()).filter(|item| seen.insert(item.text()));
        metadata.insert("finalizers", Node::list(all.cloned(), old.span));
    }

    // The project decides what an Application may do, so Argo CD lets no patch change it.
    if let Some(spec) = patched.make_map(&["spec"], patch.span) {
        match application.at(&["spec", "project"]) {
            Some(project) => spec.insert("project", project.clone()),
            None => drop(spec.remove("project")),
        }
    }
    Ok(patched)
}

fn merge(old: Option<&Node>, patch: &Node) -> Outcome<Node> {
    if patch.as_map().is_none() {
        return Ok(patch.clone());
    }
    let old = match patch.text_at(&["$patch"]) {
        None => old,
        Some("replace") => None,
        Some("delete") => return Ok(Node::new(Map::default(), patch.span)),
        Some(_) => return Err(Stop::error(patch.span, "`$patch` must be `replace` or `delete`")),
    };
    let mut map = old.and_then(Node::as_map).cloned().unwrap_or_default();
    let places = map.positions(patch.entries().iter().map(|entry| entry.key.as_str()));
    let (mut changed, mut removed) = (Vec::new(), HashSet::new());
    for (Entry { key, span, value, .. }, place) in patch.entries().iter().zip(places) {
        match key.split('/').next() {
            Some("$patch") => {}
            Some(name @ ("$retainKeys" | "$setElementOrder" | "$deleteFromPrimitiveList")) => {
                return Err(Stop::Gap(format!("`{name}` in a `templatePatch` is not supported")));
            }
            _ if value.is_null() => drop(removed.insert(key)),
            _ => changed.push(Entry::new(key.clone(), *span, merge(place.map(|at| &map[at].value), value)?)),
        }
    }
    map.overlay(&changed);
    map.retain(|entry| !removed.contains(&entry.key));
    Ok(Node::new(map, old.map_or(patch.span, |old| old.span)))
}
