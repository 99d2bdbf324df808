//! kustomize trims the text of an inline patch, so a block scalar at its end loses its last line break.

use krustomize_core::{Cause, Code};
use krustomize_patch::Differences;
use krustomize_yaml::{Node, Scalar, Source, Span, Style};

/// Marks the scalar that ends `patch`, if kustomize reads less of it.
pub(super) fn mark(patch: &mut Node, source: &Source, differences: &Differences) {
    let Some((ours, span)) = last_scalar(patch).map(|(scalar, span)| (scalar.clone(), span)) else { return };
    let trimmed = ours.text.trim_end();
    // A comment below the scalar keeps its line break from being the last.
    let last_line = source.text().trim_end().rsplit('\n').next().unwrap_or_default().trim_start();
    if !matches!(ours.style, Style::Literal | Style::Folded)
        || trimmed == ours.text
        || !trimmed.ends_with(last_line)
    {
        return;
    }
    let mut theirs = ours.clone();
    theirs.text = trimmed.into();
    let cause =
        Cause::new(Code::RespeltValue, span, "kustomize trims white space from the end of an inline patch")
            .advice("end the patch with a comment, or move it to a file");
    let marked = differences.scalar(ours, Some(theirs), span, cause);
    patch.rewrite_scalars(&mut |_, place| (place == span).then(|| marked.clone()));
}

/// The one that was written last. After a `<<` that need not be the last of its map.
fn last_scalar(node: &Node) -> Option<(&Scalar, Span)> {
    match node.as_scalar() {
        Some(scalar) => Some((scalar, node.span)),
        None => node.children().filter_map(last_scalar).max_by_key(|(_, span)| span.offset()),
    }
}
