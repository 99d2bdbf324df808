//! What labels have done to selectors, judged against the whole build.

use std::cell::LazyCell;

use foldhash::HashSet;
use krustomize_core::{Cause, Code, Diagnostic, Sink};
use krustomize_patch::Theirs;
use krustomize_yaml::{Entry, Node, Text};

use crate::context::Context;
use crate::resource::{Pending, Pods, Resource};
use crate::transform::widen_selectors;

/// Whether a label step put this entry into one of the object's selectors.
fn is_from_labels(resource: &Resource, entry: &Entry) -> bool {
    resource
        .pending
        .iter()
        .any(|pending| matches!(pending, Pending::Selected(keys) if keys.contains(&entry.span)))
}

/// Keeps the selectors that labels have narrowed in custom resources from missing their templates.
pub(super) fn mend_custom(cx: Context, resources: &mut [Resource]) {
    for resource in resources.iter_mut().filter(|_| !cx.differences().is_empty()) {
        if resource.pending.iter().any(|pending| matches!(pending, Pending::Selected(_)))
            && let Some(mended) = widen_selectors(&resource.node, cx.differences())
        {
            resource.node = mended;
        }
    }
}

/// Takes back the selector that labels have given to a Service which selects no pods. With one,
/// Kubernetes would overwrite the Service's own endpoints.
pub(super) fn spare_services(cx: Context, resources: &mut [Resource]) {
    let has_given_selector = |service: &Resource| {
        let selector = || service.node.at(&["spec", "selector"]).map_or(&[][..], Node::entries);
        service.id.kind == "Service"
            && service.id.api_version == "v1"
            && !selector().is_empty()
            && selector().iter().all(|entry| is_from_labels(service, entry))
    };
    if !resources.iter().any(has_given_selector) {
        return;
    }
    let served: HashSet<(Text, Text)> = resources.iter().filter_map(endpoints_of).collect();
    for service in resources.iter_mut().filter(|service| has_given_selector(service)) {
        let reason = if service.node.text_at(&["spec", "type"]) == Some("ExternalName") {
            "kustomize gives a selector to every Service, even one of type ExternalName"
        } else if served.contains(&(service.id.effective_namespace().into(), service.id.name.clone())) {
            "kustomize gives a selector to every Service, and Kubernetes then overwrites this one's endpoints"
        } else {
            continue;
        };
        if let Some(spec) = service.node.get_mut("spec")
            && let Some(selector) = spec.as_map_mut().and_then(|spec| spec.remove("selector"))
        {
            let span = selector.entries().first().map_or(selector.span, |entry| entry.span);
            let cause = Cause::new(Code::StrayLabel, span, reason);
            cx.differences().mark(spec, cause, Theirs::Field("selector".into(), selector));
        }
    }
}

/// The namespace and the name of the Service that `resource` holds the endpoints of, if it holds any.
fn endpoints_of(resource: &Resource) -> Option<(Text, Text)> {
    let name = match (resource.id.group(), resource.id.kind.as_str()) {
        ("", "Endpoints") => &resource.id.name,
        ("discovery.k8s.io", "EndpointSlice") => {
            resource.node.at(&["metadata", "labels", "kubernetes.io/service-name"])?.text()?
        }
        _ => return None,
    };
    Some((resource.id.effective_namespace().into(), name.clone()))
}

/// Warns where labels have narrowed a NetworkPolicy's peer whose pods are not in the build, and so lack them.
pub(super) fn warn_of_outside_peers(resources: &[Resource], sink: &Sink) {
    let pods = LazyCell::new(|| Pods::of(resources.iter()));
    let namespaces = LazyCell::new(|| {
        resources.iter().map(|resource| resource.id.namespace.as_str()).collect::<HashSet<_>>()
    });
    for policy in resources.iter().filter(|resource| resource.id.kind == "NetworkPolicy") {
        for peer in peers(&policy.node) {
            let Some(selector) = peer.at(&["podSelector", "matchLabels"]) else { continue };
            let Some(added) = selector.entries().iter().find(|entry| is_from_labels(policy, entry)) else {
                continue;
            };
            let namespace =
                peer.text_at(&["namespaceSelector", "matchLabels", "kubernetes.io/metadata.name"]);
            let is_elsewhere =
                !policy.id.namespace.is_empty() && namespace.is_some_and(|name| !namespaces.contains(name));
            if is_elsewhere || !pods.has(selector.entries()) {
                let message = format!(
                    "this peer matches no pod of the build, and now also needs the label `{}`",
                    added.key
                );
                let warning = Diagnostic::coded(Code::OutsidePeer, selector.span, message)
                    .related(added.span, "the label")
                    .with_help("select the peer with `matchExpressions`, which labels leave alone");
                sink.push(policy.blame(warning));
            }
        }
    }
}

fn peers(policy: &Node) -> impl Iterator<Item = &Node> {
    [("ingress", "from"), ("egress", "to")].into_iter().flat_map(|(direction, peers)| {
        let rules = policy.at(&["spec", direction]).map_or(&[][..], Node::items);
        rules.iter().filter_map(move |rule| rule.get(peers)).flat_map(Node::items)
    })
}
