//! Places as editors count them.

use std::ops::Range;
use std::path::PathBuf;

/// A place in a text. It is the same whatever the text's line ends are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line, from 0.
    pub line: u32,
    /// The column in UTF-16 code units, from 0.
    pub column: u32,
}

/// A part of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, with its links resolved.
    pub path: PathBuf,
    /// The part.
    pub range: Range<Position>,
}

/// New text for a part of a file. It has the file's own line ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What it replaces.
    pub location: Location,
    /// The new text.
    pub text: String,
}

impl Position {
    /// The end of `before`, which is the start of the line with this number.
    pub(super) fn after(before: &str, line: usize) -> Self {
        let number = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Self { line: number(line), column: number(before.encode_utf16().count()) }
    }
}

impl Location {
    pub(super) fn start_of(path: PathBuf) -> Self {
        Self { path, range: Range::default() }
    }
}

/// `locations` in order, each once.
pub(super) fn sorted(mut locations: Vec<Location>) -> Vec<Location> {
    locations.sort_by(|a, b| (&a.path, a.range.start).cmp(&(&b.path, b.range.start)));
    locations.dedup();
    locations
}
