//! What can be wrong with a YAML text.

use crate::{MAX_DEPTH, MAX_EXPANSION, Span, Text};

/// What is wrong, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind}")]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub kind: ErrorKind,
    /// Where.
    pub span: Span,
}

/// The cause of an [`Error`]. No message quotes a value, since values may be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum ErrorKind {
    #[error("invalid YAML: {0}")]
    Syntax(String),
    #[error("this line is indented with a tab")]
    TabIndent,
    #[error("this line is indented with no-break spaces")]
    NoBreakIndent,
    #[error("a no-break space follows this key's colon")]
    NoBreakAfterKey,
    #[error("`//` does not start a comment in YAML or JSON")]
    SlashComment,
    #[error("a Markdown code fence was pasted with the YAML")]
    CodeFence,
    #[error("a merge conflict is unresolved")]
    ConflictMarker,
    #[error("this is a template, not YAML")]
    Template,
    #[error("this anchor has `:` or `?`, or this tag has `,` or `[`")]
    OddProperty,
    #[error("this file is neither UTF-8 nor UTF-16 with a byte order mark")]
    Encoding,
    #[error("this file holds NUL bytes: it is binary, or UTF-16 without a byte order mark")]
    NulByte,
    #[error("the key `{key}` is repeated")]
    RepeatedKey { key: Text, first: Span },
    #[error("a map key must be a scalar")]
    ComplexKey,
    #[error("`<<` needs a map or a list of maps")]
    BadMerge,
    #[error("this alias refers to the node that contains it")]
    RecursiveAlias,
    #[error("aliases or copies expand to more than {} MB", MAX_EXPANSION >> 20)]
    Expansion,
    #[error("this takes the build past its memory limit of {}", in_units(*.0))]
    Budget(usize),
    #[error("the build was cancelled")]
    Cancelled,
    #[error("nesting is deeper than {MAX_DEPTH} levels")]
    Depth,
    #[error("this value is not a valid `!!{0}`")]
    BadTag(&'static str),
    #[error("infinity and NaN cannot be sent to Kubernetes")]
    NotFinite,
}

impl ErrorKind {
    /// The error at `span`.
    pub fn at(self, span: Span) -> Error {
        Error { kind: self, span }
    }

    /// How to fix it, if that is clear.
    pub fn help(&self) -> Option<&'static str> {
        Some(match self {
            Self::TabIndent | Self::NoBreakIndent => "indent YAML with ordinary spaces",
            Self::NoBreakAfterKey => "replace it with an ordinary space",
            Self::SlashComment => "remove it, or start it with `#`",
            Self::CodeFence => "remove the lines that start with ```",
            Self::Template => "render it first, or quote values that start with `{{`",
            Self::Encoding | Self::NulByte => "save it as UTF-8",
            Self::OddProperty => "put a space after its name, or quote the value",
            Self::NotFinite => "quote it, if it is meant as text",
            _ => return None,
        })
    }
}

fn in_units(bytes: usize) -> String {
    let units = [(30, "GB"), (20, "MB"), (10, "KB")];
    let (shift, unit) =
        units.into_iter().find(|(shift, _)| bytes.trailing_zeros() >= *shift).unwrap_or((0, "bytes"));
    format!("{} {unit}", bytes >> shift)
}
