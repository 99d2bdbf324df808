//! Recognises the forms that most lines have, so that they need not pass through the whole grammar.
//!
//! Each looks ahead from just after a `:` or `-`, and leaves the cursor alone if it sees anything else.

use super::cursor::{Column, Cursor};
use super::leaf::Leaf;
use crate::search::find;

impl Cursor<'_> {
    /// A plain scalar that fills the rest of its line and does not go on. The cursor ends on the next line.
    #[inline(always)]
    pub(super) fn usual_scalar(&mut self, parent: Column) -> Option<Leaf> {
        let start = self.at + 1;
        if self.peek() != b' ' || !self.byte(start).is_ascii_alphanumeric() {
            return None;
        }
        let mut end = start;
        loop {
            end = find(self.bytes(), end, |chunk| chunk.any_of(*b"\n:#"));
            match self.byte(end) {
                b'\n' if !self.is_space(end - 1) => break,
                b':' if !self.is_space(end + 1) => end += 1,
                _ => return None,
            }
        }
        let (line, content) = (end + 1, self.after_spaces(end + 1));
        // This rules out an empty line, a tab and a comment.
        if self.byte(content) <= b'#' || (content - line).cast_signed() > parent {
            return None;
        }
        match content - line {
            // It may be a document's marker.
            0 => self.enter_line(line),
            indent => (self.at, self.line, self.indent) = (content, line, indent.cast_signed()),
        }
        Some(self.plain_leaf(start..end))
    }

    /// The first key of a map that starts on the next line. The cursor ends at its colon.
    #[inline(always)]
    pub(super) fn usual_key_below(&mut self, parent: Column) -> Option<Leaf> {
        if self.peek() != b'\n' {
            return None;
        }
        let (line, start) = (self.at + 1, self.after_spaces(self.at + 1));
        let colon = self.end_of_word(start)?;
        let indent = Some((start - line).cast_signed()).filter(|&indent| indent > parent)?;
        (self.at, self.line, self.indent) = (colon, line, indent);
        Some(self.plain_leaf(start..colon))
    }

    /// The same for a map that starts on the line of its dash.
    #[inline(always)]
    pub(super) fn usual_key_beside(&mut self) -> Option<Leaf> {
        if self.peek() == b' ' { self.usual_key(self.at + 1) } else { None }
    }

    /// The key at `start`, if it is one word. The cursor ends at its colon.
    #[inline(always)]
    pub(super) fn usual_key(&mut self, start: usize) -> Option<Leaf> {
        self.at = self.end_of_word(start)?;
        Some(self.plain_leaf(start..self.at))
    }

    /// Where the word at `start` ends, if it is a key.
    #[inline(always)]
    fn end_of_word(&self, start: usize) -> Option<usize> {
        if !self.byte(start).is_ascii_alphabetic() {
            return None;
        }
        let end = find(self.bytes(), start, |chunk| chunk.any_of(*b": \t\n"));
        (self.byte(end) == b':' && self.is_space(end + 1)).then_some(end)
    }
}
