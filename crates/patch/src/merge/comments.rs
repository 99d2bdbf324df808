//! Notices the comments that make kustomize fail after a patch. Nothing here changes a result.
//!
//! It prints a comment that stands beside a key before the key's value. If that value is now in brackets, as an
//! empty one is, it cannot read its own output back.

use krustomize_core::Code;
use krustomize_yaml::Span;

use super::ops::Op;
use crate::Effects;

/// For the `key` of a value that ends up in brackets.
pub(super) fn note_beside(key: Span, effects: &mut Effects) {
    if effects.sources.get(key).is_some_and(|source| source.comment_beside(key).is_some()) {
        effects.note(Code::WholeInput, key, "this key has a comment, and a patch puts its value in brackets");
    }
}

/// For the keys inside a list that goes whole into `{}` or `[]`.
pub(super) fn note_inside(op: &Op, effects: &mut Effects) {
    let Some(value) = op.literal() else { return };
    value.any(&mut |node| {
        for entry in
            node.entries().iter().filter(|entry| entry.value.as_scalar().is_none() && !entry.value.is_flow())
        {
            note_beside(entry.span, effects);
        }
        false
    });
}
