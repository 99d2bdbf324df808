//! Respells the few forms that kustomize's reader takes and YAML 1.2 does not.

use std::borrow::Cow;
use std::ops::Range;

/// A text that may have been respelt, and the way back to its original offsets.
pub(super) struct Mended<'a> {
    text: Cow<'a, str>,
    /// The offset of each inserted byte, in order.
    inserted: Vec<usize>,
}

impl<'a> Mended<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text: Cow::Borrowed(text), inserted: Vec::new() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Where `offset` was before any mending.
    #[inline]
    pub(super) fn original_offset(&self, offset: usize) -> usize {
        offset - self.inserted.partition_point(|&at| at < offset)
    }

    /// Mends the error that the parser found at `at`, if it is one of the known forms.
    pub(super) fn mend(&mut self, at: usize, is_in_flow: impl FnOnce(&str) -> bool) -> bool {
        let (before, rest) = self.text.split_at(at);
        let line = before.rfind('\n').map_or(0, |end| end + 1);
        let margin = &before[line..];
        let opens_line = margin.trim().is_empty();
        match rest.as_bytes() {
            _ if opens_line && margin.contains('\t') && is_in_flow(&before[..line]) => self.blank(line..at),
            // A comment that touches its value: `"b"#c`.
            [b'#', ..] => self.blank(at..at + rest.find('\n').unwrap_or(rest.len())),
            [b'-', b',' | b']' | b'}', ..] => self.quote(at..at + 1),
            [b'"', ..] => return self.respell_apostrophe(at + 1),
            // An alias as a key: `*name: value`.
            [b'*', ..] => {
                match rest.split(char::is_whitespace).next().and_then(|word| word.strip_suffix(':')) {
                    Some(alias) => self.insert(at + alias.len(), " "),
                    None => return false,
                }
            }
            // A block scalar's header in the column of its key.
            [b'|' | b'>', ..] if opens_line && key_column(&before[..line]) == Some(margin.len()) => {
                self.insert(at, " ")
            }
            _ => return false,
        }
        true
    }

    /// Puts a plain scalar between single quotes.
    pub(super) fn quote(&mut self, scalar: Range<usize>) {
        self.insert(scalar.end, "'");
        let inner: Vec<_> =
            self.text[scalar.clone()].rmatch_indices('\'').map(|(at, _)| scalar.start + at).collect();
        for at in inner.into_iter().chain([scalar.start]) {
            self.insert(at, "'");
        }
    }

    /// Turns the first `\'` of the double-quoted text at `start` into `\x27`.
    fn respell_apostrophe(&mut self, start: usize) -> bool {
        let mut at = start;
        loop {
            match self.text.as_bytes().get(at..) {
                Some([b'\\', b'\'', ..]) => break,
                Some([b'"', ..] | []) | None => return false,
                Some([byte, ..]) => at += if *byte == b'\\' { 2 } else { 1 },
            }
        }
        self.text.to_mut().replace_range(at + 1..at + 2, "x");
        self.insert(at + 2, "27");
        true
    }

    fn blank(&mut self, range: Range<usize>) {
        self.text.to_mut().replace_range(range.clone(), &" ".repeat(range.len()));
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.text.to_mut().insert_str(at, text);
        let index = self.inserted.partition_point(|&other| other < at);
        for later in &mut self.inserted[index..] {
            *later += text.len();
        }
        self.inserted.splice(index..index, at..at + text.len());
    }
}

/// The column of the key on the last line of `text`, if that key has no value yet.
fn key_column(text: &str) -> Option<usize> {
    let line = text.trim_end().lines().next_back().filter(|line| line.ends_with(':'))?;
    line.find(|c| c != ' ' && c != '-')
}
