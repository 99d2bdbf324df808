//! `IAMPolicyGenerator`: a ServiceAccount that is bound to a Google service account.

use krustomize_kustomization::{Behavior, IamPolicy};
use krustomize_yaml::Node;

use super::Generated;
use crate::context::Context;

pub(crate) fn generate(policy: &IamPolicy, cx: Context) -> Generated {
    let span = policy.span;
    let text = |text: &str| Node::string(text, span);
    let annotations = Node::map([("iam.gke.io/gcp-service-account", text(&policy.account))], span);
    let mut metadata = vec![("name", policy.name.to_node()), ("annotations", annotations)];
    if !policy.namespace.is_empty() {
        metadata.push(("namespace", policy.namespace.to_node()));
    }
    let object = Node::map(
        [
            ("apiVersion", text("v1")),
            ("kind", text("ServiceAccount")),
            ("metadata", Node::map(metadata, span)),
        ],
        span,
    );
    Generated::new(cx.resource(object), Behavior::Create, span)
}
