//! No correction of a label may cut a selector off from its pods.
//!
//! Each step sees one object, and the files may count on what kustomize does to another. So if a selector picks
//! some pods in kustomize's output and none in ours, kustomize was right about the labels that keep them apart.

use foldhash::{HashMap, HashSet};
use krustomize_core::{Code, Crd};
use krustomize_patch::Differences;
use krustomize_yaml::{Entry, Node, Text};

use crate::resource::{Pods, Resource, is_pod, pod_labels};

const CODES: [Code; 2] = [Code::SharedLabel, Code::MissedLabel];
const SELECTORS: [&str; 3] = ["selector", "labelSelector", "podSelector"];

/// A label of one object that has another value in kustomize.
#[derive(PartialEq, Eq, Hash)]
struct Corrected {
    object: usize,
    key: Text,
    ours: Text,
    theirs: Text,
}

/// The labels that a pod has or a selector asks for, and the place of their object in the build.
#[derive(Clone, Copy)]
struct Labels<'r> {
    object: usize,
    map: &'r Node,
}

impl Labels<'_> {
    fn corrected(self, key: &str, differences: &Differences) -> Option<Corrected> {
        let value = self.map.get(key)?;
        differences.cause(value).filter(|cause| CODES.contains(&cause.code))?;
        let theirs = differences.their_scalar(value)?.text;
        Some(Corrected { object: self.object, key: key.into(), ours: value.text()?.clone(), theirs })
    }
}

/// The pods of one namespace, and what selects pods there.
#[derive(Default)]
struct Namespace<'r> {
    pods: Vec<Labels<'r>>,
    selectors: Vec<Labels<'r>>,
}

/// Gives such labels kustomize's values.
pub(super) fn rejoin_selectors(resources: &mut [Resource], differences: &Differences) {
    if !differences.has_any(&CODES) {
        return;
    }
    let mut namespaces: HashMap<&str, Namespace> = HashMap::default();
    for (object, resource) in resources.iter().enumerate().filter(|(_, one)| one.id.kind != Crd::KIND) {
        let namespace = namespaces.entry(resource.id.effective_namespace()).or_default();
        namespace.pods.extend(pod_labels(&resource.node).into_iter().map(|map| Labels { object, map }));
        namespace.selectors.extend(pod_selectors(resource).into_iter().map(|map| Labels { object, map }));
    }
    let harmful: HashSet<Corrected> = namespaces.values().flat_map(|one| one.harmful(differences)).collect();
    for object in harmful.iter().map(|label| label.object).collect::<HashSet<_>>() {
        let restorer = Restorer { object, harmful: &harmful, differences };
        if let Some(restored) = restorer.search(&resources[object].node) {
            resources[object].node = restored;
        }
    }
}

impl Namespace<'_> {
    fn harmful(&self, differences: &Differences) -> Vec<Corrected> {
        let in_kustomize =
            |labels: &Labels| differences.their_tree(labels.map).unwrap_or(Node::null(labels.map.span));
        let their_labels: Vec<Node> = self.pods.iter().map(in_kustomize).collect();
        let theirs = Pods::with_labels(their_labels.iter().collect());
        let ours = Pods::with_labels(self.pods.iter().map(|pod| pod.map).collect());
        let (mut stranded, mut followers) = (Vec::new(), vec![Vec::new(); self.pods.len()]);
        for selector in &self.selectors {
            match ours.first(selector.map.entries()) {
                Some(pod) => followers[pod].push(*selector),
                None => stranded
                    .extend(theirs.first(in_kustomize(selector).entries()).map(|pod| (*selector, pod))),
            }
        }
        let mend =
            |(selector, pod): (Labels, usize)| mend(selector, self.pods[pod], &followers[pod], differences);
        stranded.into_iter().filter_map(mend).flatten().collect()
    }
}

/// The corrections that keep `selector` from `pod`. Nothing, if to undo them would strand one of the pod's `followers`.
fn mend(
    selector: Labels,
    pod: Labels,
    followers: &[Labels],
    differences: &Differences,
) -> Option<Vec<Corrected>> {
    let mut harmful = Vec::new();
    for Entry { key, value, .. } in selector.map.entries() {
        if pod.map.get(key).and_then(Node::text) == value.text() {
            continue;
        }
        harmful.extend(selector.corrected(key, differences));
        let Some(given) = pod.corrected(key, differences) else { continue };
        for follower in followers.iter().filter(|follower| follower.map.get(key).is_some()) {
            harmful.push(follower.corrected(key, differences).filter(|asked| asked.theirs == given.theirs)?);
        }
        harmful.push(given);
    }
    Some(harmful)
}

/// The labels by which `resource` selects pods of its own namespace.
fn pod_selectors(resource: &Resource) -> Vec<&Node> {
    fn collect<'n>(node: &'n Node, found: &mut Vec<&'n Node>) {
        if node.get("namespaceSelector").or(node.get("namespaces")).is_none() {
            found.extend(node.get("podSelector"));
            found.extend(node.get("labelSelector").filter(|_| node.get("topologyKey").is_some()));
        }
        found.extend(node.get("selector").filter(|_| node.children().any(is_pod)));
        node.children().for_each(|child| collect(child, found));
    }
    let mut found = Vec::new();
    if matches!(resource.id.kind.as_str(), "Service" | "PodDisruptionBudget" | "PodMonitor") {
        found.extend(resource.node.at(&["spec", "selector"]));
    }
    collect(&resource.node, &mut found);
    found.into_iter().map(|selector| selector.get("matchLabels").unwrap_or(selector)).collect()
}

/// Undoes the harmful corrections of one object. Each method gives the new node, unless it stays as it is.
struct Restorer<'h> {
    object: usize,
    harmful: &'h HashSet<Corrected>,
    differences: &'h Differences,
}

impl Restorer<'_> {
    fn search(&self, node: &Node) -> Option<Node> {
        node.with_children(|entry, child| match entry.map(|entry| entry.key.as_str()) {
            Some(key) if SELECTORS.contains(&key) || (key == "metadata" && is_pod(node)) => {
                self.restore(child)
            }
            _ => self.search(child),
        })
    }

    fn restore(&self, map: &Node) -> Option<Node> {
        let labels = Labels { object: self.object, map };
        map.with_children(|entry, child| match labels.corrected(&entry?.key, self.differences) {
            Some(label) if self.harmful.contains(&label) => self.differences.their_tree(child),
            _ => self.restore(child),
        })
    }
}
