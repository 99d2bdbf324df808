//! Fetches the remote bases and files of kustomizations.
//!
//! A [`Fetcher`] is a [`Remote`] that runs the system's `git`, so that users' credentials keep
//! working, and speaks HTTP itself. It fetches each thing once, and can keep commits in a cache.
//!
//! ```
//! use std::sync::Arc;
//!
//! use krustomize_build::{Disk, Engine, Options};
//! use krustomize_remote::{Fetcher, Settings};
//!
//! let mut settings = Settings::default();
//! settings.offline = true;
//! let engine = Engine::new(Disk, Options::default()).with_remote(Arc::new(Fetcher::new(settings)));
//! let error = engine.build("https://example.com/shop/config//base?ref=v1").err().expect("nothing is cached");
//! assert!(error.message().contains("offline"));
//! ```

mod cache;
mod git;
mod http;
mod process;
mod scratch;

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use krustomize_build::{FetchError, Remote, RemoteFile, Repository};

use cache::Cache;
use git::Git;
use scratch::Scratch;

type Result<T> = std::result::Result<T, FetchError>;

/// The settings of a [`Fetcher`]. By default it keeps nothing, and says nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The directory that keeps, from one run to the next, the checkouts of full commit ids.
    pub cache: Option<PathBuf>,
    /// Use only the cache.
    pub offline: bool,
    /// Hand out copies of the cache's checkouts, since Helm or a plugin may write to them.
    pub writable: bool,
    /// Called with the name of each thing, without credentials, as its fetch starts.
    pub progress: Option<fn(&dyn Display)>,
}

/// Fetches repositories and files, each once. Its checkouts last until it is closed or dropped.
pub struct Fetcher {
    settings: Settings,
    scratch: Scratch,
    /// By URL, ref and whether with submodules.
    checkouts: Answers<(String, Option<String>, bool), PathBuf>,
    downloads: Answers<RemoteFile, Arc<[u8]>>,
    client: OnceLock<http::Client>,
}

impl Fetcher {
    /// A fetcher that has touched neither the disk nor the network yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            scratch: Scratch::default(),
            checkouts: Answers::default(),
            downloads: Answers::default(),
            client: OnceLock::new(),
        }
    }

    /// Stops git and removes the temporary directories, from any thread. Later checkouts fail.
    pub fn close(&self) {
        self.scratch.close();
    }

    fn announce(&self, what: &dyn Display) {
        self.settings.progress.inspect(|progress| progress(what));
    }

    fn fetch(&self, repository: &Repository) -> Result<PathBuf> {
        let cache = self.settings.cache.as_deref().and_then(|root| Cache::entry(root, repository));
        let kept = match &cache {
            Some(cache) if cache.path().is_dir() => cache.path(),
            _ if self.settings.offline => return Err(not_cached(repository)),
            _ => {
                // A cache that cannot be written to only makes the next run slower.
                let staged =
                    cache.as_ref().and_then(|cache| self.scratch.directory_in(cache.staging()?).ok());
                let directory = staged.map_or_else(|| self.temporary(), Ok)?;
                let git = Git::new(&self.scratch, &directory, repository.timeout());
                git.check_out(repository, || self.announce(repository))?;
                match &cache {
                    Some(cache) if cache.keep(&directory, &git.head()?).is_ok() => cache.path(),
                    _ => return Ok(directory),
                }
            }
        };
        if self.settings.writable { self.copy(kept) } else { Ok(kept.to_owned()) }
    }

    fn temporary(&self) -> Result<PathBuf> {
        let parent = std::env::temp_dir();
        let made = self.scratch.directory_in(&parent);
        made.map_err(|error| format!("cannot make a directory in `{}`: {error}", parent.display()).into())
    }

    fn copy(&self, kept: &Path) -> Result<PathBuf> {
        let directory = self.temporary()?;
        let copied = self.scratch.while_open(|| cache::copy(kept, &directory));
        copied.map(|()| directory).map_err(|error| format!("cannot copy it from the cache: {error}").into())
    }
}

impl Remote for Fetcher {
    fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        let key = (repository.url().into(), repository.reference().map(Into::into), repository.submodules());
        self.checkouts.once(key, || self.fetch(repository))
    }

    fn download(&self, file: &RemoteFile) -> Result<Arc<[u8]>> {
        if self.settings.offline {
            return Err("this build is offline, and files are never cached".into());
        }
        self.downloads.once(file.clone(), || {
            self.announce(file);
            self.client.get_or_init(http::Client::new).get(file).map(Arc::from)
        })
    }
}

fn not_cached(repository: &Repository) -> FetchError {
    match repository.commit() {
        Some(_) => "this build is offline, and the commit is not in the cache",
        None => "this build is offline, and only a `ref` that is a full commit id is ever cached",
    }
    .into()
}

/// Results by key. Whoever asks first does the work, and the others wait for it.
struct Answers<K, V>(Mutex<HashMap<K, Answer<V>>>);

type Answer<V> = Arc<OnceLock<Result<V>>>;

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Answers<K, V> {
    fn once(&self, key: K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        let answer = Arc::clone(lock(&self.0).entry(key).or_default());
        answer.get_or_init(work).clone()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
