//! Writes a copy so that it appears whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use krustomize_core::{Diagnostic, Result};
use krustomize_output::{TemporaryDirectory, cannot_write};

use crate::Localized;

/// A copy that has been written beside its destination. It is removed unless it is [published](Self::publish).
pub struct StagedCopy {
    directory: TemporaryDirectory,
    /// It has its final name already, since a transformer can put that name into objects.
    copy: PathBuf,
    destination: PathBuf,
    /// The kustomization's directory within the copy.
    target: PathBuf,
}

impl Localized {
    /// Writes the copy beside `destination`, which must not exist. By default that has the name that kustomize
    /// would give it, in the current directory.
    pub fn stage(&self, destination: Option<&Path>) -> Result<StagedCopy> {
        let destination = destination.unwrap_or(self.name.as_ref());
        if destination.symlink_metadata().is_ok() {
            return Err(Diagnostic::unplaced(format!("`{}` already exists", destination.display())));
        }
        self.write_beside(destination).map_err(cannot_write(destination))
    }

    fn write_beside(&self, destination: &Path) -> io::Result<StagedCopy> {
        let directory = TemporaryDirectory::hidden_in(&std::path::absolute(destination)?.with_file_name(""))?;
        let copy = directory.path().join(destination.file_name().ok_or(io::ErrorKind::InvalidFilename)?);
        directory.write(|| self.write_files(&copy))?;
        Ok(StagedCopy { directory, copy, destination: destination.to_owned(), target: self.target.clone() })
    }

    fn write_files(&self, copy: &Path) -> io::Result<()> {
        for file in &self.files {
            let path = copy.join(&file.path);
            if let Some(parent) = path.parent() {
                fs::create_dir_all(parent)?;
            }
            fs::write(&path, &file.content)?;
            if let Some(original) = &file.original {
                fs::set_permissions(&path, original.metadata()?.permissions())?;
            }
        }
        Ok(())
    }
}

impl StagedCopy {
    /// The directory of the copy's kustomization, for now.
    pub fn target(&self) -> PathBuf {
        self.copy.iter().chain(&self.target).collect()
    }

    /// Moves the copy to its destination, and returns the directory of its kustomization there.
    pub fn publish(self) -> Result<PathBuf> {
        let renamed = self.directory.write(|| fs::rename(&self.copy, &self.destination));
        renamed.map_err(cannot_write(&self.destination))?;
        Ok(self.destination.iter().chain(&self.target).collect())
    }
}
