//! One commit in the cache, while a run uses it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use krustomize_build::Repository;

use super::archive::{self, ARCHIVE};
use super::record::Record;
use super::tree;
use crate::git::Submodule;
use crate::login;

const HEAD: &str = ".git/HEAD";

/// Stands for the login of whoever asks for the entry.
const CALLERS_LOGIN: &str = "***";

/// An entry whose files are as they were stored. No other run removes it until this is dropped.
pub(crate) struct Entry {
    directory: PathBuf,
    record: Record,
    lock: Option<File>,
}

/// Why there is no entry to use.
pub(crate) enum Miss {
    Absent,
    Damaged(PathBuf),
}

impl Entry {
    pub(super) fn open(directory: PathBuf, repository: &Repository) -> Result<Self, Miss> {
        let opened =
            lock_for_reading(&directory).and_then(|lock| Ok((lock, verify(&directory, repository)?)));
        match opened {
            Ok((lock, record)) => {
                // Nothing is ever removed from a cache that cannot be written to, so it needs no times.
                let _ = lock.set_modified(SystemTime::now());
                Ok(Self { directory, record, lock: Some(lock) })
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock || !directory.is_dir() => {
                Err(Miss::Absent)
            }
            Err(_) => Err(Miss::Damaged(directory)),
        }
    }

    /// Gives a fresh checkout the form of an entry, where it is.
    pub(super) fn create(
        directory: PathBuf,
        repository: &Repository,
        submodules: &[Submodule],
    ) -> io::Result<Self> {
        archive::pack(&directory)?;
        // Generators do read this file.
        fs::write(directory.join(HEAD), head_of(repository))?;
        let mut record = make_record(&directory, repository)?;
        record.submodules = submodules.to_vec();
        if let (_, Some(own)) = login::split(repository.url()) {
            for submodule in &mut record.submodules {
                submodule.url = login::replace(&submodule.url, own, CALLERS_LOGIN);
            }
        }
        record.write(&directory)?;
        // Windows cannot rename a directory with an open file, so there the lock waits for the move.
        let lock = if cfg!(unix) { Some(lock_for_reading(&directory)?) } else { None };
        Ok(Self { directory, record, lock })
    }

    pub(super) fn move_to(&mut self, place: &Path) -> io::Result<()> {
        fs::rename(&self.directory, place)?;
        place.clone_into(&mut self.directory);
        if self.lock.is_none() {
            self.lock = lock_for_reading(place).ok();
        }
        Ok(())
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    pub(super) fn bytes(&self) -> u64 {
        self.record.bytes
    }

    /// Whether it was stored without a record. Nobody knows then what its submodules are, or whether
    /// its files were still whole when it got one.
    pub(crate) fn is_adopted(&self) -> bool {
        self.record.adopted
    }

    /// The submodules, with the URLs that a fetch of `repository` would use.
    pub(crate) fn submodules(&self, repository: &Repository) -> Vec<Submodule> {
        let mut submodules = self.record.submodules.clone();
        if let (_, Some(own)) = login::split(repository.url()) {
            for submodule in &mut submodules {
                submodule.url = login::replace(&submodule.url, CALLERS_LOGIN, own);
            }
        }
        submodules
    }

    /// Fills the empty directory `to` with a checkout that git can work in. It has no remotes yet.
    pub(crate) fn copy_to(&self, to: &Path) -> io::Result<()> {
        tree::copy(&self.directory, to)?;
        if !self.is_adopted() {
            return archive::unpack(&self.directory, to);
        }
        // These are enough for git to take it for a repository, and to name its commit.
        fs::create_dir_all(to.join(".git/objects"))?;
        fs::create_dir(to.join(".git/refs"))?;
        fs::copy(self.directory.join(HEAD), to.join(HEAD)).map(drop)
    }
}

/// The record of the entry in `directory`, if its files are those that the record describes.
fn verify(directory: &Path, repository: &Repository) -> io::Result<Record> {
    if fs::read_to_string(directory.join(HEAD))? != head_of(repository) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    match Record::read(directory) {
        Ok(record) if record.digest == digest(directory)? => Ok(record),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !directory.join(ARCHIVE).exists() => {
            let record = Record { adopted: true, ..make_record(directory, repository)? };
            // In a cache that cannot be written to, it is adopted again by each run.
            let _ = record.write(directory);
            Ok(record)
        }
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

fn make_record(directory: &Path, repository: &Repository) -> io::Result<Record> {
    Ok(Record {
        source: repository.to_string(),
        digest: digest(directory)?,
        bytes: tree::size(directory),
        adopted: false,
        submodules: Vec::new(),
    })
}

fn digest(directory: &Path) -> io::Result<String> {
    let archive = Some(directory.join(ARCHIVE)).filter(|archive| archive.exists());
    tree::digest(directory, archive.as_deref())
}

fn head_of(repository: &Repository) -> String {
    format!("{}\n", repository.commit().unwrap_or_default().to_ascii_lowercase())
}

pub(super) fn last_used(directory: &Path) -> SystemTime {
    fs::metadata(directory.join(HEAD)).and_then(|head| head.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// Fails with [`io::ErrorKind::WouldBlock`] if the entry is being removed.
fn lock_for_reading(directory: &Path) -> io::Result<File> {
    let head = File::open(directory.join(HEAD))?;
    fail_if_locked(head.try_lock_shared()).map(|()| head)
}

/// Fails with [`io::ErrorKind::WouldBlock`] if the entry is being read. A damaged one may have nothing to lock.
pub(super) fn lock_for_removal(directory: &Path) -> io::Result<Option<File>> {
    // NFS grants this lock only on a file that is open for writing.
    let Ok(head) = File::options().write(true).open(directory.join(HEAD)) else { return Ok(None) };
    fail_if_locked(head.try_lock()).map(|()| Some(head))
}

/// A file system that has no locks is used without them.
fn fail_if_locked(attempt: Result<(), TryLockError>) -> io::Result<()> {
    match attempt {
        Err(TryLockError::WouldBlock) => Err(io::ErrorKind::WouldBlock.into()),
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}
