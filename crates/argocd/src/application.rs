//! An Application, as far as it decides what is rendered.

use krustomize_core::{Diagnostic, Id, Result};
use krustomize_kustomization::Word;
use krustomize_yaml::Node;

use crate::fields::Fields;
use crate::installation::Installation;

pub(crate) struct Application<'n> {
    pub(crate) name: Word,
    /// Its name in the whole installation, which has its namespace too unless that is Argo CD's own.
    pub(crate) instance: String,
    pub(crate) project: Word,
    /// The namespace of its destination.
    pub(crate) namespace: Word,
    pub(crate) sources: &'n [Node],
}

impl<'n> Application<'n> {
    pub(crate) fn read(object: &'n Node, installation: &Installation) -> Result<Self> {
        let object = Fields::of(object)?;
        let (metadata, spec) = (object.map("metadata")?, object.map("spec")?);
        let (name, home) = (metadata.word("name")?, metadata.word("namespace")?);
        if name.is_empty() {
            return Err(Diagnostic::error(metadata.span, "this Application has no `metadata.name`"));
        }
        let is_away =
            !home.is_empty() && installation.namespace.as_ref().is_some_and(|own| *own != home.text);
        Ok(Self {
            instance: if is_away { format!("{home}_{name}") } else { name.to_string() },
            name,
            project: spec.word("project")?,
            namespace: spec.map("destination")?.word("namespace")?,
            sources: sources(spec)?,
        })
    }
}

/// A hydrator commits what its dry source renders to another branch, so that source is what gets deployed.
fn sources(spec: Fields<'_>) -> Result<&[Node]> {
    match (spec.map("sourceHydrator")?.get("drySource"), spec.list("sources")?, spec.get("source")) {
        (Some(source), ..) | (None, [], Some(source)) => Ok(std::slice::from_ref(source)),
        (None, [], None) => {
            Err(Diagnostic::error(spec.span, "this Application has no `source` or `sources`"))
        }
        (None, sources, _) => Ok(sources),
    }
}

pub(crate) fn is_application(object: &Node) -> bool {
    has_kind(object, "Application")
}

pub(crate) fn is_set(object: &Node) -> bool {
    has_kind(object, "ApplicationSet")
}

/// Whether `object` makes Argo CD deploy something.
pub(crate) fn deploys(object: &Node) -> bool {
    is_application(object) || is_set(object)
}

fn has_kind(object: &Node, kind: &str) -> bool {
    object.text_at(&["kind"]) == Some(kind)
        && object.text_at(&["apiVersion"]).is_some_and(|version| version.starts_with("argoproj.io/"))
}

/// `namespace/name`, or the name alone.
pub(crate) fn qualified_name(object: &Node) -> String {
    let id = Id::of(object);
    id.namespace().map_or_else(|| id.name.to_string(), |namespace| format!("{namespace}/{}", id.name))
}
