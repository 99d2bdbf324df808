//! Remote bases: the one thing outside a source's root that a build may read.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use krustomize_build::{Engine, FetchError, FileKind, FileSystem, Remote, RemoteFile, Repository};

/// Fetches as `host` does, and remembers where the checkouts are.
pub(super) struct Fetcher {
    host: Arc<Engine>,
    checkouts: RwLock<Vec<PathBuf>>,
}

/// A source's files, and the checkouts that its builds have fetched.
pub(super) struct WithCheckouts<F> {
    pub(super) source: F,
    pub(super) fetcher: Arc<Fetcher>,
}

impl Fetcher {
    pub(super) fn new(host: &Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { host: Arc::clone(host), checkouts: RwLock::default() })
    }

    fn remote(&self) -> Result<&dyn Remote, FetchError> {
        self.host.remote().ok_or_else(|| "remote access is turned off".into())
    }
}

impl Remote for Fetcher {
    fn checkout(&self, repository: &Repository) -> Result<PathBuf, FetchError> {
        if repository.url().to_ascii_lowercase().starts_with("file:") {
            return Err("a repository on this machine is outside the source's root".into());
        }
        let root = self.remote()?.checkout(repository)?;
        let root = self.host.files().canonicalize(&root).map_err(|error| error.to_string())?;
        self.checkouts.write().unwrap_or_else(PoisonError::into_inner).push(root.clone());
        Ok(root)
    }

    fn download(&self, file: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
        self.remote()?.download(file)
    }
}

impl<F: FileSystem> WithCheckouts<F> {
    /// A link in a checkout counts only if it stays in one, since a source's own file could name it too.
    fn holder(&self, path: &Path) -> &dyn FileSystem {
        let (host, checkouts) = (self.fetcher.host.files(), &self.fetcher.checkouts);
        let checkouts = checkouts.read().unwrap_or_else(PoisonError::into_inner);
        let is_fetched = |path: &Path| checkouts.iter().any(|root| path.starts_with(root));
        let real = || path.ancestors().find_map(|above| host.canonicalize(above).ok());
        if is_fetched(path) && real().is_some_and(|real| is_fetched(&real)) { host } else { &self.source }
    }
}

impl<F: FileSystem> FileSystem for WithCheckouts<F> {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.source.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.holder(path).kind(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.holder(path).canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.holder(path).open(path)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.holder(path).read_dir(path)
    }
}
