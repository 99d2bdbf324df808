//! Remembers what the file system has said, so that a keystroke costs no look at the disk.

use std::ffi::OsString;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use krustomize_build::{FileKind, FileSystem};

/// Larger files are mostly manifests, which are kept parsed instead.
const LARGEST_KEPT: u64 = 16 << 10;

/// The files below the current directory, as they were when they were first asked for. Clones share them.
///
/// Errors are not kept, since each keystroke in a path names another file that does not exist.
#[derive(Clone)]
pub(crate) struct Snapshot(Arc<Inner>);

struct Inner {
    files: Box<dyn FileSystem>,
    /// Nobody says when a file outside it changes.
    folder: PathBuf,
    kinds: Answers<FileKind>,
    real_paths: Answers<PathBuf>,
    names: Answers<Vec<OsString>>,
    contents: Answers<Arc<[u8]>>,
}

struct Answers<T>(RwLock<HashMap<OsString, T>>);

impl<T: Clone> Answers<T> {
    fn new() -> Self {
        Self(RwLock::default())
    }

    fn clear(&self) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).clear();
    }

    fn get_or_ask(&self, path: &Path, folder: &Path, ask: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(path.as_os_str()) {
            return Ok(known.clone());
        }
        let answer = ask()?;
        if path.starts_with(folder) {
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(path.into(), answer.clone());
        }
        Ok(answer)
    }
}

impl Snapshot {
    pub(crate) fn new(files: impl FileSystem + 'static) -> Self {
        Self(Arc::new(Inner {
            folder: files.current_dir().unwrap_or_default(),
            files: Box::new(files),
            kinds: Answers::new(),
            real_paths: Answers::new(),
            names: Answers::new(),
            contents: Answers::new(),
        }))
    }

    pub(crate) fn clear(&self) {
        self.0.kinds.clear();
        self.0.real_paths.clear();
        self.0.names.clear();
        self.0.contents.clear();
    }
}

impl FileSystem for Snapshot {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.0.files.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.0.kinds.get_or_ask(path, &self.0.folder, || self.0.files.kind(path))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.real_paths.get_or_ask(path, &self.0.folder, || self.0.files.canonicalize(path))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        // A pipe or a device has no size, and may have no end.
        if !matches!(self.kind(path), Ok(FileKind::File(1..=LARGEST_KEPT))) {
            return self.0.files.open(path);
        }
        let read = || {
            let mut bytes = Vec::new();
            self.0.files.open(path)?.read_to_end(&mut bytes)?;
            Ok(bytes.into())
        };
        Ok(Box::new(Cursor::new(self.0.contents.get_or_ask(path, &self.0.folder, read)?)))
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.0.names.get_or_ask(path, &self.0.folder, || self.0.files.read_dir(path))
    }
}
