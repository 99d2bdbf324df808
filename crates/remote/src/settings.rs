//! What a caller can set about fetching.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Instant;

use crate::Cache;

/// The settings of a [`Fetcher`](crate::Fetcher). By default it has no cache, and reports no progress.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The directory that keeps, from one run to the next, the checkouts of full commit ids.
    pub cache: Option<PathBuf>,
    /// The size in bytes that the cache is trimmed to, when a fetcher that has added to it is closed.
    pub cache_limit: u64,
    /// Use only the cache, and do not check with any server that this caller has access.
    pub offline: bool,
    /// Give builds copies of the cache's checkouts, with git's data, since Helm or a plugin may work in them.
    pub writable: bool,
    /// When every fetch gives up, whatever its URL's `timeout` says.
    pub deadline: Option<Instant>,
    /// How many bytes all HTTP files may have together. They are kept in memory.
    pub download_limit: u64,
    /// Called with the name of each thing, without credentials, as its fetch starts.
    pub progress: Option<fn(&dyn Display)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cache: None,
            cache_limit: Cache::DEFAULT_LIMIT,
            offline: false,
            writable: false,
            deadline: None,
            download_limit: u64::MAX,
            progress: None,
        }
    }
}
