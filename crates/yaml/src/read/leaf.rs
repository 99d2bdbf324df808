//! A scalar or alias as it was scanned, before it is known to be a key or a value.

use std::num::NonZeroUsize;
use std::ops::Range;

use crate::{Style, Text};

/// The number of an anchor. They count from 1, in the order of the text.
pub(super) type Anchor = NonZeroUsize;

pub(super) struct Leaf {
    /// The value of a scalar, or an alias as it is written.
    pub(super) text: Text,
    pub(super) range: Range<usize>,
    pub(super) style: Style,
    pub(super) alias: Option<Anchor>,
}

impl Leaf {
    #[inline(always)]
    pub(super) fn scalar(text: Text, range: Range<usize>, style: Style) -> Self {
        Self { text, range, style, alias: None }
    }

    /// A key or value that is left out.
    pub(super) fn blank(at: usize) -> Self {
        Self::scalar(Text::new(), at..at, Style::Plain)
    }

    #[inline(always)]
    pub(super) fn is_plain(&self) -> bool {
        self.style == Style::Plain && self.alias.is_none()
    }
}
