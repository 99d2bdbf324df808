//! Which fields may hold a Secret's values. A typo or wrong indentation does not make them public.

use super::keys::may_be_value;
use super::text::{is_secret_kind, mentions_secret};
use crate::{Dialect, Entry, Node, Source, read};

/// A text may embed texts. Those that are nested deeper than this are marked as secret without being parsed.
const TEXT_DEPTH: usize = 3;

/// kubectl's annotation holds a copy of all of an object's values.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

const METADATA: [&str; 15] = [
    "name",
    "generateName",
    "namespace",
    "labels",
    "annotations",
    "finalizers",
    "ownerReferences",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
];

/// What a map is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Open,
    /// The `properties` of a schema, or a ConfigMap's generator. Its keys only look like a Secret's.
    Harmless,
    Secret,
    /// A `SecretList`, whose items need no `kind`.
    SecretList,
    /// A Secret's `metadata`.
    Metadata,
    /// Anything else in a Secret, and a `kind: Secret` without `metadata`, which may be a mere reference.
    InSecret,
    /// An entry of `secretGenerator`, or such a config.
    Generator,
    /// A `{patch, target}` that may write a Secret's values.
    Patch,
}

/// What a field holds.
enum Role {
    Public(Scope),
    Secret,
    /// Secret values, under keys that are public.
    Data,
    /// Paths, among which a `key=value` may have been put by mistake.
    Paths,
    /// A CRD's schema. It describes values and holds none, and it is most of the text of many builds.
    Schema,
}

/// `node` with its secrets marked, if that marks anything new.
pub(super) fn marked(node: &Node) -> Option<Node> {
    walk(node, Scope::Open, TEXT_DEPTH)
}

fn walk(node: &Node, outer: Scope, depth: usize) -> Option<Node> {
    if let Some(scalar) = node.as_scalar() {
        let is_secret = outer == Scope::Generator || embeds_secret(&scalar.text, depth);
        return if is_secret { marked_whole(node) } else { None };
    }
    let scope = scope_of(node, outer, depth);
    let mut follows_blank_field = false;
    node.with_children(|entry, child| {
        let Some(entry) = entry else { return walk(child, scope, depth) };
        if follows_blank_field && scope == Scope::Open {
            return marked_whole(child);
        }
        // What follows a field that was left blank may be its content, with too little indentation.
        follows_blank_field = child.is_blank() && matches!(entry.key.as_str(), "stringData" | "valuesInline");
        match role(node, entry, scope) {
            Role::Public(scope) => walk(child, scope, depth),
            Role::Secret => marked_whole(child),
            Role::Data if child.is_null() && is_data(&entry.key) => None,
            Role::Data if child.as_map().is_some() => {
                child.with_children(|entry, _| marked_data(child, entry?))
            }
            Role::Data => marked_data(node, entry),
            Role::Paths => marked_paths(child),
            Role::Schema => None,
        }
    })
}

fn scope_of(map: &Node, outer: Scope, depth: usize) -> Scope {
    match map.text_at(&["kind"]) {
        Some(kind) if is_secret_kind(kind) && map.get("metadata").is_some() => Scope::Secret,
        Some(kind) if is_secret_kind(kind) => Scope::InSecret,
        Some("SecretList") => Scope::SecretList,
        Some("SecretGenerator") => Scope::Generator,
        Some("ConfigMapGenerator") => Scope::Harmless,
        _ if outer == Scope::Open && patches_secret(map, depth) => Scope::Patch,
        _ => outer,
    }
}

fn role(map: &Node, Entry { key, value, .. }: &Entry, scope: Scope) -> Role {
    match (scope, key.as_str()) {
        (Scope::Harmless, _) => Role::Public(Scope::Open),
        (Scope::SecretList, "items") => Role::Public(Scope::Secret),
        (Scope::SecretList, _) => Role::Public(Scope::Open),
        (Scope::Secret, "metadata") => Role::Public(Scope::Metadata),
        (Scope::Secret, "apiVersion" | "kind" | "type" | "immutable") => Role::Public(Scope::InSecret),
        (Scope::Metadata, key) if METADATA.contains(&key) => Role::Public(Scope::InSecret),
        (Scope::Secret | Scope::Metadata, _) => Role::Data,
        (Scope::InSecret, LAST_APPLIED) => Role::Secret,
        (Scope::InSecret, key) if is_data(key) && value.as_map().is_some() => Role::Data,
        (Scope::InSecret, _) => Role::Public(Scope::InSecret),
        (Scope::Generator, "files" | "envs" | "env") => Role::Paths,
        (
            Scope::Generator,
            "apiVersion" | "kind" | "metadata" | "name" | "namespace" | "type" | "behavior" | "options",
        )
        | (Scope::Patch, "target" | "options" | "path" | "apiVersion" | "kind" | "metadata") => {
            Role::Public(Scope::Open)
        }
        (Scope::Generator | Scope::Patch, _) => Role::Secret,
        (Scope::Open, "openAPIV3Schema") => Role::Schema,
        (Scope::Open, key) if key == "properties" || key.eq_ignore_ascii_case("configMapGenerator") => {
            Role::Public(Scope::Harmless)
        }
        (Scope::Open, "secretGenerator") if value.as_list().is_some() => Role::Public(Scope::Generator),
        (Scope::Open, "stringData") => Role::Data,
        // Those of a misspelt `secretGenerator`.
        (Scope::Open, "literals")
            if value.any(&mut |part| part.text().is_some_and(|text| text.contains('='))) =>
        {
            Role::Secret
        }
        // A chart may put any of these into a Secret.
        (Scope::Open, "valuesInline") => Role::Secret,
        (Scope::Open, "sourceValue") if targets_secret(map) => Role::Secret,
        (Scope::Open, "source")
            if value.get("value").is_some() && map.get("targets").is_some() && targets_secret(map) =>
        {
            Role::Secret
        }
        (Scope::Open, _) => Role::Public(Scope::Open),
    }
}

fn is_data(key: &str) -> bool {
    ["data", "stringData"].iter().any(|name| name.eq_ignore_ascii_case(key))
}

/// `value` marked as secret, unless it already is.
fn marked_whole(value: &Node) -> Option<Node> {
    if value.marks().is_secret() {
        return None;
    }
    let mut value = value.clone();
    value.mark_secret();
    Some(value)
}

/// The value of `entry`, marked. If it is marked already, its key has been checked too.
fn marked_data(map: &Node, entry: &Entry) -> Option<Node> {
    let mut value = marked_whole(&entry.value)?;
    // In `{a: x,y}` the comma has cut the value.
    let is_cut = entry.value.is_blank() && map.as_map().is_some_and(|map| map.flow);
    value.marks_mut().add_secret_key(is_cut || may_be_value(entry));
    Some(value)
}

fn marked_paths(node: &Node) -> Option<Node> {
    match node.text() {
        Some(text) if text.contains('=') => marked_whole(node),
        _ => node.with_children(
            |entry, child| if entry.is_some() { marked_whole(child) } else { marked_paths(child) },
        ),
    }
}

fn targets_secret(replacement: &Node) -> bool {
    let targets = replacement.get("targets").map_or(&[][..], Node::items);
    targets.is_empty()
        || targets.iter().any(|target| target.text_at(&["select", "kind"]).is_none_or(is_secret_kind))
}

/// Whether `entry` is a `{patch, target}` whose target may be a Secret, or whose text holds one.
fn patches_secret(entry: &Node, depth: usize) -> bool {
    let Some(text) = entry.text_at(&["patch"]).or_else(|| entry.text_at(&["jsonOp"])) else { return false };
    // The kind is a regular expression, as in `Secret|ConfigMap`.
    let kind = entry.text_at(&["target", "kind"]).unwrap_or_default();
    let is_open = entry.get("target").is_some() && (kind.is_empty() || kind.contains('*'));
    kind.split(|c: char| !c.is_alphanumeric()).any(is_secret_kind)
        || text.contains("stringData")
        || (is_open && ["/data", "data:"].iter().any(|field| text.replace("metadata", "").contains(field)))
        || embeds_secret(text, depth)
}

/// Whether `text` is YAML or JSON that holds a Secret's values, or is meant to be.
fn embeds_secret(text: &str, depth: usize) -> bool {
    if text.len() < "kind: Secret".len() || !mentions_secret(text) {
        return false;
    }
    let Some(depth) = depth.checked_sub(1) else { return true };
    match read(&Source::unregistered(text), Dialect::Resource) {
        Ok(stream) => {
            let is_scalar = |document: &Node| document.as_scalar().is_some();
            let mut documents = stream.documents.iter().filter(|document| !is_scalar(document));
            documents.any(|document| walk(document, Scope::Open, depth).is_some())
        }
        Err(_) => {
            text.replace("metadata:", "").contains("data:")
                || text.contains("stringData:")
                || text.contains("literals:")
        }
    }
}
