//! Which files the checked roots read, and which of those nothing certain is known about.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_core::{Diagnostic, Result};
use krustomize_deps::{Dependencies, Dependency};
use krustomize_kustomization::is_kustomization;

use crate::find::{Deployed, candidates};
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::target::TargetState;

/// What one root reads.
#[derive(Clone, Default)]
pub(super) struct RootReads {
    /// The directory of a kustomization. Many share their bases, so their files are listed for all at once.
    kustomization: Option<PathBuf>,
    has_failed: bool,
    files: Deployed,
    doubtful: Deployed,
}

impl RootReads {
    pub(super) fn of(renderer: &Renderer, root: &Root, rendering: &Result<Rendering>) -> Self {
        if !root.is_cluster() {
            let kustomization = Some(root.directory().to_owned());
            return Self { kustomization, has_failed: rendering.is_err(), ..Self::default() };
        }
        let (group, mut reads) = (renderer.files_of(root, rendering), Self::default());
        reads.files.add(&group);
        let targets = rendering.iter().flat_map(Rendering::targets);
        let unrendered =
            targets.filter(|target| matches!(target.state, TargetState::Failed(_) | TargetState::Skipped(_)));
        let names: HashSet<String> = unrendered.map(|target| target.full_name()).collect();
        group
            .parts()
            .iter()
            .filter(|part| names.contains(part.name()))
            .for_each(|part| reads.doubtful.add(part));
        reads
    }
}

/// Every path is real.
#[derive(Default)]
pub(crate) struct Reads {
    pub(super) files: HashSet<PathBuf>,
    /// Those that a target reads which has not been rendered.
    pub(super) doubtful: HashSet<PathBuf>,
}

impl Reads {
    pub(super) fn of(renderer: &Renderer, roots: impl Iterator<Item = RootReads>) -> Self {
        let (mut reads, mut all, mut failed) = (Self::default(), Vec::new(), Vec::new());
        for root in roots {
            reads.files.extend(root.files.0);
            reads.doubtful.extend(root.doubtful.0);
            failed.extend(root.kustomization.clone().filter(|_| root.has_failed));
            all.extend(root.kustomization);
        }
        for (files, directories) in [(&mut reads.files, all), (&mut reads.doubtful, failed)] {
            let dependencies = Dependencies::of(renderer.engine(), directories);
            files.extend(dependencies.all().into_iter().filter_map(Dependency::path).map(Path::to_owned));
        }
        reads
    }

    /// A warning for each manifest below `paths` that lies beside a kustomization, and that no target reads.
    pub(super) fn unincluded(&self, renderer: &Renderer, paths: &[PathBuf]) -> Vec<Diagnostic> {
        let mut directories: Vec<&Path> = self
            .files
            .iter()
            .filter(|file| is_kustomization(file))
            .filter_map(|file| file.parent())
            .collect();
        directories.sort_unstable();
        let dependencies = Dependencies::of(renderer.engine(), directories);
        let warnings = dependencies.unincluded(paths, |file| self.files.contains(file));
        let is_partial = |top: &&PathBuf| paths.iter().all(|path| !top.starts_with(renderer.real(path)));
        let Some(top) = renderer.checkout().root.as_ref().filter(is_partial).filter(|_| !warnings.is_empty())
        else {
            return warnings;
        };
        // A target that was not asked about may be the one that reads them.
        let others = candidates(renderer, top).unwrap_or_default();
        let others = Self::of(
            renderer,
            others.iter().map(|root| match root.is_cluster() {
                true => RootReads::of(renderer, root, &renderer.plan(root)),
                false => {
                    RootReads { kustomization: Some(root.directory().to_owned()), ..RootReads::default() }
                }
            }),
        );
        dependencies.unincluded(paths, |file| self.files.contains(file) || others.files.contains(file))
    }
}
