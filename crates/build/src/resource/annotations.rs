//! An object's own annotations, in which kustomize keeps its state. Here the state is typed, and
//! this is where the two forms meet.

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::{Entry, Map, Node, Scalar, Span, Style, Text, Type};

use super::{Past, Resource, State, Trail};

const INTERNAL: &str = "internal.config.kubernetes.io/";

/// The names under [`INTERNAL`] that [`super::State`] stands for.
const STATE: [&str; 7] = [
    "previousNames",
    "previousNamespaces",
    "previousKinds",
    "prefixes",
    "suffixes",
    "needsHashSuffix",
    "helm-generated",
];

/// The other names under [`INTERNAL`] that never reach the output.
const TRANSIENT: [&str; 9] = [
    "refBy",
    "generatorBehavior",
    "allowNameChange",
    "allowKindChange",
    "path",
    "index",
    "id",
    "seqindent",
    "annotations-migration-resource-id",
];

const LEGACY: [&str; 3] = ["config.kubernetes.io/path", "config.kubernetes.io/index", "config.k8s.io/id"];

/// A label or annotation value as the string of its source text. A map or a list stays, to be refused later.
pub(crate) fn stringified(value: &Node) -> Node {
    let Some(scalar) = value.as_scalar() else { return value.clone() };
    let mut string = Scalar::string(scalar.text.clone());
    string.marks = scalar.marks;
    string.marks.set_untyped(false);
    string.marks.set_tagged(false);
    Node::new(string, value.span)
}

fn is_restated(entry: &Entry) -> bool {
    let settled =
        |scalar: &Scalar| scalar.ty == Type::Str && scalar.link.is_none() && scalar.style != Style::Folded;
    entry.value.as_scalar().is_none_or(settled)
}

/// Templates write an absent map as null, `[]` or `""`.
fn is_nothing(node: &Node) -> bool {
    node.is_null_or_empty() || node.text().is_some_and(|text| text.is_empty())
}

/// Whether an annotation only serves while tools pass objects to each other.
pub fn is_transient(key: &str) -> bool {
    key.strip_prefix(INTERNAL).map_or_else(|| LEGACY.contains(&key), |name| TRANSIENT.contains(&name))
}

fn is_state(entry: &Entry) -> bool {
    entry.key.strip_prefix(INTERNAL).is_some_and(|name| STATE.contains(&name))
}

impl Resource {
    pub(crate) fn annotations(&self) -> &[Entry] {
        self.node.at(&["metadata", "annotations"]).map_or(&[], Node::entries)
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        Some(&self.annotations().iter().find(|entry| entry.key == key)?.value.as_scalar()?.text)
    }

    /// The annotations, which are made if there are none.
    pub(crate) fn annotations_mut(&mut self) -> Option<&mut Map> {
        let span = self.span();
        let annotations =
            self.node.make_map(&["metadata"], span)?.get_or_insert_with("annotations", || Node::null(span));
        if annotations.as_map().is_none() && is_nothing(annotations) {
            *annotations = Node::new(Map::default(), span);
        }
        annotations.as_map_mut()
    }

    /// Has the effect of kustomize's setting one annotation of its own: the map exists.
    pub(super) fn ensure_annotations(&mut self) {
        if self.node.at(&["metadata", "annotations"]).and_then(Node::as_map).is_none() {
            self.annotations_mut();
        }
    }

    /// Has the effect of kustomize's writing all annotations back: their values are strings.
    pub(crate) fn restate_annotations(&mut self) {
        let existing = self.node.at(&["metadata", "annotations"]).and_then(Node::as_map);
        if existing.is_some_and(|map| map.iter().all(is_restated)) {
            return;
        }
        for entry in
            self.annotations_mut().into_iter().flat_map(Map::entries_mut).filter(|entry| !is_restated(entry))
        {
            entry.value = stringified(&entry.value);
        }
    }

    /// Sets aside what kustomize loses when the step at `span` replaces or removes all annotations.
    pub(crate) fn forget_state(&mut self, span: Span) {
        let State { history, needs_hash, .. } = std::mem::take(&mut self.state);
        if needs_hash || !history.is_empty() {
            self.forgotten.span = span;
            self.forgotten.needs_hash |= needs_hash;
            for past in history.in_order() {
                self.forgotten.history.push(past.clone());
            }
        }
        self.forget_origins();
    }

    /// Drops what `buildMetadata` reports.
    pub(crate) fn forget_origins(&mut self) {
        self.origin = None;
        self.transformations = Trail::default();
    }

    /// Moves internal annotations, which a user or a plugin may have written, into the typed state.
    pub(super) fn absorb_annotations(&mut self) {
        if !self.annotations().iter().any(is_state) {
            return;
        }
        let get = |name: &str| self.annotation(&format!("{INTERNAL}{name}"));
        let list = |name| get(name).map(|text| text.split(',').map(Text::from));
        let mut state = self.state.clone();
        if let (Some(names), Some(namespaces), Some(kinds)) =
            (list("previousNames"), list("previousNamespaces"), list("previousKinds"))
        {
            state.history = names
                .zip(namespaces)
                .zip(kinds)
                .map(|((name, namespace), kind)| Past { kind, name, namespace })
                .collect();
        }
        state.prefixes = list("prefixes").map_or(state.prefixes, Iterator::collect);
        state.suffixes = list("suffixes").map_or(state.suffixes, Iterator::collect);
        state.needs_hash = get("needsHashSuffix").map_or(state.needs_hash, |text| text == "enabled");
        state.from_helm = get("helm-generated").map_or(state.from_helm, |text| text == "true");
        self.state = state;
        if let Some(annotations) = self.annotations_mut() {
            annotations.retain(|entry| !is_state(entry));
        }
    }

    /// The state as the annotations that selectors and plugins see.
    pub(crate) fn internal_annotations(&self) -> impl Iterator<Item = (String, String)> {
        let state = &self.state;
        let past = |part: fn(&Past) -> &str| {
            state.history.in_order().into_iter().map(part).collect::<Vec<_>>().join(",")
        };
        let joined = |trail: &Trail<Text>| {
            trail.in_order().into_iter().map(Text::as_str).collect::<Vec<_>>().join(",")
        };
        let flag = |set: bool, text: &str| if set { text.to_owned() } else { String::new() };
        let values = [
            past(|past| &past.name),
            past(|past| &past.namespace),
            past(|past| &past.kind),
            joined(&state.prefixes),
            joined(&state.suffixes),
            flag(state.needs_hash, "enabled"),
            flag(state.from_helm, "true"),
        ];
        STATE
            .into_iter()
            .zip(values)
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (format!("{INTERNAL}{name}"), value))
    }

    /// Leaves the annotations as the output has them: strings, and none internal.
    pub(crate) fn finish_annotations(&mut self, also_remove: &[&str]) {
        let transient = |entry: &Entry| is_transient(&entry.key) || also_remove.contains(&entry.key.as_str());
        if self.annotations().iter().any(transient)
            && let Some(annotations) = self.annotations_mut()
        {
            annotations.retain(|entry| !transient(entry));
        }
        if !self.annotations().is_empty() {
            self.restate_annotations();
        }
    }

    /// The output has `metadata`, and in it no empty `annotations`.
    pub(crate) fn remove_empty_annotations(&mut self) {
        let span = self.span();
        let metadata = self.node.get("metadata").and_then(Node::as_map);
        if metadata.is_none_or(|metadata| metadata.get("annotations").is_some_and(is_nothing))
            && let Some(metadata) = self.node.make_map(&["metadata"], span)
        {
            metadata.remove("annotations");
        }
    }

    /// Refuses labels or annotations that are no map of scalars. kustomize would empty them, or pass them on.
    pub(crate) fn check_metadata(&self) -> Result<()> {
        for key in ["labels", "annotations"] {
            let Some(map) = self.node.at(&["metadata", key]).filter(|map| !is_nothing(map)) else { continue };
            let error = match map.entries().iter().find(|entry| entry.value.as_scalar().is_none()) {
                Some(Entry { value, .. }) => {
                    let message =
                        format!("a value under `metadata.{key}` must be a string, not {}", value.describe());
                    Diagnostic::error(value.span, message)
                        .with_help("check its indentation, or put it in quotes")
                }
                None if map.as_map().is_some() => continue,
                None => Diagnostic::error(
                    map.span,
                    format!("`metadata.{key}` must be a map, not {}", map.describe()),
                ),
            };
            return Err(self.blame(error.with_code(Code::Shape)));
        }
        Ok(())
    }
}
