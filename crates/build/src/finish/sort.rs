//! The order of the objects in the output.

use krustomize_yaml::{Node, Text};

use crate::config::{Fields, Mode};
use crate::resource::Resource;
use crate::{Diagnostic, Order, Result};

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

/// The `sortOptions` field.
#[derive(Clone, Debug)]
pub(crate) enum SortOptions {
    Order(Order),
    /// The legacy order, with these kinds first and last.
    Kinds(Vec<Text>, Vec<Text>),
}

impl SortOptions {
    /// The outer error is one of form. The inner one counts only in the top kustomization.
    pub(crate) fn read(node: &Node, mode: Mode) -> Result<Result<Self>> {
        Fields::read(node, mode, |fields| {
            let order = fields.word("order")?;
            let kinds = fields.optional("legacySortOptions", |node, mode| {
                Fields::read(node, mode, |ends| {
                    let mut kinds = |name| {
                        ends.words(name).map(|kinds| kinds.into_iter().map(|kind| kind.text).collect())
                    };
                    Ok(Self::Kinds(kinds("orderFirst")?, kinds("orderLast")?))
                })
            })?;
            Ok(match (order.as_str(), kinds) {
                ("legacy", kinds) => Ok(kinds.unwrap_or(Self::Order(Order::Legacy))),
                ("fifo", None) => Ok(Self::Order(Order::Fifo)),
                ("fifo", Some(_)) => {
                    Err(Diagnostic::error(order.span, "`legacySortOptions` needs `order: legacy`"))
                }
                _ => Err(Diagnostic::error(order.span, "`sortOptions.order` must be `legacy` or `fifo`")),
            })
        })
    }
}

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

pub(super) fn sort(resources: &mut [Resource], options: Option<SortOptions>, flag: Order) {
    let kinds = match options.unwrap_or(SortOptions::Order(flag)) {
        SortOptions::Order(Order::Fifo) => return,
        SortOptions::Order(Order::Legacy) => None,
        SortOptions::Kinds(first, last) => Some((first, last)),
    };
    resources.sort_by_cached_key(|Resource { id, .. }| {
        let rank = kinds
            .as_ref()
            .map_or_else(|| default_rank(&id.kind), |(first, last)| rank(&id.kind, first, last));
        // The core group comes first only where Namespaces have a rank to themselves.
        let is_ranked = kinds.as_ref().is_none_or(|(first, _)| rank != first.len());
        let is_core_namespace = is_ranked && id.kind == "Namespace" && id.group().is_empty();
        let name = [or(&id.namespace, "~X"), or(&id.name, "~N")].join("|");
        (rank, !is_core_namespace, gvk_sort_key(id.group(), id.version(), &id.kind), name)
    });
}
