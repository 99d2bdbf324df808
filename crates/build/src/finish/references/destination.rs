//! The parts of a custom resource that speak of objects in another namespace or cluster than its own.

use krustomize_core::kubernetes::is_argocd_own_cluster;
use krustomize_yaml::Node;

/// Where the objects are that some field names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination<'n> {
    /// Where those of the fields above it are.
    Same,
    Namespace(&'n str),
    OtherCluster,
}

impl<'n> Destination<'n> {
    /// That of the field `key` of `map`, which is not the top of an object.
    pub(super) fn of(map: &'n Node, key: &str) -> Self {
        match key {
            // Flux does these in the cluster of the `kubeConfig`.
            "values" | "healthChecks" | "serviceAccountName" if map.get("kubeConfig").is_some() => {
                Self::OtherCluster
            }
            // A chart's values speak of the namespace that it is installed in.
            "values" => Self::named(map.text_at(&["targetNamespace"])),
            "source" | "sources" | "ignoreDifferences" if let Some(destination) = map.get("destination") => {
                Self::of_application(destination)
            }
            // An embedded manifest.
            _ if map.get("kind").is_some() => Self::named(map.text_at(&["metadata", "namespace"])),
            _ => Self::Same,
        }
    }

    /// The `destination` of an Argo CD Application.
    fn of_application(destination: &'n Node) -> Self {
        let mut clusters = ["name", "server"].into_iter().filter_map(|key| destination.text_at(&[key]));
        if clusters.any(|cluster| !cluster.is_empty() && !is_argocd_own_cluster(cluster)) {
            return Self::OtherCluster;
        }
        Self::named(destination.text_at(&["namespace"]))
    }

    fn named(namespace: Option<&'n str>) -> Self {
        namespace.filter(|namespace| !namespace.is_empty()).map_or(Self::Same, Self::Namespace)
    }
}
