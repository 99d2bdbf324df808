//! Pairs the items that two sequences share, with work that grows only with their length.

use std::hash::Hash;

use similar::algorithms::{Capture, DiffHook, Replace};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff};

/// How many items of each side are compared at once. The library's search is bounded by a count too, but
/// its cost for each item grows with the root of their number.
const WINDOW: usize = 50_000;

/// The steps from `old` to `new`. They are always right, and for very different sequences not the fewest.
pub(crate) fn align<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    in_windows(old, new, WINDOW)
}

fn in_windows<T: Eq + Hash>(old: &[T], new: &[T], window: usize) -> Vec<DiffOp> {
    if old.len().max(new.len()) <= window {
        return capture_diff(Algorithm::Myers, old, 0..old.len(), new, 0..new.len());
    }
    // With the common end set aside, one insertion is found however long it is.
    let common = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old_end, new_end) = (old.len() - common, new.len() - common);
    let mut steps = Vec::new();
    let (mut from, mut to) = (0, 0);
    while from < old_end || to < new_end {
        let (was, is) = (from..old_end.min(from + window), to..new_end.min(to + window));
        let mut found = capture_diff(Algorithm::Myers, old, was.clone(), new, is.clone());
        // What follows the last match may match beyond the window, so it is looked at again. Half of a
        // window must stay done, which bounds the number of windows.
        let is_far =
            |step: &DiffOp| (step.old_range().end - from).max(step.new_range().end - to) > window / 2;
        (from, to) = match found.iter().rposition(|step| step.tag() == DiffTag::Equal && is_far(step)) {
            Some(last) => {
                found.truncate(last + 1);
                (found[last].old_range().end, found[last].new_range().end)
            }
            None => (was.end, is.end),
        };
        steps.append(&mut found);
    }
    if common > 0 {
        steps.push(DiffOp::Equal { old_index: old_end, new_index: new_end, len: common });
    }
    joined(&steps)
}

/// `steps` with like neighbours made one, so that the edge of a window does not show.
fn joined(steps: &[DiffOp]) -> Vec<DiffOp> {
    let mut joiner = Replace::new(Capture::new());
    for step in steps {
        let (tag, old, new) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            let Ok(()) = joiner.equal(old.start, new.start, old.len());
            continue;
        }
        if !old.is_empty() {
            let Ok(()) = joiner.delete(old.start, old.len(), new.start);
        }
        if !new.is_empty() {
            let Ok(()) = joiner.insert(old.end, new.start, new.len());
        }
    }
    let Ok(()) = joiner.finish();
    joiner.into_inner().into_ops()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_steps_lead_from_old_to_new(old in vec(0..4, 0..40), new in vec(0..4, 0..40), window in 1..12usize) {
            let (mut from, mut to) = (0, 0);
            for step in in_windows(&old, &new, window) {
                let (tag, was, is) = step.as_tag_tuple();
                prop_assert_eq!((was.start, is.start), (from, to));
                prop_assert!(tag != DiffTag::Equal || old[was.clone()] == new[is.clone()]);
                (from, to) = (was.end, is.end);
            }
            prop_assert_eq!((from, to), (old.len(), new.len()));
        }
    }

    #[test]
    fn a_shift_is_followed_from_window_to_window() {
        let (old, new): (Vec<_>, Vec<_>) = ((0..100).collect(), (3..103).collect());
        let tags: Vec<_> = in_windows(&old, &new, 10).into_iter().map(DiffOp::tag).collect();
        assert_eq!(tags, [DiffTag::Delete, DiffTag::Equal, DiffTag::Insert]);
    }
}
