//! Which files the targets read, and which roots a change reaches.

use std::path::PathBuf;

use krustomize_core::{Code, Diagnostic, Result};
use krustomize_deps::Dependencies;

use crate::find::roots_to_list;
use crate::root::Root;
use crate::workspace::Workspace;

/// What some roots read.
#[non_exhaustive]
pub struct Listing<'w> {
    /// The roots, and below them their files.
    pub dependencies: Dependencies<'w>,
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
    let mut skipped = Vec::new();
    let dependencies = workspace.renderer().dependencies(roots, |root| {
        let rendering = workspace.render(root)?;
        let mut warnings = rendering.diagnostics();
        warnings.retain(|warning| warning.code() == Some(Code::FluxSource));
        skipped.push(warnings);
        Ok(rendering)
    });
    Listing { dependencies, skipped }
}
