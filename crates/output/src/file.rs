//! Replaces a file's content and nothing else about it.
//!
//! A new file takes the old one's place in one step, so that a failure leaves the old one whole and no reader
//! sees half of either. Where a new file could not be the old one's equal, or cannot be put there, the old
//! one is written over instead, once the whole content is at hand.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use tempfile::{Builder, NamedTempFile};

use crate::system;

/// Held for reading while a temporary file has a name, or a file is half written over.
static UNFINISHED: RwLock<()> = RwLock::new(());

/// Waits until no file is half written, and keeps it so until the result is dropped.
///
/// A program calls this before it lets a signal end it.
#[must_use]
pub fn pause() -> impl Sized {
    UNFINISHED.write().unwrap_or_else(PoisonError::into_inner)
}

/// Writes the file that `path` leads to. A link stays a link.
pub fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // `/dev/stdout` may lead to a file, which the shell has open.
    let is_open_file = path.starts_with("/dev/") || path.starts_with("/proc/");
    match fs::metadata(path) {
        Ok(old) if old.is_file() && !is_open_file => write_entry(&fs::canonicalize(path)?, content),
        // A device or a pipe cannot be replaced, and a dangling link should be followed.
        _ if path.symlink_metadata().is_ok() => content(&mut File::create(path)?),
        _ => write_entry(path, content),
    }
}

/// Writes a file at `path` itself. A link there is replaced, so nothing is written outside the directory.
pub fn write_entry(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = open_old(path)?;
    let unnamed = system::unnamed_file(directory_of(path));
    let Some(mut new) = unnamed.filter(|new| old.as_ref().is_none_or(|old| make_like(new, old))) else {
        let mut bytes = Vec::new();
        content(&mut bytes)?;
        return write_bytes(path, old, &bytes, |_| Ok(()));
    };
    content(&mut new)?;
    if publish(&new, path, old.is_none()).is_ok() {
        return Ok(());
    }
    let mut bytes = Vec::new();
    new.rewind()?;
    new.read_to_end(&mut bytes)?;
    write_bytes(path, old, &bytes, |_| Ok(()))
}

/// Like [`write()`], for a file that nothing can make again: the content is on disk before it takes the old one's place.
pub fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    write_bytes(&path, open_old(&path)?, bytes, File::sync_all)
}

/// Makes the file at `path` in one step, unless there is one.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let _unfinished = unfinished();
    let mut new = temporary_beside(path, |path| File::create_new(path))?;
    new.write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist_noclobber(path)?;
    Ok(())
}

/// Opens the regular file at `path`, if there is one. A rename would go through even if it is read-only.
fn open_old(path: &Path) -> io::Result<Option<File>> {
    match path.symlink_metadata() {
        Ok(old) if old.is_file() => File::options().write(true).open(path).map(Some),
        _ => Ok(None),
    }
}

/// Gives the unnamed file `new` its name.
fn publish(new: &File, path: &Path, is_first: bool) -> io::Result<()> {
    if is_first && system::link(new, path).is_ok() {
        return Ok(());
    }
    // Only a rename can take a name over, and it needs a name to start from.
    let _unfinished = unfinished();
    Ok(temporary_beside(path, |path| system::link(new, path))?.persist(path)?)
}

/// `finish` is given the new file before it takes the name.
fn write_bytes(
    path: &Path,
    old: Option<File>,
    bytes: &[u8],
    finish: fn(&File) -> io::Result<()>,
) -> io::Result<()> {
    let _unfinished = unfinished();
    let new = temporary_beside(path, |path| File::create_new(path));
    let mut new = match (new, &old) {
        (Ok(new), Some(old)) if !make_like(new.as_file(), old) => return overwrite(old, bytes),
        (Ok(new), _) => new,
        // The directory is read-only.
        (Err(_), Some(old)) => return overwrite(old, bytes),
        (Err(error), None) => return Err(error),
    };
    new.write_all(bytes)?;
    finish(new.as_file())?;
    match (new.persist(path), &old) {
        (Ok(_), _) => Ok(()),
        // The file is mounted by itself, as into a container.
        (Err(_), Some(old)) => overwrite(old, bytes),
        (Err(failure), None) => Err(failure.error),
    }
}

/// Writes over `file`. It grows first, so that a full disk leaves its content as it was.
fn overwrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let length = file.seek(SeekFrom::End(0))?;
    let (head, tail) = bytes.split_at(bytes.len().min(length.try_into().unwrap_or(usize::MAX)));
    if let Err(error) = file.write_all(tail) {
        file.set_len(length)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)
}

/// Gives `new` the owner and the mode of `old`, and says whether it can now stand in for it.
fn make_like(new: &File, old: &File) -> bool {
    let Ok(metadata) = old.metadata() else { return false };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt as _, fchown};

        // Only root may give a file away.
        if metadata.nlink() > 1 || fchown(new, Some(metadata.uid()), Some(metadata.gid())).is_err() {
            return false;
        }
    }
    !system::has_own_attributes(old) && new.set_permissions(metadata.permissions()).is_ok()
}

/// `make` makes it like any new file, so that the umask decides its mode.
fn temporary_beside<F>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    Builder::new().prefix(".krustomize-").make_in(directory_of(path), make)
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// No caller's code may run while this is held, since it might write another file while [`pause`] waits.
fn unfinished() -> RwLockReadGuard<'static, ()> {
    UNFINISHED.read().unwrap_or_else(PoisonError::into_inner)
}
