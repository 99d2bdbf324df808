//! One source text.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Span;
use crate::decode::unify_line_ends;

/// How many bytes lie between the checkpoints that keep a lookup in a long text short.
const STRIDE: usize = 256;

/// One text: a file, or YAML that is embedded in a string of another source.
#[derive(Debug)]
pub struct Source {
    id: u32,
    name: String,
    text: String,
    host: Option<Span>,
    /// Whether the lines of an embedded text ended in CRLF.
    pub(crate) had_crlf: bool,
    /// The offset of each line break. Few sources ever need it.
    breaks: OnceLock<Vec<usize>>,
    /// How many characters come before each checkpoint. Only a long line needs it.
    characters: OnceLock<Vec<usize>>,
    /// For an embedded text, where its host's text has come to at each checkpoint.
    in_host: OnceLock<Vec<(usize, usize)>>,
    /// The offset after each `# krustomize:`. They are found when a message first may be silenced by one.
    directives: OnceLock<Vec<usize>>,
    /// Whether all of it is secret, whatever it looks like.
    concealed: AtomicBool,
    /// The parts that may hold a secret, in order. They are found when a message first wants to show a line.
    pub(crate) secret_ranges: OnceLock<Vec<Range<usize>>>,
}

impl Source {
    /// `id` must not be 0, which stands for no source.
    pub(crate) fn new(id: u32, name: String, text: String, host: Option<Span>, had_crlf: bool) -> Self {
        Self {
            id,
            name,
            text,
            host,
            had_crlf,
            breaks: OnceLock::new(),
            characters: OnceLock::new(),
            in_host: OnceLock::new(),
            directives: OnceLock::new(),
            concealed: AtomicBool::new(false),
            secret_ranges: OnceLock::new(),
        }
    }

    /// A text whose spans will never be looked up, so that it need not be registered.
    pub(crate) fn unregistered(text: &str) -> Self {
        Self::new(u32::MAX, String::new(), unify_line_ends(text.to_owned()), None, false)
    }

    /// The name that messages show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Keeps every line of it out of messages, since it is used for a Secret's values.
    pub fn conceal(&self) {
        self.concealed.store(true, Relaxed);
    }

    pub(crate) fn is_concealed(&self) -> bool {
        self.concealed.load(Relaxed)
    }

    /// The scalar that holds this text, if it is not a file of its own.
    pub fn host(&self) -> Option<Span> {
        self.host
    }

    /// The span at a byte offset.
    pub fn span(&self, offset: usize) -> Span {
        Span::new(self.id, offset)
    }

    /// Whether `span` lies in this source.
    pub fn holds(&self, span: Span) -> bool {
        span.source_id() == self.id
    }

    /// The bounds of the line that holds `offset`, without its line break.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.text.as_bytes().split_at(offset.min(self.text.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        start..before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len())
    }

    /// The offset after each `# krustomize:` that starts a comment, in order.
    pub fn directives(&self) -> &[usize] {
        const MARK: &str = "krustomize:";
        let starts_comment = |at: &usize| {
            let before = self.text[..*at].trim_end_matches([' ', '\t']).strip_suffix('#');
            before.is_some_and(|before| before.chars().next_back().is_none_or(char::is_whitespace))
        };
        self.directives.get_or_init(|| {
            let marks = memchr::memmem::find_iter(self.text.as_bytes(), MARK);
            marks.filter(starts_comment).map(|at| at + MARK.len()).collect()
        })
    }

    /// The line that holds `offset`, from 1.
    pub fn line_number(&self, offset: usize) -> usize {
        let breaks = self.breaks.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        breaks.partition_point(|&at| at < offset) + 1
    }

    /// The column of `offset` in characters, from 1.
    pub(crate) fn column_number(&self, offset: usize) -> usize {
        let earlier_lines = self.line_number(offset) - 1;
        let start =
            self.breaks.get().and_then(|breaks| breaks[..earlier_lines].last()).map_or(0, |at| at + 1);
        let bytes = self.text.as_bytes();
        let count = |bytes: &[u8]| bytes.iter().filter(|&byte| byte & 0xc0 != 0x80).count();
        if offset - start < STRIDE {
            return count(&bytes[start..offset]) + 1;
        }
        let known = self.characters.get_or_init(|| checkpoints(bytes, 0, |sum, part| sum + count(part)));
        let before = |at: usize| known[at / STRIDE] + count(&bytes[at - at % STRIDE..at]);
        before(offset) - before(start) + 1
    }

    /// Finds the place in this source that `offset` of the `embedded` text was written at.
    ///
    /// A scalar's value is its source without indentation, quotes and escapes, so the two are walked
    /// side by side. That is exact for literal blocks, and close for the other styles.
    pub(crate) fn offset_of_embedded(&self, scalar: usize, embedded: &Self, offset: usize) -> usize {
        let walk = |(mut at, mut found): (usize, usize), part: &[u8]| {
            // Other characters may be written as escapes, and so not be found.
            for &wanted in part.iter().filter(|byte| byte.is_ascii_graphic()) {
                let Some(distance) =
                    self.text.as_bytes().get(at..).and_then(|rest| memchr::memchr(wanted, rest))
                else {
                    return (usize::MAX, found);
                };
                (at, found) = (at + distance + 1, at + distance);
            }
            (at, found)
        };
        let quoted = matches!(self.text.as_bytes().get(scalar), Some(b'"' | b'\''));
        let (start, bytes) = ((scalar + usize::from(quoted), scalar), embedded.text.as_bytes());
        let end = bytes.len().min(offset + 1);
        let known = match end / STRIDE {
            0 => start,
            nth => embedded.in_host.get_or_init(|| checkpoints(bytes, start, walk))[nth],
        };
        walk(known, &bytes[end - end % STRIDE..end]).1
    }
}

/// What folding `bytes` has come to at the start and after each whole stride.
fn checkpoints<T: Copy>(bytes: &[u8], start: T, fold: impl Fn(T, &[u8]) -> T) -> Vec<T> {
    let mut parts = bytes.chunks_exact(STRIDE);
    std::iter::successors(Some(start), |&state| Some(fold(state, parts.next()?))).collect()
}
