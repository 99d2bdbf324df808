//! The comments of an embedded text whose place a write may not keep.

use krustomize_core::Code;
use krustomize_patch::Effects;
use krustomize_yaml::{Node, Source, Span, odd_comments};

pub(super) const MOVED_COMMENT: &str = "kustomize may move or drop this comment";

/// A comment that belongs to the map or list `node` of `source`. Once that is overwritten, kustomize drops some of these.
pub(super) fn comment_around(node: &Node, source: &Source) -> Option<Span> {
    let is_flow = node.as_map().is_some_and(|map| map.flow) || node.as_list().is_some_and(|list| list.flow);
    let beside = source.comment_beside(node.span).filter(|_| is_flow);
    let beside = beside.map(|comment| source.span(source.line_at(node.span.offset()).end - comment.len()));
    beside.or_else(|| comment_line_around(node, source))
}

/// One on a line of its own, in `node` or right next to it.
fn comment_line_around(node: &Node, source: &Source) -> Option<Span> {
    let mut last = node.children().next().filter(|_| source.holds(node.span))?;
    while let Some(child) = last.children().last() {
        last = child;
    }
    let is_comment = |line: &str| line.trim_start_matches([' ', '-']).starts_with('#');
    let is_gap = |line: &&str| line.trim().is_empty() || is_comment(line);
    let text = source.text();
    let (before, _) = text.split_at_checked(source.line_at(node.span.offset()).start)?;
    let (_, after) = text.split_at_checked(source.line_at(last.span.offset()).end)?;
    let start =
        before.len() - before.split_inclusive('\n').rev().take_while(is_gap).map(str::len).sum::<usize>();
    let end = text.len() - after.len()
        + after.split_inclusive('\n').take_while(is_gap).map(str::len).sum::<usize>();
    let lines = text.get(start..end)?;
    lines.lines().any(is_comment).then(|| source.span(start + lines.find('#').unwrap_or(0)))
}

/// Notes the comments whose place the printer may not keep, and appends those that it has dropped.
pub(super) fn keep_odd_comments(printed: &mut String, source: &Source, effects: &mut Effects) {
    for (span, comment) in odd_comments(source) {
        effects.note(Code::EmbeddedComment, span, MOVED_COMMENT);
        if !printed.contains(comment) {
            printed.extend(["\n", comment]);
        }
    }
}
