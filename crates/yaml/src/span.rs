//! A position in a source text.

/// Where a node starts: a source and a byte offset. It is eight bytes, so every node has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// One more than the source's index, so that the default span is nowhere.
    source: u32,
    offset: u32,
}

impl Span {
    /// The span of a node that no text wrote.
    pub const NONE: Self = Self { source: 0, offset: 0 };

    /// The span at `offset` in the source that has the id `source`.
    #[inline]
    pub(crate) fn new(source: u32, offset: usize) -> Self {
        Self { source, offset: u32::try_from(offset).unwrap_or(u32::MAX) }
    }

    /// The id of its source, or 0 if it has none.
    pub(crate) fn source_id(self) -> u32 {
        self.source
    }

    /// The byte offset in the source.
    pub fn offset(self) -> usize {
        self.offset as usize
    }

    /// This span, or `other` if this one is [`NONE`](Self::NONE).
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self == Self::NONE { other } else { self }
    }
}
