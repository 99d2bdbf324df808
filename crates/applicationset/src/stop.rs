//! The two ways in which a step can end without a result.

use krustomize_core::Diagnostic;
use krustomize_yaml::Span;

pub(crate) enum Stop {
    /// Argo CD could go on, but we cannot, for this reason.
    Gap(String),
    Error(Diagnostic),
}

pub(crate) type Outcome<T> = Result<T, Stop>;

impl Stop {
    pub(crate) fn error(span: Span, message: impl Into<String>) -> Self {
        Self::Error(Diagnostic::error(span, message))
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}
