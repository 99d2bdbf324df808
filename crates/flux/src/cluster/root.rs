//! Works out which source a checkout is, and where its root lies. Only the cluster knows for certain.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::{Diagnostic, Id, Result, Setting};
use krustomize_yaml::Node;

use super::catalog::generated_artifacts;
use crate::object::{items, new_id};
use crate::renderer::Job;
use crate::source::{Filter, OutsideRoot, Source, copied_directory, real_directory};
use crate::{FLUX_SYSTEM, Kustomization, Renderer};

/// The folder that, by convention, holds a folder for each cluster.
pub(super) const CLUSTERS: &str = "clusters";

/// Where the rendering of a cluster starts.
#[derive(Clone)]
pub(super) struct Start {
    pub(super) kustomization: Kustomization,
    /// The source that `root` is a checkout of.
    pub(super) own: Option<Id>,
    pub(super) root: PathBuf,
    pub(super) directory: PathBuf,
}

/// The root of the source in which `directory` stands for the `spec.path` of `kustomization`.
pub(super) fn of_kustomization(
    renderer: &Renderer,
    kustomization: &Kustomization,
    directory: &Path,
) -> Result<PathBuf> {
    let own = kustomization.source_id();
    let mapped = local_sources_around(renderer, directory)?.into_iter().find(|(id, _)| Some(id) == own);
    let configured = configured_root(renderer, directory)?.or(mapped.map(|(_, root)| root));
    let inferred = || {
        let engine = &renderer.engine;
        strip_suffix(directory, &kustomization.spec.directory())
            .or_else(|| git_root(engine, directory))
            .or_else(|| current_dir_above(engine, directory))
    };
    Ok(configured.unwrap_or_else(|| inferred().unwrap_or(directory).to_owned()))
}

/// Takes a first look at a cluster's folder, to find its source and the Kustomization that applies it.
pub(super) fn of_folder(renderer: &Renderer, directory: PathBuf) -> Result<Start> {
    let engine = &renderer.engine;
    let (configured, mapped) =
        (configured_root(renderer, &directory)?, local_sources_around(renderer, &directory)?);
    let configured = configured.or(mapped.first().map(|(_, root)| root.clone()));
    let bound = configured.as_deref().unwrap_or_else(|| outer_bound(engine, &directory));
    // The source's own patterns are not known yet, and may bring ignored files back.
    let source = Source::checkout(engine, bound, Filter::Ignore { patterns: "".into(), readable: true })?;
    let job = Job {
        kustomization: &Kustomization::nameless(),
        source: &source,
        directory: &directory,
        variables: None,
    };
    let rendered = renderer.run(&job, |_| Ok(())).map_err(|error| suggest_other_root(renderer, error))?;
    let objects: Vec<&Node> = rendered.objects().iter().map(|object| object.node()).collect();
    let kustomizations = objects.iter().filter(|object| Kustomization::is(object));
    let kustomizations: Vec<_> =
        kustomizations.filter_map(|object| Kustomization::read(object, FLUX_SYSTEM).ok()).collect();

    let expected_paths = expected_paths(&kustomizations, &objects);
    let mut roots = configured.as_deref().map_or_else(|| candidates(engine, &directory), |root| vec![root]);
    let bootstrap = kustomizations.iter().find(|kustomization| kustomization.id().name == FLUX_SYSTEM);
    let stated = bootstrap.and_then(|bootstrap| strip_suffix(&directory, &bootstrap.spec.directory()));
    if let Some(root) = stated.filter(|root| roots.contains(root)) {
        roots = vec![root];
    }
    let mut owners: Vec<&Id> = expected_paths.iter().map(|(id, _)| id).collect();
    owners.retain(|id| renderer.settings.local_sources.iter().all(|(other, _)| other != *id));
    let named = (mapped.first().map(|(id, _)| id.clone()))
        .or(bootstrap.and_then(Kustomization::source_id).cloned())
        .or(owners.iter().find(|id| id.name == FLUX_SYSTEM).map(|&id| id.clone()));
    let guess = best_fit(engine, &expected_paths, &named.as_ref().map_or(owners, |id| vec![id]), &roots);

    let root = guess.map_or(if roots.len() == 1 { roots[0] } else { bound }, |(_, root)| root).to_owned();
    let own = named.clone().or(guess.map(|(id, _)| id.clone()));
    let own = Some(own.unwrap_or_else(|| new_id("GitRepository", FLUX_SYSTEM, FLUX_SYSTEM)));
    let applies_folder = |kustomization: &&Kustomization| {
        kustomization.source_id() == own.as_ref() && root.join(kustomization.spec.directory()) == directory
    };
    let kustomization =
        kustomizations.iter().find(applies_folder).cloned().unwrap_or_else(Kustomization::nameless);
    Ok(Start { kustomization, own, root, directory })
}

/// A read that leaves the root may only mean that the root was inferred wrongly.
pub(super) fn suggest_other_root(renderer: &Renderer, failure: Diagnostic) -> Diagnostic {
    failure.map(|error| {
        if renderer.settings.source_root.is_some() || !error.source_as().is_some_and(OutsideRoot::is_cause_of)
        {
            return error;
        }
        error.with_help("the repository's root may be another directory").needs(Setting::FluxSourceRoot)
    })
}

/// Each source that the objects read, with a path that they expect it to have.
fn expected_paths(kustomizations: &[Kustomization], objects: &[&Node]) -> Vec<(Id, PathBuf)> {
    let mut expected_paths: Vec<_> = kustomizations
        .iter()
        .filter_map(|one| Some((one.source_id()?.clone(), one.spec.directory())))
        .collect();
    for (_, entry, sources) in objects.iter().flat_map(|object| generated_artifacts(object)) {
        for (alias, path) in items(entry, "copy").iter().filter_map(copied_directory) {
            if let Some((_, id)) = sources.iter().find(|(known, _)| known == alias) {
                expected_paths.push((id.clone(), path));
            }
        }
    }
    expected_paths.retain(|(id, _)| id.kind != "ExternalArtifact");
    expected_paths
}

/// The source and the root under which the most paths exist, if any do. The earlier wins a tie.
fn best_fit<'a>(
    engine: &Engine,
    expected_paths: &[(Id, PathBuf)],
    owners: &[&'a Id],
    roots: &[&'a Path],
) -> Option<(&'a Id, &'a Path)> {
    let mut fits = Vec::new();
    for &root in roots {
        let exists =
            |path: &Path| !path.as_os_str().is_empty() && engine.files().kind(&root.join(path)).is_ok();
        let found: Vec<&Id> =
            expected_paths.iter().filter(|(_, path)| exists(path)).map(|(id, _)| id).collect();
        fits.extend(owners.iter().map(|&id| (found.iter().filter(|&&other| other == id).count(), id, root)));
    }
    fits.into_iter().filter(|fit| fit.0 > 0).min_by_key(|fit| Reverse(fit.0)).map(|(_, id, root)| (id, root))
}

fn configured_root(renderer: &Renderer, directory: &Path) -> Result<Option<PathBuf>> {
    let Some(given) = &renderer.settings.source_root else { return Ok(None) };
    let root = real_directory(&renderer.engine, given)?;
    if directory.starts_with(&root) {
        return Ok(Some(root));
    }
    let shown = renderer.engine.display(directory);
    Err(Diagnostic::unplaced(format!("`{shown}` is outside the source's root, `{}`", given.display())))
}

/// The local sources that hold `directory`.
fn local_sources_around(renderer: &Renderer, directory: &Path) -> Result<Vec<(Id, PathBuf)>> {
    let real = |(id, root): &(Id, PathBuf)| Ok((id.clone(), real_directory(&renderer.engine, root)?));
    let mut mapped: Vec<_> = renderer.settings.local_sources.iter().map(real).collect::<Result<_>>()?;
    mapped.retain(|(_, root)| directory.starts_with(root));
    Ok(mapped)
}

/// `directory` without its last components, if those are `path`.
fn strip_suffix<'a>(directory: &'a Path, path: &Path) -> Option<&'a Path> {
    directory.ancestors().nth(path.components().count()).filter(|root| root.join(path) == directory)
}

fn ancestor_with<'a>(engine: &Engine, directory: &'a Path, name: &str) -> Option<&'a Path> {
    directory.ancestors().find(|above| engine.files().kind(&above.join(name)).is_ok())
}

pub(super) fn git_root<'a>(engine: &Engine, directory: &'a Path) -> Option<&'a Path> {
    ancestor_with(engine, directory, ".git")
}

/// The current directory, if `directory` is in it.
fn current_dir_above<'a>(engine: &Engine, directory: &'a Path) -> Option<&'a Path> {
    let here = engine.files().current_dir().ok()?;
    directory.ancestors().find(|above| *above == here)
}

/// How far the first look may read.
fn outer_bound<'a>(engine: &Engine, directory: &'a Path) -> &'a Path {
    git_root(engine, directory).unwrap_or_else(|| {
        let above_clusters =
            directory.ancestors().find(|above| above.ends_with(CLUSTERS)).and_then(Path::parent);
        let hints = [
            above_clusters,
            ancestor_with(engine, directory, ".sourceignore"),
            current_dir_above(engine, directory),
        ];
        hints.into_iter().flatten().min_by_key(|hint| hint.as_os_str().len()).unwrap_or(directory)
    })
}

/// The directories that may be the root, the likeliest first.
fn candidates<'a>(engine: &Engine, directory: &'a Path) -> Vec<&'a Path> {
    let git = git_root(engine, directory);
    let above = directory.ancestors().filter(|above| above.parent().is_some());
    let all = git.into_iter().chain(current_dir_above(engine, directory)).chain(above);
    all.filter(|root| git.is_none_or(|git| root.starts_with(git))).collect()
}
