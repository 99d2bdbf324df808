//! The order of the objects in the output.

use foldhash::HashMap;
use krustomize_core::Id;
use krustomize_kustomization::{Order, SortOptions};

use crate::resource::Resource;

const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];

const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

fn rank(kind: &str, first: &[impl AsRef<str>], last: &[impl AsRef<str>]) -> usize {
    let late = last.iter().rposition(|other| other.as_ref() == kind).map(|at| first.len() + 1 + at);
    late.or_else(|| first.iter().rposition(|other| other.as_ref() == kind)).unwrap_or(first.len())
}

pub(crate) fn default_rank(kind: &str) -> usize {
    rank(kind, &FIRST, &LAST)
}

/// A missing part sorts after any that is given.
pub(crate) fn gvk_sort_key(group: &str, version: &str, kind: &str) -> String {
    [or(group, "~G"), or(version, "~V"), or(kind, "~K")].join("_")
}

fn or<'a>(text: &'a str, missing: &'a str) -> &'a str {
    if text.is_empty() { missing } else { text }
}

pub(crate) fn sort(resources: &mut [Resource], options: Option<SortOptions>, flag: Order) {
    let kinds = match options.unwrap_or(SortOptions::Order(flag)) {
        SortOptions::Order(Order::Fifo) => return,
        SortOptions::Order(Order::Legacy) => None,
        SortOptions::Kinds(first, last) => Some((first, last)),
    };
    let place_of_kind = |id: &Id| {
        let rank = kinds
            .as_ref()
            .map_or_else(|| default_rank(&id.kind), |(first, last)| rank(&id.kind, first, last));
        // The core group comes first only where Namespaces have a rank to themselves.
        let is_ranked = kinds.as_ref().is_none_or(|(first, _)| rank != first.len());
        let is_core_namespace = is_ranked && id.kind == "Namespace" && id.group().is_empty();
        (rank, !is_core_namespace, gvk_sort_key(id.group(), id.version(), &id.kind))
    };
    // There are few kinds, so each gets a number, and the objects are sorted by that.
    let kind_of = |id: &Id| (id.api_version.clone(), id.kind.clone());
    let mut places = HashMap::default();
    for Resource { id, .. } in resources.iter() {
        places.entry(kind_of(id)).or_insert_with(|| place_of_kind(id));
    }
    let mut in_order: Vec<_> = places.values().collect();
    in_order.sort_unstable();
    let numbers: HashMap<_, _> =
        places.iter().map(|(kind, place)| (kind, in_order.partition_point(|other| *other < place))).collect();
    resources.sort_by_cached_key(|Resource { id, .. }| {
        (numbers.get(&kind_of(id)).copied(), [or(&id.namespace, "~X"), "|", or(&id.name, "~N")].concat())
    });
}
