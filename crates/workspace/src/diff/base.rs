//! Compares the working tree with a commit, in each root that the change reaches.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_build::{Disk, FileSystem};
use krustomize_core::{Diagnostic, Result};
use krustomize_output::cannot_write;

use super::compare::{Diff, OldSide, masking};
use super::export::Export;
use super::git::Repository;
use super::pairs::SearchPath;
use super::sides::Sides;
use crate::paths::resolve;
use crate::root::Tool;
use crate::workspace::Workspace;

/// The commit to compare with.
#[derive(Clone, Copy, Debug)]
pub struct Base<'r> {
    /// A branch, a tag or anything else that git resolves to a commit.
    pub reference: &'r str,
    /// Take the commit at which HEAD left `reference`, as a pull request does.
    pub merge_base: bool,
    /// Also render the kustomizations that name no changed file.
    pub all: bool,
    /// What the user calls this setting, for messages.
    pub setting: &'static str,
}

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
    let here = workspace.files().current_dir().and_then(|here| here.canonicalize());
    let here =
        here.map_err(|error| Diagnostic::unplaced(format!("cannot find the current directory: {error}")))?;
    let search_path = |given| SearchPath { given, real: resolve(&Disk, &here.join(given)) };
    let mut paths: Vec<SearchPath> = paths.iter().map(|given| search_path(given.as_path())).collect();
    if paths.is_empty() {
        paths.push(search_path(Path::new(".")));
    }

    let start = paths[0].real.ancestors().find(|path| path.is_dir()).unwrap_or(&here);
    let repository = Repository::around(start, base.setting)?;
    if let Some(outside) = paths.iter().find(|path| !path.real.starts_with(&repository.root)) {
        return Err(Diagnostic::unplaced(format!(
            "`{}` is not in the same repository",
            outside.given.display()
        )));
    }
    let mut commit = repository.resolve(base.reference)?;
    if base.merge_base {
        commit = repository.merge_base(&commit)?;
    }
    let mut changed = HashSet::from_iter(repository.changed_since(&commit)?);
    changed.extend(workspace.files().unsaved().keys().cloned());
    let export = Export::new(&repository, &commit, &here)?;
    if workspace.settings().tool == Tool::Flux {
        // A source's root is inferred from where `.git` is, so both sides need one.
        let marker = export.copy_of(&repository.root).join(".git");
        std::fs::create_dir_all(&marker).map_err(cannot_write(&marker))?;
    }

    let mut sides = Sides::new(workspace, &export, &here, changed, masking(settings));
    let mut diff = Diff::new(settings, OldSide::Commit(base.reference.to_owned()));
    for mut pairs in sides.search().batches(&paths)? {
        if !base.all {
            sides.retain_reached(&mut pairs, &mut diff);
        }
        sides.compare(&pairs, &mut diff)?;
    }
    diff.renderers = sides.into_renderers();
    Ok(diff)
}
