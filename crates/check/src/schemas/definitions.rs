//! The CustomResourceDefinitions at hand.

use foldhash::HashMap;
use krustomize_core::{Crd, split_api_version};
use krustomize_yaml::Node;

use crate::custom::{Dialect, Schema};

/// By group and kind.
pub(crate) struct Definitions<'n>(HashMap<(&'n str, &'n str), Crd<'n>>);

impl<'n> Definitions<'n> {
    /// Finds the definitions among `objects`. Of two for one kind, the later holds.
    pub(crate) fn among(objects: impl Iterator<Item = &'n Node>) -> Self {
        Self(objects.filter_map(Crd::read).map(|crd| ((crd.group, crd.kind), crd)).collect())
    }

    /// The versions in which a kind is served, if it is defined at all.
    pub(crate) fn served(&self, group: &'n str, kind: &'n str) -> Option<Vec<&'n str>> {
        let versions = self.0.get(&(group, kind))?.versions();
        Some(versions.filter(|version| version.is_served).map(|version| version.name).collect())
    }

    pub(crate) fn schema(&self, api_version: &'n str, kind: &'n str) -> Option<Schema> {
        let (group, name) = split_api_version(api_version);
        let version = self.0.get(&(group, kind))?.versions().find(|one| one.is_served && one.name == name)?;
        let root = version.schema?;
        Some(Schema::new(root, root, Dialect::Definition { has_status: version.has_status }))
    }
}
