//! The controller's temporary directory.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "krustomize-controller-";
const LOCK: &str = "lock";

/// A directory that is locked while this process lives. A pod's `/tmp` outlives a killed container, so
/// each start removes the unlocked ones.
pub(super) struct Scratch {
    directory: TempDir,
    _lock: File,
}

impl Scratch {
    pub(super) fn new(parent: &Path) -> io::Result<Self> {
        // Messages are relative to an artifact's root, which the engine knows with its links resolved.
        let parent = parent.canonicalize()?;
        for entry in fs::read_dir(&parent)?.flatten() {
            let is_unlocked =
                || File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_unlocked() {
                // At worst it takes up room.
                fs::remove_dir_all(entry.path()).ok();
            }
        }
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        // It gets its name only once it is locked.
        let lock = tempfile::NamedTempFile::new_in(&directory)?;
        lock.as_file().lock()?;
        Ok(Self { _lock: lock.persist(directory.path().join(LOCK))?, directory })
    }

    pub(super) fn path(&self) -> &Path {
        self.directory.path()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_removes_what_the_dead_left_and_spares_the_living() -> io::Result<()> {
        let parent = tempfile::tempdir()?;
        let living = Scratch::new(parent.path())?;
        let dead = Scratch::new(parent.path())?.directory.keep();
        Scratch::new(parent.path())?;
        assert_eq!((living.path().exists(), dead.exists()), (true, false));
        Ok(())
    }
}
