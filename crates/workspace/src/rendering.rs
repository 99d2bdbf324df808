//! What a root deploys, in the same terms for every tool.

use std::io::{self, Write};

use krustomize_build::{Build, History, Object};
use krustomize_core::Diagnostic;
use krustomize_flux::{Cluster, Rendered, Unit, UnitState};

use crate::diagnostics::distinct;

/// The targets of one [`Root`](crate::Root), and what there is to say about them.
#[derive(Debug)]
pub struct Rendering {
    name: String,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Kustomization(Build),
    Flux { cluster: Cluster, histories: Vec<History> },
}

/// Something that is deployed on its own: a kustomization, or a Flux Kustomization.
#[derive(Debug)]
#[non_exhaustive]
pub struct Target<'r> {
    /// A kustomization's directory, or `namespace/name` in a cluster.
    pub name: String,
    /// The cluster that gets it, if that is known.
    pub cluster: Option<&'r str>,
    /// What came of rendering it.
    pub state: TargetState<'r>,
}

/// What came of rendering a [`Target`].
#[derive(Clone, Copy, Debug)]
pub enum TargetState<'r> {
    /// It has been rendered.
    Rendered {
        /// Its objects.
        objects: &'r [Object],
        /// Its warnings, and a note for each repair.
        diagnostics: &'r [Diagnostic],
    },
    /// Its source is not available. One of the [`Rendering::diagnostics`] says why.
    Skipped,
    /// It has [these errors](Diagnostic::all).
    Failed(&'r Diagnostic),
}

impl<'r> Target<'r> {
    /// Its name, after that of its cluster.
    pub fn full_name(&self) -> String {
        match self.cluster {
            Some(cluster) => format!("{cluster}: {}", self.name),
            None => self.name.clone(),
        }
    }

    /// Its objects. There are none unless it has been rendered.
    pub fn objects(&self) -> &'r [Object] {
        match self.state {
            TargetState::Rendered { objects, .. } => objects,
            TargetState::Skipped | TargetState::Failed(_) => &[],
        }
    }

    pub(crate) fn error(&self) -> Option<&'r Diagnostic> {
        if let TargetState::Failed(error) = self.state { Some(error) } else { None }
    }
}

impl Rendering {
    pub(crate) fn of_build(name: &str, build: Build) -> Self {
        Self { name: name.to_owned(), content: Content::Kustomization(build) }
    }

    pub(crate) fn of_flux(name: &str, cluster: Cluster) -> Self {
        let rendered = cluster.units().iter().filter_map(Unit::rendered);
        let histories = rendered.flat_map(Rendered::histories).cloned().collect();
        Self { name: name.to_owned(), content: Content::Flux { cluster, histories } }
    }

    /// The targets, in the order in which they are applied.
    pub fn targets(&self) -> Vec<Target<'_>> {
        match &self.content {
            Content::Kustomization(build) => {
                let state =
                    TargetState::Rendered { objects: build.objects(), diagnostics: build.diagnostics() };
                vec![Target { name: self.name.clone(), cluster: None, state }]
            }
            Content::Flux { cluster, .. } => {
                cluster.units().iter().map(|unit| flux_target(&self.name, unit)).collect()
            }
        }
    }

    /// Every error on its own, and once: first those of the targets, then those of how they depend on each other.
    pub fn errors(&self) -> Vec<Diagnostic> {
        distinct(self.targets().iter().filter_map(Target::error).chain(self.dependency_errors()))
    }

    /// All warnings and notes, each given once.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match &self.content {
            Content::Kustomization(build) => build.diagnostics().to_vec(),
            Content::Flux { cluster, .. } => cluster.diagnostics(),
        }
    }

    /// Writes the objects of every target that was rendered, as the root's own tool prints them.
    pub fn write_yaml(&self, out: impl Write) -> io::Result<()> {
        match &self.content {
            Content::Kustomization(build) => build.write_yaml(out),
            Content::Flux { cluster, .. } => cluster.write_yaml(out),
        }
    }

    /// The errors in how the targets depend on each other.
    pub(crate) fn dependency_errors(&self) -> &[Diagnostic] {
        self.flux_cluster().map_or(&[], Cluster::dependency_errors)
    }

    /// What happened to each object, if the engine keeps history.
    pub(crate) fn histories(&self) -> &[History] {
        match &self.content {
            Content::Kustomization(build) => build.histories(),
            Content::Flux { histories, .. } => histories,
        }
    }

    pub(crate) fn flux_cluster(&self) -> Option<&Cluster> {
        if let Content::Flux { cluster, .. } = &self.content { Some(cluster) } else { None }
    }
}

fn flux_target<'r>(cluster: &'r str, unit: &'r Unit) -> Target<'r> {
    let state = match &unit.state {
        UnitState::Rendered(rendered) => {
            TargetState::Rendered { objects: rendered.objects(), diagnostics: rendered.diagnostics() }
        }
        UnitState::Failed(error) => TargetState::Failed(error),
        _ => TargetState::Skipped,
    };
    Target { name: unit.name(), cluster: Some(cluster), state }
}
