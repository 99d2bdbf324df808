//! What identifies an object.

use std::fmt;

use krustomize_yaml::{Node, Text, concat};

/// An object's identity, as its own fields give it. It is shown as `Kind namespace/name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Id {
    /// Its `apiVersion`.
    pub api_version: Text,
    /// Its `kind`.
    pub kind: Text,
    /// Its `metadata.namespace`, which is empty if it has none.
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub namespace: Text,
    /// Its `metadata.name`, or failing that its `metadata.generateName`.
    pub name: Text,
}

impl Id {
    /// The identity of `object`. What it lacks is empty.
    pub fn of(object: &Node) -> Self {
        let [api_version, kind, namespace, name] =
            Self::parts_of(object).map(|part| part.cloned().unwrap_or_default());
        Self { api_version, kind, namespace, name }
    }

    /// The `apiVersion`, kind, namespace and name of `object`, without copying them.
    #[inline]
    pub fn parts_of<'n>(object: &'n Node) -> [Option<&'n Text>; 4] {
        let metadata = object.get("metadata");
        let given = |value: Option<&'n Node>| value?.text().filter(|text| !text.is_empty());
        [
            object.get("apiVersion").and_then(Node::text),
            object.get("kind").and_then(Node::text),
            metadata.and_then(|metadata| given(metadata.get("namespace"))),
            metadata.and_then(|metadata| {
                given(metadata.get("name")).or_else(|| given(metadata.get("generateName")))
            }),
        ]
    }

    /// Its API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    /// Its API version, without the group.
    pub fn version(&self) -> &str {
        split_api_version(&self.api_version).1
    }

    /// It as a command line takes it: `Kind/namespace/name`, or `Kind/name`.
    pub fn slashed(&self) -> String {
        match self.namespace() {
            Some(namespace) => format!("{}/{namespace}/{}", self.kind, self.name),
            None => format!("{}/{}", self.kind, self.name),
        }
    }

    /// Its namespace, if it has one.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.namespace.as_str()).filter(|namespace| !namespace.is_empty())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// The group and the version of an `apiVersion`. The core group is empty.
#[inline]
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    // On so short a text, `split_once` takes several times as long.
    match api_version.bytes().position(|byte| byte == b'/') {
        Some(slash) => (&api_version[..slash], &api_version[slash + 1..]),
        None => ("", api_version),
    }
}

/// The `apiVersion` of a group and a version.
pub fn join_api_version(group: &str, version: &str) -> Text {
    if group.is_empty() { version.into() } else { concat(&[group, "/", version]) }
}

/// A group, version and kind, of which an empty one stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gvk {
    /// The API group.
    pub group: Text,
    /// The API version, without the group.
    pub version: Text,
    /// The kind.
    pub kind: Text,
}

impl Gvk {
    /// The kinds that have these parts.
    pub fn new(group: &str, version: &str, kind: &str) -> Self {
        Self { group: group.into(), version: version.into(), kind: kind.into() }
    }

    /// Whether this covers an object of `id`'s group and version that is, or was, of `kind`.
    #[inline]
    pub fn selects(&self, id: &Id, kind: &str) -> bool {
        (self.kind.is_empty() || self.kind.is(kind.into())) && self.has_api_version(&id.api_version)
    }

    /// Whether this covers the object that `id` names.
    #[inline]
    pub fn holds(&self, id: &Id) -> bool {
        (self.kind.is_empty() || self.kind == id.kind) && self.has_api_version(&id.api_version)
    }

    fn has_api_version(&self, api_version: &str) -> bool {
        (self.group.is_empty() && self.version.is_empty()) || {
            let (group, version) = split_api_version(api_version);
            fits(&self.group, group) && fits(&self.version, version)
        }
    }

    /// Whether this selects everything that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        fits(&self.kind, &other.kind)
            && fits(&self.group, &other.group)
            && fits(&self.version, &other.version)
    }
}

#[inline]
fn fits(wanted: &Text, actual: &str) -> bool {
    wanted.is_empty() || wanted == actual
}
