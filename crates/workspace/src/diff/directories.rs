//! Compares the roots in two directories.

use std::path::Path;

use krustomize_core::Result;
use krustomize_diff::{Format, Settings};

use super::compare::{Reached, compare_root, finish_changed};
use super::result::{Diff, OldSide, masking};
use super::side::{Side, View};
use crate::find::has_kustomization;
use crate::root::{Root, Tool};
use crate::workspace::Workspace;

/// Compares the roots in `old` and `new`, for a report in `format`. It fails if either cannot be rendered.
pub fn directories(
    workspace: &Workspace,
    old: &Path,
    new: &Path,
    settings: Settings,
    format: Format,
) -> Result<Diff> {
    let side = &Side::new(workspace.files().clone(), workspace.settings(), masking(settings));
    let is_plain = |directory| {
        workspace.settings().tool.is_none() && has_kustomization(&side.renderer, directory).unwrap_or(true)
    };
    let roots = match is_plain(old) && is_plain(new) {
        true => [old, new].map(|directory| Root::new(Tool::Kustomize, directory)),
        false => [workspace.root(old)?, workspace.root(new)?],
    };
    let is_cluster = roots.iter().any(Root::is_cluster);
    // A unified diff puts the name into paths.
    let name = if is_cluster || format == Format::Unified {
        new.display().to_string()
    } else {
        format!("{} → {}", old.display(), new.display())
    };
    let [old_root, new_root] = &roots.map(|root| root.named(&name));
    let (mut before, mut after) = (side.renderer.plan(old_root)?, side.renderer.plan(new_root)?);
    finish_changed([Some((side, old_root, &mut before)), Some((side, new_root, &mut after))], false);

    let mut diff = Diff::new(settings, OldSide::Directory(old.to_owned()));
    let view = |root, rendering| Some(Ok(View { side, root, rendering }));
    compare_root(&mut diff, &name, view(old_root, &before), view(new_root, &after), &Reached::All);
    if is_cluster {
        diff.add_new_warnings([&before], [&after]);
    } else {
        diff.add_warnings([before.diagnostics(), after.diagnostics()].concat());
    }
    Ok(diff)
}
