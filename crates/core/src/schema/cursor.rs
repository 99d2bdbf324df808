//! Where a write takes place in its object. It is only resolved against a schema if a question comes up.

use krustomize_yaml::{Node, Text};

use crate::kubernetes;

/// No object, pod spec or template has this many fields. A map that does holds data.
pub const MOST_FIELDS: usize = 64;

/// How many containers are looked at to tell a pod's spec.
const SAMPLE: usize = 64;

/// The way from the top of an object to one of its values.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// The object itself, or a built-in one that a custom resource embeds.
    Object {
        api_version: Text,
        kind: Text,
    },
    /// The `spec` of a pod that a custom resource embeds.
    PodSpec,
    /// A map that has such a `spec`, though perhaps with containers that have no names to merge by.
    PodTemplate,
    Key(Text),
    Item,
}

impl Cursor {
    /// Starts anew at the top of `object`. Until then no schema applies.
    pub fn start(&mut self, object: &Node) {
        self.steps.clear();
        self.steps.reserve(12);
        self.steps.push(Step::object(object));
    }

    /// How far down it is, to come [`back_to`](Self::back_to).
    pub fn depth(&self) -> usize {
        self.steps.len()
    }

    /// Goes back up to an earlier [`depth`](Self::depth).
    pub fn back_to(&mut self, depth: usize) {
        self.steps.truncate(depth);
    }

    /// Goes down to the field `key`.
    #[inline]
    pub fn key(&mut self, key: &Text) {
        self.steps.push(Step::Key(key.clone()));
    }

    /// Goes down to an item of a list.
    pub fn item(&mut self) {
        self.steps.push(Step::Item);
    }

    /// Looks at the map that stands here, whose content may tell its type.
    pub fn enter(&mut self, map: &Node) {
        if map.entries().len() > MOST_FIELDS {
            return;
        }
        let is_top_field = self.steps.len() <= 2;
        let is_named_so = matches!(&self.steps[..], [.., Step::Key(outer), Step::Key(key)] if is_spec_of_pod_template(outer, key));
        match self.steps.last() {
            Some(Step::Key(key)) if is_named_so || (!is_top_field && is_embedded_pod_spec(key, map)) => {
                self.steps.push(Step::PodSpec);
            }
            Some(Step::Key(_) | Step::Item) if is_built_in_object(map) => self.steps.push(Step::object(map)),
            Some(Step::Key(_) | Step::Item)
                if map.get("spec").is_some_and(|spec| has_containers("spec", spec)) =>
            {
                self.steps.push(Step::PodTemplate);
            }
            _ => {}
        }
    }

    /// The `apiVersion` and `kind` of the object.
    pub fn object(&self) -> Option<(&str, &str)> {
        match self.steps.first()? {
            Step::Object { api_version, kind } => Some((api_version, kind)),
            _ => None,
        }
    }

    /// The keys that lead here, and nothing for each item of a list.
    pub fn keys(&self) -> impl Iterator<Item = Option<&str>> {
        self.steps.iter().filter_map(|step| match step {
            Step::Key(key) => Some(Some(key.as_str())),
            Step::Item => Some(None),
            Step::Object { .. } | Step::PodSpec | Step::PodTemplate => None,
        })
    }

    /// Whether this is one of the object's own annotations.
    pub fn is_annotation(&self) -> bool {
        matches!(
            &self.steps[..],
            [Step::Object { .. }, Step::Key(metadata), Step::Key(annotations), Step::Key(_)]
                if metadata == "metadata" && annotations == "annotations"
        )
    }
}

impl Step {
    fn object(object: &Node) -> Self {
        let text = |key| object.get(key).and_then(Node::text).cloned().unwrap_or_default();
        Self::Object { api_version: text("apiVersion"), kind: text("kind") }
    }
}

fn is_built_in_object(map: &Node) -> bool {
    let root = || kubernetes::root(map.text_at(&["apiVersion"])?, map.text_at(&["kind"])?);
    root().is_some()
}

/// Whether `map`, the value of `key` somewhere below a custom resource's `spec`, is the `spec` of a pod.
///
/// The key counts too, since a chart's values or an operator's settings may well have `initContainers`.
pub fn is_embedded_pod_spec(key: &str, map: &Node) -> bool {
    is_spec_with(key, map, |container| container.get("name").is_some())
}

/// The same, but a container may go by its image alone, as in Knative. Its fields mean what a pod's do.
pub fn has_containers(key: &str, map: &Node) -> bool {
    is_spec_with(key, map, |container| container.get("name").or(container.get("image")).is_some())
}

/// Whether the `key` below `outer` is a pod's `spec` by its name alone. An operator may add all its containers.
pub fn is_spec_of_pod_template(outer: &str, key: &str) -> bool {
    key == "spec" && matches!(outer, "podTemplate" | "podTemplateSpec")
}

fn is_spec_with(key: &str, map: &Node, is_container: impl Fn(&Node) -> bool) -> bool {
    let mut lists =
        ["containers", "initContainers"].into_iter().filter_map(|key| map.get(key)).map(Node::items);
    (matches!(key, "spec" | "template") || key.ends_with("Spec") || key.ends_with("Template"))
        && lists.any(|items| !items.is_empty() && items.iter().take(SAMPLE).all(&is_container))
}
