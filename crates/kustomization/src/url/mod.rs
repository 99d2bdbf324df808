//! The URLs that an entry may be: of a file, or of a directory in a git repository.

mod query;
mod repository;

use std::fmt;
use std::time::Duration;

use krustomize_core::credentials::redact;

use query::Query;
pub use repository::{RemoteDirectory, Repository};

/// Whether kustomize takes `entry` for a URL, unless a local file has that name.
pub fn is_url(entry: &str) -> bool {
    RemoteFile::parse(entry).is_some() || RemoteDirectory::parse(entry).is_some()
}

/// A file at an `http` or `https` URL. It is displayed without its credentials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RemoteFile(String);

impl RemoteFile {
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
