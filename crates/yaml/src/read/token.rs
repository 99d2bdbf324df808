//! A text as it is written: aliases unexpanded, and every node with its bounds.

use std::num::NonZeroUsize;
use std::ops::Range;

use crate::Style;

/// A scalar or alias, or one end of a collection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Token {
    /// What kind of token it is.
    pub kind: TokenKind,
    /// Its bytes in the source, without anchor or tag. For a `|` or `>` scalar these are the lines
    /// after the header, or the header too if there are none. The range is empty for a missing value and for the ends of a block collection.
    pub range: Range<usize>,
    /// The anchor that the node defines, or that the alias refers to.
    pub anchor: Option<NonZeroUsize>,
}

/// The kinds of [`Token`]. Between a map's start and its end, keys and values alternate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are YAML's own terms")]
pub enum TokenKind {
    Scalar(Style),
    Alias,
    Map { flow: bool },
    List { flow: bool },
    End,
}
