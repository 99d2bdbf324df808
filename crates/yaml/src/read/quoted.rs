//! Scalars between single or double quotes.

use super::cursor::{Cursor, Result};
use super::leaf::Leaf;
use super::plain::fold_breaks;
use crate::Style;
use crate::search::find;

pub(super) struct Quoted {
    pub(super) leaf: Leaf,
    /// Whether it has `\/` or a surrogate pair, which kustomize refuses, or an escaped U+007F to U+009F, which it
    /// fails to print, or prints as a space.
    pub(super) has_odd_escape: bool,
}

impl Cursor<'_> {
    /// The scalar whose opening quote comes next. As in kustomize, its lines may have any indentation.
    pub(super) fn quoted(&mut self, buffer: &mut String) -> Result<Quoted> {
        let (start, quote) = (self.at, self.peek());
        let (style, escape) = if quote == b'"' { (Style::Double, b'\\') } else { (Style::Single, quote) };
        let mut has_odd_escape = false;
        buffer.clear();
        self.at += 1;
        loop {
            let from = self.at;
            self.at = find(self.bytes(), from, |chunk| chunk.any_of([quote, escape, b'\n']));
            let run = &self.text[from..self.at];
            match (self.peek(), self.byte(self.at + 1)) {
                (b'\n', _) => {
                    buffer.push_str(run.trim_end_matches([' ', '\t']));
                    fold_breaks(self.pass_quoted_breaks(start)?, buffer);
                }
                (b'\\', b'\n') => {
                    buffer.push_str(run);
                    self.at += 1;
                    buffer.extend(std::iter::repeat_n('\n', self.pass_quoted_breaks(start)? - 1));
                }
                (b'\\', letter) => {
                    let escaped = self.escape()?;
                    has_odd_escape |= letter == b'/'
                        || matches!(escaped, '\u{7f}'..='\u{9f}')
                        || (letter == b'u' && escaped > '\u{ffff}');
                    buffer.push_str(run);
                    buffer.push(escaped);
                }
                (b'\'', b'\'') => {
                    buffer.push_str(run);
                    buffer.push('\'');
                    self.at += 2;
                }
                _ => {
                    self.at += 1;
                    let text = if buffer.is_empty() {
                        run
                    } else {
                        buffer.push_str(run);
                        buffer
                    };
                    return Ok(Quoted { leaf: self.leaf(text, start..self.at, style), has_odd_escape });
                }
            }
        }
    }

    /// Goes to the next line that is not empty, and counts the line breaks. The scalar opened at `start`.
    fn pass_quoted_breaks(&mut self, start: usize) -> Result<usize> {
        let mut breaks = 0;
        while self.peek() == b'\n' && !self.is_at_end() {
            breaks += 1;
            self.line = self.at + 1;
            self.at = self.after_spaces(self.line);
            self.indent = self.column(self.at);
            self.skip_blanks();
        }
        if self.is_at_end() || self.is_at_marker() {
            return Err(self.invalid(start, "this quote is never closed"));
        }
        Ok(breaks)
    }

    /// The character that the backslash at the cursor introduces.
    #[inline]
    fn escape(&mut self) -> Result<char> {
        let (start, letter) = (self.at, self.byte(self.at + 1));
        self.at += 2;
        let code = match letter {
            b'0' => 0,
            b'a' => 0x07,
            b'b' => 0x08,
            b't' | b'\t' => 0x09,
            b'n' => 0x0a,
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => 0x0d,
            b'e' => 0x1b,
            b' ' | b'"' | b'\'' | b'/' | b'\\' => u32::from(letter),
            b'N' => 0x85,
            b'_' => 0xa0,
            b'L' => 0x2028,
            b'P' => 0x2029,
            b'x' => self.hex_digits(2, start)?,
            b'u' => self.utf16_escape(start)?,
            b'U' => self.hex_digits(8, start)?,
            _ => {
                let message = "this backslash starts no known escape, so double it or use single quotes";
                return Err(self.invalid(start, message));
            }
        };
        char::from_u32(code).ok_or_else(|| self.invalid(start, "this escape is not a Unicode character"))
    }

    /// JSON writes a character above U+FFFF as two escapes.
    fn utf16_escape(&mut self, start: usize) -> Result<u32> {
        let first = self.hex_digits(4, start)?;
        if !(0xd800..0xdc00).contains(&first) || !self.rest().starts_with("\\u") {
            return Ok(first);
        }
        self.at += 2;
        Ok(match self.hex_digits(4, start)? {
            second @ 0xdc00..0xe000 => 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00),
            _ => first,
        })
    }

    fn hex_digits(&mut self, count: usize, start: usize) -> Result<u32> {
        let mut code = 0;
        for _ in 0..count {
            let Some(digit) = char::from(self.peek()).to_digit(16) else {
                return Err(self.invalid(start, &format!("this escape needs {count} hexadecimal digits")));
            };
            code = code << 4 | digit;
            self.at += 1;
        }
        Ok(code)
    }
}
