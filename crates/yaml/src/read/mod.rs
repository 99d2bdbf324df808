//! From text to trees.

mod cursor;
mod diagnose;
mod events;
mod mend;
mod old_forms;
mod token;
mod tree;

use std::ops::Range;

use crate::{Entry, Error, Extent, Node, Source, Span};
pub use token::{Token, TokenKind};

/// Which of kustomize's readers to agree with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Objects and merge patches: `yes` is a string, and a repeated key is an error.
    Resource,
    /// The same, but the first of a repeated key counts, and the others go to [`Stream::repeats`].
    Lenient,
    /// Kustomizations and JSON patches: `yes` is true, a date is text, and a repeated key's last value wins.
    Config,
    /// Text that is to be [reprinted](crate::reprint): an alias is a scalar that spells it, `<<` is a
    /// key like any other, and tags are left in the source.
    Embedded,
}

/// Something that was read without error, but that the caller may want to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oddity {
    /// This key overrode an earlier one in the same map.
    RepeatedKey,
    /// This key is a number, boolean or null, and was taken as text.
    NonStringKey,
    /// This key starts with a no-break space.
    NoBreakIndent,
    /// kustomize's reader refuses or drops the text here.
    BeyondKustomize,
}

/// The documents of a text.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stream {
    /// The documents that are not empty, with aliases and `<<` expanded.
    pub documents: Vec<Node>,
    /// What was odd about them.
    pub oddities: Vec<(Oddity, Span)>,
    /// The entries that repeat a key, each with the place of the first.
    pub repeats: Vec<(Span, Entry)>,
    /// What aliases added.
    expansion: Extent,
}

impl Stream {
    /// The [weight](Extent::weight) that aliases have added.
    pub fn expansion(&self) -> usize {
        self.expansion.weight
    }

    /// Joins the results of consecutive [`Section`]s. The first error in the text wins.
    pub fn join(parts: impl IntoIterator<Item = Result<Self, Error>>) -> Result<Self, Error> {
        let mut whole = Self::default();
        for part in parts {
            let mut part = part?;
            let span = part.documents.first().map_or(Span::NONE, |document| document.span);
            whole.expansion.add(part.expansion, 0).map_err(|kind| kind.at(span))?;
            whole.documents.append(&mut part.documents);
            whole.oddities.append(&mut part.oddities);
            whole.repeats.append(&mut part.repeats);
        }
        Ok(whole)
    }
}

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
    let text = source.text();
    let first = text.starts_with("---").then_some(0);
    let later = memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|at| at + 1);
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
        events::parse(self.source, self.range(), dialect).or_else(|error| match self.json_values() {
            Some(values) => {
                let second = self.source.span(values[1].start);
                let parts = values.into_iter().map(|range| events::parse(self.source, range, dialect));
                let mut stream = Stream::join(parts)?;
                stream.oddities.push((Oddity::BeyondKustomize, second));
                Ok(stream)
            }
            None => Err(diagnose::name_cause(error, self.source, self.range())),
        })
    }

    /// The section as it is written, for tools that change its text.
    pub fn tokens(&self) -> Result<Vec<Token>, Error> {
        events::tokens(self.source, self.range())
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
