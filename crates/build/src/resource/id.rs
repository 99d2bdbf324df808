//! What identifies an object.

use std::fmt;

use krustomize_patch::{Schema, Scope};
use krustomize_yaml::{Node, Text};

/// The effective namespace of a cluster-scoped object, as selectors and plugins see it.
pub(crate) const NO_NAMESPACE: &str = "_non_namespaceable_";

/// An object's current identity, as its own fields give it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Id {
    pub(crate) api_version: Text,
    pub(crate) kind: Text,
    pub(crate) name: Text,
    /// As written: empty if there is none.
    pub(crate) namespace: Text,
    pub(crate) cluster_scoped: bool,
}

/// The part of an identity that can change. Two objects of one `apiVersion` may not share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name<'a> {
    pub(crate) kind: &'a str,
    pub(crate) name: &'a str,
    /// The effective namespace.
    pub(crate) namespace: &'a str,
}

pub(crate) fn effective(namespace: &str) -> &str {
    if namespace.is_empty() { "default" } else { namespace }
}

impl Id {
    pub(crate) fn of(object: &Node, schema: &Schema) -> Self {
        let mut id = Self::default();
        id.refresh(object, schema);
        id
    }

    /// Reads the identity again, and says whether it has changed.
    pub(crate) fn refresh(&mut self, object: &Node, schema: &Schema) -> bool {
        let update = |old: &mut Text, new: Option<&Text>| {
            let changed = new.map_or("", Text::as_str) != old.as_str();
            if changed {
                *old = new.cloned().unwrap_or_default();
            }
            changed
        };
        let [api_version, kind, metadata] = pick(object, ["apiVersion", "kind", "metadata"]);
        let [name, generate_name, namespace] = metadata
            .map_or([None; 3], |metadata| pick(metadata, ["name", "generateName", "namespace"]))
            .map(|value| value?.text().filter(|text| !text.is_empty()));
        let retyped = update(&mut self.api_version, api_version.and_then(Node::text))
            | update(&mut self.kind, kind.and_then(Node::text));
        if retyped {
            self.cluster_scoped =
                schema.scope_in_kustomize(&self.api_version, &self.kind) == Some(Scope::Cluster);
        }
        retyped | update(&mut self.name, name.or(generate_name)) | update(&mut self.namespace, namespace)
    }

    pub(crate) fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    pub(crate) fn version(&self) -> &str {
        split_api_version(&self.api_version).1
    }

    pub(crate) fn effective_namespace(&self) -> &str {
        if self.cluster_scoped { NO_NAMESPACE } else { effective(&self.namespace) }
    }

    pub(crate) fn current(&self) -> Name<'_> {
        Name { kind: &self.kind, name: &self.name, namespace: self.effective_namespace() }
    }
}

/// The values of several keys, in one pass.
#[inline]
fn pick<'n, const N: usize>(map: &'n Node, keys: [&str; N]) -> [Option<&'n Node>; N] {
    let mut values = [None; N];
    for entry in map.entries() {
        if let Some(at) = keys.iter().position(|key| entry.key == *key) {
            values[at] = Some(&entry.value);
        }
    }
    values
}

pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// A group, version and kind, of which an empty one stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gvk {
    pub(crate) group: Text,
    pub(crate) version: Text,
    pub(crate) kind: Text,
}

impl Gvk {
    pub(crate) fn new(group: &str, version: &str, kind: &str) -> Self {
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    /// Whether this covers an object of `id`'s group and version that is, or was, of `kind`.
    #[inline]
    pub(crate) fn selects(&self, id: &Id, kind: &str) -> bool {
        fits(&self.kind, kind) && {
            let (group, version) = split_api_version(&id.api_version);
            fits(&self.group, group) && fits(&self.version, version)
        }
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        fits(&self.kind, &other.kind)
            && fits(&self.group, &other.group)
            && fits(&self.version, &other.version)
    }
}

#[inline]
pub(crate) fn fits(wanted: &str, actual: &str) -> bool {
    wanted.is_empty() || wanted == actual
}
