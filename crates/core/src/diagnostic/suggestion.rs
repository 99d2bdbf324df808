//! What a "did you mean" stands for.

use std::fmt;

/// A change that an editor can make at the place of a [`Diagnostic`](crate::Diagnostic).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Suggestion {
    /// Write one word in the place of another.
    Respell {
        /// The word as it is written, at the diagnostic's place or near it.
        given: String,
        /// What it should be.
        meant: String,
    },
    /// Move the field into the map beside it that has this key.
    MoveUnder(String),
}

impl Suggestion {
    /// `meant` in the place of `given`.
    pub fn respell(given: &str, meant: &str) -> Self {
        Self::Respell { given: given.to_owned(), meant: meant.to_owned() }
    }

    /// The text that it would write.
    pub(super) fn new_text(&self) -> &str {
        match self {
            Self::Respell { meant, .. } => meant,
            Self::MoveUnder(key) => key,
        }
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Respell { meant, .. } => write!(f, "did you mean `{meant}`?"),
            Self::MoveUnder(key) => write!(f, "did you mean to put it under `{key}`?"),
        }
    }
}
