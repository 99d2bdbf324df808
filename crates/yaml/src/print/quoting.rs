//! Which style a string is printed in.

use crate::scalar::is_ambiguous;
use crate::{Style, number};

/// Whether `c` may stand in the output without an escape.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{d7ff}' | '\u{e000}'..='\u{fffd}') && c != '\u{feff}'
}

pub(super) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

// What a byte may mean for the style. Most strings have none of these.
const NEWLINE: u8 = 1;
const INDICATOR: u8 = 2;
const UNUSUAL: u8 = 4;

const TRAITS: [u8; 256] = {
    let mut table = [UNUSUAL; 256];
    let mut byte = b' ';
    while byte <= b'~' {
        table[byte as usize] = if matches!(byte, b':' | b'#') { INDICATOR } else { 0 };
        byte += 1;
    }
    table[b'\n' as usize] = NEWLINE;
    table
};

#[inline]
fn traits(text: &str) -> u8 {
    let by_table = |bytes: &[u8]| bytes.iter().fold(0, |found, &byte| found | TRAITS[usize::from(byte)]);
    // Most of a long text has no trait, which a vectorised test of a whole chunk shows sooner.
    let is_dull = |chunk: &[u8; 16]| {
        chunk
            .iter()
            .fold(true, |dull, &byte| dull & (byte.wrapping_sub(b' ') < 95) & (byte != b':') & (byte != b'#'))
    };
    let (chunks, rest) = text.as_bytes().as_chunks::<16>();
    chunks.iter().filter(|chunk| !is_dull(chunk)).fold(by_table(rest), |found, chunk| found | by_table(chunk))
}

/// The style of `text` in kustomize's output.
#[inline]
pub(crate) fn output_style(text: &str) -> Style {
    let traits = traits(text);
    if traits & UNUSUAL != 0 {
        if !text.chars().all(is_printable) {
            return Style::Double;
        }
        if text.contains(['\u{2028}', '\u{2029}']) {
            return style_with_unicode_breaks(text);
        }
    }
    if traits & NEWLINE != 0 {
        return if has_trailing_space(text) { Style::Double } else { Style::Literal };
    }
    let inner = traits & INDICATOR != 0;
    if is_ambiguous(text) || (inner && number::is_base_60(text)) {
        Style::Double
    } else if has_outer_indicator(text) || (inner && has_inner_indicator(text)) {
        Style::Single
    } else {
        Style::Plain
    }
}

fn style_with_unicode_breaks(text: &str) -> Style {
    let pairs = || text.chars().zip(text.chars().skip(1));
    let space_before = pairs().any(|(a, b)| a == ' ' && is_break(b));
    match text.contains('\n') {
        true if space_before || text.ends_with(' ') => Style::Double,
        true => Style::Literal,
        false if space_before || pairs().any(|(a, b)| is_break(a) && b == ' ') => Style::Double,
        false => Style::Single,
    }
}

/// Whether some line of `text` ends in a space, which a block would hide.
fn has_trailing_space(text: &str) -> bool {
    let bytes = text.as_bytes();
    text.ends_with(' ') || memchr::memchr_iter(b'\n', bytes).any(|at| at > 0 && bytes[at - 1] == b' ')
}

#[inline]
fn has_outer_indicator(text: &str) -> bool {
    let starts = match text.as_bytes() {
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => !first.is_ascii_alphanumeric() && b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    };
    starts || matches!(text.as_bytes(), [.., b' ' | b':'])
}

fn has_inner_indicator(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b':', b'#', bytes).any(|at| match bytes[at] {
        b':' => bytes.get(at + 1) == Some(&b' '),
        _ => at > 0 && bytes[at - 1] == b' ',
    })
}

/// Whether kustomize's style-keeping printer can write `text` as a `|` or `>` block.
pub(crate) fn block_is_allowed(text: &str) -> bool {
    !text.is_empty() && !has_trailing_space(text) && text.chars().all(|c| c == '\t' || is_printable(c))
}

/// The style that kustomize's style-keeping printer gives a string that was written in `wanted`.
pub(super) fn kept_style(text: &str, wanted: Style, in_flow: bool) -> Style {
    let block = |style| if block_is_allowed(text) && !in_flow { style } else { Style::Double };
    let quotable = || text.chars().all(is_printable) && !text.contains("\n ") && !text.contains(" \n");
    match wanted {
        Style::Literal | Style::Folded => block(wanted),
        Style::Plain if text.contains('\n') => block(Style::Literal),
        Style::Double => Style::Double,
        _ if !quotable() => Style::Double,
        Style::Single => Style::Single,
        Style::Plain if crate::Type::of(text) != crate::Type::Str => Style::Double,
        Style::Plain if has_outer_indicator(text) || has_inner_indicator(text) => Style::Single,
        Style::Plain if in_flow && text.contains([',', '?', '[', ']', '{', '}', ':']) => Style::Single,
        Style::Plain => Style::Plain,
    }
}
