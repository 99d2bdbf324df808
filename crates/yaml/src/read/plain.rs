//! Scalars without quotes.

use super::cursor::{Column, Cursor, OUTSIDE, Result};
use super::leaf::Leaf;
use crate::Style;
use crate::search::find;

impl Cursor<'_> {
    /// Fails unless a plain scalar can start here.
    #[inline(always)]
    pub(super) fn check_plain_start(&self) -> Result<()> {
        if self.peek().is_ascii_alphanumeric() { Ok(()) } else { self.check_plain_symbol() }
    }

    fn check_plain_symbol(&self) -> Result<()> {
        let symbol = char::from(self.peek());
        let message = match symbol {
            '-' if self.is_space(self.at + 1) => "a list item cannot start here".to_owned(),
            '?' if self.is_space(self.at + 1) => "a `?` key cannot start here".to_owned(),
            ']' | '}' => format!("this `{symbol}` closes nothing"),
            ',' => "expected a value before this `,`".to_owned(),
            '%' | '@' | '`' | '|' | '>' => format!("a value that starts with `{symbol}` needs quotes here"),
            _ => return Ok(()),
        };
        Err(self.invalid(self.at, &message))
    }

    /// The first line of a plain scalar outside brackets. It stops at `: `, a comment or the line's end.
    #[inline(always)]
    pub(super) fn plain_line(&mut self) -> Leaf {
        let start = self.at;
        let end = self.pass_plain_line();
        self.plain_leaf(start..end)
    }

    /// Returns where the text ends, which is before any blanks.
    #[inline(always)]
    fn pass_plain_line(&mut self) -> usize {
        let start = self.at;
        loop {
            self.at = find(self.bytes(), self.at, |chunk| chunk.any_of([b'\n', b':', b'#']));
            match self.peek() {
                b':' if !self.is_space(self.at + 1) => self.at += 1,
                b'#' if !self.is_space(self.at - 1) => self.at += 1,
                _ => return self.before_blanks(start),
            }
        }
    }

    #[inline(always)]
    fn before_blanks(&self, start: usize) -> usize {
        let mut end = self.at;
        while end > start && self.is_space(end - 1) {
            end -= 1;
        }
        end
    }

    /// Adds the lines that are indented beyond `parent` to `leaf`, and goes to the line after them.
    #[inline(always)]
    pub(super) fn finish_plain(
        &mut self,
        leaf: &mut Leaf,
        parent: Column,
        buffer: &mut String,
    ) -> Result<()> {
        self.next_line();
        if self.indent > parent { self.fold_plain(leaf, parent, buffer) } else { Ok(()) }
    }

    fn fold_plain(&mut self, leaf: &mut Leaf, parent: Column, buffer: &mut String) -> Result<()> {
        let mut range = leaf.range.clone();
        buffer.clear();
        buffer.push_str(&leaf.text);
        while self.indent > parent && self.fold_gap(range.end, buffer) {
            self.skip_blanks();
            let start = self.at;
            range.end = self.pass_plain_line();
            if self.peek() == b':' {
                let message = "a key cannot start here, since the line above already has a value";
                return Err(self.invalid(self.at, message));
            }
            buffer.push_str(&self.text[start..range.end]);
            self.next_line();
        }
        *leaf = self.leaf(buffer, range, Style::Plain);
        Ok(())
    }

    /// Adds what the line breaks between `end` and the current line stand for, unless a comment is among them.
    #[inline]
    fn fold_gap(&self, end: usize, buffer: &mut String) -> bool {
        let gap = &self.bytes()[end..self.line];
        if gap.len() == 1 {
            buffer.push(' ');
        } else if gap.contains(&b'#') {
            return false;
        } else {
            fold_breaks(memchr::memchr_iter(b'\n', gap).count(), buffer);
        }
        true
    }

    /// A plain scalar between brackets. The cursor ends at whatever follows it.
    pub(super) fn plain_in_flow(&mut self, buffer: &mut String) -> Leaf {
        let start = self.at;
        let mut end = self.pass_flow_line();
        if self.byte(start) == b':' {
            self.odd.get_or_insert(start);
        }
        if self.peek() != b'\n' {
            return self.plain_leaf(start..end);
        }
        buffer.clear();
        buffer.push_str(&self.text[start..end]);
        while self.peek() == b'\n' {
            self.skip_space();
            if self.indent == OUTSIDE || self.ends_flow_plain() || !self.fold_gap(end, buffer) {
                break;
            }
            let line = self.at;
            end = self.pass_flow_line();
            buffer.push_str(&self.text[line..end]);
        }
        self.leaf(buffer, start..end, Style::Plain)
    }

    fn pass_flow_line(&mut self) -> usize {
        let start = self.at;
        loop {
            self.at = find(self.bytes(), self.at, |chunk| chunk.any_of(*b"\n:#,[]{}?"));
            if self.ends_flow_plain() {
                return self.before_blanks(start);
            }
            if self.peek() == b'?' {
                self.odd.get_or_insert(self.at);
            }
            self.at += 1;
        }
    }

    #[inline]
    fn ends_flow_plain(&self) -> bool {
        match self.peek() {
            // Before `,`, `]` or `}` YAML 1.2 sees a key too, but kustomize reads `[http:]` as one word.
            b':' => matches!(self.byte(self.at + 1), b' ' | b'\t' | b'\n' | b'[' | b'{'),
            b'#' => self.is_space(self.at - 1),
            byte => matches!(byte, b'\n' | b',' | b'[' | b']' | b'{' | b'}'),
        }
    }
}

/// One line break stands for a space, and each further one for itself.
pub(super) fn fold_breaks(count: usize, buffer: &mut String) {
    match count {
        1 => buffer.push(' '),
        _ => buffer.extend(std::iter::repeat_n('\n', count.saturating_sub(1))),
    }
}
