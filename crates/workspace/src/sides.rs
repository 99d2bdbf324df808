//! The two states of a repository that a change lies between.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_build::{Disk, Engine, FileSystem, Options};
use krustomize_core::{Diagnostic, Result};

use crate::checkout::Checkout;
use crate::export::Export;
use crate::files::Overlay;
use crate::git::{Commit, Repository};
use crate::paths::resolve;
use crate::settings::Settings;
use crate::workspace::Workspace;

/// The commit to compare with.
#[derive(Clone, Copy, Debug)]
pub struct Base<'r> {
    /// A branch, a tag or anything else that git resolves to a commit. `A..B` compares two commits, and
    /// `A...B` compares `B` with the commit at which it left `A`.
    pub reference: &'r str,
    /// Take the commit at which HEAD left `reference`, as a pull request does.
    pub merge_base: bool,
    /// Also render the targets that name no changed file.
    pub all: bool,
    /// What the user calls this setting, for messages.
    pub setting: &'static str,
}

/// A directory to look for roots in.
pub(crate) struct SearchPath<'p> {
    pub(crate) given: &'p Path,
    /// Absolute, with its links resolved.
    pub(crate) real: PathBuf,
}

/// A commit, and the working tree or a second commit. The commits' files are gone when it is dropped.
pub(crate) struct Sides<'a> {
    /// What the user calls the old commit.
    pub(crate) old_name: &'a str,
    pub(crate) old: (Overlay, Settings),
    pub(crate) new: (Overlay, Settings),
    /// The old commit's files.
    pub(crate) export: Export,
    /// The real paths, on the new side, of the files that differ.
    pub(crate) changed: HashSet<PathBuf>,
    pub(crate) paths: Vec<SearchPath<'a>>,
    /// The current directory on the new side.
    pub(crate) here: PathBuf,
    _second_commit: Option<Export>,
}

impl<'a> Sides<'a> {
    /// The sides of the repository that holds `paths`, or else the current directory.
    pub(crate) fn new(workspace: &Workspace, base: Base<'a>, paths: &'a [PathBuf]) -> Result<Self> {
        let here = workspace.files().current_dir().and_then(|here| here.canonicalize());
        let here = here
            .map_err(|error| Diagnostic::unplaced(format!("cannot find the current directory: {error}")))?;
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
        let (old_name, old, new) = commits(&repository, base)?;
        let mut new_settings = workspace.settings().clone();
        // Both sides take these from the working tree.
        for path in &mut new_settings.options.crds {
            *path = here.join(&path);
        }

        // A second commit stands in for the working tree from here on.
        let stand_in =
            new.as_ref().map(|new| Export::new(&repository, new, &repository.root, &here)).transpose()?;
        let place =
            |path: &Path| stand_in.as_ref().map_or_else(|| path.to_owned(), |export| export.copy_of(path));
        let changed: HashSet<PathBuf> = match &new {
            Some(new) => repository.changed_between(&old, new)?.iter().map(|path| place(path)).collect(),
            None => repository
                .changed_since(&old)?
                .into_iter()
                .chain(workspace.files().unsaved().keys().cloned())
                .collect(),
        };
        for path in &mut paths {
            path.real = place(&path.real);
        }
        let mut new_files = workspace.files().clone();
        if let Some(export) = &stand_in {
            (new_files, new_settings) = (Overlay::new(export.files()), export.settings(&new_settings));
        }
        let export = Export::new(&repository, &old, &place(&repository.root), &place(&here))?;
        let (old_files, mut old_settings) = (Overlay::new(export.files()), export.settings(&new_settings));

        let remotes = repository.remotes();
        let checkout = |files: &Overlay, start: &Path| {
            Checkout::around(&Engine::new(files.clone(), Options::default()), start, |_| remotes.clone())
                .map(Arc::new)
        };
        new_settings.checkout = checkout(&new_files, &paths[0].real)?;
        // The change may be the one that mends the commit's own settings.
        let old_start = export.copy_of(&paths[0].real);
        old_settings.checkout = checkout(&old_files, &old_start).unwrap_or_else(|_| {
            let root = export.copy_of(&place(&repository.root));
            Arc::new(Checkout {
                top: root.clone(),
                root: Some(root),
                remotes: remotes.clone(),
                ..Checkout::default()
            })
        });

        let (old, new, here) = ((old_files, old_settings), (new_files, new_settings), place(&here));
        Ok(Self { old_name, old, new, export, changed, paths, here, _second_commit: stand_in })
    }
}

/// What the user calls the old commit, that commit, and the new one unless it is the working tree.
fn commits<'r>(repository: &Repository, base: Base<'r>) -> Result<(&'r str, Commit, Option<Commit>)> {
    let or_head = |name: &'r str| if name.is_empty() { "HEAD" } else { name };
    let (old_name, new_name, from_fork) = match base.reference.split_once("..") {
        Some((old, new)) => (or_head(old), Some(or_head(new.trim_start_matches('.'))), new.starts_with('.')),
        None => (base.reference, None, false),
    };
    let mut old = repository.resolve(old_name)?;
    let new = new_name.map(|name| repository.resolve(name)).transpose()?;
    if base.merge_base || from_fork {
        old = repository.merge_base(&old, new.as_ref())?;
    }
    Ok((old_name, old, new))
}
