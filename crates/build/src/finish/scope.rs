//! A namespace that was given to an object of a cluster-scoped kind is taken back.
//!
//! This waits until the end for two reasons. The kind's CRD may come with a later entry. And a patch that
//! selects the object by that namespace, as it may in kustomize, must go on finding it.

use foldhash::HashMap;
use krustomize_core::{Cause, Code, Diagnostic, Result, Schema, Scope};
use krustomize_yaml::Text;

use crate::context::Context;
use crate::resource::{Pending, Resource};

pub(super) fn take_back_namespaces(
    cx: Context,
    resources: &mut Vec<Resource>,
    schema: &Schema,
) -> Result<()> {
    let causes: Vec<_> = resources.iter_mut().map(|resource| take_back(cx, resource, schema)).collect();
    if causes.iter().all(Option::is_none) {
        return Ok(());
    }
    // Copies that differed only in that namespace are one object now. One that never got it is kept.
    let mut firsts: HashMap<[&Text; 3], &Resource> = HashMap::default();
    for (resource, cause) in resources.iter().zip(&causes) {
        if cause.is_none() && !resource.is_local_config() {
            firsts.insert(identity(resource), resource);
        }
    }
    let mut keep = vec![true; resources.len()];
    for (at, resource) in resources.iter().enumerate() {
        let Some(cause) = causes[at] else { continue };
        let first = *firsts.entry(identity(resource)).or_insert(resource);
        keep[at] = std::ptr::eq(first, resource);
        if !keep[at] && !resource.is_local_config() {
            cx.report(copy_warning(resource, first, cause)?);
        }
    }
    let mut keep = keep.into_iter();
    resources.retain(|_| keep.next().unwrap_or(true));
    Ok(())
}

fn identity(Resource { id, .. }: &Resource) -> [&Text; 3] {
    [&id.api_version, &id.kind, &id.name]
}

/// The marks of `copy` are dropped with it, so it needs a warning of its own. It fails if the two differ.
fn copy_warning(copy: &Resource, first: &Resource, cause: Cause) -> Result<Diagnostic> {
    let printed = |resource: &Resource| {
        let mut resource = resource.clone();
        resource.finish_annotations(&[]);
        resource.remove_empty_annotations();
        resource.node
    };
    let id = &copy.id;
    if printed(first) != printed(copy) {
        let message = format!("two different objects end up as {id}, since its kind has no namespace");
        return Err(Diagnostic::error(cause.span, message)
            .related(first.span(), "one is defined here")
            .with_code(Code::OldSchema)
            .with_help("give each its own name, as with `nameSuffix`"));
    }
    Ok(Diagnostic::correction(
        cause,
        format!("kustomize prints {} {} again, in this namespace", id.kind, id.name),
    ))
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
