//! Compares the working tree, or a second commit, with a commit, in each root that the change reaches.

use std::path::PathBuf;

use krustomize_core::Result;

use super::change::Change;
use super::result::{Diff, OldSide, masking};
use crate::sides::{Base, Sides};
use crate::workspace::Workspace;

/// Compares the roots at or below `paths`, or the current directory, with how they were at `base`.
///
/// The workspace's files must be those on disk. The commit is checked out into a
/// [temporary directory](krustomize_output::TemporaryDirectory), which is gone when this returns.
pub fn since(
    workspace: &Workspace,
    base: Base,
    paths: &[PathBuf],
    settings: krustomize_diff::Settings,
) -> Result<Diff> {
    let sides = Sides::new(workspace, base, paths)?;
    let mut diff = Diff::new(settings, OldSide::Commit(sides.old_name.to_owned()));
    let change = Change::new(sides.old, sides.new, masking(settings), &sides.export, sides.changed);
    change.compare(&sides.paths, base.all, &mut diff)?;
    Ok(diff)
}
