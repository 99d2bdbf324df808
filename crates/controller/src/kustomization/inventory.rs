//! The list of what a Kustomization has applied, in the format that Flux stores.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// Only this group's names may hold a `:`.
const RBAC: &str = "rbac.authorization.k8s.io";

/// What identifies an object, whatever the version that it is read in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ObjectId {
    pub(crate) group: String,
    pub(crate) kind: String,
    /// Empty for a cluster-scoped object.
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl ObjectId {
    pub(crate) fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    fn stored(&self) -> String {
        let Self { group, kind, namespace, name } = self;
        let name = if group == RBAC { &name.replace(':', "__") } else { name };
        format!("{namespace}_{name}_{group}_{kind}")
    }

    fn from_stored(id: &str) -> Option<Self> {
        let (namespace, rest) = id.split_once('_')?;
        let (rest, kind) = rest.rsplit_once('_')?;
        let (name, group) = rest.rsplit_once('_')?;
        let name = if group == RBAC { &name.replace("__", ":") } else { name };
        Some(Self::new(group, kind, namespace, name))
    }
}

/// As Flux's events name an object.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{}/{}", self.kind, self.name),
            namespace => write!(f, "{}/{namespace}/{}", self.kind, self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) id: String,
    #[serde(rename = "v")]
    pub(crate) version: String,
}

impl Entry {
    pub(crate) fn new(id: &ObjectId, version: &str) -> Self {
        Self { id: id.stored(), version: version.to_owned() }
    }

    /// The object that it names, unless it has been mangled.
    pub(crate) fn object(&self) -> Option<ObjectId> {
        ObjectId::from_stored(&self.id)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inventory {
    pub(crate) entries: Vec<Entry>,
}

impl Inventory {
    /// Appends the entries that it lacks.
    pub(crate) fn add(&mut self, entries: Vec<Entry>) {
        self.entries.extend(self.unlisted(entries));
    }

    /// Those of `entries` that it does not list in any version, each once.
    pub(crate) fn unlisted(&self, entries: Vec<Entry>) -> Vec<Entry> {
        let listed: HashSet<&str> = self.entries.iter().map(|entry| entry.id.as_str()).collect();
        let unlisted = entries.into_iter().filter(|entry| !listed.contains(entry.id.as_str()));
        unlisted.map(|entry| (entry.id.clone(), entry)).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_stored_as_flux_stores_them() {
        for (id, stored) in [
            (ObjectId::new("", "Service", "default", "web"), "default_web__Service"),
            (ObjectId::new("", "Namespace", "", "shop"), "_shop__Namespace"),
            (ObjectId::new("apps", "Deployment", "shop", "web"), "shop_web_apps_Deployment"),
            (ObjectId::new(RBAC, "Role", "shop", "a:b_c"), "shop_a__b_c_rbac.authorization.k8s.io_Role"),
        ] {
            let entry = Entry::new(&id, "v1");
            assert_eq!(entry.id, stored);
            assert_eq!(entry.object(), Some(id));
        }
        assert_eq!(ObjectId::from_stored("web_Service"), None);
    }

    #[test]
    fn a_new_version_is_no_new_object() {
        let id = ObjectId::new("autoscaling", "HorizontalPodAutoscaler", "shop", "web");
        let mut inventory = Inventory { entries: vec![Entry::new(&id, "v1")] };
        inventory.add(vec![Entry::new(&id, "v2")]);
        assert_eq!(inventory.entries.len(), 1);
    }
}
