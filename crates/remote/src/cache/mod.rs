//! The checkouts of full commit ids, kept from one run to the next.
//!
//! ```text
//! git-v1/COMMIT-SOURCE/      an entry: the files of the commit
//!     .git/HEAD              the commit's id; also the entry's lock, and the time of its last use
//!     .git/repository.tar    the rest of git's data, without credentials
//!     .git/record.json       the digest and size of all the above, and the submodules' URLs
//! git-v1/staging/            entries that are being made or removed
//! ```
//!
//! An entry comes and goes by a rename, so it is whole or absent whenever a run is stopped. A run
//! shares the lock of each entry that it reads, and an entry is removed only if nobody holds that.
//!
//! Version 0.1 wrote entries with neither archive nor record. Such an entry is *adopted*: it gets a
//! record of what it holds when it is first opened, and is replaced as soon as its commit can be fetched.

mod archive;
mod entry;
mod record;
mod tree;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use krustomize_build::Repository;
use sha2::{Digest, Sha256};

pub(crate) use entry::{Entry, Miss};
use record::Record;

use crate::git::Submodule;

/// Other files for the same commit, or entries that cannot be read as described above, need another name.
const FORMAT: &str = "git-v1";

const STAGING: &str = "staging";

/// How many hexadecimal digits of an entry's name stand for its repository.
const SOURCE_DIGITS: usize = 32;

/// A staged checkout of this age belongs to a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The commits that a [`Fetcher`](crate::Fetcher) keeps. Several processes can use one cache at a time.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

/// One commit in a [`Cache`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CachedCommit {
    /// The commit's id.
    pub id: String,
    /// Its repository's URL and its id, without credentials. Version 0.1 did not note them.
    pub source: Option<String>,
    /// About how much of the disk it takes.
    pub bytes: u64,
    /// When a build last read it.
    pub last_used: SystemTime,
    directory: PathBuf,
}

/// What [`Cache::trim`] has done.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Trimmed {
    /// The commits that have gone.
    pub removed: Vec<CachedCommit>,
    /// The commits that are over the limit, but that a build is reading.
    pub in_use: Vec<CachedCommit>,
    /// The commits that could not be removed, and why.
    pub failed: Vec<(CachedCommit, io::Error)>,
}

impl Cache {
    /// The size in bytes that a cache is limited to, unless another is set.
    pub const DEFAULT_LIMIT: u64 = 2_000_000_000;

    /// The cache in `directory`, which need not exist.
    pub fn new(directory: &Path) -> Self {
        Self { root: std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned()).join(FORMAT) }
    }

    /// The directory that holds the commits.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// All commits, starting with the one that was used last.
    pub fn commits(&self) -> io::Result<Vec<CachedCommit>> {
        let children = match fs::read_dir(&self.root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            children => children?,
        };
        let mut commits: Vec<_> = children.flatten().filter_map(|child| describe(child.path())).collect();
        commits.sort_by_key(|commit| Reverse(commit.last_used));
        Ok(commits)
    }

    /// Removes the commits that have gone unused the longest, until the rest take at most `limit` bytes.
    pub fn trim(&self, limit: u64) -> io::Result<Trimmed> {
        self.sweep_staging();
        let (mut trimmed, mut total) = (Trimmed::default(), 0_u64);
        for commit in self.commits()? {
            total = total.saturating_add(commit.bytes);
            if total <= limit {
                continue;
            }
            match self.remove(&commit.directory) {
                Ok(()) => trimmed.removed.push(commit),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => trimmed.in_use.push(commit),
                // Another run was quicker.
                Err(_) if !commit.directory.exists() => {}
                Err(error) => trimmed.failed.push((commit, error)),
            }
        }
        Ok(trimmed)
    }

    /// The entry of `repository`, once its files have been found to be what was stored.
    pub(crate) fn open(&self, repository: &Repository) -> Result<Entry, Miss> {
        Entry::open(self.place_of(repository), repository)
    }

    /// Where to make an entry, unless the cache cannot be written to.
    pub(crate) fn staging(&self) -> Option<PathBuf> {
        let staging = self.root.join(STAGING);
        fs::create_dir_all(&staging).ok()?;
        self.sweep_staging();
        Some(staging)
    }

    /// Makes an entry out of a staged checkout. It stays in `checkout`, for this run alone, if it is
    /// larger than `limit` or its place is taken.
    pub(crate) fn keep(
        &self,
        checkout: PathBuf,
        repository: &Repository,
        submodules: &[Submodule],
        limit: u64,
    ) -> io::Result<Entry> {
        let mut entry = Entry::create(checkout, repository, submodules)?;
        let place = self.place_of(repository);
        if entry.bytes() <= limit && entry.move_to(&place).is_err() {
            // What is in the way is another run's work, or else the reason for this fetch.
            let is_intact = self.open(repository).is_ok_and(|other| !other.is_adopted());
            if !is_intact && self.remove(&place).is_ok() {
                let _ = entry.move_to(&place);
            }
        }
        Ok(entry)
    }

    fn place_of(&self, repository: &Repository) -> PathBuf {
        let commit = repository.commit().unwrap_or_default().to_ascii_lowercase();
        // The name as it is displayed has no credentials, so an entry outlasts a token.
        let digest = hex(&Sha256::digest(format!("{repository} {}", repository.submodules())));
        self.root.join(format!("{commit}-{}", &digest[..SOURCE_DIGITS]))
    }

    /// Fails with [`io::ErrorKind::WouldBlock`] if a run is reading the entry.
    fn remove(&self, directory: &Path) -> io::Result<()> {
        let lock = entry::lock_for_removal(directory)?;
        // Windows cannot rename a directory with an open file. There, that is what protects a reader.
        let _lock = lock.filter(|_| cfg!(unix));
        let staging = self.root.join(STAGING);
        fs::create_dir_all(&staging)?;
        // A name, not a new directory, so that a full disk can be cleaned too.
        let moved = tempfile::Builder::new()
            .disable_cleanup(true)
            .make_in(staging, |to| fs::rename(directory, to))?;
        match fs::remove_dir_all(moved.path()) {
            // Another run has swept it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    fn sweep_staging(&self) {
        let Ok(children) = fs::read_dir(self.root.join(STAGING)) else { return };
        for staged in children.flatten() {
            let age = staged.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                // Another run may be removing it too.
                let _ = fs::remove_dir_all(staged.path());
            }
        }
    }
}

/// Gives nothing unless `directory` is named like an entry, so that no other is ever removed.
fn describe(directory: PathBuf) -> Option<CachedCommit> {
    let (id, source) = directory.file_name()?.to_str()?.split_once('-')?;
    let is_hex = id.bytes().chain(source.bytes()).all(|byte| byte.is_ascii_hexdigit());
    if !is_hex || source.len() != SOURCE_DIGITS || !directory.is_dir() {
        return None;
    }
    let (source, bytes) = match Record::read(&directory) {
        Ok(record) => (Some(record.source), record.bytes),
        Err(_) => (None, tree::size(&directory)),
    };
    Some(CachedCommit {
        id: id.to_owned(),
        source,
        bytes,
        last_used: entry::last_used(&directory),
        directory,
    })
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
