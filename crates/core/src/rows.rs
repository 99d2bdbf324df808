//! Tables of text that are compiled in, with one row a line and tabs between the cells.

/// A table whose rows are found by their first two cells. The compiler makes its index, so a build pays only for
/// what it asks.
#[derive(Clone, Copy)]
pub(crate) struct Indexed {
    pub(crate) text: &'static str,
    /// Where each row starts, at the [`hash`] of its two cells or in the next slot that was free. A free one is 0.
    pub(crate) slots: &'static [u32],
}

/// The [`Indexed`] table with this text.
macro_rules! indexed {
    ($text:expr) => {
        $crate::rows::Indexed {
            text: $text,
            slots: &const { $crate::rows::index::<{ $crate::rows::slot_count($text) }>($text) },
        }
    };
}
pub(crate) use indexed;

/// Rows are longer than 32 bytes on average, so this leaves slots free.
pub(crate) const fn slot_count(table: &str) -> usize {
    (table.len() / 32).next_power_of_two()
}

pub(crate) const fn index<const N: usize>(table: &str) -> [u32; N] {
    let (bytes, mut slots, mut at, mut rows) = (table.as_bytes(), [0; N], 1, 0);
    let length = bytes.len();
    while at < length {
        if bytes[at - 1] == b'\n' {
            rows += 1;
            assert!(rows < N, "a search ends at a free slot");
            let (first, rest) = cell(bytes.split_at(at).1);
            let mut slot = hash(first, cell(rest).0) % N;
            while slots[slot] != 0 {
                slot = (slot + 1) % N;
            }
            slots[slot] = at as u32;
        }
        at += 1;
    }
    slots
}

/// The cell that `bytes` start with, and what follows its tab.
const fn cell(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut end = 0;
    while bytes[end] != b'\t' {
        end += 1;
    }
    (bytes.split_at(end).0, bytes.split_at(end + 1).1)
}

/// The first cells are long and alike, so their length and their two last bytes do for them.
const fn hash(first: &[u8], mut second: &[u8]) -> usize {
    let mut hash = match *first {
        [.., a, b] => u32::from_le_bytes([first.len() as u8, a, b, 0]),
        _ => 0,
    };
    while let [byte, rest @ ..] = second {
        (hash, second) = ((hash ^ *byte as u32).wrapping_mul(0x9e37_79b1).rotate_left(13), rest);
    }
    hash as usize
}

impl Indexed {
    /// The other cells of the row that starts with `first` and `second`.
    pub(crate) fn row(self, first: &str, second: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
        let mask = self.slots.len() - 1;
        let starts = (hash(first.as_bytes(), second.as_bytes()) & mask..).map(|slot| self.slots[slot & mask]);
        let rest = starts.take_while(|&start| start != 0).find_map(|start| {
            let after = |text: &'static str, cell| text.strip_prefix(cell)?.strip_prefix('\t');
            after(after(&self.text[start as usize..], first)?, second)
        })?;
        Some(split(split(rest, b'\n').next()?.trim_ascii_end(), b'\t'))
    }
}

/// The first `N` cells of each row after the heading. Those that a row lacks are empty.
pub fn rows<const N: usize>(table: &str) -> impl Iterator<Item = [&str; N]> {
    split(table.trim_ascii_end(), b'\n').skip(1).map(|line| {
        let mut cells = split(line.trim_ascii_end(), b'\t');
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

/// `text` cut at each ASCII `separator`. On short parts this takes a fraction of the time of [`str::split`].
#[inline]
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = memchr::memchr(separator, text.as_bytes()).unwrap_or(text.len());
        rest = text.get(end + 1..);
        text.get(..end)
    })
}
