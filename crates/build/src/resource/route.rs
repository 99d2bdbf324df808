//! The includes by which an object has come to the kustomization that now holds it.

use krustomize_yaml::Span;

use super::Trail;

/// A kustomization takes over the list of its largest base, and adds the other objects to that. So that this need
/// not touch each object of the base, those includes are only counted, and by the list. All the objects of one list
/// have come down the same line of bases, as far as each was there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// How many times it was taken over with its list. While it is in one, the list's own count is left off.
    carried: isize,
    /// The entries at which it changed lists, outermost first, each with its count in the list that it left.
    hops: Trail<(Span, isize)>,
}

impl Route {
    pub(super) fn carry(&mut self, times: isize) {
        self.carried += times;
    }

    /// Adds the entry at `span`, by which it goes into another list.
    pub(super) fn hop(&mut self, span: Span) {
        self.hops.push((span, std::mem::take(&mut self.carried)));
    }

    /// How many includes it has.
    pub(crate) fn len(&self) -> usize {
        self.hops.iter().fold(self.carried, |sum, (_, carried)| sum + 1 + carried).unsigned_abs()
    }

    /// How many of the outermost includes the two have in common.
    pub(super) fn shared(&self, other: &Self) -> usize {
        let (mut shared, mut counts) = (0, [self.carried, other.carried]);
        for (a, b) in self.hops.iter().zip(other.hops.iter()) {
            if counts[0] != counts[1] || a.0 != b.0 {
                break;
            }
            (shared, counts) = (shared + counts[0] + 1, [a.1, b.1]);
        }
        (shared + counts[0].min(counts[1])).unsigned_abs()
    }
}
