//! The checkouts of full commit ids, kept from one run to the next.
//!
//! An entry is made aside, renamed into place, and never changed. So it is whole or absent whenever
//! a run is stopped, and runs need no lock: of two that make the same entry, the first wins.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use krustomize_build::Repository;
use sha2::{Digest, Sha256};

/// Another layout, or another content for the same key, needs another name.
const FORMAT: &str = "git-v1";

/// A staged checkout of this age belongs to a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The place of one commit in the cache.
pub(crate) struct Cache {
    commit: String,
    path: PathBuf,
    staging: PathBuf,
}

impl Cache {
    /// The place of `repository`, if its ref is a commit id.
    pub(crate) fn entry(root: &Path, repository: &Repository) -> Option<Self> {
        let commit = repository.commit()?.to_ascii_lowercase();
        let root = std::path::absolute(root).ok()?.join(FORMAT);
        // The name as it is displayed has no credentials, so an entry outlasts a token.
        let digest = Sha256::digest(format!("{repository} {}", repository.submodules()));
        let source: String = digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect();
        Some(Self { path: root.join(format!("{commit}-{source}")), staging: root.join("staging"), commit })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Where to make the entry, unless the cache cannot be written to.
    pub(crate) fn staging(&self) -> Option<&Path> {
        fs::create_dir_all(&self.staging).ok()?;
        for staged in fs::read_dir(&self.staging).ok()?.flatten() {
            let age = staged.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                // Another run may be removing it too.
                let _ = fs::remove_dir_all(staged.path());
            }
        }
        Some(&self.staging)
    }

    /// Makes the entry out of `checkout`, which is at the commit `head`.
    pub(crate) fn keep(&self, checkout: &Path, head: &str) -> io::Result<()> {
        if head != self.commit {
            return Err(io::Error::other("the ref only looks like a commit id"));
        }
        // Git's own files hold the URL with its credentials. Generators do read `HEAD`, so that stays.
        let git = checkout.join(".git");
        fs::remove_dir_all(&git)?;
        fs::create_dir(&git)?;
        fs::write(git.join("HEAD"), format!("{head}\n"))?;
        fs::rename(checkout, &self.path)
    }
}

/// Copies what is in `from` into the directory `to`. Links stay links.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match entry.file_type()? {
            kind if kind.is_dir() => fs::create_dir(&to).and_then(|()| copy(&from, &to))?,
            #[cfg(unix)]
            kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to)?,
            #[cfg(windows)]
            kind if kind.is_symlink() && from.is_dir() => {
                std::os::windows::fs::symlink_dir(fs::read_link(from)?, to)?
            }
            #[cfg(windows)]
            kind if kind.is_symlink() => std::os::windows::fs::symlink_file(fs::read_link(from)?, to)?,
            _ => drop(fs::copy(from, to)?),
        }
    }
    Ok(())
}
