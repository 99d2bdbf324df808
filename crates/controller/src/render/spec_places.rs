//! Places in a spec that comes from the cluster. It has no text, so a message names the field instead of a line.

use std::sync::Arc;

use krustomize_core::Diagnostic;
use krustomize_yaml::{Entry, Map, Node, Source, Sources, Span};
use serde_json::Value;

use crate::id::ObjectId;
use crate::json::{Fields, to_node};
use crate::kustomization::{API_VERSION, KIND};

/// An empty source for each field of a spec, and for each item of one that is a list. It is named like `spec.patches[1]`.
pub(super) struct SpecPlaces {
    sources: Arc<Sources>,
    fields: Vec<Arc<Source>>,
}

impl SpecPlaces {
    /// The Kustomization `owner` as a tree, whose spec has its places among `sources`.
    pub(super) fn place(owner: &ObjectId, spec: &Value, sources: &Arc<Sources>) -> (Node, Self) {
        let mut places = Self { sources: Arc::clone(sources), fields: Vec::new() };
        let mut fields = Map::default();
        for (key, value) in spec.entries("") {
            let path = format!("spec.{key}");
            let mut next_span = places.add(path.clone());
            let key_span = next_span();
            let node = match value.as_array() {
                Some(items) => {
                    let item = |(at, item)| to_node(item, &mut places.add(format!("{path}[{at}]")));
                    Node::list(items.iter().enumerate().map(item), next_span())
                }
                None => to_node(value, &mut next_span),
            };
            fields.push(Entry::new(key.as_str(), key_span, node));
        }
        let text = |text: &str| Node::string(text, Span::NONE);
        let metadata =
            Node::map([("name", text(&owner.name)), ("namespace", text(&owner.namespace))], Span::NONE);
        let spec = Node::new(fields, places.add("spec".to_owned())());
        let object =
            [("apiVersion", text(API_VERSION)), ("kind", text(KIND)), ("metadata", metadata), ("spec", spec)];
        (Node::map(object, Span::NONE), places)
    }

    /// Gives a new span in the field `path` on each call. They must differ, since a build keeps one error for a span.
    fn add(&mut self, path: String) -> impl FnMut() -> Span + use<> {
        let source = self.sources.add(path, "");
        self.fields.push(Arc::clone(&source));
        let mut offset = 0;
        move || {
            offset += 1;
            source.span(offset)
        }
    }

    /// The field of the spec that `diagnostic` is about, or else its place in a file.
    pub(super) fn name(&self, diagnostic: &Diagnostic) -> Option<String> {
        let (source, _) = self.sources.resolve(diagnostic.span())?;
        if self.fields.iter().any(|field| Arc::ptr_eq(field, &source)) {
            return Some(source.name().to_owned());
        }
        diagnostic.place().map(|place| place.to_string())
    }
}
