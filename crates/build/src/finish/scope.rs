//! A namespace that was given to an object of a cluster-scoped kind is taken back.
//!
//! This waits until the end for two reasons. The kind's CRD may come with a later entry. And a patch that
//! selects the object by that namespace, as it may in kustomize, must go on finding it.

use foldhash::HashMap;
use krustomize_core::{Cause, Code, Diagnostic, Result, Schema, Scope};
use krustomize_yaml::{Node, Text};

use crate::context::Context;
use crate::resource::{Pending, Resource};

pub(super) fn take_back_namespaces(
    cx: Context,
    resources: &mut Vec<Resource>,
    schema: &Schema,
) -> Result<()> {
    // Copies that differed only in that namespace are one object now.
    let mut seen: HashMap<[Text; 3], Node> = HashMap::default();
    let mut conflict = None;
    resources.retain_mut(|resource| {
        let Some(cause) = take_back(cx, resource, schema) else { return true };
        let id = &resource.id;
        let Some(first) =
            seen.insert([&id.api_version, &id.kind, &id.name].map(Text::clone), resource.node.clone())
        else {
            return true;
        };
        if first != resource.node && !resource.is_local_config() {
            let message = format!("two different objects end up as {id}, since its kind has no namespace");
            let error = Diagnostic::error(cause.span, message).related(first.span, "one is defined here");
            conflict.get_or_insert(
                error.with_code(Code::OldSchema).with_help("give each its own name, as with `nameSuffix`"),
            );
        }
        false
    });
    conflict.map_or(Ok(()), Err)
}

/// Says why, if it has changed the object.
fn take_back(cx: Context, resource: &mut Resource, schema: &Schema) -> Option<Cause> {
    let given = resource.node.at(&["metadata", "namespace"])?;
    let mut written = Some(given);
    let mut is_given = false;
    for pending in resource.pending.iter() {
        if let Pending::Namespace { span, before } = pending
            && written.is_some_and(|written| written.span == *span)
        {
            (written, is_given) = (before.as_ref(), true);
        }
    }
    if !is_given || schema.scope(&resource.id.api_version, &resource.id.kind) != Some(Scope::Cluster) {
        return None;
    }
    let cause =
        Cause::new(Code::OldSchema, given.span, "kustomize does not know that this kind is cluster-scoped");
    let (written, before) = (written.cloned(), resource.node.clone());
    let metadata = resource.node.get_mut("metadata")?.as_map_mut()?;
    match written {
        Some(written) => metadata.insert("namespace", written),
        None => drop(metadata.remove("namespace")),
    }
    cx.differences().compare(&mut resource.node, &before, cause);
    resource.refresh(cx.schema());
    resource.id.cluster_scoped = true;
    Some(cause)
}
