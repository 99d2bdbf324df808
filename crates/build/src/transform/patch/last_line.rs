//! kustomize trims the text of an inline patch, so a block scalar at its end loses its last line break.

use krustomize_core::{Cause, Code};
use krustomize_patch::Differences;
use krustomize_yaml::{Node, Source, Style, Value};

/// Marks the scalar that ends `patch`, if kustomize reads less of it.
pub(super) fn mark(patch: &mut Node, source: &Source, differences: &Differences) {
    let last = std::iter::successors(Some(&*patch), |node| node.children().last()).last();
    let Some((ours, span)) = last.and_then(|node| Some((node.as_scalar()?.clone(), node.span))) else {
        return;
    };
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
    if let Some(last) = last_mut(patch) {
        *last = differences.scalar(ours, Some(theirs), span, cause);
    }
}

fn last_mut(node: &mut Node) -> Option<&mut Node> {
    if node.as_scalar().is_some() {
        return Some(node);
    }
    match &mut node.value {
        Value::Map(map) => last_mut(&mut map.entries_mut().last_mut()?.value),
        Value::List(list) => last_mut(list.items_mut().last_mut()?),
        Value::Scalar(_) => None,
    }
}
