//! Parsed files that outlive an engine.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::{HashMap, HashSet};
use krustomize_yaml::{Source, Sources};

use super::objects::Parsed;

type Entries = HashMap<OsString, (Arc<Source>, Arc<Parsed>)>;

/// The files of objects that have been parsed, for a caller that makes a new engine after each edit. Clones share them.
///
/// It does not look at the files again, so the caller must say when one changes.
#[derive(Clone, Default)]
pub struct ParsedFiles {
    entries: Arc<RwLock<Entries>>,
    excepted: Arc<HashSet<OsString>>,
}

impl ParsedFiles {
    /// Drops the files at or below the real `path`.
    pub fn forget(&self, path: &Path) {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|file, _| !Path::new(file).starts_with(path));
    }

    /// The same files, for an engine that reads other text than the saved at the real `paths`.
    #[must_use]
    pub fn except<'p>(&self, paths: impl IntoIterator<Item = &'p Path>) -> Self {
        let excepted = paths.into_iter().map(OsString::from).collect();
        Self { entries: Arc::clone(&self.entries), excepted: Arc::new(excepted) }
    }

    /// A download has a made-up relative path, which another engine may give to another URL.
    pub(super) fn may_hold(&self, path: &Path) -> bool {
        path.is_absolute() && !self.excepted.contains(path.as_os_str())
    }

    /// The objects of a file, whose text `sources` is given.
    pub(super) fn get(&self, path: &OsStr, sources: &Sources) -> Option<Arc<Parsed>> {
        let entries = self.entries.read().unwrap_or_else(PoisonError::into_inner);
        let (source, parsed) = entries.get(path)?;
        sources.adopt(source);
        Some(Arc::clone(parsed))
    }

    pub(super) fn insert(&self, path: &OsStr, source: Arc<Source>, parsed: Arc<Parsed>) {
        self.entries
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(path.to_owned(), (source, parsed));
    }
}

/// Shows nothing of the files, which may hold Secrets.
impl fmt::Debug for ParsedFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ParsedFiles")
    }
}
