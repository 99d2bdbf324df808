//! Engines that read one repository, and besides that only the remote bases that they fetch.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use krustomize_kustomization::{RemoteFile, Repository};

use crate::engine::Engine;
use crate::fs::{FileKind, FileSystem};
use crate::options::Options;
use crate::remote::{FetchError, Remote};

/// The files below one directory, without git's own. Neither `..` nor a link leads out of it.
pub struct Confined {
    host: Arc<Engine>,
    root: PathBuf,
}

impl Confined {
    /// The files of `host` below `root`, which is absolute and has its links resolved.
    pub fn new(host: Arc<Engine>, root: PathBuf) -> Self {
        Self { host, root }
    }

    /// An engine [beside](Engine::beside) `host` that reads only `root` and remote bases.
    pub fn engine(host: &Arc<Engine>, root: impl Into<PathBuf>, adjust: impl FnOnce(&mut Options)) -> Engine {
        Self::engine_for(host, Self::new(Arc::clone(host), root.into()), adjust)
    }

    /// The same for a `source` that sets its own bounds.
    pub fn engine_for(
        host: &Arc<Engine>,
        source: impl FileSystem + 'static,
        adjust: impl FnOnce(&mut Options),
    ) -> Engine {
        let fetcher = Fetcher::new(host);
        host.beside(WithCheckouts { source, fetcher: Arc::clone(&fetcher) }, adjust).with_remote(fetcher)
    }

    fn confine(&self, path: &Path) -> io::Result<()> {
        match path.strip_prefix(&self.root) {
            // In CI these hold the token that fetched the repository.
            Ok(rest) if rest.iter().any(|name| name.eq_ignore_ascii_case(".git")) => {
                Err(io::Error::other("it is one of git's own files"))
            }
            Ok(_) => Ok(()),
            Err(_) => Err(io::Error::other(format!(
                "it is outside the repository, `{}`",
                self.host.display(&self.root)
            ))),
        }
    }
}

impl FileSystem for Confined {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.host.files().current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.confine(path)?;
        // Not even whether something exists may be learnt through a link that leads out.
        if let Some(parent) = path.parent().filter(|_| path != self.root) {
            self.canonicalize(parent)?;
        }
        self.host.files().kind(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.confine(path)?;
        let real = self.host.files().canonicalize(path)?;
        self.confine(&real).map(|()| real)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.host.files().open(&self.canonicalize(path)?)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.host.files().read_dir(&self.canonicalize(path)?)
    }
}

/// Fetches as `host` does, and remembers where the checkouts are.
struct Fetcher {
    host: Arc<Engine>,
    checkouts: RwLock<Vec<PathBuf>>,
}

/// A source's files, and the checkouts that its builds have fetched.
struct WithCheckouts<F> {
    source: F,
    fetcher: Arc<Fetcher>,
}

impl Fetcher {
    fn new(host: &Arc<Engine>) -> Arc<Self> {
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
