//! What a caller can choose.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_helm::Charts;

/// The settings of a [`Renderer`](crate::Renderer).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What renders charts. Without it, an Application that has one is skipped.
    pub charts: Option<Arc<Charts>>,
    /// Repository URLs, and the directory that holds each, whatever the revision. The first that fits counts.
    ///
    /// URLs are compared without their scheme, credentials, port, case, `.git` and final slash.
    pub local_sources: Vec<(String, PathBuf)>,
}
