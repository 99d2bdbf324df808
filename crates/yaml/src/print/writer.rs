//! Writes scalars in a given style, and keeps track of the column for folding.

use std::fmt::Write as _;

use crate::quoting::{is_break, is_printable};
use crate::search::{Chunk, find, has};
use crate::{Style, Text};

/// Is given each piece of the text, and empties it.
type Take<'a> = &'a mut dyn FnMut(&mut String);

/// A space becomes a line break once more than this many characters are on the line.
const WIDTH: usize = 80;

pub(super) struct Writer<'a> {
    out: &'a mut String,
    /// Where the current line starts in `out`.
    line: usize,
    width: usize,
    /// How much text makes a piece, and who takes it out of `out`.
    pieces: Option<(usize, Take<'a>)>,
}

impl<'a> Writer<'a> {
    pub(super) fn folding(out: &'a mut String) -> Self {
        Self { line: out.len(), out, width: WIDTH, pieces: None }
    }

    pub(super) fn in_pieces(out: &'a mut String, size: usize, take: &'a mut dyn FnMut(&mut String)) -> Self {
        Self { pieces: Some((size, take)), ..Self::folding(out) }
    }

    /// Ends the line, and hands over the text if there is enough of it.
    #[inline]
    pub(super) fn offer_piece(&mut self) {
        self.end_line();
        if let Some((size, take)) = &mut self.pieces
            && self.out.len() >= *size
        {
            take(self.out);
            self.line = self.out.len();
        }
    }

    pub(super) fn unbounded(out: &'a mut String) -> Self {
        Self { width: usize::MAX, ..Self::folding(out) }
    }

    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline(always)]
    pub(super) fn push_text(&mut self, text: &Text) {
        text.append_to(self.out);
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
        self.end_line();
        self.indent(indent);
    }

    /// Indents the line that has just started.
    #[inline]
    pub(super) fn indent(&mut self, indent: usize) {
        const SPACES: &str = "                                ";
        // A copy of a fixed length needs no call.
        let end = self.out.len() + indent;
        while self.out.len() < end {
            self.push(SPACES);
        }
        self.out.truncate(end);
    }

    fn column(&self) -> usize {
        let line = &self.out[self.line..];
        if is_ascii(line.as_bytes()) { line.len() } else { line.chars().count() }
    }

    /// Writes a key and its colon. Keys are never folded.
    #[inline(always)]
    pub(super) fn key(&mut self, text: &Text, style: Style) {
        if style == Style::Plain {
            self.push_text(text);
        } else {
            let width = std::mem::replace(&mut self.width, usize::MAX);
            self.scalar(text, style, 0);
            self.width = width;
        }
        self.out.push(':');
    }

    /// Like [`scalar`](Self::scalar), with a shortcut for a plain one that needs no folding.
    #[inline(always)]
    pub(super) fn string(&mut self, text: &Text, style: Style, indent: usize) {
        if style == Style::Plain && self.fits(text) {
            self.push_text(text);
        } else {
            self.scalar(text, style, indent);
        }
    }

    /// Writes a scalar whose further lines start at column `indent`.
    #[inline(never)]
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
        if self.fits(text) { self.push(text) } else { self.fold_words(text, indent, margin) }
    }

    /// No line has more characters than bytes, so short text needs no closer look.
    #[inline]
    fn fits(&self, text: &str) -> bool {
        self.out.len() - self.line + text.len() <= self.width
    }

    fn fold_words(&mut self, text: &str, indent: usize, margin: usize) {
        let mut rest = text;
        while !self.fits(rest) {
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
        let quoted = ["'", &text.replace('\'', "''"), "'"].concat();
        let mut rest = quoted.as_str();
        let may_break = has(rest.as_bytes(), Chunk::unprintable);
        while may_break && let Some(at) = rest.find(is_break) {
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
        let ascii = is_ascii(text.as_bytes());
        self.line_break('\n');
        let mut rest = text;
        while !rest.is_empty() {
            let end = match ascii {
                true => find(rest.as_bytes(), 0, |chunk| chunk.any_of([b'\n'])),
                false => rest.find(is_break).unwrap_or(rest.len()),
            };
            let (line, after) = rest.split_at(end);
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

/// The standard library's goes byte by byte over the end of a text, which is most of a line.
#[inline]
fn is_ascii(bytes: &[u8]) -> bool {
    !has(bytes, Chunk::beyond_ascii)
}

/// The byte length of the first `count` characters of `text`.
fn skip_chars(text: &str, count: usize) -> usize {
    let head = &text.as_bytes()[..count.min(text.len())];
    if is_ascii(head) { head.len() } else { text.char_indices().nth(count).map_or(text.len(), |(at, _)| at) }
}

/// The first space from `from` on that has no space beside it and is not at an end.
fn fold_point(text: &str, from: usize, margin: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    (from.max(margin + 1)..bytes.len().saturating_sub(margin + 1))
        .find(|&at| bytes[at] == b' ' && bytes[at - 1] != b' ' && bytes[at + 1] != b' ')
}
