//! What a build knows about remote bases and files: their URLs, and the trait that fetches them.

mod credentials;
mod query;
mod repository;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use credentials::{redact, scrub, without_credentials};
use query::Query;
pub(crate) use repository::RemoteDirectory;
pub use repository::Repository;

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
    /// Whether time ran out, so that the same server is not worth asking in another way.
    pub timed_out: bool,
}

impl FetchError {
    /// The error of a fetch whose time ran out.
    pub fn timed_out(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), timed_out: true }
    }
}

impl<T: Into<String>> From<T> for FetchError {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), timed_out: false }
    }
}

/// A file at an `http` or `https` URL. It is displayed without its credentials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RemoteFile(String);

impl RemoteFile {
    /// The most that a file may hold, in bytes.
    pub const MAX_BYTES: u64 = crate::limits::FILE_BYTES;

    /// The file that an entry of a kustomization names, if it is such a URL.
    pub fn parse(entry: &str) -> Option<Self> {
        strip_prefix(entry, "https://").or(strip_prefix(entry, "http://")).map(|_| Self(entry.to_owned()))
    }

    /// The URL, with its credentials.
    pub fn url(&self) -> &str {
        &self.0
    }

    /// How long the server may stay silent.
    pub fn timeout(&self) -> Duration {
        Query::split(&self.0).1.timeout()
    }
}

impl fmt::Display for RemoteFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&redact(&self.0))
    }
}

impl fmt::Debug for RemoteFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RemoteFile({self})")
    }
}

/// `text` after `prefix`, which may be in any case.
fn strip_prefix<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    text.split_at_checked(prefix.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
        .map(|(_, rest)| rest)
}
