//! The types of Flux's and Argo CD's kinds, whose CRDs a repository seldom holds.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use krustomize_yaml::{Dialect, Node, Sources, read};

use crate::split_api_version;

/// A YAML document with the maps `kinds` and `types`. Each of their JSON schemas has a line of its own.
pub const TABLE: &str = include_str!("../data/deployers.yaml");

/// Whether `api_version` is of one of the table's groups. No other object pays for reading it.
pub fn has_group(api_version: &str) -> bool {
    let group = split_api_version(api_version).0;
    group == "argoproj.io" || group.ends_with(".fluxcd.io")
}

pub(crate) fn root(api_version: &str, kind: &str) -> Option<&'static Node> {
    has_group(api_version).then(|| resolved(schema(&format!("{api_version}/{kind}"))?))?
}

/// The schema that `part` refers to, or else itself.
pub(crate) fn resolved(part: &'static Node) -> Option<&'static Node> {
    part.text_at(&["$ref"]).map_or(Some(part), |reference| schema(reference.strip_prefix("#/types/")?))
}

/// Reading the whole table would take as long as a small build, so each line waits until it is asked for.
fn schema(name: &str) -> Option<&'static Node> {
    type Line = (&'static str, OnceLock<Option<Node>>);
    static LINES: LazyLock<HashMap<&str, Line>> = LazyLock::new(|| {
        let lines = TABLE.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(": "));
        lines.map(|(name, json)| (name, (json, OnceLock::new()))).collect()
    });
    let (json, parsed) = LINES.get(name)?;
    let parse = || read(&Sources::default().add(name, *json), Dialect::Resource).ok()?.documents.pop();
    parsed.get_or_init(parse).as_ref()
}
