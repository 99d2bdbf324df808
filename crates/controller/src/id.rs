//! What identifies an object in a cluster.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use krustomize_core::{Id, join_api_version};

/// An [`Id`] without its version, since a cluster serves one object in every version of its kind.
///
/// It has no namespace if its kind is cluster-scoped. It is shown as Flux's events name an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId(Id);

impl ObjectId {
    pub(crate) fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let api_version = join_api_version(group, "");
        Self(Id { api_version, kind: kind.into(), namespace: namespace.into(), name: name.into() })
    }

    /// What a reference of Flux's names. Such an `id` leaves its `group` to be understood.
    pub(crate) fn in_group(group: &str, id: &Id) -> Self {
        Self::new(group, &id.kind, &id.namespace, &id.name)
    }

    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    /// This id without the hash that a generator has added to its name, if it has one.
    pub(crate) fn without_hash(&self) -> Option<Self> {
        let (stem, hash) = self.name.rsplit_once('-')?;
        let is_hash = hash.len() == 10 && hash.chars().all(|c| "2456789bcdfghkmt".contains(c));
        let is_generated = is_hash && (self.is("", "ConfigMap") || self.is("", "Secret"));
        is_generated.then(|| Self::new("", &self.kind, &self.namespace, stem))
    }

    fn parts(&self) -> [&str; 4] {
        [self.group(), &self.kind, &self.namespace, &self.name]
    }
}

impl From<&Id> for ObjectId {
    fn from(id: &Id) -> Self {
        Self::in_group(id.group(), id)
    }
}

impl Deref for ObjectId {
    type Target = Id;

    fn deref(&self) -> &Id {
        &self.0
    }
}

/// By group, kind, namespace and name, which is the order in which Flux applies objects of one rank.
impl Ord for ObjectId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.parts().cmp(&other.parts())
    }
}

impl PartialOrd for ObjectId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.slashed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_no_part_of_it() {
        let of = |api_version: &str| ObjectId::from(&Id { api_version: api_version.into(), ..Id::default() });
        assert_eq!(of("apps/v1"), of("apps/v1beta1"));
        assert_eq!((of("v1").group(), of("apps/v1").group()), ("", "apps"));
        assert!(of("v1") < of("apps/v1") && of("apps/v1") < of("apps.kruise.io/v1"));
    }
}
