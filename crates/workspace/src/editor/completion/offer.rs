//! The place that is being typed at, and one thing that fits there.

use crate::editor::cursor::{Cursor, Level};
use crate::editor::file::File;

/// What stands in the place of the word that is being typed.
pub(super) const MARK: &str = "krustomize_cursor";

/// What a [`Completion`](crate::editor::Completion) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum CompletionKind {
    Field,
    Value,
    File,
    Directory,
}

pub(super) struct Site<'a> {
    /// The file with the mark in it.
    pub(super) file: &'a File,
    pub(super) cursor: &'a Cursor,
    /// The field or item that the mark is the key or the value of.
    pub(super) level: &'a Level,
    pub(super) is_key: bool,
    /// The start of the word, up to the cursor.
    pub(super) typed: &'a str,
}

impl<'a> Site<'a> {
    /// Nothing if the mark has become a part of some longer text, or of a comment.
    pub(super) fn new(file: &'a File, cursor: &'a Cursor, typed: &'a str) -> Option<Self> {
        let level = cursor.levels.last()?;
        let is_key = level.key.as_deref() == Some(MARK);
        (is_key || level.value.text().is_some_and(|text| text == MARK)).then_some(Self {
            file,
            cursor,
            level,
            is_key,
            typed,
        })
    }

    /// An offer for each of `keys` that the map does not have yet.
    pub(super) fn fields<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> Vec<Offer> {
        keys.into_iter()
            .filter(|key| self.lacks(key))
            .map(|key| Offer::new(key, CompletionKind::Field))
            .collect()
    }

    pub(super) fn lacks(&self, key: &str) -> bool {
        self.level.parent.entries().iter().all(|entry| entry.key != key)
    }

    /// How much of the word lies before its last segment, if it is a path.
    pub(super) fn last_segment(&self) -> usize {
        self.typed.rfind('/').map_or(0, |at| at + 1)
    }
}

pub(super) struct Offer {
    pub(super) text: String,
    pub(super) kind: CompletionKind,
    pub(super) detail: Option<String>,
    /// How many bytes at the start of the word stay.
    pub(super) kept: usize,
}

impl Offer {
    pub(super) fn new(text: impl Into<String>, kind: CompletionKind) -> Self {
        Self { text: text.into(), kind, detail: None, kept: 0 }
    }

    pub(super) fn values<T: Into<String>>(texts: impl IntoIterator<Item = T>) -> Vec<Self> {
        texts.into_iter().map(|text| Self::new(text, CompletionKind::Value)).collect()
    }
}
