//! What is noted about an entry when it is made.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::git::Submodule;

const RECORD: &str = ".git/record.json";

#[derive(Deserialize, Serialize)]
pub(super) struct Record {
    /// The repository and the commit, as messages show them.
    pub(super) source: String,
    pub(super) digest: String,
    pub(super) bytes: u64,
    /// Whether it describes files that were found in the cache, and not ones that git had just written.
    pub(super) adopted: bool,
    /// Each comes after its parent. Where a URL had the repository's login, it has a placeholder.
    pub(super) submodules: Vec<Submodule>,
}

impl Record {
    pub(super) fn read(entry: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&std::fs::read(entry.join(RECORD))?)?)
    }

    /// Other runs may be reading an entry while it is adopted, so the file appears whole.
    pub(super) fn write(&self, entry: &Path) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        // Like the other files. The entry's directory says who may read them.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(entry.join(".git"))?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.as_file().sync_data()?;
        file.persist(entry.join(RECORD))?;
        Ok(())
    }
}
