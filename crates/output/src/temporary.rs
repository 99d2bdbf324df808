//! Temporary directories that go even if a signal ends the program, which runs no destructor.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, TempDir};

static ALL: Mutex<Vec<TempDir>> = Mutex::new(Vec::new());

/// A directory that is removed when this is dropped, or by [`remove_all`](Self::remove_all).
#[derive(Debug)]
pub struct TemporaryDirectory(PathBuf);

impl TemporaryDirectory {
    /// Makes one among the system's temporary files, which only its owner can enter.
    pub fn private() -> io::Result<Self> {
        let mut builder = Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Self::make(|| builder.prefix("krustomize-").tempdir())
    }

    /// Makes a hidden one in `parent`, from where its content can be renamed into place.
    pub fn hidden_in(parent: &Path) -> io::Result<Self> {
        Self::make(|| Builder::new().prefix(".krustomize-").tempdir_in(parent))
    }

    fn make(make: impl FnOnce() -> io::Result<TempDir>) -> io::Result<Self> {
        let mut all = lock();
        let directory = make()?;
        let path = directory.path().to_owned();
        all.push(directory);
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Runs `write` while [`remove_all`](Self::remove_all) waits, so that nothing is written behind its back.
    ///
    /// `write` must not make or drop a temporary directory.
    pub fn write<T>(&self, write: impl FnOnce() -> T) -> T {
        let _all = lock();
        write()
    }

    /// Removes all of them, and lets nobody make another until the result is dropped.
    ///
    /// A program calls this before it lets a signal end it.
    #[must_use]
    pub fn remove_all() -> impl Sized {
        let mut all = lock();
        all.clear();
        all
    }
}

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        lock().retain(|directory| directory.path() != self.0);
    }
}

fn lock() -> MutexGuard<'static, Vec<TempDir>> {
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}
