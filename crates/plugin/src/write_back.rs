//! Writes what a pipeline has made.

use std::fs;
use std::path::Path;

use krustomize_core::Result;
use krustomize_output::{cannot_write, file};

use crate::pipeline::PipelineOutput;

impl PipelineOutput {
    /// Writes the `results` of each function that gave any to a file in `directory`.
    pub fn write_results(&self, directory: &Path) -> Result<()> {
        for (at, results) in self.results.iter().enumerate() {
            if let Some(results) = results {
                write(&directory.join(format!("results-{at}.yaml")), results)?;
            }
        }
        Ok(())
    }

    /// Rewrites the manifests that have changed, and deletes those that have lost all their objects.
    pub fn write_files(&self) -> Result<()> {
        // Deletions come last, so that an object on its way to another file is never in neither.
        let (emptied, written): (Vec<_>, Vec<_>) = self.files.iter().partition(|(_, text)| text.is_empty());
        for (path, text) in written {
            write(path, text)?;
        }
        for (path, _) in emptied {
            fs::remove_file(path).map_err(cannot_write(path))?;
        }
        Ok(())
    }
}

/// Replaces a file, keeping its line ends.
fn write(path: &Path, text: &str) -> Result<()> {
    let had_crlf =
        path.is_file() && fs::read(path).is_ok_and(|old| old.windows(2).any(|pair| pair == b"\r\n"));
    let text = if had_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).map_err(cannot_write(path))?;
    }
    file::write(path, |out| out.write_all(text.as_bytes())).map_err(cannot_write(path))
}
