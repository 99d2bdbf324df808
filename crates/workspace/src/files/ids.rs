//! Stable ids for paths.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

/// A path in a [`Workspace`](crate::Workspace). It stays the same when the file is changed, deleted or made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(usize);

/// What has happened to the files of a workspace.
#[derive(Default)]
pub(crate) struct Changes {
    /// The files whose content has changed.
    pub(crate) contents: HashSet<FileId>,
    /// Whether a file, a directory or a link may have come or gone.
    pub(crate) layout: bool,
}

/// Grows with the number of different paths, however often each changes.
#[derive(Default)]
pub(crate) struct FileIds {
    ids: BTreeMap<PathBuf, FileId>,
    paths: Vec<PathBuf>,
}

impl FileIds {
    pub(crate) fn get(&self, path: &Path) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub(crate) fn id(&mut self, path: PathBuf) -> FileId {
        *self.ids.entry(path).or_insert_with_key(|path| {
            self.paths.push(path.clone());
            FileId(self.paths.len() - 1)
        })
    }

    pub(crate) fn path(&self, file: FileId) -> Option<&Path> {
        self.paths.get(file.0).map(PathBuf::as_path)
    }

    /// The known files at or below `path`.
    pub(crate) fn within(&self, path: &Path) -> impl Iterator<Item = FileId> {
        let from = self.ids.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from.take_while(move |(known, _)| known.starts_with(path)).map(|(_, id)| *id)
    }
}
