//! Which roots the directories that a user names stand for.

use std::fmt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_build::FileKind;
use krustomize_core::{Diagnostic, Result};
use krustomize_deps::{Dependency, find_top_level};
use krustomize_kustomization::FILE_NAMES;
use krustomize_yaml::Span;

use crate::renderer::Renderer;
use crate::root::{Root, Tool};

/// How many roots of a kind a message names.
const NAMED: usize = 5;

/// The roots that a search has found. It is shown as a phrase that counts them.
#[derive(Clone, Debug, Default)]
pub struct Found(pub(crate) Vec<Root>);

impl Found {
    /// Whether Flux or Argo CD deploys any of them.
    pub fn has_clusters(&self) -> bool {
        self.0.iter().any(Root::is_cluster)
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let other = if self.has_clusters() { "other kustomization" } else { "kustomization" };
        let mut phrases = Vec::new();
        for (tool, noun) in
            [(Tool::Flux, "Flux cluster"), (Tool::ArgoCd, "Argo CD root"), (Tool::Kustomize, other)]
        {
            let names: Vec<&str> = self.0.iter().filter(|root| root.tool() == tool).map(Root::name).collect();
            let (plural, more) =
                (if names.len() > 1 { "s" } else { "" }, if names.len() > NAMED { ", …" } else { "" });
            if !names.is_empty() {
                phrases.push(format!(
                    "{} {noun}{plural} ({}{more})",
                    names.len(),
                    names[..names.len().min(NAMED)].join(", ")
                ));
            }
        }
        f.write_str(&phrases.join(", "))
    }
}

/// The clusters at or below `directory`, and then every top-level kustomization, whether they deploy it or not.
pub(crate) fn candidates(renderer: &Renderer, directory: &Path) -> Result<Vec<Root>> {
    let (config, real) = (&renderer.checkout().config, renderer.real(directory));
    let engine = renderer.engine();
    engine.loader().locate_argument(directory).map_err(|error| error.placed(engine.sources()))?;
    let wants = |tool| renderer.settings().tool.is_none_or(|only| only == tool);
    let mut found: Vec<(Tool, PathBuf)> = Vec::new();
    if wants(Tool::Flux) {
        found.extend(flux_clusters(renderer, directory, &real)?.into_iter().map(|path| (Tool::Flux, path)));
    }
    if wants(Tool::ArgoCd) || wants(Tool::Kustomize) {
        let top_level = find_top_level(engine, directory)?;
        if wants(Tool::ArgoCd) {
            let roots = renderer.tools(directory).argocd.find_roots(directory, &top_level)?;
            found.extend(roots.into_iter().map(|path| (Tool::ArgoCd, path)));
        }
        found.extend(
            top_level.into_iter().map(|path| (Tool::Kustomize, path)).filter(|_| wants(Tool::Kustomize)),
        );
    }
    found.retain(|(_, path)| !config.excludes(&renderer.real(path)));
    for (tool, path) in config.targets.iter().filter(|(tool, _)| wants(*tool)) {
        found.extend(
            path.strip_prefix(&real).ok().map(|rest| (*tool, directory.iter().chain(rest).collect())),
        );
    }
    found.sort_by_key(|(tool, _)| *tool == Tool::Kustomize);
    let mut seen = HashSet::default();
    found.retain(|one| seen.insert(one.clone()));
    Ok(found.into_iter().map(|(tool, path)| Root::new(tool, path)).collect())
}

/// Flux Kustomizations lie in many directories that are no cluster, so it takes the whole repository to tell.
fn flux_clusters(renderer: &Renderer, directory: &Path, real: &Path) -> Result<Vec<PathBuf>> {
    let flux = renderer.tools(directory).flux;
    let here = flux.find_clusters(directory)?;
    if renderer.settings().tool.is_some() || here.iter().all(|cluster| renderer.real(cluster) != real) {
        return Ok(here);
    }
    let all = flux.find_clusters(renderer.checkout().root.as_deref().unwrap_or(real))?;
    let is_cluster = all.iter().any(|cluster| cluster == real)
        || (all.is_empty() && !has_kustomization(renderer, directory)?);
    Ok(here.into_iter().filter(|cluster| is_cluster || renderer.real(cluster) != real).collect())
}

/// The files that clusters read. A kustomization among them is no target of its own.
#[derive(Clone, Default)]
pub(crate) struct Deployed(pub(crate) HashSet<PathBuf>);

impl Deployed {
    pub(crate) fn add(&mut self, group: &Dependency) {
        self.0.extend(group.path().map(Path::to_owned));
        for part in group.parts() {
            self.add(part);
        }
    }

    /// Whether the kustomization in the real `directory` is only a part of a cluster.
    pub(crate) fn covers(&self, renderer: &Renderer, directory: &Path) -> bool {
        FILE_NAMES.iter().any(|name| self.0.contains(&directory.join(name)))
            && !renderer.checkout().config.targets.contains(&(Tool::Kustomize, directory.to_owned()))
    }
}

/// `roots` with each given once, and without the kustomizations that the clusters among them deploy.
pub(crate) fn distinct_roots(renderer: &Renderer, mut roots: Vec<Root>) -> Vec<Root> {
    let mut seen = HashSet::default();
    roots.retain(|root| seen.insert((root.tool(), renderer.real(root.directory()))));
    if !roots.iter().all(Root::is_cluster) {
        let mut deployed = Deployed::default();
        for cluster in roots.iter().filter(|root| root.is_cluster()) {
            deployed.add(&renderer.files_of(cluster, &renderer.plan(cluster)));
        }
        roots
            .retain(|root| root.is_cluster() || !deployed.covers(renderer, &renderer.real(root.directory())));
    }
    roots
}

/// The error for a `directory` in which nothing was found. `place` ends its message.
pub(crate) fn nothing_found(renderer: &Renderer, directory: &Path, place: &str) -> Diagnostic {
    let missing = |what| {
        Diagnostic::unplaced(format!("there is no {what} in or below `{}`{place}", directory.display()))
    };
    match renderer.settings().tool {
        Some(Tool::Flux) => missing("Flux cluster").with_help(
            "give the folder that Flux starts from, or name it under `targets` in `krustomize.toml`",
        ),
        Some(Tool::ArgoCd) => {
            missing("Argo CD Application").with_help("give the folder that holds the Applications")
        }
        Some(Tool::Kustomize) | None => missing("kustomization"),
    }
}

/// The roots at or below `paths`, and an error for each path that has none. A mistyped path in CI would
/// otherwise pass for ever.
pub(crate) fn roots_to_check(renderer: &Renderer, paths: &[PathBuf]) -> (Vec<Root>, Vec<Diagnostic>) {
    let (mut roots, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let error = |problem| Diagnostic::unplaced(format!("`{}` {problem}", path.display()));
        if matches!(kind(renderer, path), Some(FileKind::File(_))) {
            errors.push(
                error("is a file, not a directory")
                    .with_help("give the directory of a kustomization, or one above it"),
            );
            continue;
        }
        match candidates(renderer, path) {
            Ok(found) if !found.is_empty() => roots.extend(found),
            Ok(_) if renderer.settings().tool.is_some() => errors.push(nothing_found(renderer, path, "")),
            Ok(_) => errors.push(
                error("has no kustomization to build")
                    .with_help("a component is checked through the overlays that use it"),
            ),
            Err(error) => errors.push(error),
        }
    }
    (distinct_roots(renderer, roots), errors)
}

/// The roots at or below `directories`. Unless `always_search`, one that has a kustomization stands for just that.
pub(crate) fn roots_to_list(
    renderer: &Renderer,
    directories: &[PathBuf],
    always_search: bool,
) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    let may_be_plain = matches!(renderer.settings().tool, None | Some(Tool::Kustomize));
    for directory in directories {
        if may_be_plain && !always_search && has_kustomization(renderer, directory)? {
            roots.push(root_in(renderer, directory)?);
            continue;
        }
        let found = candidates(renderer, directory)?;
        if found.is_empty() {
            return Err(nothing_found(renderer, directory, ""));
        }
        roots.extend(found);
    }
    Ok(distinct_roots(renderer, roots))
}

/// The one root that `directory` stands for: its own, or else the only cluster below it.
pub(crate) fn root_in(renderer: &Renderer, directory: &Path) -> Result<Root> {
    if let Some(tool) = renderer.settings().tool {
        return Ok(Root::new(tool, directory));
    }
    // Building it will say what is wrong with a directory that cannot be searched. It may be a URL, too.
    let mut clusters = candidates(renderer, directory).unwrap_or_default();
    clusters.retain(Root::is_cluster);
    if let Some(own) = clusters.iter().find(|root| root.directory() == directory) {
        return Ok(own.clone());
    }
    if clusters.is_empty() || has_kustomization(renderer, directory)? {
        return Ok(Root::new(Tool::Kustomize, directory));
    }
    match <[Root; 1]>::try_from(clusters) {
        Ok([only]) => Ok(only),
        Err(clusters) => {
            Err(Diagnostic::unplaced(format!("`{}` holds {}", directory.display(), Found(clusters)))
                .with_help("give the directory of one"))
        }
    }
}

/// A broken kustomization counts too.
pub(crate) fn has_kustomization(renderer: &Renderer, directory: &Path) -> Result<bool> {
    match renderer.engine().draft(directory, Span::NONE) {
        Ok(draft) => Ok(draft.document.is_some()),
        Err(_) if kind(renderer, directory) == Some(FileKind::Directory) => Ok(true),
        Err(error) => Err(error),
    }
}

fn kind(renderer: &Renderer, path: &Path) -> Option<FileKind> {
    Some(renderer.engine().loader().locate_argument(path).ok()?.kind)
}
