//! Something that is deployed on its own, in the same terms for every tool.

use std::path::PathBuf;

use krustomize_argocd as argocd;
use krustomize_build::{Build, Object};
use krustomize_check::cluster::Deployer;
use krustomize_core::{Code, Diagnostic, Setting};
use krustomize_diff::Pruning;
use krustomize_flux::{self as flux, ReleaseState, UnitState};
use krustomize_helm::{Charts, Failure};
use krustomize_yaml::{Node, Span};

/// A kustomization, a Flux Kustomization, a HelmRelease or an Argo CD Application.
#[non_exhaustive]
pub struct Target {
    /// A kustomization's directory, `namespace/name`, or `HelmRelease namespace/name`.
    pub name: String,
    /// The root that leads to it, unless it is a root itself.
    pub cluster: Option<String>,
    /// What came of rendering it.
    pub state: TargetState,
    pub(crate) deployer: Deployer,
    /// The name of the Flux Kustomization that applies its definition.
    pub(crate) parent: Option<String>,
    /// Another cluster than its root's own that gets it, or empty.
    pub(crate) destination: String,
    /// Its spec, which tells whether a change reaches one that cannot be rendered.
    pub(crate) definition: Option<Node>,
    /// The real directories that its spec names.
    pub(crate) directories: Vec<PathBuf>,
    /// Who deletes an object that it loses.
    pub(crate) pruning: Pruning,
    /// Who deletes its objects if it goes itself.
    pub(crate) pruning_on_removal: Pruning,
    /// The name and version of its chart.
    pub(crate) chart: Option<String>,
    pub(crate) plan: Option<Plan>,
}

/// What came of rendering a [`Target`].
#[derive(Clone, Debug)]
pub enum TargetState {
    /// It has been rendered.
    Rendered {
        /// Its objects.
        objects: Vec<Object>,
        /// Its warnings, and a note for each repair.
        diagnostics: Vec<Diagnostic>,
    },
    /// It has a chart, and nothing has needed its objects.
    Deferred,
    /// It cannot be rendered here, as this warning says.
    Skipped(Diagnostic),
    /// It has [these errors](Diagnostic::all).
    Failed(Diagnostic),
}

/// All that a target with a chart is rendered from. Helm is slow, so it runs only for the plans that are asked for.
pub(crate) enum Plan {
    Release(Box<flux::ReleasePlan>),
    Application(Box<argocd::Deferred>),
}

/// A target's state, and the name and version of its chart.
pub(crate) type Outcome = (TargetState, Option<String>);

impl Target {
    /// Its name, after that of its cluster.
    pub fn full_name(&self) -> String {
        match &self.cluster {
            Some(cluster) => format!("{cluster}: {}", self.name),
            None => self.name.clone(),
        }
    }

    /// Its objects. There are none unless it has been rendered.
    pub fn objects(&self) -> &[Object] {
        self.state.objects()
    }

    pub(crate) fn error(&self) -> Option<&Diagnostic> {
        if let TargetState::Failed(error) = &self.state { Some(error) } else { None }
    }

    fn new(cluster: Option<&str>, name: String, state: TargetState) -> Self {
        Self {
            name,
            cluster: cluster.map(str::to_owned),
            state,
            deployer: Deployer::Person,
            parent: None,
            destination: String::new(),
            definition: None,
            directories: Vec::new(),
            pruning: Pruning::Unknown,
            pruning_on_removal: Pruning::Unknown,
            chart: None,
            plan: None,
        }
    }

    pub(crate) fn of_build(name: &str, build: &Build) -> Self {
        Self::new(None, name.to_owned(), TargetState::rendered(build.objects(), build.diagnostics()))
    }

    /// `is_pruned` says whether the Kustomization is itself deleted when it leaves the tree.
    pub(crate) fn of_flux(cluster: &str, unit: &flux::Unit, is_pruned: bool) -> Self {
        let state = match &unit.state {
            UnitState::Rendered(rendered) => {
                TargetState::rendered(rendered.objects(), rendered.diagnostics())
            }
            UnitState::Failed(error) => TargetState::Failed(error.clone()),
            UnitState::Skipped(warning) => TargetState::Skipped(warning.clone()),
        };
        Self {
            deployer: if unit.id.is_some() { Deployer::Kustomization } else { Deployer::Person },
            parent: unit.parent().map(str::to_owned),
            definition: unit.definition().cloned(),
            directories: Vec::from_iter(unit.directory().map(PathBuf::from)),
            pruning: only_if(unit.prunes(), Pruning::Flux),
            pruning_on_removal: only_if(is_pruned && unit.prunes_on_deletion(), Pruning::Flux),
            ..Self::new(Some(cluster), unit.name(), state)
        }
    }

    pub(crate) fn of_release(
        cluster: &str,
        release: &flux::HelmRelease,
        is_pruned: bool,
        has_helm: bool,
    ) -> Self {
        let (state, plan) = match &release.state {
            ReleaseState::Planned(plan) => {
                (TargetState::Deferred, Some(Plan::Release(Box::new(plan.clone()))))
            }
            ReleaseState::Skipped(warning) => (TargetState::Skipped(warning.clone()), None),
            ReleaseState::Failed(error) if has_helm => (TargetState::Failed(error.clone()), None),
            // Whoever has not asked for releases must not be stopped by one.
            ReleaseState::Failed(error) => (TargetState::not_rendered(error.clone()), None),
        };
        Self {
            deployer: Deployer::HelmRelease,
            parent: Some(release.owner.clone()),
            definition: Some(release.definition.clone()),
            pruning: Pruning::Helm,
            pruning_on_removal: only_if(is_pruned, Pruning::Helm),
            plan,
            ..Self::new(Some(cluster), release_name(release), state)
        }
    }

    pub(crate) fn of_application(root: &str, unit: &argocd::Unit) -> Self {
        let plan = match &unit.state {
            argocd::State::Deferred(deferred) => Some(Plan::Application(Box::new(deferred.clone()))),
            _ => None,
        };
        let (state, chart) = application_outcome(&unit.state);
        Self {
            deployer: if unit.is_deployed { Deployer::Application } else { Deployer::Person },
            destination: unit.destination.clone(),
            definition: unit.definition.clone(),
            directories: unit.directories().to_vec(),
            pruning: only_if(unit.prunes, Pruning::ArgoCd),
            pruning_on_removal: only_if(unit.deletes_with_itself || !unit.is_deployed, Pruning::ArgoCd),
            chart,
            plan,
            ..Self::new(Some(root), unit.name.clone(), state)
        }
    }
}

/// Shows the name alone, since the rest may hold secret values.
impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.full_name())
    }
}

impl TargetState {
    pub(crate) fn objects(&self) -> &[Object] {
        if let Self::Rendered { objects, .. } = self { objects } else { &[] }
    }

    fn rendered(objects: &[Object], diagnostics: &[Diagnostic]) -> Self {
        Self::Rendered { objects: objects.to_vec(), diagnostics: diagnostics.to_vec() }
    }

    fn not_rendered(cause: Diagnostic) -> Self {
        Self::Skipped(cause.map(|one| one.with_code(Code::NotRendered).into_warning()))
    }
}

impl Plan {
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Release(one), Self::Release(other)) => one.same_as(other),
            (Self::Application(one), Self::Application(other)) => one.same_as(other),
            _ => false,
        }
    }

    pub(crate) fn may_vary(&self, charts: &Charts) -> bool {
        match self {
            Self::Release(plan) => plan.may_vary(charts),
            Self::Application(deferred) => deferred.may_vary(charts),
        }
    }
}

pub(crate) fn release_name(release: &flux::HelmRelease) -> String {
    format!("HelmRelease {}", release.name)
}

/// `result` is absent if Helm is not enabled.
pub(crate) fn release_outcome(result: Option<Result<flux::RenderedRelease, Failure>>) -> Outcome {
    let state = match result {
        Some(Ok(flux::RenderedRelease { objects, diagnostics, chart, .. })) => {
            return (TargetState::Rendered { objects, diagnostics }, Some(chart));
        }
        Some(Err(Failure::Invalid(error))) => TargetState::Failed(error),
        Some(Err(Failure::Unavailable(cause))) => TargetState::not_rendered(cause),
        None => {
            TargetState::not_rendered(Diagnostic::error(Span::NONE, "charts need Helm").needs(Setting::Helm))
        }
    };
    (state, None)
}

pub(crate) fn application_outcome(state: &argocd::State) -> Outcome {
    match state {
        argocd::State::Rendered { objects, diagnostics, chart, .. } => {
            (TargetState::rendered(objects, diagnostics), chart.clone())
        }
        argocd::State::Deferred(_) => (TargetState::Deferred, None),
        argocd::State::Skipped(warning) => (TargetState::Skipped(warning.clone()), None),
        argocd::State::Failed(error) => (TargetState::Failed(error.clone()), None),
    }
}

fn only_if(prunes: bool, pruning: Pruning) -> Pruning {
    if prunes { pruning } else { Pruning::Off }
}
