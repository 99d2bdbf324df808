//! Unsaved text, laid over the saved files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{FileKind, FileSystem};

use crate::paths::resolve;

/// The saved files, with unsaved text in place of some. A file that was never saved exists too, and so do the
/// directories above it.
#[derive(Clone)]
pub(crate) struct Overlay {
    saved: Arc<dyn FileSystem>,
    /// By real path, so that the text is found through any link to its file.
    unsaved: Arc<BTreeMap<PathBuf, Arc<[u8]>>>,
}

impl Overlay {
    pub(crate) fn new(saved: impl FileSystem + 'static) -> Self {
        Self { saved: Arc::new(saved), unsaved: Arc::default() }
    }

    /// The same saved files, under `texts` and no others.
    pub(crate) fn with_unsaved<'t>(&self, texts: impl Iterator<Item = (&'t Path, &'t Arc<[u8]>)>) -> Self {
        let unsaved = texts.map(|(path, text)| (self.real_path(path), Arc::clone(text))).collect();
        Self { saved: Arc::clone(&self.saved), unsaved: Arc::new(unsaved) }
    }

    /// The same files, with `texts` at their real paths over the unsaved ones.
    pub(crate) fn with_more(&self, texts: impl IntoIterator<Item = (PathBuf, Arc<[u8]>)>) -> Self {
        let mut more = self.clone();
        Arc::make_mut(&mut more.unsaved).extend(texts);
        more
    }

    pub(crate) fn unsaved(&self) -> &BTreeMap<PathBuf, Arc<[u8]>> {
        &self.unsaved
    }

    pub(crate) fn real_path(&self, path: &Path) -> PathBuf {
        resolve(&*self.saved, path)
    }

    /// The paths from the real `directory` to the unsaved files below it.
    fn unsaved_below<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = &'a Path> {
        let after = self.unsaved.range::<Path, _>((Bound::Excluded(directory), Bound::Unbounded));
        after.map_while(move |(path, _)| path.strip_prefix(directory).ok())
    }

    fn has_unsaved_below(&self, directory: &Path) -> bool {
        self.unsaved_below(directory).next().is_some()
    }
}

impl FileSystem for Overlay {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.saved.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let saved = self.saved.kind(path);
        if self.unsaved.is_empty() || matches!(saved, Ok(FileKind::Directory | FileKind::Symlink)) {
            return saved;
        }
        let real = self.real_path(path);
        match self.unsaved.get(&real) {
            Some(text) => Ok(FileKind::File(text.len() as u64)),
            None if saved.is_err() && self.has_unsaved_below(&real) => Ok(FileKind::Directory),
            None => saved,
        }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        let saved = self.saved.canonicalize(path);
        if self.unsaved.is_empty() || saved.is_ok() {
            return saved;
        }
        let real = self.real_path(path);
        if self.unsaved.contains_key(&real) || self.has_unsaved_below(&real) { Ok(real) } else { saved }
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        if !self.unsaved.is_empty()
            && let Some(text) = self.unsaved.get(&self.real_path(path))
        {
            return Ok(Box::new(&text[..]));
        }
        self.saved.open(path)
    }

    fn open_regular(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        if self.unsaved.is_empty() { self.saved.open_regular(path) } else { self.open(path) }
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let saved = self.saved.read_dir(path);
        if self.unsaved.is_empty() {
            return saved;
        }
        let real = self.real_path(path);
        let mut names: Vec<OsString> =
            self.unsaved_below(&real).filter_map(|rest| Some(rest.iter().next()?.into())).collect();
        match saved {
            Ok(saved) => names.extend(saved),
            Err(error) if names.is_empty() || error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(_) => {}
        }
        names.sort();
        names.dedup();
        Ok(names)
    }
}
