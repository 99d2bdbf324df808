//! `namespace`.

use krustomize_core::{Cause, Code, Diagnostic, Result, Scope};
use krustomize_kustomization::{Namespace, Subjects, Word};
use krustomize_patch::{Effects, FieldSpec};
use krustomize_yaml::Node;

use crate::context::Context;
use crate::resource::{Pending, Resource, ResourceList};
use crate::tables::{Table, Tables, specs_for};

pub(super) fn apply(
    namespace: &Namespace,
    cx: Context,
    resources: &mut ResourceList,
    tables: &Tables,
) -> Result<()> {
    if namespace.name.is_empty() {
        return Ok(());
    }
    for resource in resources.iter_mut() {
        if resource.state.from_helm {
            place_in_release(cx, resource, &namespace.name);
        } else {
            resource.remember_id();
            place(namespace, cx, resource, tables.specs(&namespace.specs, Table::Namespace))?;
        }
    }
    resources.check_unique(namespace.name.span, cx.sink())
}

pub(super) fn place(
    namespace: &Namespace,
    cx: Context,
    resource: &mut Resource,
    specs: &[FieldSpec],
) -> Result<()> {
    let id = resource.id.clone();
    if cx.schema().scope_in_kustomize(&id.api_version, &id.kind).is_none() {
        remember_namespace(resource, &namespace.name);
    }
    let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
    let handled = |spec: &FieldSpec| match spec.path.as_str() {
        "metadata/namespace" => true,
        "metadata/name" => id.api_version != "v1",
        "subjects/namespace" => is_binding(&spec.gvk.kind),
        _ => false,
    };
    cx.edit(resource, |object, effects| {
        if !id.cluster_scoped {
            set_in(namespace, object, &["metadata"], effects)?;
        }
        if is_binding(&id.kind) {
            set_subjects(namespace, object, effects)?;
        }
        specs_for(specs, &id).into_iter().filter(|spec| !handled(spec)).try_for_each(|spec| {
            spec.edit_with_nulls(object, namespace.name.span, &mut |field| {
                set(namespace, field, spec.create, effects)
            })
        })
    })
}

fn set_subjects(namespace: &Namespace, binding: &mut Node, effects: &mut Effects) -> Result<()> {
    let chosen = |subject: &Node| match namespace.subjects {
        Subjects::NamedDefault => subject.text_at(&["name"]) == Some("default"),
        Subjects::ServiceAccounts => subject.text_at(&["kind"]) == Some("ServiceAccount"),
        Subjects::None => false,
    };
    let Some(subjects) = binding.get_mut("subjects").and_then(Node::as_list_mut) else { return Ok(()) };
    subjects
        .items_mut()
        .iter_mut()
        .filter(|subject| chosen(subject))
        .try_for_each(|subject| set_in(namespace, subject, &[], effects))
}

fn set_in(namespace: &Namespace, node: &mut Node, keys: &[&str], effects: &mut Effects) -> Result<()> {
    let span = namespace.name.span;
    match node.make_map(keys, span) {
        Some(map) => set(namespace, map.get_or_insert_with("namespace", || Node::null(span)), true, effects),
        None => Ok(()),
    }
}

fn set(namespace: &Namespace, field: &mut Node, create: bool, effects: &mut Effects) -> Result<()> {
    field.as_scalar().ok_or_else(|| Diagnostic::expected("a namespace", field))?;
    if !namespace.unset_only || field.text().is_none_or(|text| text.is_empty()) {
        effects.overwrite(field, &namespace.name.to_node(), create);
    }
    Ok(())
}

/// An object whose kind proves to be cluster-scoped gets its old namespace back at the end. Until then
/// it keeps the new one, by which later patches may select it.
fn remember_namespace(resource: &mut Resource, namespace: &Word) {
    let before = resource.node.at(&["metadata", "namespace"]).cloned();
    resource.pending.push(Pending::Namespace { span: namespace.span, before });
}

/// Gives a chart's object `namespace`, as `helm install` would, unless the chart has written one.
pub(crate) fn place_in_release(cx: Context, resource: &mut Resource, namespace: &Word) {
    let scope = cx.schema().scope(&resource.id.api_version, &resource.id.kind);
    let is_cluster_scoped = scope == Some(Scope::Cluster)
        || cx.schema().may_be_cluster_scoped(&resource.id.api_version, &resource.id.kind);
    if namespace.is_empty() || !resource.id.namespace.is_empty() || is_cluster_scoped {
        return;
    }
    resource.remember_id();
    if scope.is_none() {
        remember_namespace(resource, namespace);
    }
    let reason = "kustomize leaves a chart's objects as helm prints them";
    let mut value = namespace.to_node();
    cx.differences().mark_absent(&mut value, Cause::new(Code::ChartNamespace, namespace.span, reason));
    if let Some(metadata) = resource.node.make_map(&["metadata"], namespace.span) {
        metadata.insert("namespace", value);
    }
    resource.refresh(cx.schema());
}
