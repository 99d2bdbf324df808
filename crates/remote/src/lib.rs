//! Fetches the remote bases and files of kustomizations.
//!
//! A [`Fetcher`] is a [`Remote`] that runs the system's `git`, so that users' credentials keep
//! working, and speaks HTTP itself. It fetches each thing once, and can keep commits in a [`Cache`].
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
mod login;
mod process;
mod scratch;

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use krustomize_build::{FetchError, Remote, RemoteFile, Repository};

pub use cache::{Cache, CachedCommit, Trimmed};
use cache::{Entry, Miss};
use git::Git;
use scratch::Scratch;

type Result<T> = std::result::Result<T, FetchError>;

/// The settings of a [`Fetcher`]. By default it keeps nothing, and says nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The directory that keeps, from one run to the next, the checkouts of full commit ids.
    pub cache: Option<PathBuf>,
    /// The size in bytes that the cache is trimmed to, when a fetcher that has added to it is closed.
    pub cache_limit: u64,
    /// Use only the cache, and do not ask any server whether this caller may.
    pub offline: bool,
    /// Hand out copies of the cache's checkouts, with git's data, since Helm or a plugin may work in them.
    pub writable: bool,
    /// When every fetch gives up, whatever its URL's `timeout` says.
    pub deadline: Option<Instant>,
    /// How many bytes all HTTP files may have together. They are kept in memory.
    pub download_limit: u64,
    /// Called with the name of each thing, without credentials, as its fetch starts.
    pub progress: Option<fn(&dyn Display)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cache: None,
            cache_limit: Cache::DEFAULT_LIMIT,
            offline: false,
            writable: false,
            deadline: None,
            download_limit: u64::MAX,
            progress: None,
        }
    }
}

/// Fetches repositories and files, each once. Its checkouts last until it is closed or dropped.
pub struct Fetcher {
    settings: Settings,
    scratch: Scratch,
    cache: Option<Cache>,
    /// The entries that builds may be reading, held so that no other run removes them.
    entries: Mutex<Vec<Entry>>,
    has_grown_cache: AtomicBool,
    /// By URL, ref and whether with submodules.
    checkouts: Answers<(String, Option<String>, bool), PathBuf>,
    downloads: Answers<RemoteFile, Arc<[u8]>>,
    downloaded: AtomicU64,
    client: OnceLock<http::Client>,
}

impl Fetcher {
    /// A fetcher that has touched neither the disk nor the network yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            cache: settings.cache.as_deref().map(Cache::new),
            entries: Mutex::default(),
            has_grown_cache: AtomicBool::new(false),
            settings,
            scratch: Scratch::default(),
            checkouts: Answers::default(),
            downloads: Answers::default(),
            downloaded: AtomicU64::new(0),
            client: OnceLock::new(),
        }
    }

    /// Stops git, removes the temporary directories and trims the cache, from any thread. Later checkouts fail.
    pub fn close(&self) {
        self.scratch.close();
        lock(&self.entries).clear();
        if let Some(cache) = &self.cache
            && self.has_grown_cache.swap(false, Relaxed)
        {
            // The next run that adds a commit tries again.
            let _ = cache.trim(self.settings.cache_limit);
        }
    }

    fn announce(&self, what: &dyn Display) {
        if let Some(progress) = self.settings.progress {
            progress(what);
        }
    }

    fn find(&self, repository: &Repository) -> Result<PathBuf> {
        let cache = self.cache.as_ref().filter(|_| repository.commit().is_some());
        match (cache, self.settings.offline) {
            (None, false) => self.fetch_aside(repository),
            (None, true) => Err(not_cached(repository, &Miss::Absent)),
            (Some(cache), false) => self.find_through(cache, repository),
            (Some(cache), true) => match cache.open(repository) {
                Ok(entry) => self.hand_out(entry, repository),
                Err(miss) => Err(not_cached(repository, &miss)),
            },
        }
    }

    fn find_through(&self, cache: &Cache, repository: &Repository) -> Result<PathBuf> {
        let adopted = match cache.open(repository) {
            Ok(entry) if !entry.is_adopted() => {
                self.check_access(&entry, repository).map_err(with_offline_hint)?;
                return self.hand_out(entry, repository);
            }
            found => found.ok(),
        };
        let staged = cache.staging().and_then(|staging| self.scratch.directory_in(&staging).ok());
        // A cache that cannot be written to only makes the next run slower.
        let directory = staged.clone().map_or_else(|| self.temporary(), Ok)?;
        if let Err(error) = self.fetch_into(&directory, repository) {
            // The server may have dropped a commit of which the cache has the last copy.
            let usable = adopted.filter(|entry| {
                !git::has_submodules(repository, entry.directory())
                    && self.check_access(entry, repository).is_ok()
            });
            return self.hand_out(usable.ok_or_else(|| with_offline_hint(error))?, repository);
        }
        // Its lock would keep it from being replaced.
        drop(adopted);
        if staged.is_some() { self.keep(cache, directory, repository) } else { Ok(directory) }
    }

    /// Moves a staged `checkout` into the cache, and returns the directory to build in.
    fn keep(&self, cache: &Cache, checkout: PathBuf, repository: &Repository) -> Result<PathBuf> {
        let git = self.git(&checkout, repository);
        // A branch can be named like a commit id.
        if !git.head()?.eq_ignore_ascii_case(repository.commit().unwrap_or_default()) {
            return Ok(checkout);
        }
        let Ok(submodules) = git.submodules(repository) else { return Ok(checkout) };
        match cache.keep(checkout, repository, &submodules, self.settings.cache_limit) {
            Ok(entry) => {
                self.has_grown_cache.store(true, Relaxed);
                self.hand_out(entry, repository)
            }
            // The cache's disk may have filled up, with the checkout half converted.
            Err(_) => self.fetch_aside(repository),
        }
    }

    /// Callers with different rights can share a cache, as the tenants of Argo CD's repo server do.
    fn check_access(&self, entry: &Entry, repository: &Repository) -> Result<()> {
        let submodules = entry.submodules(repository);
        self.git(&self.temporary()?, repository)
            .check_access(repository, &submodules, || self.announce(repository))
    }

    /// The directory in which a build finds the files of `entry`.
    fn hand_out(&self, entry: Entry, repository: &Repository) -> Result<PathBuf> {
        if !self.settings.writable {
            let directory = entry.directory().to_owned();
            lock(&self.entries).push(entry);
            return Ok(directory);
        }
        let directory = self.temporary()?;
        let copied = self.scratch.while_open(|| entry.copy_to(&directory));
        copied.map_err(|error| format!("cannot copy it from the cache: {error}"))?;
        self.git(&directory, repository).restore(repository, &entry.submodules(repository))?;
        Ok(directory)
    }

    fn fetch_aside(&self, repository: &Repository) -> Result<PathBuf> {
        let directory = self.temporary()?;
        self.fetch_into(&directory, repository).map(|()| directory)
    }

    fn fetch_into(&self, directory: &Path, repository: &Repository) -> Result<()> {
        self.git(directory, repository).check_out(repository, || self.announce(repository))
    }

    fn git<'a>(&'a self, directory: &'a Path, repository: &Repository) -> Git<'a> {
        Git::new(&self.scratch, directory, repository.timeout().min(self.time_left()))
    }

    fn time_left(&self) -> Duration {
        self.settings.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    fn temporary(&self) -> Result<PathBuf> {
        let parent = std::env::temp_dir();
        let made = self.scratch.directory_in(&parent);
        made.map_err(|error| format!("cannot make a directory in `{}`: {error}", parent.display()).into())
    }
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        self.close();
    }
}

impl Remote for Fetcher {
    fn checkout(&self, repository: &Repository) -> Result<PathBuf> {
        let key = (repository.url().into(), repository.reference().map(Into::into), repository.submodules());
        self.checkouts.once(key, || self.find(repository))
    }

    fn download(&self, file: &RemoteFile) -> Result<Arc<[u8]>> {
        if self.settings.offline {
            return Err("this build is offline, and files are never cached".into());
        }
        self.downloads.once(file.clone(), || {
            self.announce(file);
            let room = self.settings.download_limit.saturating_sub(self.downloaded.load(Relaxed));
            let client = self.client.get_or_init(http::Client::new);
            let bytes = client.get(file, self.time_left(), room.min(krustomize_build::limits::FILE_BYTES))?;
            self.downloaded.fetch_add(bytes.len() as u64, Relaxed);
            Ok(bytes.into())
        })
    }

    fn cache_directory(&self) -> Option<PathBuf> {
        self.cache.as_ref().map(|cache| cache.root().to_owned())
    }
}

fn not_cached(repository: &Repository, miss: &Miss) -> FetchError {
    match miss {
        Miss::Damaged(directory) => format!(
            "this build is offline, and the cache's copy of the commit is damaged\n\
             files in `{}` have changed or cannot be read; a build that is online fetches them again",
            directory.display()
        )
        .into(),
        Miss::Absent if repository.commit().is_some() => {
            "this build is offline, and the commit is not in the cache".into()
        }
        Miss::Absent => {
            "this build is offline, and only a `ref` that is a full commit id is ever cached".into()
        }
    }
}

/// The hint is the same whether or not the commit is cached, which is no business of a caller who is refused.
fn with_offline_hint(mut error: FetchError) -> FetchError {
    error.setting = Some(krustomize_core::Setting::Offline);
    error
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
