//! Notices the comments that make kustomize fail after a patch. Nothing here changes a result.
//!
//! It prints a comment that stands beside a key before the key's value. If that value is now in brackets, as an
//! empty one is, it cannot read its own output back.

use std::sync::Arc;

use foldhash::HashSet;
use krustomize_core::Code;
use krustomize_yaml::{Entry, Node, Source, Span};

use super::ops::FieldOp;
use crate::Effects;

/// For the `key` of a value that ends up in brackets.
pub(super) fn note_beside(key: Span, effects: &mut Effects) {
    if has_comment(key, effects) {
        effects.note(Code::WholeInput, key, "this key has a comment, and its value ends up in brackets");
    }
}

/// For the field `name`, whose key is at `key`, if its block has become the empty `value`. kustomize drops empty annotations.
pub(super) fn note_emptied(name: &str, key: Span, value: &Node, effects: &mut Effects) {
    if value.as_scalar().is_none() && value.is_null_or_empty() && name != "annotations" {
        note_beside(key, effects);
    }
}

/// For the keys inside a list that goes whole into `{}` or `[]`.
pub(super) fn note_inside(field: &FieldOp, effects: &mut Effects) {
    let Some(value) = field.op.literal() else { return };
    // A comment after an anchor goes to the first key of the first item.
    let has_anchor = |source: Arc<Source>| source.text()[source.line_at(field.span.offset())].contains(": &");
    let first = value.items().first().and_then(|item| item.entries().first());
    if first.is_some_and(is_block) && effects.sources.get(field.span).is_some_and(has_anchor) {
        note_beside(field.span, effects);
    }
    value.any(&mut |node| {
        for entry in node.entries().iter().filter(|entry| is_block(entry)) {
            note_beside(entry.span, effects);
        }
        false
    });
}

fn is_block(entry: &Entry) -> bool {
    entry.value.as_scalar().is_none() && !entry.value.is_flow()
}

impl Effects<'_> {
    /// The same for a `copy` of a map or a list that has been put somewhere in `object`.
    pub fn note_copied_comments(&mut self, copy: &Node, object: &Node) {
        let mut keys = HashSet::default();
        copy.any(&mut |node| {
            let blocks = node.entries().iter().filter(|entry| is_block(entry));
            keys.extend(blocks.map(|entry| entry.span).filter(|&key| has_comment(key, self)));
            false
        });
        if !keys.is_empty()
            && let Some(key) = first_in_brackets(object, &keys, false)
        {
            note_beside(key, self);
        }
    }
}

fn first_in_brackets(node: &Node, keys: &HashSet<Span>, in_flow: bool) -> Option<Span> {
    let in_flow = in_flow || node.is_flow();
    let own = node.entries().iter().map(|entry| entry.span).find(|key| in_flow && keys.contains(key));
    own.or_else(|| node.children().find_map(|child| first_in_brackets(child, keys, in_flow)))
}

fn has_comment(key: Span, effects: &Effects) -> bool {
    effects.sources.get(key).is_some_and(|source| source.comment_beside(key).is_some())
}
