//! What a schema allows at one place in an object, for an editor to offer.

use krustomize_yaml::Node;

use crate::builtin::Kubernetes;
use crate::release::Release;
use crate::schemas::{Definitions, deployer_schema};

/// What may be written at one place.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Allowed {
    /// The keys of a map, in order.
    pub fields: Vec<String>,
    /// The values of a scalar, if there are only a few.
    pub values: Vec<String>,
}

impl Allowed {
    /// What is allowed at the end of `path` in an object of this kind. An item of a list has no key.
    ///
    /// The schema is Kubernetes' own, or that of a CustomResourceDefinition among `objects`, or Flux's or Argo CD's.
    pub fn at<'n>(
        (api_version, kind): (&'n str, &'n str),
        path: &[Option<&str>],
        objects: impl Iterator<Item = &'n Node>,
    ) -> Self {
        let kubernetes = Kubernetes::get();
        let is_metadata = path.first() == Some(&Some("metadata"));
        let (fields, values) = if is_metadata {
            kubernetes.allowed_at(("v1", "ConfigMap"), path, Release::default())
        } else if kubernetes.releases(api_version, kind).is_some() {
            kubernetes.allowed_at((api_version, kind), path, Release::default())
        } else {
            let schema = Definitions::among(objects).schema(api_version, kind);
            schema.or_else(|| deployer_schema(api_version, kind)).and_then(|schema| schema.allowed_at(path))
        }
        .unwrap_or_default();
        let mut allowed = Self { fields, values };
        allowed.fields.retain(|field| !path.is_empty() || field != "status");
        allowed.fields.sort_unstable();
        allowed
    }
}
