//! Compares the roots in two directories.

use std::path::Path;

use krustomize_core::Result;
use krustomize_diff::{Format, Settings};

use super::compare::{Diff, OldSide, masking};
use crate::workspace::Workspace;

/// Compares the roots in `old` and `new`, for a report in `format`. It fails if either cannot be rendered.
pub fn directories(
    workspace: &Workspace,
    old: &Path,
    new: &Path,
    settings: Settings,
    format: Format,
) -> Result<Diff> {
    let renderer = workspace.renderer().with_masking(masking(settings));
    let is_cluster = workspace.root(new).is_cluster();
    // A unified diff puts the name into paths.
    let name = if is_cluster || format == Format::Unified {
        new.display().to_string()
    } else {
        format!("{} → {}", old.display(), new.display())
    };
    let (old_root, new_root) = (workspace.root(old).named(&name), workspace.root(new).named(&name));
    let (before, after) = (renderer.render(&old_root)?, renderer.render(&new_root)?);

    let mut diff = Diff::new(settings, OldSide::Directory(old.to_owned()));
    diff.compare_targets(&new_root, Some(&before), Some(&after));
    if is_cluster {
        diff.add_new_warnings([&before], [&after]);
    } else {
        diff.add_warnings([before.diagnostics(), after.diagnostics()].concat());
    }
    Ok(diff)
}
