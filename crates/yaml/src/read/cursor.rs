//! The parser's input: a position in a text.
//!
//! The library's own `StrInput` cuts its string anew at every character, and hands over a scalar
//! word by word. Manifests are mostly indentation and sentences, so that is much of its time.

use granit_parser::{BorrowedInput, Input};

/// The whole text is in memory, so any lookahead that the parser asks for is there.
const LOOKAHEAD: usize = 128;

pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// The character at `at`. At the end it is NUL, which is how the parser sees an end.
    next: char,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, next: text.chars().next().unwrap_or('\0') }
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        match self.text.as_bytes().get(self.at) {
            Some(&byte) if byte.is_ascii() => self.next = byte.into(),
            _ => self.decode_next(),
        }
    }

    #[cold]
    fn decode_next(&mut self) {
        self.at = self.at.min(self.text.len());
        self.next = self.decode(0);
    }

    #[cold]
    fn decode(&self, nth: usize) -> char {
        self.text[self.at..].chars().nth(nth).unwrap_or('\0')
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Skips words up to a byte that `ends` them, and counts their characters, which are all ASCII.
    /// The spaces before that byte stay, since they may not belong to the scalar.
    #[inline]
    fn skip_words(&mut self, ends: impl Fn(u8) -> bool) -> usize {
        let rest = self.rest();
        let count = rest[..position(rest, |byte| is_unusual(byte) | ends(byte))].trim_ascii_end().len();
        self.advance(count);
        count
    }

    /// Skips a plain scalar up to its end or a space that may be its end, and counts the characters.
    #[inline]
    fn skip_plain(&mut self, in_flow: bool) -> usize {
        let mut count = 0;
        loop {
            count += if in_flow {
                self.skip_words(|byte| may_end_plain(byte) | is_flow(byte))
            } else {
                self.skip_words(may_end_plain)
            };
            if self.next_is_blank_or_breakz() || !self.next_can_be_plain_scalar(in_flow) {
                return count;
            }
            self.skip();
            count += 1;
        }
    }
}

/// Grows a scalar of several lines in few steps, and through sizes that the next one can reuse.
#[inline]
fn append(scalar: &mut String, line: &str) {
    let needed = scalar.len() + line.len() + "\n".len();
    if needed > scalar.capacity() {
        scalar.reserve_exact(needed.next_power_of_two().max(512) - scalar.len());
    }
    scalar.push_str(line);
}

/// Where the first byte that `wanted` accepts is, or else the length. `wanted` should have no
/// branches, so that whole chunks can be tested in a few vector instructions.
#[inline]
fn position(bytes: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
    let (chunks, rest) = bytes.as_chunks::<16>();
    for (nth, chunk) in chunks.iter().enumerate() {
        let found = u128::from_le_bytes(chunk.map(|byte| if wanted(byte) { 0xff } else { 0 }));
        if found != 0 {
            return nth * 16 + found.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * 16 + rest.iter().position(|&byte| wanted(byte)).unwrap_or(rest.len())
}

/// A line break, a tab, another control character, or a part of a character that is not ASCII.
#[inline]
fn is_unusual(byte: u8) -> bool {
    byte.wrapping_sub(b' ') > b'~' - b' '
}

#[inline]
fn may_end_plain(byte: u8) -> bool {
    (byte == b':') | (byte == b'#')
}

#[inline]
fn is_flow(byte: u8) -> bool {
    (byte == b',') | (byte == b'[') | (byte == b']') | (byte == b'{') | (byte == b'}')
}

impl Input for Cursor<'_> {
    #[inline]
    fn lookahead(&mut self, _count: usize) {}

    #[inline]
    fn buflen(&self) -> usize {
        LOOKAHEAD
    }

    #[inline]
    fn bufmaxlen(&self) -> usize {
        LOOKAHEAD
    }

    fn raw_read_ch(&mut self) -> char {
        let next = self.peek();
        self.skip();
        next
    }

    fn raw_read_non_breakz_ch(&mut self) -> Option<char> {
        (!self.next_is_breakz()).then(|| self.raw_read_ch())
    }

    #[inline]
    fn skip(&mut self) {
        self.advance(self.next.len_utf8());
    }

    fn skip_n(&mut self, count: usize) {
        for _ in 0..count {
            self.skip();
        }
    }

    #[inline]
    fn peek(&self) -> char {
        self.next
    }

    #[inline]
    fn peek_nth(&self, nth: usize) -> char {
        match (nth, self.text.as_bytes().get(self.at + 1)) {
            (1, Some(&byte)) if byte.is_ascii() && self.next.is_ascii() => byte.into(),
            _ => self.decode(nth),
        }
    }

    #[inline]
    fn byte_offset(&self) -> Option<usize> {
        Some(self.at)
    }

    #[inline]
    fn slice_bytes(&self, start: usize, end: usize) -> Option<&str> {
        self.text.get(start..end)
    }

    #[inline]
    fn next_is_z(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    fn fetch_block_scalar_line(&mut self, out: &mut String) -> usize {
        let start = self.at;
        let rest = self.rest();
        let ascii = position(rest, is_unusual);
        self.advance(ascii);
        let others = std::iter::from_fn(|| self.raw_read_non_breakz_ch()).count();
        append(out, &self.text[start..self.at]);
        ascii + others
    }

    #[inline]
    fn take_quoted_scalar_ascii_chunk(&mut self, single: bool) -> &str {
        let start = self.at;
        let (quote, escape) = if single { (b'\'', b'\'') } else { (b'"', b'\\') };
        self.skip_words(|byte| (byte == quote) | (byte == escape));
        &self.text[start..self.at]
    }

    #[inline]
    fn fetch_plain_scalar_chunk(&mut self, out: &mut String, _count: usize, in_flow: bool) -> (bool, usize) {
        let start = self.at;
        let count = self.skip_plain(in_flow);
        append(out, &self.text[start..self.at]);
        (true, count)
    }

    #[inline]
    fn skip_plain_scalar_chunk(&mut self, _count: usize, in_flow: bool) -> (bool, usize) {
        (true, self.skip_plain(in_flow))
    }
}

impl<'a> BorrowedInput<'a> for Cursor<'a> {
    #[inline]
    fn slice_borrowed(&self, start: usize, end: usize) -> Option<&'a str> {
        self.text.get(start..end)
    }
}

#[cfg(test)]
mod tests {
    use granit_parser::{Parser, StrInput};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Every event and error with its place. `Debug` shows more of them than `==` compares.
    fn events<'a>(input: impl BorrowedInput<'a>) -> Vec<String> {
        Parser::with_options(input, crate::read::events::options()).map(|step| format!("{step:?}")).collect()
    }

    fn text() -> impl Strategy<Value = String> {
        const OPENINGS: &[&str] =
            &["", "k: ", "k: w", "- w", "k: [", "{k: w", "k: '", "k: \"", "k: |\n  ", "k: >-\n ", "k: w\n  "];
        const PIECES: &[&str] = &[
            "a",
            "word",
            "longer than one chunk",
            " ",
            " ",
            "  ",
            "\t",
            "\n",
            "\n ",
            "\n  ",
            "\r",
            "\nk: ",
            ":",
            ": ",
            "#",
            " #",
            "-",
            "- ",
            "? ",
            ",",
            "[",
            "]",
            "{",
            "}",
            "'",
            "''",
            "\"",
            "\\",
            "\\n",
            "\\u00e9",
            "|",
            "&a ",
            "*a",
            "!t ",
            "%",
            "---",
            "...",
            "é",
            "’",
            "😀",
            "\u{a0}",
            "\u{85}",
            "\u{feff}",
            "\u{7f}",
            "\u{1}",
            "\0",
        ];
        const ENDINGS: &[&str] = &["", "\n", "]", "}", "'", "\""];
        let pick = proptest::sample::select;
        (pick(OPENINGS), prop::collection::vec(pick(PIECES), 0..10), pick(ENDINGS))
            .prop_map(|(opening, pieces, ending)| [opening, &pieces.concat(), ending].concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_parser_sees_what_its_own_input_would_show(text in text()) {
            prop_assert_eq!(events(Cursor::new(&text)), events(StrInput::new(&text)));
        }
    }
}
