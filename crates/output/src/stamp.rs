//! Remembers that we wrote a file, and how it was then.
//!
//! The stamp is an extended attribute, since the content must be a build's bytes and nothing else, and a
//! list of our files would litter the folder. Like git's index, it knows a file by its size and its time.

use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::system;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stamp {
    /// We did not write the file, or it has lost its stamp, as in a new clone.
    Absent,
    /// The file is as we left it.
    Current,
    /// We wrote the file, and somebody has written to it since.
    Outdated,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Self {
        match (system::read_stamp(path), state(path)) {
            (None, _) => Self::Absent,
            (Some(then), Some(now)) if then == now.as_bytes() => Self::Current,
            _ => Self::Outdated,
        }
    }

    pub(crate) fn put_on(path: &Path) {
        if let Some(now) = state(path) {
            // Without a stamp, the next run judges the file by its content.
            let _ = system::write_stamp(path, now.as_bytes());
        }
    }
}

fn state(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{:x} {:x}", metadata.len(), modified.as_nanos()))
}
