//! Tables of text that are compiled in, with one row a line and tabs between the cells.

use smallvec::SmallVec;

/// A table whose rows are sorted. The compiler finds where they start, so a build pays only for what it asks.
#[derive(Clone, Copy)]
pub(crate) struct Sorted {
    pub(crate) text: &'static str,
    /// Where each line after the heading starts.
    pub(crate) starts: &'static [u32],
}

/// The [`Sorted`] table with this text.
macro_rules! sorted {
    ($text:expr) => {
        $crate::rows::Sorted {
            text: $text,
            starts: &const { $crate::rows::row_starts::<{ $crate::rows::row_count($text) }>($text) },
        }
    };
}
pub(crate) use sorted;

pub(crate) const fn row_count(table: &str) -> usize {
    let (bytes, mut at, mut count) = (table.as_bytes(), 1, 0);
    let length = bytes.len();
    while at < length {
        count += (bytes[at - 1] == b'\n') as usize;
        at += 1;
    }
    count
}

pub(crate) const fn row_starts<const N: usize>(table: &str) -> [u32; N] {
    let (bytes, mut starts, mut at, mut row) = (table.as_bytes(), [0; N], 1, 0);
    while row < N {
        if bytes[at - 1] == b'\n' {
            starts[row] = at as u32;
            row += 1;
        }
        at += 1;
    }
    starts
}

impl Sorted {
    /// The other cells of the row that starts with `first` and `second`.
    pub(crate) fn row(self, first: &str, second: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
        // A tab sorts before any character of a cell, so whole lines are in the order of their first two cells.
        let mut key: SmallVec<[u8; 128]> = SmallVec::new();
        for part in [first, "\t", second, "\t"] {
            key.extend_from_slice(part.as_bytes());
        }
        let at = self.starts.partition_point(|&start| self.text.as_bytes()[start as usize..] < key[..]);
        let end = self.starts.get(at + 1).map_or(self.text.len(), |&next| next as usize);
        let line = self.text[*self.starts.get(at)? as usize..end].trim_ascii_end();
        line.as_bytes().starts_with(&key).then(|| split(&line[key.len()..], b'\t'))
    }
}

/// The first `N` cells of each row after the heading. Those that a row lacks are empty.
pub fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    table.lines().skip(1).map(|line| {
        let mut cells = split(line, b'\t');
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

/// `text` cut at each ASCII `separator`. On short parts this takes a fraction of the time of [`str::split`].
#[inline]
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|byte| byte == separator).unwrap_or(text.len());
        rest = text.get(end + 1..);
        text.get(..end)
    })
}
