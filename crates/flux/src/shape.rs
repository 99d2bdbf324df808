//! The shapes of the Flux fields that rendering reads, checked once so that the rest can trust them.

use Shape::{Any, Choice, Flag, Keys, List, Pairs, Record, Required, Text};
use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::{Entry, Map, Node, Type};

use crate::Result;

pub(crate) enum Shape {
    /// A field that does not affect the objects.
    Any,
    /// Likewise, but the keys that it, or each of its items, may have are known.
    Keys(&'static [(&'static str, Shape)]),
    Text,
    Flag,
    Choice(&'static [&'static str]),
    /// A map of strings.
    Pairs,
    List(&'static Shape),
    Record(&'static [(&'static str, Shape)]),
    Required(&'static Shape),
}

const NAME: (&str, Shape) = ("name", Required(&Text));

const NAMED: Shape = Keys(&[("name", Any)]);

const TARGET: Shape = Record(&[
    ("group", Text),
    ("version", Text),
    ("kind", Text),
    ("name", Text),
    ("namespace", Text),
    ("labelSelector", Text),
    ("annotationSelector", Text),
]);

const POST_BUILD: Shape = Record(&[
    ("substitute", Pairs),
    (
        "substituteFrom",
        List(&Record(&[("kind", Required(&Choice(&["ConfigMap", "Secret"]))), NAME, ("optional", Flag)])),
    ),
    ("substituteStrategy", Choice(&["WithVariables", "Always"])),
]);

const SOURCE_KIND: Shape = Choice(&["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"]);

/// A Kustomization's `spec`.
pub(crate) const KUSTOMIZATION: Shape = Record(&[
    ("buildMetadata", List(&Choice(&["originAnnotations", "transformerAnnotations"]))),
    ("commonMetadata", Record(&[("labels", Pairs), ("annotations", Pairs)])),
    ("components", List(&Text)),
    ("decryption", Keys(&[("provider", Any), ("secretRef", NAMED), ("serviceAccountName", Any)])),
    ("deletionPolicy", Any),
    ("dependsOn", List(&Record(&[NAME, ("namespace", Text), ("readyExpr", Any)]))),
    ("force", Any),
    (
        "healthCheckExprs",
        Keys(&[("apiVersion", Any), ("kind", Any), ("inProgress", Any), ("failed", Any), ("current", Any)]),
    ),
    ("healthChecks", Keys(&[("apiVersion", Any), ("kind", Any), ("name", Any), ("namespace", Any)])),
    ("ignore", Keys(&[("paths", Any), ("target", TARGET)])),
    ("ignoreMissingComponents", Flag),
    ("images", List(&Record(&[NAME, ("newName", Text), ("newTag", Text), ("digest", Text)]))),
    ("interval", Any),
    ("kubeConfig", Keys(&[("configMapRef", NAMED), ("secretRef", Keys(&[("name", Any), ("key", Any)]))])),
    ("namePrefix", Text),
    ("nameSuffix", Text),
    ("patches", List(&Record(&[("patch", Required(&Text)), ("target", TARGET)]))),
    ("path", Text),
    ("postBuild", POST_BUILD),
    ("prune", Any),
    ("retryInterval", Any),
    ("serviceAccountName", Any),
    (
        "sourceRef",
        Record(&[("apiVersion", Any), ("kind", Required(&SOURCE_KIND)), NAME, ("namespace", Text)]),
    ),
    ("suspend", Any),
    ("targetNamespace", Text),
    ("timeout", Any),
    ("wait", Any),
]);

/// One of an ArtifactGenerator's `copy` operations.
pub(crate) const COPY: Shape = Record(&[
    ("from", Required(&Text)),
    ("to", Required(&Text)),
    ("exclude", List(&Text)),
    ("strategy", Choice(&["Overwrite", "Merge", "Extract"])),
]);

impl Shape {
    /// The paths of the unknown fields in `node`, which is at `path`. One that is null or false asks for nothing.
    pub(crate) fn unknown_fields(&self, node: &Node, path: &str) -> Vec<String> {
        let in_items = |shape: &Self| {
            let items = node.items().iter().enumerate();
            items.flat_map(|(at, item)| shape.unknown_fields(item, &format!("{path}[{at}]"))).collect()
        };
        let in_entry = |fields: &[(&str, Self)], Entry { key, value, .. }: &Entry| match fields
            .iter()
            .find(|(name, _)| key == name)
        {
            Some((_, shape)) => shape.unknown_fields(value, &format!("{path}.{key}")),
            None if value.is_null() || value.text().is_some_and(|text| text == "false") => Vec::new(),
            None => vec![format!("{path}.{key}")],
        };
        match self {
            Required(shape) => shape.unknown_fields(node, path),
            List(item) => in_items(item),
            Keys(_) if node.as_list().is_some() => in_items(self),
            Keys(fields) | Record(fields) => {
                node.entries().iter().flat_map(|entry| in_entry(fields, entry)).collect()
            }
            Any | Text | Flag | Choice(_) | Pairs => Vec::new(),
        }
    }

    /// `node` without its unknown fields, each of which gets a warning.
    pub(crate) fn check(&self, node: &Node, notices: &mut Vec<Diagnostic>) -> Result<Node> {
        let expected =
            |what| Diagnostic::error(node.span, format!("expected {what}, but this is {}", node.describe()));
        match (self, node.as_scalar().map(|scalar| scalar.ty)) {
            (Any | Keys(_), _) | (Text, Some(Type::Str | Type::Timestamp)) | (Flag, Some(Type::Bool)) => {
                Ok(node.clone())
            }
            (Required(shape), _) => shape.check(node, notices),
            (Text, Some(Type::Null) | None) => Err(expected("a string")),
            (Text, Some(_)) => Err(expected("a string").with_help("put it in quotes")),
            (Flag, _) => Err(expected("`true` or `false`")),
            (Choice(choices), _) => match node.text().map_or("", |text| text.as_str()) {
                given if choices.contains(&given) => Ok(node.clone()),
                _ => Err(Diagnostic::error(node.span, format!("expected `{}`", choices.join("` or `")))),
            },
            (List(item), _) => {
                let items = node.as_list().ok_or_else(|| expected("a list"))?.iter();
                let items: Result<Vec<Node>> = items.map(|node| item.check(node, notices)).collect();
                Ok(Node::list(items?, node.span))
            }
            (Pairs, _) => {
                let pair = |Entry { key, span, value, .. }: &Entry| {
                    let value = if value.is_null() { &Node::string("", *span) } else { value };
                    Ok(Entry::new(key.clone(), *span, Text.check(value, notices)?))
                };
                let pairs: Result<Map> =
                    node.as_map().ok_or_else(|| expected("a map"))?.iter().map(pair).collect();
                Ok(Node::new(pairs?, node.span))
            }
            (Record(fields), _) if node.as_map().is_some() => check_record(fields, node, notices),
            (Record(_), _) => Err(expected("a map")),
        }
    }
}

fn check_record(fields: &[(&str, Shape)], node: &Node, notices: &mut Vec<Diagnostic>) -> Result<Node> {
    let mut known = Map::default();
    for Entry { key, span, value, .. } in node.entries() {
        match fields.iter().find(|(name, _)| key == name) {
            Some(_) if value.is_null() => {}
            Some((_, shape)) => known.push(Entry::new(key.clone(), *span, shape.check(value, notices)?)),
            None => notices.push(
                Diagnostic::coded(Code::IgnoredText, *span, format!("Flux has no field `{key}` here"))
                    .suggest(key, fields.iter().map(|(name, _)| *name)),
            ),
        }
    }
    match fields.iter().find(|(name, shape)| matches!(shape, Required(_)) && known.get(name).is_none()) {
        Some((name, _)) => Err(Diagnostic::error(node.span, format!("this needs the field `{name}`"))),
        None => Ok(Node::new(known, node.span)),
    }
}
