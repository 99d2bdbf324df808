//! The directories that rendering starts from.

use std::path::{Path, PathBuf};

use crate::paths::display_name;

/// What deploys a directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tool {
    /// The directory holds a kustomization.
    Kustomize,
    /// The directory is the folder of a Flux cluster.
    Flux,
    /// The directory holds Argo CD's Applications.
    ArgoCd,
}

/// A directory that rendering starts from.
///
/// A kustomization is one [`Target`](crate::Target). A cluster has many, and only rendering it shows which.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Root {
    tool: Tool,
    directory: PathBuf,
    name: String,
}

impl Root {
    /// The root in `directory`, which it is named after.
    pub fn new(tool: Tool, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        Self { tool, name: display_name(&directory), directory }
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its directory, as it was given.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub(crate) fn tool(&self) -> Tool {
        self.tool
    }

    pub(crate) fn is_cluster(&self) -> bool {
        self.tool != Tool::Kustomize
    }
}
