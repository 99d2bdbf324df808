//! The types of Flux's and Argo CD's kinds, which are built in.

use std::sync::LazyLock;

use krustomize_core::split_api_version;
use krustomize_yaml::{Node, Source, Sources};

use crate::custom::{Dialect, Schema};

pub(crate) fn deployer_schema(api_version: &str, kind: &str) -> Option<Schema> {
    static TYPES: LazyLock<Option<Node>> = LazyLock::new(|| {
        let source = Sources::default().add("deployers.yaml", include_str!("../../data/deployers.yaml"));
        read(&source)
    });
    let group = split_api_version(api_version).0;
    if group != "argoproj.io" && !group.ends_with(".fluxcd.io") {
        return None;
    }
    let types = TYPES.as_ref()?;
    let root = types.at(&["kinds", &format!("{api_version}/{kind}")])?;
    Some(Schema::new(root, types, Dialect::Definition { has_status: true }))
}

fn read(source: &Source) -> Option<Node> {
    let document = krustomize_yaml::read(source, krustomize_yaml::Dialect::Resource).ok()?.documents.pop()?;
    // Its spans are of no engine's sources.
    Some(crate::custom::unplaced(&document))
}
