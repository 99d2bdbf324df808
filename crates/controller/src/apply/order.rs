//! The order of applying, which pruning reverses.

use krustomize_core::{Crd, Gvk};

use crate::id::ObjectId;

const FIRST: [&str; 23] = [
    "CustomResourceDefinition",
    "Namespace",
    "ClusterRole",
    "ClusterClass",
    "RuntimeClass",
    "PriorityClass",
    "StorageClass",
    "VolumeSnapshotClass",
    "IngressClass",
    "GatewayClass",
    "ClusterRoleBinding",
    "ResourceQuota",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ConfigMap",
    "Secret",
    "Service",
    "LimitRange",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];

const LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// Sorts by rank, and then by group, kind, namespace and name.
pub(super) fn key(id: &ObjectId) -> (usize, &ObjectId) {
    let among = |kinds: &[&str]| kinds.iter().position(|kind| *kind == id.kind);
    (among(&FIRST).or_else(|| Some(FIRST.len() + 1 + among(&LAST)?)).unwrap_or(FIRST.len()), id)
}

/// Objects of one kind need no order among themselves, and so go together.
pub(super) fn same_kind(one: &ObjectId, other: &ObjectId) -> bool {
    one.is(other.group(), &other.kind)
}

/// Each stage is applied before the next is tried, since it may define what the next one needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Definitions,
    Classes,
    Custom,
    Rest,
}

impl Stage {
    pub(super) fn of(id: &ObjectId, custom: &[Gvk]) -> Self {
        if is_crd(id) || id.is("", "Namespace") || id.is("rbac.authorization.k8s.io", "ClusterRole") {
            Self::Definitions
        } else if id.kind.ends_with("Class") {
            Self::Classes
        } else if custom.iter().any(|custom| id.is(&custom.group, &custom.kind)) {
            Self::Custom
        } else {
            Self::Rest
        }
    }

    pub(super) fn is_awaited(self) -> bool {
        self <= Self::Classes
    }
}

pub(super) fn is_crd(id: &ObjectId) -> bool {
    id.is("apiextensions.k8s.io", Crd::KIND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stages_come_first_and_then_ranks() {
        let custom = [Gvk::new("example.com", "", "Quota")];
        let sorted = [
            ("", "Namespace"),
            ("scheduling.k8s.io", "PriorityClass"),
            ("example.com", "NodeClass"),
            ("example.com", "Quota"),
            ("", "ConfigMap"),
            ("apps", "Deployment"),
            ("", "Pod"),
            ("example.com", "Widget"),
            ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
        ]
        .map(|(group, kind)| ObjectId::new(group, kind, "", "a"));
        assert!(sorted.iter().is_sorted_by_key(|id| (Stage::of(id, &custom), key(id))));
    }
}
