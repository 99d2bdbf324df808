//! Properties files, as `java.util.Properties` reads them.

use std::fmt::Write as _;
use std::ops::Range;

use super::syntax::{Block, Invalid, Pair, Syntax};
use crate::text::{is_ordinary, line_end, next_line};

const BLANK: [char; 3] = [' ', '\t', '\x0c'];

pub(super) struct Properties {
    /// If the file is all ASCII, its reader may take it for Latin-1, and so it has to stay ASCII.
    pub(super) is_ascii: bool,
}

impl Syntax for Properties {
    fn scan(&self, text: &str) -> Result<Vec<Block>, Invalid> {
        let (mut block, mut at) = (Block::default(), 0);
        while at < text.len() {
            let start = text.len() - text[at..].trim_start_matches(BLANK).len();
            if start == text.len() || text[start..].starts_with(['\n', '#', '!']) {
                at = next_line(text, start);
                continue;
            }
            let end = logical_end(text, start);
            let key_range = start..start + key_length(&text[start..end]);
            let rest = skip_blanks(&text[key_range.end..end]);
            let value_range = end - skip_blanks(rest.strip_prefix(['=', ':']).unwrap_or(rest)).len()..end;
            let (key, value) = (unescape(text, key_range.clone())?, unescape(text, value_range.clone())?);
            let lines = at..next_line(text, end);
            at = lines.end;
            block.pairs.push(Pair { key, value: Some(value), lines, key_range, value_range });
        }
        Ok(vec![block])
    }

    fn key(&self, key: &str) -> String {
        self.escape(key, |at, c| " =:".contains(c) || (at == 0 && "#!".contains(c)))
    }

    fn spellings(&self, value: &str, _: &str, _: &str) -> Vec<String> {
        // After a separator that is only a space, an `=` would be taken for the separator.
        [" ", " =:"].map(|special| self.escape(value, |at, c| at == 0 && special.contains(c))).into()
    }
}

impl Properties {
    fn escape(&self, text: &str, is_special: impl Fn(usize, char) -> bool) -> String {
        let mut out = String::new();
        for (at, c) in text.char_indices() {
            match c {
                '\n' => out += "\\n",
                '\r' => out += "\\r",
                '\t' => out += "\\t",
                _ if c == '\\' || is_special(at, c) => out.extend(['\\', c]),
                _ if is_ordinary(c) && (c.is_ascii() || !self.is_ascii) => out.push(c),
                _ => {
                    for unit in c.encode_utf16(&mut [0; 2]) {
                        let _infallible = write!(out, "\\u{unit:04X}");
                    }
                }
            }
        }
        out
    }
}

/// The end of the line at `start`, or of the last line that a backslash joins to it.
fn logical_end(text: &str, start: usize) -> usize {
    let mut end = line_end(text, start);
    while end < text.len()
        && text[start..end].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
    {
        end = line_end(text, end + 1);
    }
    end
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix(BLANK).or_else(|| text.strip_prefix("\\\n")) {
        text = rest;
    }
    text
}

fn key_length(line: &str) -> usize {
    let mut chars = line.chars();
    loop {
        let rest = chars.as_str();
        match chars.next() {
            Some('\\') if chars.next() == Some('\n') => {
                chars = chars.as_str().trim_start_matches(BLANK).chars()
            }
            None | Some('=' | ':' | ' ' | '\t' | '\x0c') => return line.len() - rest.len(),
            Some(_) => {}
        }
    }
}

fn unescape(text: &str, range: Range<usize>) -> Result<String, Invalid> {
    // Escapes give halves of characters, which only UTF-16 can join.
    let mut units = Vec::new();
    let mut rest = &text[range.clone()];
    while let Some((before, after)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let mut chars = after.chars();
        let escaped = chars.next();
        rest = chars.as_str();
        match escaped {
            None => {}
            Some('\n') => rest = rest.trim_start_matches(BLANK),
            Some('u') => {
                let digits =
                    rest.get(..4).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
                let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
                units.push(unit.ok_or((range.end - after.len() - 1, "`\\u` needs four hexadecimal digits"))?);
                rest = &rest[4..];
            }
            Some('n') => units.push(b'\n'.into()),
            Some('r') => units.push(b'\r'.into()),
            Some('t') => units.push(b'\t'.into()),
            Some('f') => units.push(0x0c),
            Some(other) => units.extend_from_slice(other.encode_utf16(&mut [0; 2])),
        }
    }
    units.extend(rest.encode_utf16());
    Ok(String::from_utf16_lossy(&units))
}
