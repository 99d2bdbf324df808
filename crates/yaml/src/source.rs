//! Source texts, and places in them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use crate::secret::{Hidden, Words};
use crate::{ErrorKind, Node};

/// Where a node starts: a source and a byte offset. It is eight bytes, so every node has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// One more than the source's index, so that the default span is nowhere.
    source: u32,
    offset: u32,
}

impl Span {
    /// The span of a node that no text wrote.
    pub const NONE: Self = Self { source: 0, offset: 0 };

    /// The byte offset in the source.
    pub fn offset(self) -> usize {
        self.offset as usize
    }

    /// This span, unless it is nowhere.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self == Self::NONE { other } else { self }
    }
}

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
    /// Whether all of it is secret, whatever it looks like.
    concealed: AtomicBool,
    hidden: OnceLock<Hidden>,
}

impl Source {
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

    /// The scalar that holds this text, if it is not a file of its own.
    pub fn host(&self) -> Option<Span> {
        self.host
    }

    /// The span at a byte offset.
    pub fn span(&self, offset: usize) -> Span {
        Span { source: self.id, offset: u32::try_from(offset).unwrap_or(u32::MAX) }
    }

    /// Whether `span` lies in this source.
    pub fn holds(&self, span: Span) -> bool {
        span.source == self.id
    }

    /// The bounds of the line that holds `offset`, without its line break.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.text.as_bytes().split_at(offset.min(self.text.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        start..before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len())
    }

    fn line_number(&self, offset: usize) -> usize {
        let breaks = self.breaks.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        breaks.partition_point(|&at| at < offset) + 1
    }

    /// Finds the place in this source that `offset` of the `embedded` text was written at.
    ///
    /// A scalar's value is its source less indentation, quotes and escapes, so the two are walked
    /// side by side. That is exact for literal blocks, and close for the other styles.
    fn offset_of_embedded(&self, scalar: usize, embedded: &str, offset: usize) -> usize {
        let quoted = matches!(self.text.as_bytes().get(scalar), Some(b'"' | b'\''));
        let mut at = scalar + usize::from(quoted);
        let mut found = scalar;
        // Other characters may be written as escapes, and so not be found.
        for wanted in embedded.bytes().take(offset + 1).filter(u8::is_ascii_graphic).map(char::from) {
            let Some(distance) = self.text.get(at..).and_then(|rest| rest.find(wanted)) else { break };
            found = at + distance;
            at = found + wanted.len_utf8();
        }
        found
    }
}

/// A span as people read it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Location {
    /// The file. For embedded text, this is the file that embeds it.
    pub source: Arc<Source>,
    /// The byte offset in that file.
    pub offset: usize,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// Whether the span lies in an embedded text or a file that is concealed.
    concealed: bool,
}

impl Location {
    /// Whether a message may show this line. It may not if it can hold a Secret's value.
    pub fn may_show(&self) -> bool {
        let Self { source, offset, concealed, .. } = self;
        !concealed && !source.hidden.get_or_init(|| Hidden::find(source)).touches(&source.line_at(*offset))
    }
}

/// All the texts of a run. Sources can be added from several threads.
#[derive(Debug, Default)]
pub struct Sources {
    all: RwLock<Vec<Arc<Source>>>,
    secrets: Words,
}

impl Sources {
    /// Registers a file's text. Its lines must end in LF, as [`decode`] leaves them.
    pub fn add(&self, name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        self.push(name.into(), text.into(), None, false)
    }

    /// Registers the text of the scalar at `host`, so that places in it are shown in the host's file.
    pub fn embed(&self, host: Span, text: &str) -> Arc<Source> {
        self.push(String::new(), unify_line_ends(text.to_owned()), Some(host), text.contains("\r\n"))
    }

    fn push(&self, name: String, text: String, host: Option<Span>, had_crlf: bool) -> Arc<Source> {
        let mut all = self.all.write().unwrap_or_else(PoisonError::into_inner);
        let id = u32::try_from(all.len() + 1).unwrap_or(u32::MAX);
        let source = Arc::new(Source {
            id,
            name,
            text,
            host,
            had_crlf,
            breaks: OnceLock::new(),
            concealed: AtomicBool::new(false),
            hidden: OnceLock::new(),
        });
        all.push(Arc::clone(&source));
        source
    }

    /// The source that `span` lies in.
    pub fn get(&self, span: Span) -> Option<Arc<Source>> {
        let index = span.source.checked_sub(1)? as usize;
        self.all.read().unwrap_or_else(PoisonError::into_inner).get(index).cloned()
    }

    /// The file and byte offset of `span`, looking through embedded texts.
    pub fn resolve(&self, span: Span) -> Option<(Arc<Source>, usize)> {
        let mut source = self.get(span)?;
        let mut offset = span.offset();
        while let Some(host) = source.host {
            let outer = self.get(host)?;
            offset = outer.offset_of_embedded(host.offset(), &source.text, offset);
            source = outer;
        }
        let offset = source.text.floor_char_boundary(offset);
        Some((source, offset))
    }

    /// The file, line and column of `span`.
    pub fn locate(&self, span: Span) -> Option<Location> {
        let (source, offset) = self.resolve(span)?;
        let column = source.text[source.line_at(offset).start..offset].chars().count() + 1;
        let mut hosts = std::iter::successors(self.get(span), |source| self.get(source.host?));
        let concealed = hosts.any(|source| source.concealed.load(Relaxed));
        Some(Location { line: source.line_number(offset), column, offset, source, concealed })
    }

    /// Keeps the secret keys of `node` out of messages, which name keys but no values.
    pub fn conceal_keys(&self, node: &Node) {
        node.any(&mut |part| {
            let secret = part.entries().iter().filter(|entry| entry.value.marks().has_secret_key());
            secret.for_each(|entry| self.secrets.add(&entry.key));
            false
        });
    }

    /// Keeps the secret parts of `copy` out of messages. It may become a name or a label, which they do quote.
    pub fn conceal_copy(&self, copy: &Node) {
        copy.any(&mut |part| {
            part.text()
                .filter(|_| part.marks().is_secret())
                .into_iter()
                .for_each(|text| self.secrets.add(text));
            false
        });
    }

    /// `message` without the keys and copies that are concealed.
    pub fn mask<'m>(&self, message: &'m str) -> Cow<'m, str> {
        self.secrets.mask(message)
    }
}

/// A file's text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decoded {
    /// The text, with LF line ends.
    pub text: String,
    /// Whether it was saved in UTF-16 or with CR line ends, which kustomize misreads.
    pub beyond_kustomize: bool,
}

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte order mark.
///
/// On failure the error comes with the readable text before the fault.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Result<Decoded, (ErrorKind, String)> {
    let bytes = bytes.into();
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let fault = match (malformed, memchr::memchr(0, text.as_bytes())) {
        (_, Some(at)) => Some((ErrorKind::NulByte, at)),
        (true, None) => Some((ErrorKind::Encoding, text.find('\u{fffd}').unwrap_or(0))),
        (false, None) => None,
    };
    if let Some((kind, at)) = fault {
        return Err((kind, unify_line_ends(text[..at].to_owned())));
    }
    let lone_cr = memchr::memchr_iter(b'\r', text.as_bytes()).any(|at| !text[at..].starts_with("\r\n"));
    let beyond_kustomize = lone_cr || encoding != encoding_rs::UTF_8;
    // Most files are their own text, and copying them would double the memory that reading touches.
    let text = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => String::from_utf8(bytes).unwrap_or_default(),
        text => text.into_owned(),
    };
    Ok(Decoded { text: unify_line_ends(text), beyond_kustomize })
}

fn unify_line_ends(text: String) -> String {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        None => text,
    }
}
