//! The choices about rendering.

use std::path::PathBuf;

use krustomize_core::Id;

use crate::MaskNumbers;

/// What a caller can choose about rendering.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// An unset variable with no default is an error, as in Flux's controller.
    pub strict_substitute: bool,
    /// Leave what SOPS has encrypted as it is, instead of masking it. That goes for the variables of
    /// [`Renderer::render`] too, but a [`Cluster`](crate::Cluster) still substitutes a mask for an encrypted one.
    pub keep_encrypted: bool,
    /// For a [`Cluster`](crate::Cluster): substitute a mask for each variable that comes from a Secret.
    pub mask_secret_variables: bool,
    /// Number the masks of variables, so that different values compare as different.
    pub mask_numbers: Option<MaskNumbers>,
    /// Gitignore patterns, from each Kustomization's directory, for entries to leave out. One that starts with
    /// `!` brings back what the source ignores.
    pub ignore_paths: Vec<String>,
    /// For a [`Cluster`](crate::Cluster): the root of the repository's own source, if it is not to be inferred.
    pub source_root: Option<PathBuf>,
    /// For a [`Cluster`](crate::Cluster): the directories that hold other sources. Their `apiVersion` is ignored.
    pub local_sources: Vec<(Id, PathBuf)>,
    /// For a [`Cluster`](crate::Cluster): files of ConfigMaps and Secrets, or of variables, for `substituteFrom`.
    pub variable_files: Vec<PathBuf>,
}
