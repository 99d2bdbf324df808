//! Which style a string is printed in.

use crate::scalar::{is_ambiguous, is_word};
use crate::search::{Chunk, has, has_pair};
use crate::{Scalar, Style, Text, Type, number};

/// Whether `c` may stand in the output without an escape.
pub(crate) fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{d7ff}' | '\u{e000}'..='\u{fffd}') && c != '\u{feff}'
}

pub(crate) fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The longest key, in bytes, that is written without a `?`.
pub(crate) const MAX_SIMPLE_KEY: usize = 128;

/// The style of `text` in kustomize's output.
#[inline(always)]
pub(crate) fn output_style(text: &Text) -> Style {
    if is_simple_word(text) { Style::Plain } else { any_style(text) }
}

/// The same for a key. Unquoted, `<<` would read back as a merge.
#[inline(always)]
pub(crate) fn key_style(key: &Text) -> Style {
    match key {
        _ if is_simple_word(key) => Style::Plain,
        _ if key == "<<" => Style::Double,
        _ => any_style(key),
    }
}

/// Whether `text` is short, and has nothing that could call for quotes.
#[inline(always)]
fn is_simple_word(text: &Text) -> bool {
    text.padded().is_some_and(|bytes| {
        let chunk = Chunk::of(&bytes);
        // The padding is unprintable, so the first of these is at the end if the text has none.
        let first_odd = (chunk.unprintable() | chunk.any_of(*b":# ")).trailing_zeros();
        first_odd as usize == text.len() && is_word(text)
    })
}

#[inline(never)]
fn any_style(text: &str) -> Style {
    // Most texts are decided by their two ends.
    if has(text.as_bytes(), |chunk| chunk.unprintable() | chunk.any_of(*b":#")) {
        style_by_content(text)
    } else {
        style_by_ends(text)
    }
}

#[inline]
fn style_by_ends(text: &str) -> Style {
    // The longest word that is no string is `false`.
    if let [b'a'..=b'z' | b'A'..=b'Z', _, _, _, _, .., b'!'..=b'9' | b';'..] = text.as_bytes() {
        Style::Plain
    } else if is_ambiguous(text) {
        Style::Double
    } else if has_outer_indicator(text) {
        Style::Single
    } else {
        Style::Plain
    }
}

fn style_by_content(text: &str) -> Style {
    if has(text.as_bytes(), Chunk::unprintable_in_a_line) {
        if !text.chars().all(is_printable) {
            return Style::Double;
        }
        if text.contains(['\u{2028}', '\u{2029}']) {
            return style_with_unicode_breaks(text);
        }
    }
    if has(text.as_bytes(), |chunk| chunk.any_of([b'\n'])) {
        return if has_trailing_space(text) { Style::Double } else { Style::Literal };
    }
    match style_by_ends(text) {
        _ if number::is_base_60(text) => Style::Double,
        Style::Plain if has_inner_indicator(text) => Style::Single,
        style => style,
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
    text.ends_with(' ') || has_pair(text.as_bytes(), *b" \n")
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
    has_pair(text.as_bytes(), *b": ") || has_pair(text.as_bytes(), *b" #")
}

impl Scalar {
    /// Whether this is an unquoted string of one line that would be read as a map, a list or nothing at all.
    /// Only a write over an unquoted value makes such a one.
    #[inline]
    pub fn looks_like_structure(&self) -> bool {
        self.ty == Type::Str && !self.is_quoted() && !is_simple_word(&self.text) && is_structure(&self.text)
    }
}

fn is_structure(text: &str) -> bool {
    let is_structure = match text.trim_matches(' ').as_bytes() {
        [] => !text.is_empty(),
        [b'#', ..] | [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | b"---" => true,
        [b'{', .., b'}'] | [b'[', .., b']'] => true,
        [.., b':'] => !has_inner_indicator(text),
        _ if !has_pair(text.as_bytes(), *b": ") => false,
        _ => text.split(" #").next().is_some_and(|code| code.matches(": ").count() == 1),
    };
    is_structure && !text.contains('\n')
}

/// Whether kustomize's style-keeping printer can write `text` as a `|` or `>` block.
pub(crate) fn block_is_allowed(text: &str) -> bool {
    !text.is_empty() && !has_trailing_space(text) && text.chars().all(|c| c == '\t' || is_printable(c))
}

/// The style that kustomize's style-keeping printer gives a string that was written in `wanted`.
pub(crate) fn kept_style(text: &str, wanted: Style, in_flow: bool) -> Style {
    let block = |style| if block_is_allowed(text) && !in_flow { style } else { Style::Double };
    let is_space_at_break = |(a, b): (char, char)| (a == ' ' && is_break(b)) || (is_break(a) && b == ' ');
    let quotable =
        || text.chars().all(is_printable) && !text.chars().zip(text.chars().skip(1)).any(is_space_at_break);
    match wanted {
        Style::Literal | Style::Folded => block(wanted),
        Style::Plain if text.contains('\n') => block(Style::Literal),
        Style::Double => Style::Double,
        _ if !quotable() => Style::Double,
        Style::Single => Style::Single,
        Style::Plain if Type::of(text) != Type::Str => Style::Double,
        Style::Plain if text.contains(is_break) => Style::Single,
        Style::Plain if has_outer_indicator(text) || has_inner_indicator(text) => Style::Single,
        Style::Plain if in_flow && text.contains([',', '?', '[', ']', '{', '}', ':']) => Style::Single,
        Style::Plain => Style::Plain,
    }
}
