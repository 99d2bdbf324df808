//! Gives a chart's objects the namespace of their release, as installing them would.

use foldhash::HashMap;
use krustomize_core::{Crd, Id, Schema, Scope};
use krustomize_yaml::{Node, Span};

/// For the group and kind of each CRD, whether its objects have no namespace.
#[derive(Clone, Default)]
pub(super) struct Scopes(HashMap<(String, String), bool>);

impl Scopes {
    pub(super) fn add<'n>(&mut self, objects: impl IntoIterator<Item = &'n Node>) {
        for crd in objects.into_iter().filter(|object| is_crd(object)) {
            let field = |keys| crd.text_at(keys).unwrap_or_default().to_owned();
            let kind = (field(&["spec", "group"]), field(&["spec", "names", "kind"]));
            self.0.insert(kind, crd.text_at(&["spec", "scope"]) == Some("Cluster"));
        }
    }

    /// Gives `object` the `namespace`, unless it has one or its kind has none.
    pub(super) fn place(&self, object: &mut Node, namespace: &str, span: Span) {
        let id = Id::of(object);
        if id.namespace.is_empty()
            && !self.is_cluster_scoped(&id)
            && let Some(metadata) = object.make_map(&["metadata"], span)
        {
            metadata.insert("namespace", Node::string(namespace, span));
        }
    }

    fn is_cluster_scoped(&self, id: &Id) -> bool {
        self.0.get(&(id.group().to_owned(), id.kind.to_string())).copied().unwrap_or_else(|| {
            let schema = Schema::default();
            schema.scope(&id.api_version, &id.kind) == Some(Scope::Cluster)
                || schema.may_be_cluster_scoped(&id.api_version, &id.kind)
        })
    }
}

pub(super) fn is_crd(object: &Node) -> bool {
    object.text_at(&["kind"]) == Some(Crd::KIND)
}
