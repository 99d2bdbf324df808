//! The disk, as seen from an artifact's root.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{Disk, FileKind, FileSystem};

use crate::artifact::Unpacked;

/// Makes messages name a file as its repository does. `krustomize-flux` is what confines the reads.
pub(super) struct ArtifactFiles(pub(super) Arc<Unpacked>);

impl FileSystem for ArtifactFiles {
    fn current_dir(&self) -> io::Result<PathBuf> {
        Ok(self.0.root().to_owned())
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Disk.kind(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Disk.open(path)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        Disk.read_dir(path)
    }
}
