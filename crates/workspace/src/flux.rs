//! One Flux Kustomization of a cluster.

use std::path::Path;

use foldhash::HashSet;
use krustomize_core::{Diagnostic, Result};

use crate::find::{Found, candidates, nothing_found};
use crate::rendering::Rendering;
use crate::workspace::Workspace;

/// A Flux Kustomization to render.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// Its namespace.
    pub namespace: &'a str,
    /// Its name.
    pub name: &'a str,
    /// Whether the Kustomizations that it leads to follow.
    pub recursive: bool,
}

/// Renders the Kustomization as it is written in `file`, from `directory` instead of its `spec.path`.
pub fn from_file(workspace: &Workspace, wanted: Wanted, file: &Path, directory: &Path) -> Result<Rendering> {
    let tools = workspace.renderer().tools(directory);
    let kustomization = tools.flux.find(file, wanted.namespace, wanted.name)?;
    let mut rendering =
        tools.with_releases(wanted.name, tools.flux.local(kustomization, directory, wanted.recursive)?);
    workspace.renderer().finish(directory, &mut rendering, |_| true);
    Ok(rendering)
}

/// Renders the Kustomization as its cluster has it, with what its parents patch and substitute. Exactly one of the
/// clusters at or below `directory` must have it.
pub fn from_cluster(workspace: &Workspace, wanted: Wanted, directory: &Path) -> Result<Rendering> {
    let renderer = workspace.renderer();
    let (mut holders, mut names) = (Vec::new(), Vec::new());
    let clusters = candidates(renderer, directory)?;
    if clusters.is_empty() {
        return Err(nothing_found(renderer, directory, ""));
    }
    let full_name = format!("{}/{}", wanted.namespace, wanted.name);
    for root in clusters {
        let cluster = renderer.tools(root.directory()).flux.cluster(root.directory())?;
        names.extend(cluster.units().iter().map(|unit| unit.name()));
        if cluster.units().iter().any(|unit| unit.name() == full_name) {
            holders.push((root, cluster));
        }
    }
    let (root, mut cluster) = match <[_; 1]>::try_from(holders) {
        Ok([only]) => only,
        Err(holders) if holders.is_empty() => {
            let error = Diagnostic::unplaced(format!("no cluster has a Flux Kustomization {full_name}"));
            let namesake = names.iter().find_map(|name| name.strip_suffix(wanted.name)?.strip_suffix('/'));
            return Err(match namesake {
                Some(namespace) => error.with_help(format!("there is one in the namespace `{namespace}`")),
                None => error.suggest(&full_name, names.iter().map(String::as_str)),
            });
        }
        Err(holders) => {
            let found = Found(holders.into_iter().map(|(root, _)| root).collect());
            let error = Diagnostic::unplaced(format!("{full_name} is in {found}"));
            return Err(error.with_help("name one of them").needs(krustomize_core::Setting::FluxCluster));
        }
    };
    // A parent comes before the Kustomizations that it applies.
    let mut kept = HashSet::from_iter([full_name]);
    for unit in cluster.units().iter().filter(|_| wanted.recursive) {
        if unit.parent().is_some_and(|parent| kept.contains(parent)) {
            kept.insert(unit.name());
        }
    }
    let mut releases = renderer.tools(root.directory()).flux.releases(&cluster);
    releases.retain(|release| kept.contains(&release.owner));
    cluster.retain(|unit| kept.contains(&unit.name()));
    let mut rendering =
        Rendering::of_flux(root.name(), cluster, releases, workspace.settings().charts.is_some());
    renderer.finish(root.directory(), &mut rendering, |_| true);
    Ok(rendering)
}
