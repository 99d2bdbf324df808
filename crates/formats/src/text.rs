//! Places in a text whose lines end in LF, and changes to it.

use std::fmt::Write as _;
use std::ops::Range;

pub(crate) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |before| before + 1)
}

pub(crate) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

/// The start of the line after the one at `at`, or the end of the text.
pub(crate) fn next_line(text: &str, at: usize) -> usize {
    text.len().min(line_end(text, at) + 1)
}

pub(crate) fn column(text: &str, at: usize) -> usize {
    at - line_start(text, at)
}

/// The first offset from `at` on that is neither white space nor a `#` comment.
pub(crate) fn skip_trivia(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_ascii_start().len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// Whether `c` needs no escape: it is neither a control character nor a line break.
pub(crate) fn is_ordinary(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Uses only the escapes that YAML, JSON and TOML have in common.
pub(crate) fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if is_ordinary(c) => out.push(c),
            _ => {
                let _infallible = write!(out, "\\u{:04x}", u32::from(c));
            }
        }
    }
    out + "\""
}

/// Replacements of parts of one text.
#[derive(Default)]
pub(crate) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub(crate) fn replace(&mut self, range: Range<usize>, new: String) {
        self.0.push((range, new));
    }

    /// Several insertions at one place keep the order of the calls.
    pub(crate) fn insert(&mut self, at: usize, new: String) {
        self.replace(at..at, new);
    }

    pub(crate) fn delete(&mut self, range: Range<usize>) {
        self.replace(range, String::new());
    }

    pub(crate) fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    /// Gives nothing if two of them overlap.
    pub(crate) fn apply(mut self, text: &str) -> Option<String> {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut out, mut done) = (String::with_capacity(text.len()), 0);
        for (range, new) in &self.0 {
            out.extend([text.get(done..range.start)?, new]);
            done = range.end;
        }
        Some(out + text.get(done..)?)
    }
}

/// Has `edit` change `text` as if its last line ended in a line break, and leaves that off again if it had none.
pub(crate) fn with_last_line_ended(text: &str, edit: impl FnOnce(&str) -> Option<String>) -> Option<String> {
    if text.is_empty() || text.ends_with('\n') {
        return edit(text);
    }
    let edited = edit(&format!("{text}\n"))?;
    Some(edited.strip_suffix('\n').unwrap_or(&edited).to_owned())
}
