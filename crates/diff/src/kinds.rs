//! What is known of particular kinds.

use krustomize_core::Id;
use krustomize_yaml::Node;

/// The kinds that replace their pods when `spec.template` changes.
const ROLLING: [&str; 5] = ["Deployment", "StatefulSet", "DaemonSet", "DeploymentConfig", "Rollout"];

/// The kind of `id` if it is one of Kubernetes' own, since a custom resource may have the same name.
pub(crate) fn built_in(id: &Id) -> Option<&str> {
    let group = id.group();
    (!group.contains('.') || group.ends_with(".k8s.io")).then_some(id.kind.as_str())
}

/// Whether a new pod template makes `object` replace running pods.
pub(crate) fn rolls(object: &Node) -> bool {
    object.text_at(&["kind"]).is_some_and(|kind| ROLLING.contains(&kind))
        && object.text_at(&["spec", "updateStrategy", "type"]) != Some("OnDelete")
        && object.text_at(&["spec", "paused"]) != Some("true")
        && object.text_at(&["spec", "replicas"]) != Some("0")
}
