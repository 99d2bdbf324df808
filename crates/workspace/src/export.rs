//! A commit's files in a temporary directory. They are on disk because Helm and plugins read them too.

use std::path::{Component, Path, PathBuf};
use std::{env, fs};

use foldhash::HashSet;
use krustomize_build::{Disk, FileSystem};
use krustomize_core::Result;
use krustomize_output::{TemporaryDirectory, cannot_write};

use crate::git::{Commit, Repository};
use crate::paths::resolve;
use crate::settings::Settings;

/// The copy lies as deep below `top` as the repository does below `/`, so no `..` leads out of it.
pub(crate) struct Export {
    top: PathBuf,
    current_dir: PathBuf,
    directory: TemporaryDirectory,
}

impl Export {
    /// A copy of `commit`, as if the repository lay in `root`.
    pub(crate) fn new(
        repository: &Repository,
        commit: &Commit,
        root: &Path,
        current_dir: &Path,
    ) -> Result<Self> {
        // A checkout filter may decrypt secrets.
        let directory = TemporaryDirectory::private().map_err(cannot_write(&env::temp_dir()))?;
        let scratch = directory.path().canonicalize().map_err(cannot_write(directory.path()))?;
        let export = Self { top: scratch.join("files"), current_dir: current_dir.into(), directory };
        export.directory.write(|| {
            repository.export(commit, &export.copy_of(root), &scratch.join("index"))?;
            // A source's root is inferred from where `.git` is, so both sides need one.
            let marker = export.copy_of(root).join(".git");
            fs::create_dir_all(&marker).map_err(cannot_write(&marker))?;
            let start = export.copy_of(current_dir);
            fs::create_dir_all(&start).map_err(cannot_write(&start))
        })?;
        Ok(export)
    }

    /// The place here of an absolute path of the machine.
    pub(crate) fn copy_of(&self, path: &Path) -> PathBuf {
        let names = path.components().filter(|component| matches!(component, Component::Normal(_)));
        self.top.components().chain(names).collect()
    }

    /// The path of the machine that `copy` stands for.
    pub(crate) fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(self.current_dir.ancestors().last()?.join(copy.strip_prefix(&self.top).ok()?))
    }

    /// Whether `file` is neither in the commit nor among the changes since, as one that git ignores is not.
    pub(crate) fn is_unknown_to_git(&self, file: &Path, changed: &HashSet<PathBuf>) -> bool {
        self.copy_of(file).symlink_metadata().is_err()
            && file.is_file()
            && !file.ancestors().any(|above| changed.contains(above))
    }

    /// Copies in those of `files` that git knows nothing of, such as an ignored `.env`. They count as
    /// unchanged. Says whether there were any.
    pub(crate) fn copy_untracked<'p>(
        &self,
        files: impl Iterator<Item = &'p Path>,
        changed: &HashSet<PathBuf>,
    ) -> Result<bool> {
        let mut any = false;
        for file in files {
            let copy = self.copy_of(file);
            // A link of the commit's could lead the copy anywhere.
            let is_direct = || !copy.ancestors().any(Path::is_symlink);
            if self.is_unknown_to_git(file, changed) && is_direct() {
                let made = copy.parent().map_or(Ok(()), fs::create_dir_all);
                made.and_then(|()| fs::copy(file, &copy)).map_err(cannot_write(&copy))?;
                any = true;
            }
        }
        Ok(any)
    }

    /// `settings` for these files. What the commit does not hold counts as unchanged.
    pub(crate) fn settings(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        // These files are gone before anyone could ask for them again.
        settings.options.parsed_files = None;
        let flux = &mut settings.flux;
        let sources = flux.local_sources.iter_mut().map(|(_, directory)| directory);
        let repositories = settings.repositories.iter_mut().map(|(_, directory)| directory);
        for path in sources.chain(repositories).chain(&mut flux.variable_files).chain(&mut flux.source_root) {
            let real = resolve(&Disk, &self.current_dir.join(&path));
            let copy = self.copy_of(&real);
            *path = if copy.exists() { copy } else { real };
        }
        settings
    }

    /// The files, seen from the copy of the current directory, so that messages give the usual paths.
    pub(crate) fn files(&self) -> impl FileSystem + 'static {
        Disk::seen_from(self.copy_of(&self.current_dir))
    }
}
