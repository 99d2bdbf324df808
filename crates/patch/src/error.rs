//! An error that several kinds of patch share. No message quotes a value of the object, since that may be secret.

use krustomize_core::Diagnostic;
use krustomize_yaml::Span;

/// The error for a list in which one item was wanted and `items` were found.
pub(crate) fn ambiguous(span: Span, message: String, items: impl IntoIterator<Item = Span>) -> Diagnostic {
    let mut error = Diagnostic::error(span, message);
    for item in items.into_iter().take(5) {
        error = error.related(item, "this matches");
    }
    error
}
