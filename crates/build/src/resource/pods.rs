//! Which pods of a build a selector picks.

use foldhash::HashMap;
use krustomize_core::Crd;
use krustomize_core::schema::is_embedded_pod_spec;
use krustomize_yaml::{Entry, Node, Text};

use super::Resource;

/// The labels of some pods and pod templates.
pub(crate) struct Pods<'r> {
    labels: Vec<&'r Node>,
    /// The places of those that have each pair.
    by_pair: HashMap<(&'r Text, Option<&'r Text>), Vec<usize>>,
}

/// Whether `node` is a pod or a pod template.
pub(crate) fn is_pod(node: &Node) -> bool {
    node.get("spec").is_some_and(|spec| is_embedded_pod_spec("spec", spec))
}

impl<'r> Pods<'r> {
    pub(crate) fn of(resources: impl Iterator<Item = &'r Resource>) -> Self {
        let resources = resources.filter(|resource| resource.id.kind != Crd::KIND);
        Self::with_labels(resources.flat_map(|resource| pod_labels(&resource.node)).collect())
    }

    pub(crate) fn with_labels(labels: Vec<&'r Node>) -> Self {
        let mut by_pair: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, map) in labels.iter().enumerate() {
            for entry in map.entries() {
                by_pair.entry((&entry.key, entry.value.text())).or_default().push(at);
            }
        }
        Self { labels, by_pair }
    }

    /// Whether `selector` picks any of them.
    pub(crate) fn has(&self, selector: &[Entry]) -> bool {
        self.picked(selector).next().is_some()
    }

    /// The places of those that `selector` picks.
    pub(crate) fn picked<'s>(&'s self, selector: &'s [Entry]) -> impl Iterator<Item = usize> {
        let by_pair: &HashMap<(&Text, Option<&Text>), _> = &self.by_pair;
        let having =
            |entry: &'s Entry| by_pair.get(&(&entry.key, entry.value.text())).map_or(&[][..], Vec::as_slice);
        let fewest = selector.iter().map(having).min_by_key(|pods| pods.len()).unwrap_or_default();
        fewest.iter().copied().filter(|&at| {
            selector
                .iter()
                .all(|entry| self.labels[at].get(&entry.key).and_then(Node::text) == entry.value.text())
        })
    }
}

/// The labels of each pod and pod template in `object`.
pub(crate) fn pod_labels(object: &Node) -> Vec<&Node> {
    let mut found = Vec::new();
    collect(object, &mut found);
    found
}

fn collect<'r>(node: &'r Node, found: &mut Vec<&'r Node>) {
    match node.at(&["metadata", "labels"]).filter(|_| is_pod(node)) {
        Some(labels) => found.push(labels),
        None => node.children().for_each(|child| collect(child, found)),
    }
}
