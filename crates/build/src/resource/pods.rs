//! Which pods of a build a selector picks.

use foldhash::HashMap;
use krustomize_core::Crd;
use krustomize_core::schema::is_embedded_pod_spec;
use krustomize_yaml::{Entry, Node, Text};

use super::Resource;

/// The labels of each pod and pod template of the build, filed under each of its pairs.
#[derive(Default)]
pub(crate) struct Pods<'r>(HashMap<(&'r Text, Option<&'r Text>), Vec<&'r Node>>);

impl<'r> Pods<'r> {
    pub(crate) fn of(resources: impl Iterator<Item = &'r Resource>) -> Self {
        let mut pods = Self::default();
        for resource in resources.filter(|resource| resource.id.kind != Crd::KIND) {
            pods.collect(&resource.node);
        }
        pods
    }

    fn collect(&mut self, node: &'r Node) {
        let is_pod = node.get("spec").is_some_and(|spec| is_embedded_pod_spec("spec", spec));
        match node.at(&["metadata", "labels"]).filter(|_| is_pod) {
            Some(labels) => {
                for entry in labels.entries() {
                    self.0.entry((&entry.key, entry.value.text())).or_default().push(labels);
                }
            }
            None => {
                for child in node.children() {
                    self.collect(child);
                }
            }
        }
    }

    /// Whether `selector` picks any of them.
    pub(crate) fn has(&self, selector: &'r [Entry]) -> bool {
        let having =
            |entry: &'r Entry| self.0.get(&(&entry.key, entry.value.text())).map_or(&[][..], Vec::as_slice);
        let fewest = selector.iter().map(having).min_by_key(|pods| pods.len()).unwrap_or_default();
        fewest.iter().any(|labels| {
            selector.iter().all(|entry| labels.get(&entry.key).and_then(Node::text) == entry.value.text())
        })
    }
}
