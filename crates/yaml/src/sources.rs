//! All the texts of a run: where a span lies in them, and what a message may show of them.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;

use crate::decode::unify_line_ends;
use crate::secret::{SecretWords, is_secret_line};
use crate::{Node, Source, Span};

/// The ids from here on are of texts that outlive their run. The others count the texts of one run.
const FIRST_LASTING: u32 = 1 << 31;

/// A span as a file, a line and a column.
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
        !concealed && !is_secret_line(source, *offset)
    }
}

/// All the texts of a run. Sources can be added from several threads.
#[derive(Debug, Default)]
pub struct Sources {
    all: RwLock<Vec<Arc<Source>>>,
    lasting: RwLock<HashMap<u32, Arc<Source>>>,
    secrets: SecretWords,
}

impl Sources {
    /// Registers a file's text. Its line ends become LF.
    pub fn add(&self, name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        self.push(name.into(), unify_line_ends(text.into()), None, false)
    }

    /// The same for a text whose nodes will be used in later runs too, each of which must [`adopt`](Self::adopt) it.
    pub fn add_lasting(&self, name: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let id = FIRST_LASTING + COUNT.fetch_add(1, Relaxed) % (FIRST_LASTING - 1);
        let source = Arc::new(Source::new(id, name.into(), unify_line_ends(text.into()), None, false));
        self.adopt(&source);
        source
    }

    /// Registers a [lasting](Self::add_lasting) text of an earlier run.
    pub fn adopt(&self, source: &Arc<Source>) {
        let id = source.span(0).source_id();
        self.lasting.write().unwrap_or_else(PoisonError::into_inner).insert(id, Arc::clone(source));
    }

    /// Registers the text of the scalar at `host`, so that places in it are shown in the host's file.
    pub fn embed(&self, host: Span, text: &str) -> Arc<Source> {
        self.push(String::new(), unify_line_ends(text.to_owned()), Some(host), text.contains("\r\n"))
    }

    /// A span that is shown at `host`, but is no other's. It is for a value that `host` names and does not spell out,
    /// such as the content of the file `name`.
    pub fn stand_in(&self, host: Span, name: impl Into<String>) -> Span {
        self.push(name.into(), String::new(), Some(host), false).span(0)
    }

    /// The name that `span` was given, if it is a [stand-in](Self::stand_in).
    pub fn stood_for(&self, span: Span) -> Option<String> {
        let source = self.get(span).filter(|source| source.host().is_some() && source.text().is_empty())?;
        Some(source.name().to_owned())
    }

    fn push(&self, name: String, text: String, host: Option<Span>, had_crlf: bool) -> Arc<Source> {
        let mut all = self.all.write().unwrap_or_else(PoisonError::into_inner);
        let id = u32::try_from(all.len() + 1).unwrap_or(u32::MAX);
        let source = Arc::new(Source::new(id, name, text, host, had_crlf));
        all.push(Arc::clone(&source));
        source
    }

    /// All that have been registered, embedded texts too.
    pub fn all(&self) -> Vec<Arc<Source>> {
        let mut all = self.all.read().unwrap_or_else(PoisonError::into_inner).clone();
        all.extend(self.lasting.read().unwrap_or_else(PoisonError::into_inner).values().cloned());
        all
    }

    /// The source that `span` lies in.
    pub fn get(&self, span: Span) -> Option<Arc<Source>> {
        if span.source_id() >= FIRST_LASTING {
            return self
                .lasting
                .read()
                .unwrap_or_else(PoisonError::into_inner)
                .get(&span.source_id())
                .cloned();
        }
        let index = span.source_id().checked_sub(1)? as usize;
        self.all.read().unwrap_or_else(PoisonError::into_inner).get(index).cloned()
    }

    /// The file and byte offset of `span`, looking through embedded texts.
    pub fn resolve(&self, span: Span) -> Option<(Arc<Source>, usize)> {
        let mut source = self.get(span)?;
        let mut offset = span.offset();
        while let Some(host) = source.host() {
            let outer = self.get(host)?;
            offset = outer.offset_of_embedded(host.offset(), &source, offset);
            source = outer;
        }
        let offset = source.text().floor_char_boundary(offset);
        Some((source, offset))
    }

    /// The file, line and column of `span`.
    pub fn locate(&self, span: Span) -> Option<Location> {
        let (source, offset) = self.resolve(span)?;
        let column = source.column_number(offset);
        let mut hosts = std::iter::successors(self.get(span), |source| self.get(source.host()?));
        let concealed = hosts.any(|source| source.is_concealed());
        Some(Location { line: source.line_number(offset), column, offset, source, concealed })
    }

    /// Keeps the secret keys of `node` out of messages, which name keys but no values.
    pub fn conceal_keys(&self, node: &Node) {
        node.any(&mut |part| {
            for entry in part.entries() {
                if entry.value.marks().has_secret_key() {
                    self.secrets.add(&entry.key);
                }
            }
            false
        });
    }

    /// Keeps the secret parts of `copy` out of messages. It may become a name or a label, which they do quote.
    pub fn conceal_copy(&self, copy: &Node) {
        copy.any(&mut |part| {
            if let Some(text) = part.text()
                && part.marks().is_secret()
            {
                self.secrets.add(text);
            }
            false
        });
    }

    /// Keeps `word` out of messages.
    pub fn conceal_word(&self, word: &str) {
        self.secrets.add(&word.into());
    }

    /// `message` without the keys and copies that are concealed.
    pub fn mask<'m>(&self, message: &'m str) -> Cow<'m, str> {
        self.secrets.mask(message)
    }
}
