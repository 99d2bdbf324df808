//! A Flux Kustomization, and the objects that it refers to.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use krustomize_core::Diagnostic;
use krustomize_yaml::{Map, Node, Span};

use crate::{FLUX_SYSTEM, GROUP, Result, shape};

/// What identifies a namespaced object. It is written `Kind/namespace/name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Id {
    /// Its `kind`.
    pub kind: String,
    /// Its `metadata.namespace`.
    pub namespace: String,
    /// Its `metadata.name`.
    pub name: String,
}

impl Id {
    pub(crate) fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() }
    }

    /// The identity of `object`, which is in `namespace` unless it says otherwise.
    pub(crate) fn of(object: &Node, namespace: &str) -> Self {
        let metadata = object.get("metadata").unwrap_or(object);
        Self::named_by(metadata, object.text_at(&["kind"]).unwrap_or_default(), namespace)
    }

    /// What a `{kind, namespace, name}` refers to, given the defaults for the first two.
    pub(crate) fn named_by(reference: &Node, kind: &str, namespace: &str) -> Self {
        let field =
            |name, default| reference.text_at(&[name]).filter(|text| !text.is_empty()).unwrap_or(default);
        Self::new(field("kind", kind), field("namespace", namespace), field("name", ""))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.kind, self.namespace, self.name)
    }
}

/// A text that is not an [`Id`].
#[derive(Debug, thiserror::Error)]
#[error("expected `Kind/namespace/name`")]
#[non_exhaustive]
pub struct InvalidId;

impl FromStr for Id {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [kind, namespace, name] if ![kind, namespace, name].contains(&"") => {
                Ok(Self::new(kind, namespace, name))
            }
            _ => Err(InvalidId),
        }
    }
}

/// The `sourceRef`, or an entry of `dependsOn` or `substituteFrom`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reference {
    /// The object that it names.
    pub id: Id,
    /// Whether the object may be absent.
    pub optional: bool,
    pub(crate) span: Span,
}

/// A Flux Kustomization whose `spec` has been checked.
#[derive(Clone)]
pub struct Kustomization {
    id: Id,
    /// Where it is named.
    pub(crate) span: Span,
    /// Only the known fields, each in its due shape.
    pub(crate) spec: Node,
    pub(crate) notices: Vec<Diagnostic>,
    unknown_fields: Vec<String>,
}

impl Kustomization {
    /// Whether `object` is a Flux Kustomization, of any version.
    pub(crate) fn is(object: &Node) -> bool {
        is_kind(object, GROUP, "Kustomization")
    }

    /// Reads `object`, which is in `namespace` unless it says otherwise.
    pub(crate) fn read(object: &Node, namespace: &str) -> Result<Self> {
        let span = object.at(&["metadata", "name"]).unwrap_or(object).span;
        let spec =
            object.get("spec").ok_or_else(|| Diagnostic::error(span, "this Kustomization has no `spec`"))?;
        let (mut notices, unknown_fields) = (Vec::new(), shape::KUSTOMIZATION.unknown_fields(spec, "spec"));
        let spec = shape::KUSTOMIZATION.check(spec, &mut notices)?;
        Ok(Self { id: Id::of(object, namespace), span, spec, notices, unknown_fields })
    }

    /// Stands for the Kustomization that applies a cluster's folder, where the tree does not hold it.
    pub(crate) fn nameless() -> Self {
        let (id, spec) = (Id::new("Kustomization", FLUX_SYSTEM, ""), Node::new(Map::default(), Span::NONE));
        Self { id, span: Span::NONE, spec, notices: Vec::new(), unknown_fields: Vec::new() }
    }

    pub(crate) fn is_nameless(&self) -> bool {
        self.id.name.is_empty()
    }

    /// Its namespace and name.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// The fields that it sets and Flux 1.9 does not have, each as a path such as `spec.ignore[0].typo`.
    pub fn unknown_fields(&self) -> &[String] {
        &self.unknown_fields
    }

    /// Its `sourceRef`.
    pub fn source(&self) -> Option<Reference> {
        self.spec.get("sourceRef").map(|node| self.reference(node))
    }

    /// Its `dependsOn`.
    pub fn depends_on(&self) -> Vec<Reference> {
        self.items(&["dependsOn"]).iter().map(|node| self.reference(node)).collect()
    }

    /// Its `postBuild.substituteFrom`, in the order in which they are to be [loaded](crate::Variables::load).
    pub fn substitute_from(&self) -> Vec<Reference> {
        self.items(&["postBuild", "substituteFrom"]).iter().map(|node| self.reference(node)).collect()
    }

    fn reference(&self, node: &Node) -> Reference {
        Reference {
            id: Id::named_by(node, "Kustomization", &self.id.namespace),
            optional: is_true(node, "optional"),
            span: node.get("name").unwrap_or(node).span,
        }
    }

    pub(crate) fn items(&self, keys: &[&str]) -> &[Node] {
        self.spec.at(keys).map_or(&[], Node::items)
    }

    /// `spec.path`, from the source's root.
    pub fn path(&self) -> PathBuf {
        below_root(self.spec.text_at(&["path"]).unwrap_or_default())
    }

    pub(crate) fn path_span(&self) -> Span {
        self.spec.get("path").map_or(self.span, |path| path.span)
    }
}

/// Shows the identity alone, since the spec may hold secret values.
impl fmt::Debug for Kustomization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.id)
    }
}

/// `path` as Flux takes it: from a root that neither `/` nor `..` leads out of.
pub(crate) fn below_root(path: &str) -> PathBuf {
    let mut below = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(name) => below.push(name),
            Component::ParentDir => drop(below.pop()),
            _ => {}
        }
    }
    below
}

/// A field that is there and not an empty string, list or map, which Flux takes for an absent one.
pub(crate) fn given<'n>(node: &'n Node, field: &str) -> Option<&'n Node> {
    node.get(field)
        .filter(|value| !value.is_null_or_empty() && value.text().is_none_or(|text| !text.is_empty()))
}

pub(crate) fn is_true(node: &Node, field: &str) -> bool {
    node.text_at(&[field]).is_some_and(|text| text.eq_ignore_ascii_case("true"))
}

pub(crate) fn group(object: &Node) -> &str {
    object.text_at(&["apiVersion"]).and_then(|version| version.split_once('/')).map_or("", |(group, _)| group)
}

pub(crate) fn is_kind(object: &Node, wanted_group: &str, kind: &str) -> bool {
    object.text_at(&["kind"]) == Some(kind) && group(object) == wanted_group
}
