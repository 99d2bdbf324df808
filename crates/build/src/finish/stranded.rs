//! No correction of a label may cut a selector off from its pods.
//!
//! Each step sees one object, and the files may count on what kustomize does to another. So if a selector picks
//! some pods in kustomize's output and none in ours, kustomize was right about the labels that keep them apart.

use foldhash::HashSet;
use krustomize_core::{Code, Crd};
use krustomize_patch::Differences;
use krustomize_yaml::{Entry, Node, Text};

use crate::resource::{Pods, Resource, is_pod};

const CODES: [Code; 2] = [Code::SharedLabel, Code::MissedLabel];
const SELECTORS: [&str; 3] = ["selector", "labelSelector", "podSelector"];

/// A label that has another value in kustomize.
#[derive(PartialEq, Eq, Hash)]
struct Corrected {
    key: Text,
    ours: Text,
    theirs: Text,
}

impl Corrected {
    fn of(label: &Entry, differences: &Differences) -> Option<Self> {
        differences.cause(&label.value).filter(|cause| CODES.contains(&cause.code))?;
        let theirs = differences.their_scalar(&label.value)?.text;
        Some(Self { key: label.key.clone(), ours: label.value.text()?.clone(), theirs })
    }
}

/// Gives such labels kustomize's values, in every selector and pod, so that all who went with them still do.
pub(super) fn rejoin_selectors(resources: &mut [Resource], differences: &Differences) {
    if !differences.has_any(&CODES) {
        return;
    }
    let harmful = harmful_corrections(resources, differences);
    for resource in resources.iter_mut().filter(|_| !harmful.is_empty()) {
        if let Some(restored) = restore(&resource.node, false, &harmful, differences) {
            resource.node = restored;
        }
    }
}

fn harmful_corrections(resources: &[Resource], differences: &Differences) -> HashSet<Corrected> {
    let in_kustomize = |node: &Node| differences.their_tree(node).unwrap_or(Node::null(node.span));
    let ours = Pods::of(resources.iter());
    let their_labels: Vec<Node> = ours.labels().iter().copied().map(in_kustomize).collect();
    let theirs = Pods::with_labels(their_labels.iter().collect());
    let mut selectors = Vec::new();
    for resource in resources.iter().filter(|resource| resource.id.kind != Crd::KIND) {
        collect_selectors(&resource.node, &mut selectors);
    }
    let mut harmful = HashSet::default();
    for selector in selectors.into_iter().filter(|selector| !ours.has(selector.entries())) {
        let Some(at) = theirs.first(in_kustomize(selector).entries()) else { continue };
        for asked in selector.entries() {
            let given = ours.labels()[at].as_map().and_then(|labels| labels.entry(&asked.key));
            if let Some(given) = given.filter(|given| given.value.text() != asked.value.text()) {
                harmful
                    .extend([asked, given].into_iter().filter_map(|label| Corrected::of(label, differences)));
            }
        }
    }
    harmful
}

fn collect_selectors<'n>(node: &'n Node, found: &mut Vec<&'n Node>) {
    let own = SELECTORS.iter().filter_map(|key| node.get(key));
    found.extend(own.map(|selector| selector.get("matchLabels").unwrap_or(selector)));
    node.children().for_each(|child| collect_selectors(child, found));
}

/// `node` without the `harmful` corrections, if it has any. It `is_inside` a selector or a pod's `metadata`, or not.
fn restore(
    node: &Node,
    is_inside: bool,
    harmful: &HashSet<Corrected>,
    differences: &Differences,
) -> Option<Node> {
    let restored = node.rewrite_children(|entry, child| {
        let Some(entry) = entry else { return Ok::<_, ()>(restore(child, is_inside, harmful, differences)) };
        if is_inside && Corrected::of(entry, differences).is_some_and(|label| harmful.contains(&label)) {
            return Ok(differences.their_tree(child));
        }
        let enters = SELECTORS.contains(&entry.key.as_str()) || (entry.key == "metadata" && is_pod(node));
        Ok(restore(child, is_inside || enters, harmful, differences))
    });
    restored.ok()?
}
