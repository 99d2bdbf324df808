//! Reads objects as Flux does.
//!
//! Flux refers to an object by its kind, namespace and name, in any version. So the [`Id`]s that are made
//! here have no `apiVersion`.

use krustomize_core::{Id, split_api_version};
use krustomize_yaml::{Node, Text};

pub(crate) fn new_id(kind: &str, namespace: &str, name: &str) -> Id {
    Id { api_version: Text::new(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
}

/// The identity of `object`, which is in `namespace` unless it says otherwise.
pub(crate) fn id_of(object: &Node, namespace: &str) -> Id {
    let metadata = object.get("metadata").unwrap_or(object);
    referenced_id(metadata, object.text_at(&["kind"]).unwrap_or_default(), namespace)
}

/// What a `{kind, namespace, name}` refers to, given the defaults for the first two.
pub(crate) fn referenced_id(reference: &Node, kind: &str, namespace: &str) -> Id {
    let field = |name, default| reference.text_at(&[name]).filter(|text| !text.is_empty()).unwrap_or(default);
    new_id(field("kind", kind), field("namespace", namespace), field("name", ""))
}

/// `namespace/name`, which is how messages name a Kustomization.
pub(crate) fn namespaced_name(id: &Id) -> String {
    format!("{}/{}", id.namespace, id.name)
}

pub(crate) fn group(object: &Node) -> &str {
    split_api_version(object.text_at(&["apiVersion"]).unwrap_or_default()).0
}

pub(crate) fn is_kind(object: &Node, wanted_group: &str, kind: &str) -> bool {
    object.text_at(&["kind"]) == Some(kind) && group(object) == wanted_group
}

/// A field that is there and not an empty string, list or map, which Flux takes for an absent one.
pub(crate) fn non_empty<'n>(node: &'n Node, field: &str) -> Option<&'n Node> {
    node.get(field)
        .filter(|value| !value.is_null_or_empty() && value.text().is_none_or(|text| !text.is_empty()))
}

/// The items of a field, or none if it is not a list.
pub(crate) fn items<'n>(node: &'n Node, field: &str) -> &'n [Node] {
    node.get(field).map_or(&[], Node::items)
}
