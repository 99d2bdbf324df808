//! What only a whole cluster shows: every object can be valid, and the set still not work.
//!
//! A repository is rarely all that a cluster gets. So each check here says nothing where it has a sign that the rest
//! comes from somewhere else.

mod missing;
mod order;
mod outside;
mod owners;
mod references;
mod secrets;

use std::fmt;

use krustomize_build::Object;
use krustomize_core::Diagnostic;
use krustomize_yaml::{Node, Sources};
pub use secrets::{plain_secrets, uses_sops};

/// What applies a [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployer {
    /// A Flux Kustomization.
    Kustomization,
    /// A Flux HelmRelease.
    HelmRelease,
    /// An Argo CD Application.
    Application,
    /// Whoever sets the cluster up, once.
    Person,
}

/// What is known of the objects of a [`Part`].
#[derive(Clone, Copy)]
pub enum Contents<'a> {
    /// They have been rendered.
    Objects(&'a [Object]),
    /// They cannot be rendered here.
    Unknown,
    /// Rendering them has failed.
    Broken,
}

/// Objects that are applied together.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// What applies them.
    pub deployer: Deployer,
    /// The `namespace/name` of that.
    pub name: &'a str,
    /// Its spec.
    pub spec: Option<&'a Node>,
    /// The values of its chart, if its spec does not have them all.
    pub values: Option<&'a Node>,
    /// The name of the Flux Kustomization that applies it in turn.
    pub parent: Option<&'a str>,
    /// The cluster that gets the objects. It is empty for the one that the deployer runs in.
    pub destination: &'a str,
    /// The objects.
    pub contents: Contents<'a>,
}

/// A warning for each object with two owners, each reference to nothing, and each custom resource that may be applied
/// before its definition. The spans of `parts` are those of `sources`.
pub fn check(parts: &[Part], sources: &std::sync::Arc<Sources>) -> Vec<Diagnostic> {
    let mut destinations: Vec<&str> = parts.iter().map(|part| part.destination).collect();
    destinations.sort_unstable();
    destinations.dedup();
    let mut warnings = Vec::new();
    for destination in destinations {
        let here: Vec<Part> = parts.iter().filter(|part| part.destination == destination).copied().collect();
        warnings.extend(owners::check(&here));
        warnings.extend(missing::check(&here, sources));
    }
    warnings.extend(order::check(parts));
    warnings.into_iter().map(|warning| warning.placed(sources)).collect()
}

impl<'a> Part<'a> {
    fn objects(&self) -> &'a [Object] {
        if let Contents::Objects(objects) = self.contents { objects } else { &[] }
    }

    fn setting(&self, keys: &[&str]) -> Option<&'a str> {
        self.spec?.text_at(keys).filter(|text| !text.is_empty())
    }

    fn own_namespace(&self) -> &'a str {
        self.name.split_once('/').map_or("", |(namespace, _)| namespace)
    }

    /// The kind, namespace and name of a Flux Kustomization's source.
    fn source(&self) -> Option<(&'a str, &'a str, &'a str)> {
        let field = |key| self.setting(&["sourceRef", key]);
        Some((field("kind")?, field("namespace").unwrap_or(self.own_namespace()), field("name")?))
    }

    /// The namespace that its objects get if they name none.
    fn target_namespace(&self) -> Option<&'a str> {
        match self.deployer {
            Deployer::HelmRelease => self.setting(&["targetNamespace"]).or(Some(self.own_namespace())),
            Deployer::Kustomization => self.setting(&["targetNamespace"]),
            Deployer::Application => self.setting(&["destination", "namespace"]),
            Deployer::Person => None,
        }
    }
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.deployer {
            Deployer::Kustomization => write!(f, "the Kustomization {}", self.name),
            Deployer::HelmRelease => write!(f, "the HelmRelease {}", self.name),
            Deployer::Application => write!(f, "the Application {}", self.name),
            Deployer::Person => write!(f, "the {}", self.name),
        }
    }
}

/// Whether a chart or a plugin wrote `node`, and no file of the repository. The names of such texts are in `<>`.
pub fn is_generated(node: &Node, sources: &Sources) -> bool {
    sources.resolve(node.span).is_some_and(|(source, _)| source.name().starts_with('<'))
}

fn annotation<'a>(object: &'a Object, key: &str) -> Option<&'a str> {
    object.node().text_at(&["metadata", "annotations", key])
}

/// A hook is made and deleted around a sync, and belongs to nobody.
fn is_hook(object: &Object) -> bool {
    ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|key| annotation(object, key).is_some())
}
