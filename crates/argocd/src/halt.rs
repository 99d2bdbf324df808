//! Why an Application has no objects.

use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::Span;

pub(crate) enum Halt {
    /// Argo CD may well render it, but that cannot be done here.
    Skipped(Diagnostic),
    /// Argo CD would fail too.
    Failed(Diagnostic),
}

impl Halt {
    pub(crate) fn skip(span: Span, reason: impl Into<String>) -> Self {
        Self::Skipped(Diagnostic::coded(Code::NotRendered, span, reason))
    }

    /// Skips for a reason that another crate gives as an error.
    pub(crate) fn skip_for(error: Diagnostic) -> Self {
        Self::Skipped(error.with_code(Code::NotRendered).into_warning())
    }

    pub(crate) fn fail(span: Span, message: impl Into<String>) -> Self {
        Self::Failed(Diagnostic::error(span, message))
    }

    /// The one of two that matters more, or else the first.
    pub(crate) fn or_worse(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Skipped(_), Self::Failed(_)) => other,
            _ => self,
        }
    }
}

impl From<Diagnostic> for Halt {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error)
    }
}
