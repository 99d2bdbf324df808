//! Takes merge keys and scopes from users' schemas: OpenAPI documents, CRDs and comments.

use krustomize_yaml::{Dialect, Node, Sources, Span, Text, read};

use super::{Field, Schema, Strategy, Type, TypeId};
use crate::{Crd, Scope, join_api_version};

const GVK: &str = "x-kubernetes-group-version-kind";

impl Schema {
    /// Adds the `definitions` and `paths` of an OpenAPI 2 document.
    pub fn add_openapi(&mut self, document: &Node) {
        let definitions = document.get("definitions").map_or(&[][..], Node::entries);
        for definition in definitions {
            let id = self.intern(short_name(&definition.key));
            self.types[id.0] = self.read_type(&definition.value);
            self.definitions.insert(definition.key.clone(), definition.value.clone());
            for (api_version, kind) in
                definition.value.get(GVK).into_iter().flat_map(Node::items).filter_map(gvk)
            {
                let kind = self.kind_mut(&api_version, kind);
                kind.root = Some(id);
                kind.definition = Some(definition.value.clone());
            }
        }
        for path in document.get("paths").into_iter().flat_map(Node::entries) {
            let Some((api_version, kind)) = path.value.at(&["get", GVK]).and_then(gvk) else { continue };
            let kind = self.kind_mut(&api_version, kind);
            if kind.built_in && kind.scope.is_some() {
                continue;
            }
            let namespaced =
                path.key.contains("namespaces/{namespace}") || kind.scope == Some(Scope::Namespaced);
            kind.scope = Some(if namespaced { Scope::Namespaced } else { Scope::Cluster });
        }
    }

    /// Adds an OpenAPI document that kustomize ignores, for the kinds that have no schema yet.
    pub fn add_later_openapi(&mut self, document: &Node) {
        for definition in document.get("definitions").into_iter().flat_map(Node::entries) {
            self.definitions.entry(definition.key.clone()).or_insert_with(|| definition.value.clone());
            for (api_version, kind) in
                definition.value.get(GVK).into_iter().flat_map(Node::items).filter_map(gvk)
            {
                self.kind_mut(&api_version, kind).definition.get_or_insert_with(|| definition.value.clone());
            }
        }
    }

    /// Adds a CustomResourceDefinition, unless its kind has one already.
    pub fn add_crd(&mut self, crd: Crd) {
        for version in crd.versions() {
            let known = self.kind_mut(&join_api_version(crd.group, version.name), crd.kind);
            if known.crd_scope.is_none() {
                known.crd_scope = Some(crd.scope());
                known.definition = version.schema.cloned().or(known.definition.take());
            }
        }
    }

    fn read_type(&mut self, schema: &Node) -> Type {
        let useful = |field: &Field| {
            field.child.is_some() || field.strategy != Strategy::Replace || !field.keys.is_empty()
        };
        let properties = schema.get("properties").into_iter().flat_map(Node::entries);
        let fields = properties.map(|property| (property.key.clone(), self.read_field(&property.value)));
        let fields = fields.filter(|(_, field)| useful(field)).collect();
        let others = schema.get("additionalProperties").map(|values| self.read_field(values));
        Type { fields, others: others.filter(useful) }
    }

    fn read_field(&mut self, schema: &Node) -> Field {
        let child = self.read_child(schema.get("items").unwrap_or(schema));
        Field { child, ..list_field(schema) }
    }

    /// The type that `schema` describes, unless it says nothing about merging.
    fn read_child(&mut self, schema: &Node) -> Option<TypeId> {
        if let Some(reference) = schema.text_at(&["$ref"]) {
            return Some(self.intern(short_name(reference)));
        }
        let ty = self.read_type(schema);
        (!ty.fields.is_empty() || ty.others.is_some()).then(|| self.add_type(ty))
    }
}

pub(super) fn list_field(schema: &Node) -> Field {
    let strategy = schema.text_at(&["x-kubernetes-patch-strategy"]).unwrap_or("");
    let merges = strategy.split(',').any(|strategy| strategy == "merge");
    let keys = match schema.get("x-kubernetes-list-map-keys") {
        Some(keys) => keys.items().iter().filter_map(Node::text).cloned().collect(),
        None => schema.text_at(&["x-kubernetes-patch-merge-key"]).map(Text::from).into_iter().collect(),
    };
    Field { strategy: if merges { Strategy::Merge } else { Strategy::Replace }, keys, ..Field::default() }
}

/// The name that the built-in tables know a definition by, so that references to it resolve.
fn short_name(name: &str) -> &str {
    let name = name.strip_prefix("#/definitions/").unwrap_or(name);
    name.strip_prefix("io.k8s.api.")
        .or_else(|| name.strip_prefix("io.k8s.apimachinery.pkg.apis."))
        .unwrap_or(name)
}

fn gvk(node: &Node) -> Option<(Text, &str)> {
    let api_version = join_api_version(node.text_at(&["group"]).unwrap_or(""), node.text_at(&["version"])?);
    Some((api_version, node.text_at(&["kind"])?))
}

/// The merge strategy that a JSON schema in the comment beside `key` gives a list.
pub fn keys_in_comment(schema: &Schema, sources: &Sources, key: Span) -> Option<Field> {
    let source = sources.get(key)?;
    let json = source.comment_beside(key)?.trim_start_matches(['#', ' ']);
    let json = Sources::default().add("", Some(json).filter(|json| json.starts_with('{'))?);
    let hint = read(&json, Dialect::Config).ok()?.documents.pop()?;
    let child = hint.text_at(&["items", "$ref"]).and_then(|reference| schema.named(short_name(reference)));
    Some(Field { child, ..list_field(&hint) }).filter(|field| field.strategy == Strategy::Merge)
}
