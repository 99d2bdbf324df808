//! No correction of a label may cut a selector off from its pods.
//!
//! Each step sees one object, and the files may count on what kustomize does to another. So if a selector picks a
//! pod in kustomize's output and not in ours, kustomize was right about the label that keeps them apart. All objects
//! that select each other's pods take that label back together, since one alone would be cut off from the rest.

use foldhash::{HashMap, HashSet};
use krustomize_core::{Code, Crd};
use krustomize_patch::Differences;
use krustomize_yaml::{Node, Span, Text, to_json};

use crate::resource::{Pods, Resource, is_pod, pod_labels};

const CODES: [Code; 2] = [Code::SharedLabel, Code::MissedLabel];
const SELECTORS: [&str; 3] = ["selector", "labelSelector", "podSelector"];

/// The key under which a pod's namespace is matched like a label.
const NAMESPACE: &str = "";

/// The labels that a pod has or a selector asks for, here and in kustomize.
struct Labels {
    /// The place of their object in the build.
    object: usize,
    ours: Node,
    theirs: Node,
}

impl Labels {
    fn new(object: usize, map: &Node, namespace: Option<&str>, differences: &Differences) -> Option<Self> {
        let placed = |mut map: Node| {
            let pairs = map.as_map_mut().filter(|pairs| !pairs.is_empty())?;
            if let Some(namespace) = namespace {
                pairs.insert(NAMESPACE, Node::string(namespace, Span::NONE));
            }
            Some(map)
        };
        let theirs = differences.their_tree(map).and_then(placed).unwrap_or(Node::null(map.span));
        Some(Self { object, ours: placed(map.clone())?, theirs })
    }
}

/// A label by which a selector picks a pod on one side only.
struct Dispute<'k> {
    object: usize,
    key: &'k Text,
    picks_in_kustomize: bool,
}

/// Gives such labels kustomize's values.
pub(super) fn rejoin_selectors(resources: &mut [Resource], differences: &Differences) {
    if !differences.has_any(&CODES) {
        return;
    }
    let (pods, selectors) = pods_and_selectors(resources, differences);
    let mut groups = Groups::apart(resources.len());
    let disputes = compare(&pods, &selectors, &mut groups);
    // Where each side serves some selector, the traffic of a Service counts for most.
    let mut weights: HashMap<(usize, &Text), [u8; 2]> = HashMap::default();
    for Dispute { object, key, picks_in_kustomize } in disputes {
        let weight =
            &mut weights.entry((groups.of(object), key)).or_default()[usize::from(picks_in_kustomize)];
        *weight = (*weight).max(if resources[object].id.kind == "Service" { 2 } else { 1 });
    }
    weights.retain(|_, [ours, theirs]| theirs >= ours);
    let affected: HashSet<usize> = weights.keys().map(|(group, _)| *group).collect();
    for (object, resource) in resources.iter_mut().enumerate() {
        let group = groups.of(object);
        let is_taken_back = |key: &Text| weights.contains_key(&(group, key));
        if affected.contains(&group)
            && let Some(restored) = restore(&resource.node, &is_taken_back, differences)
        {
            resource.node = restored;
        }
    }
}

fn pods_and_selectors(resources: &[Resource], differences: &Differences) -> (Vec<Labels>, Vec<Labels>) {
    let (mut pods, mut selectors) = (Vec::new(), Vec::new());
    for (object, resource) in resources.iter().enumerate().filter(|(_, one)| one.id.kind != Crd::KIND) {
        let (kind, own) = (resource.id.kind.as_str(), resource.id.namespace.as_str());
        let labels = |map, namespace| Labels::new(object, map, namespace, differences);
        pods.extend(pod_labels(&resource.node).into_iter().filter_map(|map| labels(map, Some(own))));
        // A ServiceMonitor and its like select Services.
        if kind.contains("Service") && kind != "Service" {
            continue;
        }
        let mut found = Vec::new();
        collect_selectors(&resource.node, own, &mut found);
        for (map, namespace) in found {
            selectors.extend(labels(map, namespace));
            // A pod with no namespace may be applied to any.
            selectors.extend(namespace.and_then(|_| labels(map, Some(""))));
        }
    }
    (pods, selectors)
}

/// Finds each selector's labels, and the namespace of its pods if that is certain.
fn collect_selectors<'n>(node: &'n Node, own: &'n str, found: &mut Vec<(&'n Node, Option<&'n str>)>) {
    for selector in SELECTORS.iter().filter_map(|key| node.get(key)) {
        let namespace = match node.get("namespaceSelector").or(node.get("namespaces")) {
            Some(others) => others.text_at(&["matchLabels", "kubernetes.io/metadata.name"]),
            None => Some(own).filter(|own| !own.is_empty()),
        };
        found.push((selector.get("matchLabels").unwrap_or(selector), namespace));
    }
    for child in node.children() {
        collect_selectors(child, own, found);
    }
}

/// Joins the object of each selector with those of the pods that it picks on either side.
fn compare<'l>(pods: &'l [Labels], selectors: &'l [Labels], groups: &mut Groups) -> Vec<Dispute<'l>> {
    let ours = Pods::with_labels(pods.iter().map(|pod| &pod.ours).collect());
    let theirs = Pods::with_labels(pods.iter().map(|pod| &pod.theirs).collect());
    // Many selectors may ask for the same common label, which all pods have.
    let mut alike: HashMap<[String; 2], Vec<&Labels>> = HashMap::default();
    for selector in selectors {
        alike.entry([&selector.ours, &selector.theirs].map(to_json)).or_default().push(selector);
    }
    let mut disputes = Vec::new();
    for selectors in alike.values() {
        let first = selectors[0];
        let picked: Vec<usize> =
            ours.picked(first.ours.entries()).chain(theirs.picked(first.theirs.entries())).collect();
        if picked.is_empty() {
            continue;
        }
        let mut keys = HashSet::default();
        for pod in picked.iter().map(|&at| &pods[at]) {
            groups.join(first.object, pod.object);
            keys.extend(unmet(&first.ours, &pod.ours).map(|key| (key, true)));
            keys.extend(unmet(&first.theirs, &pod.theirs).map(|key| (key, false)));
        }
        for &&Labels { object, .. } in selectors {
            groups.join(first.object, object);
            disputes.extend(keys.iter().map(|&(key, picks_in_kustomize)| Dispute {
                object,
                key,
                picks_in_kustomize,
            }));
        }
    }
    disputes
}

/// The keys for which `pod` lacks what `selector` asks for.
fn unmet<'l>(selector: &'l Node, pod: &Node) -> impl Iterator<Item = &'l Text> {
    let is_unmet = |key: &Text, value: &Node| pod.get(key).and_then(Node::text) != value.text();
    selector.entries().iter().filter(move |asked| is_unmet(&asked.key, &asked.value)).map(|asked| &asked.key)
}

/// `node` with kustomize's values for the labels of its selectors and pods that are taken back, if it has any.
fn restore(node: &Node, is_taken_back: &impl Fn(&Text) -> bool, differences: &Differences) -> Option<Node> {
    node.with_children(|entry, child| match entry.map(|entry| entry.key.as_str()) {
        Some(key) if SELECTORS.contains(&key) || (key == "metadata" && is_pod(node)) => {
            restore_labels(child, is_taken_back, differences)
        }
        _ => restore(child, is_taken_back, differences),
    })
}

fn restore_labels(
    map: &Node,
    is_taken_back: &impl Fn(&Text) -> bool,
    differences: &Differences,
) -> Option<Node> {
    map.with_children(|entry, child| {
        let is_corrected = differences.cause(child).is_some_and(|cause| CODES.contains(&cause.code));
        if is_corrected && child.as_scalar().is_some() && is_taken_back(&entry?.key) {
            differences.their_tree(child)
        } else {
            restore_labels(child, is_taken_back, differences)
        }
    })
}

/// Which objects belong together. Each points to another of its group, and one of them to itself.
struct Groups(Vec<usize>);

impl Groups {
    fn apart(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The object that stands for the group of `object`.
    fn of(&mut self, mut object: usize) -> usize {
        while self.0[object] != object {
            self.0[object] = self.0[self.0[object]];
            object = self.0[object];
        }
        object
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[b] = a;
    }
}
