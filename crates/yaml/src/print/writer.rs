//! Writes scalars in a given style, and keeps track of the column for folding.

use std::fmt::Write as _;

use super::quoting::{is_break, is_printable};
use crate::Style;

/// A space becomes a line break once more than this many characters are on the line.
const WIDTH: usize = 80;

pub(super) struct Writer<'a> {
    out: &'a mut String,
    /// Where the current line starts in `out`.
    line: usize,
    width: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn folding(out: &'a mut String) -> Self {
        Self { line: out.len(), out, width: WIDTH }
    }

    pub(super) fn unbounded(out: &'a mut String) -> Self {
        Self { width: usize::MAX, ..Self::folding(out) }
    }

    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Ends the line, unless a block scalar has just done so.
    #[inline]
    pub(super) fn end_line(&mut self) {
        if self.out.len() > self.line {
            self.line_break('\n');
        }
    }

    #[inline]
    pub(super) fn line_break(&mut self, c: char) {
        self.out.push(c);
        self.line = self.out.len();
    }

    #[inline]
    pub(super) fn start_line(&mut self, indent: usize) {
        const SPACES: &str = "                                                                ";
        self.end_line();
        let mut left = indent;
        while left > SPACES.len() {
            self.push(SPACES);
            left -= SPACES.len();
        }
        self.push(&SPACES[..left]);
    }

    fn column(&self) -> usize {
        let line = &self.out[self.line..];
        if line.is_ascii() { line.len() } else { line.chars().count() }
    }

    /// Writes a key and its colon. Keys are never folded.
    #[inline]
    pub(super) fn key(&mut self, text: &str, style: Style) {
        if style == Style::Plain {
            self.push(text);
        } else {
            let width = std::mem::replace(&mut self.width, usize::MAX);
            self.scalar(text, style, 0);
            self.width = width;
        }
        self.out.push(':');
    }

    /// Writes a scalar whose further lines start at column `indent`.
    #[inline]
    pub(super) fn scalar(&mut self, text: &str, style: Style, indent: usize) {
        match style {
            Style::Plain => self.words(text, indent, 0),
            Style::Single => self.single_quoted(text, indent),
            Style::Double => self.double_quoted(text, indent),
            Style::Literal | Style::Folded => {
                self.block_header(text, style);
                self.block_lines(text, style, indent);
            }
        }
    }

    /// Writes one line of text, folding at lone spaces that are over `margin` bytes from both ends.
    #[inline]
    fn words(&mut self, text: &str, indent: usize, margin: usize) {
        let mut rest = text;
        // No line has more characters than bytes, so short text needs no closer look.
        while self.out.len() - self.line + rest.len() > self.width {
            let room = (self.width + 1).saturating_sub(self.column());
            let start = text.len() - rest.len();
            let Some(at) = fold_point(text, start + skip_chars(rest, room), margin) else { break };
            self.push(&text[start..at]);
            self.start_line(indent);
            rest = &text[at + 1..];
        }
        self.push(rest);
    }

    fn single_quoted(&mut self, text: &str, indent: usize) {
        let quoted = format!("'{}'", text.replace('\'', "''"));
        let mut rest = quoted.as_str();
        while let Some(at) = rest.find(is_break) {
            self.words(&rest[..at], indent, 1);
            let after = rest[at..].trim_start_matches(is_break);
            let breaks = &rest[at..rest.len() - after.len()];
            // Between quotes a lone line feed reads as a space, so it takes one more.
            breaks
                .starts_with('\n')
                .then_some('\n')
                .into_iter()
                .chain(breaks.chars())
                .for_each(|c| self.line_break(c));
            // kustomize does not indent a closing quote.
            self.start_line(if after == "'" { 0 } else { indent });
            rest = after;
        }
        self.words(rest, indent, 1);
    }

    fn double_quoted(&mut self, text: &str, indent: usize) {
        self.push("\"");
        let escape_all = text.starts_with('\u{feff}');
        let mut column = self.column();
        for (at, c) in text.char_indices() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                let before = self.out.len();
                self.escape(c);
                column += self.out.len() - before;
            } else if c == ' '
                && column > self.width
                && at > 0
                && at + 1 < text.len()
                && !text[..at].ends_with(' ')
            {
                self.start_line(indent);
                if text[at + 1..].starts_with(' ') {
                    self.push("\\");
                }
                column = self.column();
            } else {
                self.out.push(c);
                column += 1;
            }
        }
        self.push("\"");
    }

    fn escape(&mut self, c: char) {
        let short = match c {
            '\0' => '0',
            '\x07' => 'a',
            '\x08' => 'b',
            '\t' => 't',
            '\n' => 'n',
            '\x0b' => 'v',
            '\x0c' => 'f',
            '\r' => 'r',
            '\x1b' => 'e',
            '"' | '\\' => c,
            '\u{85}' => 'N',
            '\u{a0}' => '_',
            '\u{2028}' => 'L',
            '\u{2029}' => 'P',
            _ => {
                let _infallible = match u32::from(c) {
                    code @ ..=0xff => write!(self.out, "\\x{code:02X}"),
                    code @ ..=0xffff => write!(self.out, "\\u{code:04X}"),
                    code => write!(self.out, "\\U{code:08X}"),
                };
                return;
            }
        };
        self.out.extend(['\\', short]);
    }

    pub(super) fn block_header(&mut self, text: &str, style: Style) {
        self.push(if style == Style::Folded { ">" } else { "|" });
        if text.starts_with(|c| c == ' ' || is_break(c)) {
            self.push("2");
        }
        match text.strip_suffix(is_break) {
            None => self.push("-"),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.push("+"),
            Some(_) => {}
        }
    }

    pub(super) fn block_lines(&mut self, text: &str, style: Style, indent: usize) {
        let unindented = |line: &str| !line.is_empty() && !line.starts_with([' ', '\t']);
        let spaced = style == Style::Folded && unindented(text.trim_start_matches('\n'));
        let ascii = text.is_ascii();
        self.line_break('\n');
        let mut rest = text;
        while !rest.is_empty() {
            let end = if ascii { memchr::memchr(b'\n', rest.as_bytes()) } else { rest.find(is_break) };
            let (line, after) = rest.split_at(end.unwrap_or(rest.len()));
            if !line.is_empty() {
                self.start_line(indent);
                self.push(line);
            }
            let mut after = after.chars();
            if let Some(c) = after.next() {
                self.line_break(c);
                if spaced && unindented(line) {
                    self.line_break('\n');
                }
            }
            rest = after.as_str();
        }
    }
}

/// The byte length of the first `count` characters of `text`.
fn skip_chars(text: &str, count: usize) -> usize {
    let head = &text.as_bytes()[..count.min(text.len())];
    if head.is_ascii() { head.len() } else { text.char_indices().nth(count).map_or(text.len(), |(at, _)| at) }
}

/// The first space from `from` on that has no space beside it and is not at an end.
fn fold_point(text: &str, from: usize, margin: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    (from.max(margin + 1)..bytes.len().saturating_sub(margin + 1))
        .find(|&at| bytes[at] == b' ' && bytes[at - 1] != b' ' && bytes[at + 1] != b' ')
}
