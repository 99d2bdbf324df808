//! Works out which source a checkout is, and where its root lies. Only the cluster knows for certain.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::Diagnostic;
use krustomize_yaml::Node;

use super::catalog::generated_artifacts;
use super::discover::CLUSTERS;
use super::walk::Start;
use crate::renderer::Job;
use crate::source::{Filter, OUTSIDE_ROOT, Source, copied_directory, real_directory};
use crate::{FLUX_SYSTEM, Id, Kustomization, Renderer, Result};

/// The root of the source in which `directory` stands for the `spec.path` of `kustomization`.
pub(super) fn of_kustomization(
    renderer: &Renderer,
    kustomization: &Kustomization,
    directory: &Path,
) -> Result<PathBuf> {
    let own = kustomization.source().map(|source| source.id);
    let mapped = mapped_around(renderer, directory)?.into_iter().find(|(id, _)| Some(id) == own.as_ref());
    let told = told_root(renderer, directory)?.or(mapped.map(|(_, root)| root));
    let inferred = || {
        let engine = &renderer.engine;
        less(directory, &kustomization.path())
            .or_else(|| git_root(engine, directory))
            .or_else(|| here(engine, directory))
    };
    Ok(told.unwrap_or_else(|| inferred().unwrap_or(directory).to_owned()))
}

/// Takes a first look at a cluster's folder, to find its source and the Kustomization that applies it.
pub(super) fn of_folder(renderer: &Renderer, directory: PathBuf) -> Result<Start> {
    let engine = &renderer.engine;
    let (told, mapped) = (told_root(renderer, &directory)?, mapped_around(renderer, &directory)?);
    let told = told.or(mapped.first().map(|(_, root)| root.clone()));
    let bound = told.as_deref().unwrap_or_else(|| outer_bound(engine, &directory));
    // The source's own patterns are not known yet, and may bring ignored files back.
    let source = Source::checkout(engine, bound, Filter::Ignore { patterns: "".into(), readable: true })?;
    let job = Job {
        kustomization: &Kustomization::nameless(),
        source: &source,
        directory: &directory,
        variables: None,
    };
    let rendered = renderer.run(&job, |_| Ok(())).map_err(|error| advise_on_root(renderer, error))?;
    let objects: Vec<&Node> = rendered.objects().iter().map(|object| object.node()).collect();
    let kustomizations = objects.iter().filter(|object| Kustomization::is(object));
    let kustomizations: Vec<_> =
        kustomizations.filter_map(|object| Kustomization::read(object, FLUX_SYSTEM).ok()).collect();

    let claims = claims(&kustomizations, &objects);
    let mut roots = told.as_deref().map_or_else(|| candidates(engine, &directory), |root| vec![root]);
    let bootstrap = kustomizations.iter().find(|kustomization| kustomization.id().name == FLUX_SYSTEM);
    let stated = bootstrap.and_then(|bootstrap| less(&directory, &bootstrap.path()));
    if let Some(root) = stated.filter(|root| roots.contains(root)) {
        roots = vec![root];
    }
    let mut owners: Vec<&Id> = claims.iter().map(|(id, _)| id).collect();
    owners.retain(|id| renderer.settings.local_sources.iter().all(|(other, _)| other != *id));
    let named = (mapped.first().map(|(id, _)| id.clone()))
        .or(bootstrap.and_then(Kustomization::source).map(|source| source.id))
        .or(owners.iter().find(|id| id.name == FLUX_SYSTEM).map(|&id| id.clone()));
    let guess = best_fit(engine, &claims, &named.as_ref().map_or(owners, |id| vec![id]), &roots);

    let root = guess.map_or(if roots.len() == 1 { roots[0] } else { bound }, |(_, root)| root).to_owned();
    let own = named.clone().or(guess.map(|(id, _)| id.clone()));
    let own = Some(own.unwrap_or_else(|| Id::new("GitRepository", FLUX_SYSTEM, FLUX_SYSTEM)));
    let applies_folder = |kustomization: &&Kustomization| {
        kustomization.source().map(|source| source.id) == own && root.join(kustomization.path()) == directory
    };
    let kustomization =
        kustomizations.iter().find(applies_folder).cloned().unwrap_or_else(Kustomization::nameless);
    Ok(Start { kustomization, own, root, directory })
}

/// A read that leaves the root may only mean that the root was inferred wrongly.
pub(super) fn advise_on_root(renderer: &Renderer, error: Diagnostic) -> Diagnostic {
    match renderer.settings.source_root.is_none() && error.message().contains(OUTSIDE_ROOT) {
        true => error.with_help("if the repository's root is another, pass `--source-root DIR`"),
        false => error,
    }
}

/// Each source that the objects read, with a path that they expect it to have.
fn claims(kustomizations: &[Kustomization], objects: &[&Node]) -> Vec<(Id, PathBuf)> {
    let mut claims: Vec<_> =
        kustomizations.iter().filter_map(|one| Some((one.source()?.id, one.path()))).collect();
    for (_, entry, sources) in objects.iter().flat_map(|object| generated_artifacts(object)) {
        for (alias, path) in
            entry.get("copy").map_or(&[][..], Node::items).iter().filter_map(copied_directory)
        {
            claims.extend(sources.iter().find(|(known, _)| known == alias).map(|(_, id)| (id.clone(), path)));
        }
    }
    claims.retain(|(id, _)| id.kind != "ExternalArtifact");
    claims
}

/// The source and the root under which the most paths exist, if any do. The earlier wins a tie.
fn best_fit<'a>(
    engine: &Engine,
    claims: &[(Id, PathBuf)],
    owners: &[&'a Id],
    roots: &[&'a Path],
) -> Option<(&'a Id, &'a Path)> {
    let mut fits = Vec::new();
    for &root in roots {
        let exists =
            |path: &Path| !path.as_os_str().is_empty() && engine.files().kind(&root.join(path)).is_ok();
        let found: Vec<&Id> = claims.iter().filter(|(_, path)| exists(path)).map(|(id, _)| id).collect();
        fits.extend(owners.iter().map(|&id| (found.iter().filter(|&&other| other == id).count(), id, root)));
    }
    fits.into_iter().filter(|fit| fit.0 > 0).min_by_key(|fit| Reverse(fit.0)).map(|(_, id, root)| (id, root))
}

fn told_root(renderer: &Renderer, directory: &Path) -> Result<Option<PathBuf>> {
    let Some(given) = &renderer.settings.source_root else { return Ok(None) };
    let root = real_directory(&renderer.engine, given)?;
    if directory.starts_with(&root) {
        return Ok(Some(root));
    }
    let shown = renderer.engine.display(directory);
    Err(Diagnostic::unplaced(format!("`{shown}` is outside the source's root, `{}`", given.display())))
}

/// The local sources that hold `directory`.
fn mapped_around(renderer: &Renderer, directory: &Path) -> Result<Vec<(Id, PathBuf)>> {
    let real = |(id, root): &(Id, PathBuf)| Ok((id.clone(), real_directory(&renderer.engine, root)?));
    let mut mapped: Vec<_> = renderer.settings.local_sources.iter().map(real).collect::<Result<_>>()?;
    mapped.retain(|(_, root)| directory.starts_with(root));
    Ok(mapped)
}

/// `directory` without its last components, if those are `path`.
fn less<'a>(directory: &'a Path, path: &Path) -> Option<&'a Path> {
    directory.ancestors().nth(path.components().count()).filter(|root| root.join(path) == directory)
}

fn holding<'a>(engine: &Engine, directory: &'a Path, name: &str) -> Option<&'a Path> {
    directory.ancestors().find(|above| engine.files().kind(&above.join(name)).is_ok())
}

fn git_root<'a>(engine: &Engine, directory: &'a Path) -> Option<&'a Path> {
    holding(engine, directory, ".git")
}

/// The current directory, if `directory` is in it.
fn here<'a>(engine: &Engine, directory: &'a Path) -> Option<&'a Path> {
    let here = engine.files().current_dir().ok()?;
    directory.ancestors().find(|above| *above == here)
}

/// How far the first look may read.
fn outer_bound<'a>(engine: &Engine, directory: &'a Path) -> &'a Path {
    git_root(engine, directory).unwrap_or_else(|| {
        let above_clusters =
            directory.ancestors().find(|above| above.ends_with(CLUSTERS)).and_then(Path::parent);
        let hints = [above_clusters, holding(engine, directory, ".sourceignore"), here(engine, directory)];
        hints.into_iter().flatten().min_by_key(|hint| hint.as_os_str().len()).unwrap_or(directory)
    })
}

/// The directories that may be the root, the likeliest first.
fn candidates<'a>(engine: &Engine, directory: &'a Path) -> Vec<&'a Path> {
    let git = git_root(engine, directory);
    let above = directory.ancestors().filter(|above| above.parent().is_some());
    let all = git.into_iter().chain(here(engine, directory)).chain(above);
    all.filter(|root| git.is_none_or(|git| root.starts_with(git))).collect()
}
