//! Which files the targets read, and which roots a change reaches.

use std::path::PathBuf;

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_deps::Dependencies;

use crate::find::{Found, roots_to_list};
use crate::root::{Root, Tool};
use crate::workspace::Workspace;

/// What some roots read.
#[non_exhaustive]
pub struct Listing<'w> {
    /// The roots, and below them their files.
    pub dependencies: Dependencies<'w>,
    /// The roots that were found.
    pub found: Found,
    /// For each cluster, a warning for each target whose source is not available, and whose files are unknown.
    pub skipped: Vec<Vec<Diagnostic>>,
}

/// What the roots in `directories` read. A directory that is no root stands for those below it.
pub fn list<'w>(workspace: &'w Workspace, directories: &[PathBuf]) -> Result<Listing<'w>> {
    Ok(listing(workspace, &roots_to_list(workspace.renderer(), directories, false)?))
}

/// The same for those of the roots at or below `directories` that a change to any of `changed` may alter.
///
/// The paths may be new or deleted. The [problems](Dependencies::problems) are those of all the roots.
pub fn affected<'w>(
    workspace: &'w Workspace,
    directories: &[PathBuf],
    changed: &[PathBuf],
) -> Result<Listing<'w>> {
    let mut listing = listing(workspace, &roots_to_list(workspace.renderer(), directories, true)?);
    listing.dependencies.retain_affected(changed);
    Ok(listing)
}

fn listing<'w>(workspace: &'w Workspace, roots: &[Root]) -> Listing<'w> {
    let renderer = workspace.renderer();
    let kustomizations = roots.iter().filter(|root| !root.is_cluster());
    let mut dependencies = Dependencies::of(renderer.engine(), kustomizations.map(Root::directory));
    let mut skipped = Vec::new();
    for root in roots.iter().filter(|root| root.is_cluster()) {
        let rendering = renderer.plan(root);
        let errors = rendering.as_ref().map_or_else(Diagnostic::all, |rendering| rendering.errors());
        dependencies.add_group(renderer.files_of(root, &rendering), errors);
        if let Ok(rendering) = rendering {
            let mut warnings = rendering.diagnostics();
            warnings.retain(|warning| warning.code() == Some(Code::FluxSource));
            warnings.extend(
                rendering
                    .not_rendered()
                    .map(|(_, reason)| reason.clone())
                    .filter(|_| root.tool() == Tool::ArgoCd),
            );
            skipped.push(warnings);
        }
    }
    Listing { dependencies, found: Found(roots.to_vec()), skipped }
}
