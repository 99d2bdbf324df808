//! A span as people read it.

use std::fmt;

use krustomize_yaml::{Sources, Span};

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file, relative to the current directory.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl Place {
    /// Where `span` lies, unless no text wrote it.
    pub fn of(sources: &Sources, span: Span) -> Option<Self> {
        let location = sources.locate(span)?;
        Some(Self { path: location.source.name().to_owned(), line: location.line, column: location.column })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}
