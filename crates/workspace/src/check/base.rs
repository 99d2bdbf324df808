//! Reports only what a change brings.

use std::path::{Path, PathBuf};

use krustomize_check::Report;
use krustomize_core::{Result, path};

use super::{Checked, check};
use crate::find::Found;
use crate::policy::Policy;
use crate::renderer::Renderer;
use crate::sides::{Base, Sides};
use crate::workspace::Workspace;

/// The same as [`run`](super::run), but without the findings that the files had at `base` too.
///
/// The workspace's files must be those on disk.
pub fn since(
    workspace: &Workspace,
    base: Base,
    paths: &[PathBuf],
    policy: &Policy,
) -> Result<(Found, Report)> {
    let sides = Sides::new(workspace, base, paths)?;
    let relative =
        |real: &Path| Some(path::relative(&sides.here, real)).filter(|path| !path.as_os_str().is_empty());
    // Both sides are seen from their own copy of the current directory, so a relative path means the same in each.
    let paths: Vec<PathBuf> =
        sides.paths.iter().map(|path| relative(&path.real).unwrap_or_else(|| ".".into())).collect();
    let new = Renderer::new(sides.new.0.clone(), &sides.new.1);
    let Checked { found, mut report, reads } = check(&new, &paths, policy)?;

    let mut earlier = Report::default();
    if !report.findings().is_empty() {
        sides.export.copy_untracked(reads.files.iter().map(PathBuf::as_path), &sides.changed)?;
        // If the commit cannot be checked at all, every finding is new.
        if let Ok(old) = check(&Renderer::new(sides.old.0.clone(), &sides.old.1), &paths, policy) {
            earlier = old.report;
        }
    }
    report.keep_new(&earlier, |file| new.engine().files().kind(&new.real(file.as_ref())).is_err());
    Ok((found, report))
}
