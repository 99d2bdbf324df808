//! Finds the folders of a repository's clusters.

use std::path::{Path, PathBuf};

use krustomize_build::FileKind;
use krustomize_core::Result;

use crate::source::real_directory;
use crate::{FLUX_SYSTEM, Renderer};

/// The folder that, by convention, holds a folder for each cluster.
pub(super) const CLUSTERS: &str = "clusters";

/// How far below the start a cluster is looked for.
const MAX_DEPTH: usize = 4;

impl Renderer {
    /// The clusters at or below `directory`, in order. Each path starts with `directory`.
    ///
    /// They are the folders that `flux bootstrap` has written to, and the other folders in the topmost
    /// `clusters`. If there are none, `directory` itself is taken to be one.
    pub fn find_clusters(&self, directory: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let start = real_directory(&self.engine, directory.as_ref())?;
        let (mut found, mut conventional) = (Vec::new(), None);
        let mut level = vec![start.clone()];
        for _ in 0..=MAX_DEPTH {
            let (bootstrapped, others): (Vec<_>, Vec<_>) =
                level.into_iter().partition(|folder| self.is_bootstrapped(folder));
            found.extend(bootstrapped);
            conventional = conventional.or(others.iter().find(|folder| folder.ends_with(CLUSTERS)).cloned());
            level = others.iter().flat_map(|folder| self.folders_in(folder)).collect();
        }
        let is_in_clusters = start.ancestors().nth(1).is_some_and(|parent| parent.ends_with(CLUSTERS));
        if !is_in_clusters && let Some(clusters) = conventional {
            for folder in self.folders_in(&clusters) {
                if !found.iter().any(|cluster| cluster.starts_with(&folder)) {
                    found.push(folder);
                }
            }
        }
        if found.is_empty() {
            found.push(start.clone());
        }
        found.sort();
        let below = found.iter().filter_map(|folder| folder.strip_prefix(&start).ok());
        Ok(below.map(|rest| directory.as_ref().iter().chain(rest).collect()).collect())
    }

    fn is_bootstrapped(&self, folder: &Path) -> bool {
        self.engine.files().kind(&folder.join(FLUX_SYSTEM).join("gotk-sync.yaml")).is_ok()
    }

    /// Neither hidden ones nor links.
    fn folders_in(&self, folder: &Path) -> Vec<PathBuf> {
        let files = self.engine.files();
        let mut names = files.read_dir(folder).unwrap_or_default();
        names.sort();
        let visible = names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b"."));
        let paths = visible.map(|name| folder.join(name));
        paths.filter(|path| matches!(files.kind(path), Ok(FileKind::Directory))).collect()
    }
}
