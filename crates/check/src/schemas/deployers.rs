//! The types of Flux's and Argo CD's kinds, which are built in.

use std::sync::LazyLock;

use krustomize_core::{deployers, split_api_version};
use krustomize_yaml::{Node, Source, Sources};

use crate::custom::{Dialect, Schema};

static TYPES: LazyLock<Option<Node>> = LazyLock::new(|| {
    let source = Sources::default().add("deployers.yaml", deployers::TABLE);
    read(&source)
});

fn types_for(api_version: &str) -> Option<&'static Node> {
    deployers::has_group(api_version).then(|| TYPES.as_ref())?
}

pub(crate) fn deployer_schema(api_version: &str, kind: &str) -> Option<Schema> {
    let types = types_for(api_version)?;
    let root = types.at(&["kinds", &format!("{api_version}/{kind}")])?;
    Some(Schema::new(root, types, Dialect::Definition { has_status: true }))
}

/// Each `apiVersion` and kind that is known in the group of `api_version`.
pub(crate) fn deployer_kinds(api_version: &str) -> Vec<(&'static str, &'static str)> {
    let all = types_for(api_version).and_then(|types| types.get("kinds")).map_or(&[][..], Node::entries);
    let all = all.iter().filter_map(|entry| entry.key.rsplit_once('/'));
    all.filter(|(known, _)| split_api_version(known).0 == split_api_version(api_version).0).collect()
}

fn read(source: &Source) -> Option<Node> {
    let document = krustomize_yaml::read(source, krustomize_yaml::Dialect::Resource).ok()?.documents.pop()?;
    // Its spans are of no engine's sources.
    Some(crate::custom::unplaced(&document))
}
