//! From text to trees.
//!
//! The scanner reads what kustomize's parser reads, with the same meaning. Where that parser fails, it
//! reads YAML 1.2. `tests/oracle/known.rs` lists the forms on which the two standards part.
//!
//! From the bottom: `cursor` moves over white space; `plain`, `quoted`, `block_scalar` and `properties`
//! read one thing each, and `usual` has shortcuts; `tree` makes nodes; `flow` and `block` are the grammar of collections.

mod block;
mod block_scalar;
mod cursor;
mod diagnose;
mod flow;
mod leaf;
mod plain;
mod properties;
mod quoted;
mod scanner;
mod stream;
mod texts;
mod token;
mod tree;
mod usual;

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::{Error, ErrorKind, Source};
use diagnose::name_cause;
use scanner::Scanner;
pub use stream::{Dialect, Oddity, Stream};
pub use token::{Token, TokenKind};

/// Parses every document of `source`.
pub fn read(source: &Source, dialect: Dialect) -> Result<Stream, Error> {
    Stream::join(sections(source).iter().map(|section| section.read(dialect)))
}

/// The text between two `---` lines. Sections can be read on separate threads.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    source: &'a Source,
    range: Range<usize>,
}

/// Cuts `source` at its `---` lines.
pub fn sections(source: &Source) -> Vec<Section<'_>> {
    static MARKER: LazyLock<Finder> = LazyLock::new(|| Finder::new("\n---"));
    let text = source.text();
    let first = text.starts_with("---").then_some(0);
    let later = MARKER.find_iter(text.as_bytes()).map(|at| at + 1);
    let mut sections = Vec::new();
    let mut start = 0;
    for at in first.into_iter().chain(later) {
        let line = source.line_at(at);
        let rest = text[at + 3..line.end].trim();
        let follows_directive = at > 0 && text[source.line_at(at - 1)].starts_with('%');
        if (rest.is_empty() || rest.starts_with('#')) && !follows_directive {
            sections.push(Section { source, range: start..at });
            start = line.end;
        }
    }
    sections.push(Section { source, range: start..text.len() });
    sections.retain(|section| !section.text().trim_ascii_start().is_empty());
    sections
}

impl Section<'_> {
    /// The section's bounds in its source.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    fn text(&self) -> &str {
        &self.source.text()[self.range()]
    }

    /// Parses the section.
    pub fn read(&self, dialect: Dialect) -> Result<Stream, Error> {
        parse(self.source, self.range(), dialect).or_else(|error| match self.json_values() {
            Some(values) => {
                let second = self.source.span(values[1].start);
                let parts = values.into_iter().map(|range| parse(self.source, range, dialect));
                let mut stream = Stream::join(parts)?;
                stream.oddities.push((Oddity::BeyondKustomize, second));
                Ok(stream)
            }
            None => Err(name_cause(error, self.source, self.range())),
        })
    }

    /// Parses what it can of the section, and gives the errors in the order of the text.
    ///
    /// After an error, reading goes on at the next key or item that is indented no further. A key
    /// whose value is in error is kept, with a blank value.
    pub fn read_past_errors(&self, dialect: Dialect) -> (Stream, Vec<Error>) {
        if let Ok(stream) = self.read(dialect) {
            return (stream, Vec::new());
        }
        let mut scanner = Scanner::new(self.source, self.range(), dialect);
        scanner.tree.errors = Some(Vec::new());
        let last = scanner.documents().err().map(|error| *error);
        let errors = scanner.tree.errors.into_iter().flatten().chain(last);
        let mut errors: Vec<_> = errors.map(|error| name_cause(error, self.source, self.range())).collect();
        errors.sort_by_key(|error| error.span.offset());
        errors.dedup_by_key(|error| error.span);
        (scanner.tree.stream, errors)
    }

    /// The section as it is written, for tools that change its text.
    pub fn tokens(&self) -> Result<Vec<Token>, Error> {
        Ok(self.scan_text()?.tokens.unwrap_or_default())
    }

    /// The bounds of each comment, from its `#` to the end of its line.
    pub fn comments(&self) -> Result<Vec<Range<usize>>, Error> {
        Ok(self.scan_text()?.cursor.comments.unwrap_or_default())
    }

    /// The tokens of what [`read_past_errors`](Self::read_past_errors) reads.
    pub(crate) fn tokens_past_errors(&self) -> Vec<Token> {
        let mut scanner = self.text_scanner();
        scanner.tree.errors = Some(Vec::new());
        // The tokens before an error that ends the reading are still right.
        let _ = scanner.documents();
        scanner.tokens.unwrap_or_default()
    }

    fn scan_text(&self) -> Result<Scanner<'_>, Error> {
        let mut scanner = self.text_scanner();
        scanner.documents().map_err(|error| *error)?;
        Ok(scanner)
    }

    fn text_scanner(&self) -> Scanner<'_> {
        let mut scanner = Scanner::new(self.source, self.range(), Dialect::Embedded);
        scanner.tree.allows_repeats = true;
        (scanner.tokens, scanner.cursor.comments) = (Some(Vec::new()), Some(Vec::new()));
        scanner
    }

    /// The bounds of each value, if the section is several JSON values in a row.
    fn json_values(&self) -> Option<Vec<Range<usize>>> {
        let mut values = serde_json::Deserializer::from_str(self.text()).into_iter::<serde::de::IgnoredAny>();
        let mut ranges = Vec::new();
        let mut start = self.range.start;
        while values.next().transpose().ok()?.is_some() {
            let end = self.range.start + values.byte_offset();
            ranges.push(end - self.source.text()[start..end].trim_start().len()..end);
            start = end;
        }
        (ranges.len() > 1).then_some(ranges)
    }
}

fn parse(source: &Source, range: Range<usize>, dialect: Dialect) -> Result<Stream, Error> {
    let mut scanner = Scanner::new(source, range, dialect);
    if let Err(error) = scanner.documents() {
        let line = source.line_at(error.span.offset());
        return Err(match scanner.names.odd.filter(|at| line.contains(at)) {
            Some(at) if matches!(error.kind, ErrorKind::Syntax(_)) => {
                ErrorKind::OddProperty.at(source.span(at))
            }
            _ => *error,
        });
    }
    let mut stream = scanner.tree.stream;
    if let Some(at) = scanner.names.odd.or(scanner.cursor.odd) {
        stream.oddities.push((Oddity::BeyondKustomize, source.span(at)));
    }
    // Of the documents between two `---` lines, kustomize reads only the first.
    if let (Dialect::Resource | Dialect::Lenient, Some(second)) = (dialect, stream.documents.get(1)) {
        stream.oddities.push((Oddity::BeyondKustomize, second.span));
    }
    Ok(stream)
}
