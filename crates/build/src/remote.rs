//! The trait by which a build fetches remote bases and files.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_core::{Result, Setting};
use krustomize_kustomization::{RemoteFile, Repository};

/// Fetches what kustomizations name by URL. An [`Engine`](crate::Engine) without one refuses URLs.
///
/// The engine asks each time it meets a URL, perhaps from several threads at once, so an
/// implementation should remember its answers, failures included.
pub trait Remote: Send + Sync {
    /// Checks out a repository, and returns its directory in the engine's file system.
    fn checkout(&self, repository: &Repository) -> Result<PathBuf, FetchError>;

    /// The content of a file.
    fn download(&self, file: &RemoteFile) -> Result<Arc<[u8]>, FetchError>;

    /// Where checkouts are kept between runs. They may be other callers', so the engine lets no
    /// path lead into it, except into a checkout that [`checkout`](Self::checkout) has returned.
    fn cache_directory(&self) -> Option<PathBuf> {
        None
    }
}

/// Why a [`Remote`] failed. It converts from the reason alone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FetchError {
    /// In plain words, with the most telling line first. The engine takes credentials out of it.
    pub reason: String,
    /// What kind of failure it is.
    pub failure: FetchFailure,
    /// The setting that may get the user past it.
    pub setting: Option<Setting>,
}

/// The kinds of [`FetchError`] that callers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FetchFailure {
    /// Time ran out, so the same server is not worth asking in another way.
    TimedOut,
    /// The server says that it has no such file.
    NotFound,
    /// No server was asked.
    Offline,
    /// Anything else.
    Other,
}

impl FetchError {
    /// An error of a kind that callers tell apart.
    pub fn new(failure: FetchFailure, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), failure, setting: None }
    }

    /// The error of a fetch whose time ran out.
    pub fn timed_out(reason: impl Into<String>) -> Self {
        Self::new(FetchFailure::TimedOut, reason)
    }
}

impl<T: Into<String>> From<T> for FetchError {
    fn from(reason: T) -> Self {
        Self::new(FetchFailure::Other, reason)
    }
}
