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
mod once_map;
mod process;
mod scratch;
mod settings;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use krustomize_build::{FetchError, FetchFailure, Remote, RemoteFile, Repository};

pub use cache::{Cache, CachedCommit, Trimmed};
use cache::{Entry, Miss};
use git::Git;
use once_map::OnceMap;
use scratch::Scratch;
pub use settings::Settings;

type Result<T> = std::result::Result<T, FetchError>;

/// Fetches repositories and files, each once. Its checkouts last until it is closed or dropped.
pub struct Fetcher {
    settings: Settings,
    scratch: Scratch,
    cache: Option<Cache>,
    /// The entries that builds may be reading, held so that no other run removes them.
    entries: Mutex<Vec<Entry>>,
    has_grown_cache: AtomicBool,
    /// By URL, ref and whether with submodules.
    checkouts: OnceMap<(String, Option<String>, bool), PathBuf>,
    downloads: OnceMap<RemoteFile, Arc<[u8]>>,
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
            checkouts: OnceMap::default(),
            downloads: OnceMap::default(),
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

    fn report_progress(&self, what: &dyn Display) {
        if let Some(progress) = self.settings.progress {
            progress(what);
        }
    }

    fn find(&self, repository: &Repository) -> Result<PathBuf> {
        let cache = self.cache.as_ref().filter(|_| repository.commit().is_some());
        match (cache, self.settings.offline) {
            (None, false) => self.fetch_uncached(repository),
            (None, true) => Err(not_cached(repository, &Miss::Absent)),
            (Some(cache), false) => self.fetch_with_cache(cache, repository),
            (Some(cache), true) => match cache.open(repository) {
                Ok(entry) => self.build_directory(entry, repository),
                Err(miss) => Err(not_cached(repository, &miss)),
            },
        }
    }

    fn fetch_with_cache(&self, cache: &Cache, repository: &Repository) -> Result<PathBuf> {
        let adopted = match cache.open(repository) {
            Ok(entry) if !entry.is_adopted() => {
                self.check_access(&entry, repository).map_err(with_offline_hint)?;
                return self.build_directory(entry, repository);
            }
            found => found.ok(),
        };
        let staged = cache.staging().and_then(|staging| self.scratch.directory_in(&staging).ok());
        // A cache that cannot be written to only makes the next run slower.
        let directory = match &staged {
            Some(staged) => staged.clone(),
            None => self.temporary_directory()?,
        };
        if let Err(error) = self.fetch_into(&directory, repository) {
            // The server may have dropped a commit of which the cache has the last copy.
            let usable = adopted.filter(|entry| {
                !git::has_submodules(repository, entry.directory())
                    && self.check_access(entry, repository).is_ok()
            });
            return self.build_directory(usable.ok_or_else(|| with_offline_hint(error))?, repository);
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
                self.build_directory(entry, repository)
            }
            // The cache's disk may have filled up, with the checkout half converted.
            Err(_) => self.fetch_uncached(repository),
        }
    }

    /// Callers with different rights can share a cache, as the tenants of Argo CD's repo server do.
    fn check_access(&self, entry: &Entry, repository: &Repository) -> Result<()> {
        let submodules = entry.submodules(repository);
        self.git(&self.temporary_directory()?, repository)
            .check_access(repository, &submodules, || self.report_progress(repository))
    }

    /// The directory in which a build finds the files of `entry`.
    fn build_directory(&self, entry: Entry, repository: &Repository) -> Result<PathBuf> {
        if !self.settings.writable {
            let directory = entry.directory().to_owned();
            lock(&self.entries).push(entry);
            return Ok(directory);
        }
        let directory = self.temporary_directory()?;
        let copied = self.scratch.while_open(|| entry.copy_to(&directory));
        copied.map_err(|error| format!("cannot copy it from the cache: {error}"))?;
        self.git(&directory, repository).restore(repository, &entry.submodules(repository))?;
        Ok(directory)
    }

    fn fetch_uncached(&self, repository: &Repository) -> Result<PathBuf> {
        let directory = self.temporary_directory()?;
        self.fetch_into(&directory, repository).map(|()| directory)
    }

    fn fetch_into(&self, directory: &Path, repository: &Repository) -> Result<()> {
        self.git(directory, repository).check_out(repository, || self.report_progress(repository))
    }

    fn git<'a>(&'a self, directory: &'a Path, repository: &Repository) -> Git<'a> {
        Git::new(&self.scratch, directory, repository.timeout().min(self.time_left()))
    }

    fn time_left(&self) -> Duration {
        self.settings.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    fn temporary_directory(&self) -> Result<PathBuf> {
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
        self.checkouts.get_or_init(key, || self.find(repository))
    }

    fn download(&self, file: &RemoteFile) -> Result<Arc<[u8]>> {
        if self.settings.offline {
            return Err(FetchError::new(
                FetchFailure::Offline,
                "this build is offline, and files are never cached",
            ));
        }
        self.downloads.get_or_init(file.clone(), || {
            self.report_progress(file);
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
    let reason = match miss {
        Miss::Damaged(directory) => format!(
            "this build is offline, and the cache's copy of the commit is damaged\n\
             files in `{}` have changed or cannot be read; a build that is online fetches them again",
            directory.display()
        ),
        Miss::Absent if repository.commit().is_some() => {
            "this build is offline, and the commit is not in the cache".into()
        }
        Miss::Absent => {
            "this build is offline, and only a `ref` that is a full commit id is ever cached".into()
        }
    };
    FetchError::new(FetchFailure::Offline, reason)
}

/// The hint is the same whether or not the commit is cached, which is no business of a caller who is refused.
fn with_offline_hint(mut error: FetchError) -> FetchError {
    error.setting = Some(krustomize_core::Setting::Offline);
    error
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
