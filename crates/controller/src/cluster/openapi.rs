//! The fields of the built-in kinds, as this cluster's release has them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{Address, Cluster, Result, discovery};

/// A type on each line, with those of its fields whose zero Go leaves out. OpenAPI does not say which they are.
/// `tools/kubernetes_zeros.py` writes it.
const OMITTED_ZEROS: &str = include_str!("../../data/omitted-zeros.tsv");

/// The OpenAPI document of one group and version, without its descriptions.
#[derive(Debug, Deserialize)]
pub(crate) struct Types {
    components: Components,
}

#[derive(Debug, Deserialize)]
struct Components {
    schemas: HashMap<String, Shape>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Shape {
    #[serde(rename = "$ref")]
    reference: Option<String>,
    /// Kubernetes wraps a reference in this, to give it a description.
    all_of: Vec<Shape>,
    pub(crate) properties: HashMap<String, Shape>,
    additional_properties: Option<Values>,
    pub(crate) items: Option<Box<Shape>>,
    pub(crate) format: Option<String>,
    pub(crate) default: Value,
    /// Whether this is a field that Go leaves out if it is `""`, `0` or `false`.
    #[serde(skip)]
    pub(crate) omits_zero: bool,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Values {
    Typed(Box<Shape>),
    Any(serde::de::IgnoredAny),
}

impl Shape {
    /// The type of the values, if this is a map and no record.
    pub(crate) fn values(&self) -> Option<&Shape> {
        match &self.additional_properties {
            Some(Values::Typed(shape)) => Some(shape),
            _ => None,
        }
    }
}

impl Types {
    fn with_omitted_zeros(mut self) -> Self {
        for (name, fields) in OMITTED_ZEROS.lines().filter_map(|line| line.split_once('\t')) {
            let Some(shape) = self.components.schemas.get_mut(&format!("io.k8s.api.{name}")) else {
                continue;
            };
            for (name, field) in &mut shape.properties {
                field.omits_zero = fields.split(' ').any(|omitted| omitted == name);
            }
        }
        self
    }

    pub(crate) fn of(&self, address: &Address) -> Option<&Shape> {
        let is_it = |kind: &Value| kind["kind"] == *address.id.kind && kind["group"] == address.id.group();
        self.components.schemas.values().find(|shape| shape.kinds.iter().any(is_it))
    }

    /// What `shape` refers to, or else itself.
    pub(crate) fn resolve<'a>(&'a self, shape: &'a Shape) -> &'a Shape {
        let reference = shape.all_of.first().unwrap_or(shape).reference.as_deref();
        let name = reference.and_then(|reference| reference.rsplit('/').next());
        name.and_then(|name| self.components.schemas.get(name)).unwrap_or(shape)
    }
}

impl Cluster {
    /// The types of the group and version of `address`, as they were at most `max_age` ago.
    pub(crate) async fn types(&self, address: &Address, max_age: Duration) -> Result<Arc<Types>> {
        let path = format!("/openapi/v3{}", discovery::root(address.id.group(), &address.version)?);
        let read = async { self.read_public(path).await.map(Types::with_omitted_zeros) };
        self.connection.types.get(address.api_version(), |_, age| age < max_age, read).await
    }
}
