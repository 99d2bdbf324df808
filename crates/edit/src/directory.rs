//! The directory of the kustomization. Everything that an edit reads is read through it.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{FileKind, FileSystem};
use krustomize_kustomization::FILE_NAMES;

use crate::{Diagnostic, Result};

/// A directory of a [`FileSystem`]. Its methods take paths that start from it.
#[derive(Clone)]
pub(crate) struct Directory {
    pub(crate) files: Arc<dyn FileSystem>,
    pub(crate) path: PathBuf,
}

impl Directory {
    pub(crate) fn new(files: impl FileSystem + 'static, path: &Path) -> Self {
        Self { files: Arc::new(files), path: path.to_owned() }
    }

    pub(crate) fn subdirectory(&self, path: impl AsRef<Path>) -> Self {
        Self { files: Arc::clone(&self.files), path: self.path.join(path) }
    }

    /// What `path` names, without following a link.
    pub(crate) fn kind(&self, path: impl AsRef<Path>) -> Option<FileKind> {
        self.files.kind(&self.path.join(path)).ok()
    }

    /// What `path` leads to, following links.
    pub(crate) fn target_kind(&self, path: impl AsRef<Path>) -> Option<FileKind> {
        match self.kind(&path)? {
            FileKind::Symlink => self.files.kind(&self.files.canonicalize(&self.path.join(path)).ok()?).ok(),
            kind => Some(kind),
        }
    }

    /// Whether `path` leads to something. A broken link does not.
    pub(crate) fn contains(&self, path: impl AsRef<Path>) -> bool {
        self.target_kind(path).is_some()
    }

    /// The names of its kustomization files.
    pub(crate) fn kustomizations(&self) -> Vec<&'static str> {
        FILE_NAMES.into_iter().filter(|name| self.contains(name)).collect()
    }

    /// The names in it, sorted. Those that are not Unicode cannot be written in YAML, and are left out.
    pub(crate) fn names(&self) -> Result<Vec<String>> {
        let names = self.files.read_dir(&self.path).map_err(|error| io_error("list", &self.path, &error))?;
        let mut names: Vec<_> = names.into_iter().filter_map(|name| name.into_string().ok()).collect();
        names.sort_unstable();
        Ok(names)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let (path, mut bytes) = (self.path.join(name), Vec::new());
        let read = self.files.open(&path).and_then(|mut file| file.read_to_end(&mut bytes));
        read.map_err(|error| io_error("read", &path, &error))?;
        Ok(bytes)
    }
}

impl fmt::Debug for Directory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

pub(crate) fn io_error(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let shown = path.strip_prefix(".").ok().filter(|rest| *rest != "").unwrap_or(path);
    Diagnostic::unplaced(format!("cannot {action} `{}`: {error}", shown.display()))
}
