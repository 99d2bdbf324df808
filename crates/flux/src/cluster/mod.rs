//! A whole cluster: every Kustomization that a folder, or a first Kustomization, leads to.

mod catalog;
mod deps;
mod discover;
mod inputs;
mod member;
mod order;
mod root;
mod shared_patches;
mod sources;
mod supplies;
mod survey;
mod vars_file;
mod walk;

use std::path::{Path, PathBuf};

use krustomize_core::{Diagnostic, Id, Result};
use krustomize_yaml::Node;

use crate::object::namespaced_name;
use crate::renderer::distinct;
use crate::source::real_directory;
use crate::{Kustomization, Rendered, Renderer, Source};
pub(crate) use catalog::Catalog;
use member::Scope;
use root::Start;
pub(crate) use sources::Sources;
pub(crate) use supplies::Supplies;
pub(crate) use vars_file::VariableFiles;

/// The Kustomizations of a cluster, each after the one that makes it and those that it depends on.
#[derive(Debug)]
pub struct Cluster {
    units: Vec<Unit>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    pub(crate) supplies: Supplies,
}

/// One Kustomization of a [`Cluster`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Unit {
    /// Nothing for the cluster's own folder, if the tree does not hold the Kustomization that applies it.
    pub id: Option<Id>,
    /// What became of it.
    pub state: UnitState,
    origin: Option<Origin>,
    /// Unless its spec is invalid.
    pub(crate) kustomization: Option<Kustomization>,
    parent: Option<String>,
}

/// What a [`Unit`] was rendered from.
#[derive(Debug)]
struct Origin {
    kustomization: Kustomization,
    source: Source,
    directory: PathBuf,
}

/// What became of a Kustomization.
#[derive(Clone, Debug)]
pub enum UnitState {
    /// Its objects.
    Rendered(Rendered),
    /// Its source is not available, as this warning says.
    Skipped(Diagnostic),
    /// It has an error.
    Failed(Diagnostic),
}

impl Renderer {
    /// Renders the folder `directory`, and in parallel every Kustomization that it leads to.
    ///
    /// Fails only if there is nothing to start from. Other errors are in the result, and hide nothing else.
    pub fn cluster(&self, directory: impl AsRef<Path>) -> Result<Cluster> {
        let start = || root::of_folder(self, real_directory(&self.engine, directory.as_ref())?);
        start().and_then(|start| walk::walk(self, &start, Scope::Cluster)).map_err(|error| self.placed(error))
    }

    /// Renders `kustomization` from `directory` instead of its `spec.path`, as `flux build kustomization`
    /// does. If `recursive` holds, the Kustomizations that it leads to follow.
    pub fn local(
        &self,
        kustomization: Kustomization,
        directory: impl AsRef<Path>,
        recursive: bool,
    ) -> Result<Cluster> {
        let directory = real_directory(&self.engine, directory.as_ref())?;
        let root = root::of_kustomization(self, &kustomization, &directory)?;
        let start = Start { own: kustomization.source_id().cloned(), kustomization, root, directory };
        let scope = if recursive { Scope::Branch } else { Scope::Single };
        walk::walk(self, &start, scope).map_err(|error| self.placed(error))
    }
}

impl Cluster {
    /// The Kustomizations, in order.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The errors of all Kustomizations, and then those of `dependsOn`. Each may [hold others](Diagnostic::all).
    pub fn errors(&self) -> Vec<Diagnostic> {
        let failures = self.units.iter().filter_map(|unit| match &unit.state {
            UnitState::Failed(error) => Some(error),
            _ => None,
        });
        distinct(failures.chain(&self.errors))
    }

    /// The cycles in `dependsOn`, and the entries that name nothing.
    pub fn dependency_errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    /// All warnings and notes, each given once.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let own = self.units.iter().flat_map(|unit| match &unit.state {
            UnitState::Rendered(rendered) => rendered.diagnostics(),
            UnitState::Skipped(warning) => std::slice::from_ref(warning),
            UnitState::Failed(_) => &[],
        });
        distinct(own.chain(&self.warnings))
    }

    /// Keeps the Kustomizations that `keep` accepts, and drops what there was to say about the whole.
    pub fn retain(&mut self, keep: impl FnMut(&Unit) -> bool) {
        self.units.retain(keep);
        self.errors.clear();
        self.warnings.clear();
    }
}

impl Unit {
    /// `namespace/name`, or `cluster directory` if it has no [`id`](Self::id).
    pub fn name(&self) -> String {
        unit_name(self.id.as_ref())
    }

    /// Whether an object that it no longer renders is deleted. That is assumed if its spec is not known.
    pub fn prunes(&self) -> bool {
        self.written().is_none_or(|kustomization| kustomization.spec.prune)
    }

    /// Whether deleting it deletes its objects. That is assumed if its spec is not known.
    pub fn prunes_on_deletion(&self) -> bool {
        self.written().is_none_or(|kustomization| kustomization.spec.prunes_on_deletion())
    }

    /// Its `spec`, unless that is invalid or the tree does not hold it.
    pub fn definition(&self) -> Option<&Node> {
        self.written().map(|kustomization| &kustomization.written_spec)
    }

    /// The [name](Self::name) of the unit that applies it. The first has none.
    pub fn parent(&self) -> Option<&str> {
        self.parent.as_deref()
    }

    fn written(&self) -> Option<&Kustomization> {
        self.kustomization.as_ref().filter(|kustomization| !kustomization.is_nameless())
    }

    /// The directory that its `path` names, if its source is at hand.
    pub fn directory(&self) -> Option<&Path> {
        Some(&self.origin.as_ref()?.directory)
    }

    /// Its objects, if it was rendered.
    pub fn rendered(&self) -> Option<&Rendered> {
        if let UnitState::Rendered(rendered) = &self.state { Some(rendered) } else { None }
    }
}

fn unit_name(id: Option<&Id>) -> String {
    id.filter(|id| !id.name.is_empty()).map_or_else(|| "cluster directory".to_owned(), namespaced_name)
}
