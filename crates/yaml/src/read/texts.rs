//! Makes the texts of keys and scalars.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;

use crate::Text;

/// A smaller section repeats too little to pay for a table.
const WORTH_SHARING: usize = 64 << 10;
const SLOTS: usize = 4096;

/// A short text lies in its node. A long one shares its bytes with an equal one that came before, if that is still
/// known: the schema of a pod alone occurs a dozen times in some CRDs.
pub(super) struct Texts {
    /// The last text of each hash, or no slots at all.
    known: Vec<Text>,
}

impl Texts {
    /// `length` is that of the section.
    pub(super) fn new(length: usize) -> Self {
        Self { known: if length < WORTH_SHARING { Vec::new() } else { vec![Text::new(); SLOTS] } }
    }

    /// The text of one `range` of `source`.
    #[inline(always)]
    pub(super) fn cut(&mut self, source: &str, range: Range<usize>) -> Text {
        if range.len() <= Text::INLINE_LIMIT { Text::cut(source, range) } else { self.text(&source[range]) }
    }

    #[inline(never)]
    pub(super) fn text(&mut self, text: &str) -> Text {
        if text.len() <= Text::INLINE_LIMIT || self.known.is_empty() {
            return text.into();
        }
        // A collision only costs a copy, so the two ends of the text will do.
        let bytes = text.as_bytes();
        let ends =
            [bytes.first_chunk(), bytes.last_chunk()].map(|end| end.copied().map_or(0, u128::from_le_bytes));
        let slot =
            &mut self.known[FixedState::default().hash_one((ends[0], ends[1], text.len())) as usize % SLOTS];
        if slot != text {
            *slot = text.into();
        }
        slot.clone()
    }
}
