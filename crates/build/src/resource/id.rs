//! An identity as kustomize compares it, which depends on whether its kind has namespaces.

use std::fmt;
use std::ops::{Deref, DerefMut};

use krustomize_core::{Id, Schema, Scope};
use krustomize_yaml::{Node, Text};

/// The effective namespace of a cluster-scoped object, as selectors and plugins see it.
pub(crate) const NO_NAMESPACE: &str = "_non_namespaceable_";

/// An [`Id`], and what kustomize knows of its kind's scope.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ScopedId {
    id: Id,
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

/// Whether `actual` is what is `wanted`, where an empty text wants anything.
pub(crate) fn fits(wanted: &str, actual: &str) -> bool {
    wanted.is_empty() || wanted == actual
}

impl ScopedId {
    pub(crate) fn of(object: &Node, schema: &Schema) -> Self {
        let mut id = Self::default();
        id.refresh(object, schema);
        id
    }

    /// Reads the identity again. This follows every write, so it copies only what has changed.
    pub(crate) fn refresh(&mut self, object: &Node, schema: &Schema) {
        #[inline(always)]
        fn update(old: &mut Text, new: Option<&Text>) -> bool {
            let changed = new.map_or(!old.is_empty(), |new| new != old);
            if changed {
                *old = new.cloned().unwrap_or_default();
            }
            changed
        }
        let [api_version, kind, namespace, name] = Id::parts_of(object);
        update(&mut self.id.namespace, namespace);
        update(&mut self.id.name, name);
        if update(&mut self.id.api_version, api_version) | update(&mut self.id.kind, kind) {
            self.cluster_scoped =
                schema.scope_in_kustomize(&self.api_version, &self.kind) == Some(Scope::Cluster);
        }
    }

    pub(crate) fn effective_namespace(&self) -> &str {
        if self.cluster_scoped { NO_NAMESPACE } else { effective(&self.namespace) }
    }

    pub(crate) fn current(&self) -> Name<'_> {
        Name { kind: &self.kind, name: &self.name, namespace: self.effective_namespace() }
    }
}

impl Deref for ScopedId {
    type Target = Id;

    fn deref(&self) -> &Id {
        &self.id
    }
}

impl DerefMut for ScopedId {
    fn deref_mut(&mut self) -> &mut Id {
        &mut self.id
    }
}

impl fmt::Display for ScopedId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}
