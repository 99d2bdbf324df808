//! From an object's identity to its URL.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResourceList};
use krustomize_core::join_api_version;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{ApiError, Cluster, Result};
use crate::id::ObjectId;

/// How long it takes to notice that a CRD was made again with another scope.
const REMEMBERED_FOR: Duration = Duration::from_secs(10 * 60);

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// A kind that the cluster serves.
pub(super) struct Resource {
    kind: String,
    plural: String,
    namespaced: bool,
}

/// Where an object is, or would be.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    /// With no namespace if the kind has none, whatever the manifest said.
    pub(crate) id: ObjectId,
    pub(crate) version: String,
    pub(crate) plural: String,
    pub(super) collection: String,
}

impl Address {
    /// The address of an object whose type is known, and so needs no discovery.
    pub(crate) fn of<K: kube::Resource<DynamicType = ()>>(id: ObjectId) -> Result<Self> {
        Self::new(id, &K::version(&()), &K::plural(&()))
    }

    fn new(id: ObjectId, version: &str, plural: &str) -> Result<Self> {
        segment(&id.name)?;
        let namespace = match id.namespace.as_str() {
            "" => String::new(),
            namespace => format!("/namespaces/{}", segment(namespace)?),
        };
        let collection = format!("{}{namespace}/{}", root(id.group(), version)?, segment(plural)?);
        Ok(Self { id, version: version.to_owned(), plural: plural.to_owned(), collection })
    }

    pub(crate) fn api_version(&self) -> String {
        join_api_version(self.id.group(), &self.version).into()
    }

    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.collection, utf8_percent_encode(&self.id.name, ESCAPED))
    }
}

impl Cluster {
    pub(crate) async fn locate(&self, id: &ObjectId, version: &str) -> Result<Address> {
        let (api_version, root) =
            (join_api_version(id.group(), version).to_string(), root(id.group(), version)?);
        let is_it = |resource: &Resource| resource.kind == id.kind;
        let has_it = |resources: &Vec<Resource>, age| age < REMEMBERED_FOR && resources.iter().any(is_it);
        let resources =
            self.connection.resources.get(api_version.clone(), has_it, self.resources(root)).await?;
        let Some(resource) = resources.iter().find(|resource| is_it(resource)) else {
            return Err(ApiError::UnknownKind { api_version, kind: id.kind.to_string() });
        };
        let namespace = match (resource.namespaced, id.namespace.as_str()) {
            (true, "") => return Err(ApiError::NoNamespace),
            (true, namespace) => namespace,
            (false, _) => "",
        };
        Address::new(ObjectId::new(id.group(), &id.kind, namespace, &id.name), version, &resource.plural)
    }

    /// The address in `version`, or else in any other that serves the kind.
    pub(crate) async fn locate_any_version(&self, id: &ObjectId, version: &str) -> Result<Option<Address>> {
        let served = async |version: &str| match self.locate(id, version).await {
            Err(ApiError::UnknownKind { .. }) => Ok(None),
            located => located.map(Some),
        };
        if let Some(address) = served(version).await? {
            return Ok(Some(address));
        }
        for other in self.versions(id.group()).await?.iter().filter(|other| *other != version) {
            if let Some(address) = served(other).await? {
                return Ok(Some(address));
            }
        }
        Ok(None)
    }

    /// The version that the server prefers among those that serve the kind.
    pub(crate) async fn preferred_version(&self, id: &ObjectId) -> Result<Option<String>> {
        // It lists them best first.
        for version in self.versions(id.group()).await? {
            match self.locate(id, &version).await {
                Err(ApiError::UnknownKind { .. }) => {}
                located => return located.map(|_| Some(version)),
            }
        }
        Ok(None)
    }

    /// Drops what is remembered of a kind that has turned out not to be served.
    pub(super) fn forget_kind(&self, address: &Address) -> ApiError {
        self.connection.resources.forget(&address.api_version());
        ApiError::UnknownKind { api_version: address.api_version(), kind: address.id.kind.to_string() }
    }

    async fn resources(&self, root: String) -> Result<Vec<Resource>> {
        let list: APIResourceList = or_nothing(self.read_public(root).await)?;
        let whole = list.resources.into_iter().filter(|resource| !resource.name.contains('/'));
        Ok(whole.map(|it| Resource { kind: it.kind, plural: it.name, namespaced: it.namespaced }).collect())
    }

    async fn versions(&self, group: &str) -> Result<Vec<String>> {
        if group.is_empty() {
            return Ok(vec!["v1".to_owned()]);
        }
        let group: APIGroup = or_nothing(self.read_public(format!("/apis/{}", segment(group)?)).await)?;
        Ok(group.versions.into_iter().map(|version| version.version).collect())
    }
}

fn or_nothing<T: Default>(answer: Result<T>) -> Result<T> {
    answer.or_else(|error| if error.code() == Some(404) { Ok(T::default()) } else { Err(error) })
}

pub(super) fn root(group: &str, version: &str) -> Result<String> {
    Ok(match group {
        "" => format!("/api/{}", segment(version)?),
        group => format!("/apis/{}/{}", segment(group)?, segment(version)?),
    })
}

/// A manifest's text as one part of a path. The server decodes before it splits, so escaping `/` would not do.
fn segment(text: &str) -> Result<String> {
    if matches!(text, "" | "." | "..") || text.contains(['/', '%']) {
        return Err(ApiError::BadName(text.to_owned()));
    }
    Ok(utf8_percent_encode(text, ESCAPED).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(namespace: &str, name: &str) -> Option<String> {
        let address = Address::new(ObjectId::new("", "ConfigMap", namespace, name), "v1", "configmaps");
        address.ok().map(|address| address.path())
    }

    #[test]
    fn a_name_stays_one_part_of_the_path() {
        assert_eq!(path("a", "b?c=d#e").as_deref(), Some("/api/v1/namespaces/a/configmaps/b%3Fc%3Dd%23e"));
        for (namespace, name) in
            [("a", "../secrets/b"), ("a/secrets", "b"), ("..", "b"), ("a", "%2e"), ("a", "")]
        {
            assert_eq!(path(namespace, name), None, "{namespace} {name}");
        }
    }
}
