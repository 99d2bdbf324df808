//! What was fetched or rendered, on disk: each entry in a file that starts with the digest of the rest.

mod digest;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use digest::digest;

/// What earlier runs have left. Only its owner can read it.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    limit: u64,
}

impl Store {
    /// The charts and renders in the cache `directory`. They are kept within `limit` bytes.
    pub fn of_charts(directory: &Path, limit: u64) -> Self {
        // A new layout gets a new directory.
        Self { root: directory.join("helm-v1"), limit }
    }

    /// The schemas in the cache `directory`. They are kept within `limit` bytes.
    pub fn of_schemas(directory: &Path, limit: u64) -> Self {
        Self { root: directory.join("schemas-v1"), limit }
    }

    /// How many entries it holds, and their bytes.
    pub fn size(&self) -> (usize, u64) {
        let entries = self.entries();
        (entries.len(), entries.iter().map(|(_, bytes, _)| bytes).sum())
    }

    /// Removes what has gone unused the longest, until the rest is within the limit.
    pub fn trim(&self) -> io::Result<()> {
        let mut entries = self.entries();
        entries.sort();
        let mut kept = 0;
        for (_, bytes, path) in entries.iter().rev() {
            kept += bytes;
            if kept > self.limit
                && let Err(error) = fs::remove_file(path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn entries(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        fs::read_dir(&self.root).into_iter().flatten().flatten().filter_map(describe).collect()
    }

    /// The two lines of notes and the content under `key`. A damaged entry counts as absent.
    pub fn get(&self, key: &str) -> Option<([String; 2], Vec<u8>)> {
        let path = self.root.join(key);
        let bytes = fs::read(&path).ok()?;
        let mut parts = bytes.splitn(4, |&byte| byte == b'\n');
        let (sum, first, second, content) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        if sum != digest([key.as_bytes(), first, second, content]).as_bytes() {
            return None;
        }
        // The time only decides what is trimmed first.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(([first, second].map(|note| String::from_utf8_lossy(note).into_owned()), content.to_vec()))
    }

    /// Stores an entry, whole or not at all. A cache that cannot be written only costs time.
    pub fn put(&self, key: &str, notes: [&str; 2], content: &[u8]) {
        let _ = self.try_put(key, notes, content);
    }

    fn try_put(&self, key: &str, [first, second]: [&str; 2], content: &[u8]) -> io::Result<()> {
        self.root.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.root)?;
        // A temporary file is its owner's alone.
        let mut file = tempfile::NamedTempFile::new_in(&self.root)?;
        let sum = digest([key.as_bytes(), first.as_bytes(), second.as_bytes(), content]);
        writeln!(file, "{sum}\n{first}\n{second}")?;
        file.write_all(content)?;
        file.persist(self.root.join(key)).map(drop).map_err(|error| error.error)
    }
}
