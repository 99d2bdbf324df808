//! Replaces a file all at once, so that a failure or an interruption leaves the old one whole.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Writes `path` with `write`. A link stays a link, and an existing file keeps its mode.
pub(crate) fn write(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() && !path.starts_with("/dev/") => replace(&fs::canonicalize(path)?, write),
        // A device or a pipe cannot be replaced, and a dangling link should be followed.
        _ if path.symlink_metadata().is_ok() => write(&mut File::create(path)?),
        _ => replace(path, write),
    }
}

/// Puts a new file at `path` itself, even if a link is there.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made like any new file, so that the umask decides its mode.
    let mut new =
        tempfile::Builder::new().prefix(".krustomize-").make_in(directory, |path| File::create_new(path))?;
    if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        new.as_file().set_permissions(old.permissions())?;
    }
    write(new.as_file_mut())?;
    new.persist(path).map(drop).map_err(|failure| failure.error)
}
