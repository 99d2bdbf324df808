//! An object of the output.

use std::fmt;

use krustomize_core::{Id, Result, Schema, with_stack};
use krustomize_kustomization::Selector;
use krustomize_yaml::{Node, to_yaml};

use crate::resource::{Resource, ScopedId};

/// A finished Kubernetes object.
#[derive(Clone)]
pub struct Object {
    node: Node,
    pub(crate) id: ScopedId,
    /// Roughly the bytes of its YAML.
    pub(crate) weight: usize,
}

impl Object {
    pub(crate) fn new(resource: Resource, weight: usize) -> Self {
        Self { node: resource.node, id: resource.id, weight }
    }

    /// An object that no build has made, such as one of a chart's.
    pub fn of(node: Node) -> Self {
        let weight = node.weight();
        Self::new(Resource::new(node, Schema::kustomize()), weight)
    }

    /// Its identity.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// Its `apiVersion`.
    pub fn api_version(&self) -> &str {
        &self.id.api_version
    }

    /// Its `kind`.
    pub fn kind(&self) -> &str {
        &self.id.kind
    }

    /// Its `metadata.name`, or failing that its `metadata.generateName`.
    pub fn name(&self) -> &str {
        &self.id.name
    }

    /// Its `metadata.namespace`, if it has one.
    pub fn namespace(&self) -> Option<&str> {
        self.id.namespace()
    }

    /// Its content. A [`Node`] can be serialised with serde.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// The same object with other content, whose identity is read again.
    #[must_use]
    pub fn with_node(mut self, node: Node) -> Self {
        self.id.refresh(&node, Schema::kustomize());
        Self { node, ..self }
    }

    /// Whether `selector` selects it, by the name and namespace that it has now.
    pub fn matches(&self, selector: &Selector) -> Result<bool> {
        let resource = Resource::new(self.node.clone(), Schema::kustomize());
        Ok(resource.has_selected_id(selector) && resource.has_selected_metadata(selector)?)
    }

    /// The object as one YAML document.
    pub fn to_yaml(&self) -> String {
        with_stack(|| to_yaml(&self.node))
    }
}

/// Shows the identity alone, since the content may be secret.
impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.id)
    }
}
