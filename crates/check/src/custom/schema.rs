//! The schema of one kind.

use jsonptr::Pointer;
use krustomize_yaml::Node;

/// How many references may lead to each other.
const MAX_HOPS: usize = 16;

pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// A CustomResourceDefinition's, in which a field is unknown unless it says otherwise.
    Definition {
        /// Whether `status` is a subresource, so that a manifest's is dropped.
        has_status: bool,
    },
    /// JSON Schema, in which a field is allowed unless it says otherwise.
    Json,
}

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    root: Node,
    /// What its references point into.
    document: Node,
    pub(super) dialect: Dialect,
}

/// Why a reference was not followed. Each has the reference.
pub(super) enum Unresolved<'s> {
    Elsewhere,
    Dangling(&'s Node),
}

impl Schema {
    pub(crate) fn new(root: &Node, document: &Node, dialect: Dialect) -> Self {
        Self { root: root.clone(), document: document.clone(), dialect }
    }

    pub(crate) fn root(&self) -> &Node {
        &self.root
    }

    /// The keys and the values that may stand at the end of `path`.
    pub(crate) fn allowed_at(&self, path: &[Option<&str>]) -> Option<(Vec<String>, Vec<String>)> {
        let part = path.iter().try_fold(self.resolve(&self.root).ok()?, |part, key| {
            self.resolve(key.map_or(part.get("items"), |key| member(part, key))?).ok()
        })?;
        let fields = part.get("properties").map_or(&[][..], Node::entries).iter();
        let mut values: Vec<String> = texts(part, "enum").map(str::to_owned).collect();
        if part.text_at(&["type"]) == Some("boolean") {
            values = vec!["true".to_owned(), "false".to_owned()];
        }
        Some((fields.map(|entry| entry.key.to_string()).collect(), values))
    }

    /// `part`, or what it refers to.
    pub(super) fn resolve<'s>(&'s self, mut part: &'s Node) -> Result<&'s Node, Unresolved<'s>> {
        let mut hops = 0;
        while let Some(reference) = part.get("$ref") {
            let Some(text) = reference.text() else { break };
            let pointer = text.strip_prefix('#').filter(|rest| rest.is_empty() || rest.starts_with('/'));
            let target = follow(&self.document, pointer.ok_or(Unresolved::Elsewhere)?);
            hops += 1;
            part = target.filter(|_| hops <= MAX_HOPS).ok_or(Unresolved::Dangling(reference))?;
        }
        Ok(part)
    }
}

fn follow<'s>(document: &'s Node, pointer: &str) -> Option<&'s Node> {
    let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?;
    Pointer::parse(&*pointer).ok()?.tokens().try_fold(document, |node, token| {
        let key = token.decoded();
        node.get(&key).or_else(|| node.items().get(key.parse::<usize>().ok()?))
    })
}

/// The schema of the field `key` of a map whose own is `part`.
pub(super) fn member<'s>(part: &'s Node, key: &str) -> Option<&'s Node> {
    part.at(&["properties", key])
        .or_else(|| part.get("additionalProperties").filter(|one| one.as_map().is_some()))
}

/// Even if its value is null.
pub(super) fn has_key(map: &Node, key: &str) -> bool {
    map.as_map().is_some_and(|map| map.entry(key).is_some())
}

pub(super) fn flag(part: &Node, key: &str) -> bool {
    part.text_at(&[key]) == Some("true")
}

pub(super) fn list<'s>(part: &'s Node, key: &str) -> &'s [Node] {
    part.get(key).map_or(&[], Node::items)
}

pub(super) fn texts<'s>(part: &'s Node, key: &str) -> impl Iterator<Item = &'s str> + use<'s> {
    list(part, key).iter().filter_map(|item| Some(item.text()?.as_str()))
}
