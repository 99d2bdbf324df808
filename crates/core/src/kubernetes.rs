//! What current Kubernetes knows of its own kinds: their scopes, field types and merge keys.
//!
//! The tables are text and are searched in place, so a build pays only for what it asks.
//! `data/README.md` gives their format.

use crate::rows::{Indexed, indexed};
use crate::split_api_version;

/// The annotation that keeps an object out of a build's output.
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// The table of every built-in type's fields.
pub const TYPES: &str = include_str!("../data/kubernetes.tsv");
static FIELDS: Indexed = indexed!(TYPES);
static MERGE_KEYS: Indexed = indexed!(include_str!("../data/merge-keys-current.tsv"));
static SCOPES: Indexed = indexed!(include_str!("../data/scopes-current.tsv"));

pub(crate) const POD_SPEC: &str = "core.v1.PodSpec";
pub(crate) const POD_TEMPLATE: &str = "core.v1.PodTemplateSpec";
pub(crate) const OBJECT_META: &str = "meta.v1.ObjectMeta";

/// Whether the objects of a kind live in namespaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are Kubernetes' own scopes")]
#[non_exhaustive]
pub enum Scope {
    Namespaced,
    Cluster,
}

impl Scope {
    pub(crate) fn from_cell(cell: &str) -> Self {
        if cell == "cluster" { Self::Cluster } else { Self::Namespaced }
    }
}

fn group(api_version: &str) -> &str {
    split_api_version(api_version).0
}

/// A version in which the kind is served today, which for a former beta is another one.
fn served_version<'v>(api_version: &'v str, kind: &str) -> Option<&'v str> {
    let wanted = group(api_version);
    if wanted.contains('.') && !wanted.ends_with(".k8s.io") {
        return None;
    }
    if serves(api_version, kind) {
        return Some(api_version);
    }
    // The workloads of `extensions` moved to `apps`, and its Ingress to `networking.k8s.io`.
    let moved =
        |served: &str| wanted == "extensions" && matches!(group(served), "apps" | "networking.k8s.io");
    SCOPES.text.lines().find_map(|line| {
        let (served, rest) = line.split_once('\t')?;
        let same_kind = rest.strip_prefix(kind).is_some_and(|rest| rest.starts_with('\t'));
        (same_kind && !wanted.is_empty() && (group(served) == wanted || moved(served))).then_some(served)
    })
}

/// Whether Kubernetes serves this kind in this version.
pub fn serves(api_version: &str, kind: &str) -> bool {
    SCOPES.row(api_version, kind).is_some()
}

/// Whether one of Kubernetes' own groups has a kind of this name.
pub fn has_kind(kind: &str) -> bool {
    SCOPES.text.lines().any(|line| line.split('\t').nth(1) == Some(kind))
}

/// The scope of a built-in kind, in any of the versions that it has had.
pub fn scope(api_version: &str, kind: &str) -> Option<Scope> {
    SCOPES.row(served_version(api_version, kind)?, kind)?.next().map(Scope::from_cell)
}

/// Whether a kind comes from a CustomResourceDefinition, whose group must have a dot.
pub fn is_custom(api_version: &str, kind: &str) -> bool {
    group(api_version).contains('.') && served_version(api_version, kind).is_none()
}

/// Whether `name` is one of the fields that say where a pod's volume comes from.
pub fn is_volume_source(name: &str) -> bool {
    name != "name" && field("core.v1.Volume", name).is_some()
}

/// Whether this `name` or `server` of an Application's destination is the cluster that Argo CD runs in.
pub fn is_argocd_own_cluster(destination: &str) -> bool {
    matches!(destination.trim_end_matches('/'), "in-cluster" | "https://kubernetes.default.svc")
}

/// The name of a built-in kind's type.
pub(crate) fn root(api_version: &str, kind: &str) -> Option<&'static str> {
    FIELDS.row(served_version(api_version, kind)?, kind)?.next()
}

/// The shape of a field: a primitive or a type's name, after `[]` for a list or `{}` for a map.
pub(crate) fn field(owner: &str, name: &str) -> Option<&'static str> {
    FIELDS.row(owner, name)?.next()
}

/// The keys by which a list merges, if it does. A merged list of scalars has none.
pub(crate) fn merge_keys(owner: &str, name: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
    let mut cells = MERGE_KEYS.row(owner, name)?.skip(2);
    let (strategy, keys) = (cells.next()?, cells.next()?);
    strategy.contains("merge").then(|| keys.split(',').filter(|key| *key != "-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_every_table_is_found() {
        for table in [FIELDS, MERGE_KEYS, SCOPES] {
            for line in table.text.lines().skip(1) {
                let cells: Vec<&str> = line.split('\t').collect();
                let found: Option<Vec<&str>> = table.row(cells[0], cells[1]).map(Iterator::collect);
                assert_eq!(found.as_deref(), Some(&cells[2..]), "{line}");
            }
            assert!(table.row("", "").is_none() && table.row("zz", "").is_none());
        }
    }

    #[test]
    fn a_former_beta_has_the_type_of_its_successor() {
        assert_eq!(root("batch/v1beta1", "CronJob"), Some("batch.v1.CronJob"));
        assert_eq!(root("extensions/v1beta1", "Deployment"), Some("apps.v1.Deployment"));
        assert_eq!(root("serving.knative.dev/v1", "Service"), None);
        assert!(is_custom("gateway.networking.k8s.io/v1", "Gateway"));
    }
}
