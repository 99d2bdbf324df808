//! What a root deploys.

use std::io::{self, Write};

use foldhash::HashSet;
use krustomize_argocd as argocd;
use krustomize_build::{Build, History};
use krustomize_core::{Class, Code, Diagnostic};
use krustomize_flux::{self as flux, Cluster, HelmRelease, Rendered};

use crate::allow::allowance_for;
use crate::diagnostics::distinct;
use crate::target::{Target, TargetState};

/// The targets of one [`Root`](crate::Root), and what there is to say about them.
pub struct Rendering {
    pub(crate) targets: Vec<Target>,
    pub(crate) content: Content,
    /// The codes that the repository's settings allow here.
    pub(crate) allowed: Vec<Code>,
}

/// What the root's own tool has made of it.
pub(crate) enum Content {
    Kustomization(Build),
    Flux { cluster: Box<Cluster>, releases: Vec<HelmRelease> },
    ArgoCd(Vec<argocd::Unit>),
}

impl Rendering {
    pub(crate) fn of_build(name: &str, build: Build) -> Self {
        Self::new(vec![Target::of_build(name, &build)], Content::Kustomization(build))
    }

    pub(crate) fn of_flux(name: &str, cluster: Cluster, releases: Vec<HelmRelease>, has_helm: bool) -> Self {
        let keeping: HashSet<String> =
            cluster.units().iter().filter(|unit| !unit.prunes()).map(flux::Unit::name).collect();
        let units = cluster.units().iter();
        let units = units.map(|unit| {
            Target::of_flux(name, unit, unit.parent().is_none_or(|parent| !keeping.contains(parent)))
        });
        let charts =
            releases.iter().map(|one| Target::of_release(name, one, !keeping.contains(&one.owner), has_helm));
        Self::new(units.chain(charts).collect(), Content::Flux { cluster: Box::new(cluster), releases })
    }

    pub(crate) fn of_applications(name: &str, units: Vec<argocd::Unit>) -> Self {
        Self::new(
            units.iter().map(|unit| Target::of_application(name, unit)).collect(),
            Content::ArgoCd(units),
        )
    }

    fn new(targets: Vec<Target>, content: Content) -> Self {
        Self { targets, content, allowed: Vec::new() }
    }

    /// The targets, in the order in which they are applied. A cluster's releases come last.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Every error on its own, and once: first those of the targets, then those of how they depend on each other.
    pub fn errors(&self) -> Vec<Diagnostic> {
        distinct(self.targets.iter().filter_map(Target::error).chain(self.dependency_errors()))
    }

    /// All warnings and notes, each given once, apart from those of [`not_rendered`](Self::not_rendered).
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = self.all_diagnostics();
        all.retain(|one| !self.allows(one));
        all
    }

    /// The same, with those that the repository allows.
    pub(crate) fn all_diagnostics(&self) -> Vec<Diagnostic> {
        let of_targets = |targets: &[Target]| {
            distinct(targets.iter().flat_map(|target| match &target.state {
                TargetState::Rendered { diagnostics, .. } => &diagnostics[..],
                _ => &[],
            }))
        };
        match &self.content {
            Content::Kustomization(build) => build.diagnostics().to_vec(),
            Content::Flux { cluster, .. } => {
                [cluster.diagnostics(), of_targets(&self.targets[cluster.units().len()..])].concat()
            }
            Content::ArgoCd(_) => of_targets(&self.targets),
        }
    }

    /// The releases and Applications that cannot be rendered here, each with the reason.
    pub fn not_rendered(&self) -> impl Iterator<Item = (&Target, &Diagnostic)> {
        self.targets.iter().filter_map(|target| match &target.state {
            TargetState::Skipped(reason) if reason.code() != Some(Code::FluxSource) => Some((target, reason)),
            _ => None,
        })
    }

    /// Writes the objects of every target that was rendered, as the root's own tool prints them.
    pub fn write_yaml(&self, mut out: impl Write) -> io::Result<()> {
        let deployed: Vec<&Target> = match &self.content {
            Content::Kustomization(build) => return build.write_yaml(out),
            Content::Flux { .. } => self.targets.iter().collect(),
            Content::ArgoCd(units) => self
                .targets
                .iter()
                .zip(units)
                .filter(|(_, unit)| unit.is_deployed)
                .map(|(target, _)| target)
                .collect(),
        };
        for object in deployed.into_iter().flat_map(Target::objects) {
            writeln!(out, "{}---", object.to_yaml())?;
        }
        out.flush()
    }

    /// Whether `after` has the same objects, and kustomize would still get them as right as it did.
    pub(crate) fn is_kept_by(&self, after: &Self) -> bool {
        let same_target = |(old, new): (&Target, &Target)| {
            let [old_nodes, new_nodes] =
                [old, new].map(|target| target.objects().iter().map(|object| object.node()));
            let same_plan = match (&old.plan, &new.plan) {
                (Some(old), Some(new)) => old.same_as(new),
                (old, new) => old.is_none() && new.is_none(),
            };
            old.name == new.name
                && old.error().is_some() == new.error().is_some()
                && same_plan
                && old_nodes.eq(new_nodes)
        };
        let differences = |rendering: &Self| -> Vec<Code> {
            let codes = rendering.all_diagnostics().into_iter().filter_map(|one| one.code());
            codes.filter(|code| matches!(code.class(), Class::Repair | Class::Correction)).collect()
        };
        let known = differences(self);
        self.targets().len() == after.targets().len()
            && self.targets().iter().zip(after.targets()).all(same_target)
            && differences(after).iter().all(|code| known.contains(code))
    }

    pub(crate) fn allows(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.code().is_some_and(|code| self.allowed.contains(&code))
            || allowance_for(diagnostic).is_some()
    }

    /// The errors in how the targets depend on each other.
    pub(crate) fn dependency_errors(&self) -> &[Diagnostic] {
        if let Content::Flux { cluster, .. } = &self.content { cluster.dependency_errors() } else { &[] }
    }

    /// What happened to the objects of the target at `index`, if the engine keeps history.
    pub(crate) fn histories_of(&self, index: usize) -> &[History] {
        match &self.content {
            Content::Kustomization(build) => build.histories(),
            Content::Flux { .. } => self.flux_unit(index).map_or(&[], Rendered::histories),
            Content::ArgoCd(units) => match units.get(index).map(|unit| &unit.state) {
                Some(argocd::State::Rendered { histories, .. }) => histories,
                _ => &[],
            },
        }
    }

    /// The target at `index`, if it is a Flux Kustomization that has been rendered.
    pub(crate) fn flux_unit(&self, index: usize) -> Option<&Rendered> {
        let Content::Flux { cluster, .. } = &self.content else { return None };
        cluster.units().get(index)?.rendered()
    }

    /// What happened to each object, if the engine keeps history.
    pub(crate) fn histories(&self) -> Vec<History> {
        match &self.content {
            Content::Kustomization(build) => build.histories().to_vec(),
            Content::Flux { cluster, releases } => {
                let rendered = cluster.units().iter().filter_map(flux::Unit::rendered);
                // A release's history goes on to where its values are merged.
                let longest = |history: &History| {
                    let mut longer = releases.iter().flat_map(|release| &release.history);
                    longer
                        .find(|one| one.name() == history.name() && history.deletion().is_none())
                        .unwrap_or(history)
                        .clone()
                };
                rendered.flat_map(Rendered::histories).map(longest).collect()
            }
            Content::ArgoCd(units) => {
                let histories = units.iter().flat_map(|unit| match &unit.state {
                    argocd::State::Rendered { histories, .. } => &histories[..],
                    _ => &[],
                });
                histories.cloned().collect()
            }
        }
    }
}

impl std::fmt::Debug for Rendering {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(&self.targets).finish()
    }
}
