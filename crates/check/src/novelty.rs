//! Which findings a change has brought. Lines move, so a finding is known by what its line says and not by its number.

use foldhash::HashMap;
use krustomize_core::{Code, Diagnostic};

/// What two findings must have in common. Each is tried on what the one before has left unmatched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Object,
    File,
    /// The old one's file is gone, so it may have been moved.
    Text,
}

#[derive(PartialEq, Eq, Hash)]
struct Key<'d> {
    code: Option<Code>,
    message: &'d str,
    line: String,
    path: Option<String>,
    notes: &'d [String],
}

impl<'d> Key<'d> {
    fn of(diagnostic: &'d Diagnostic, likeness: Likeness) -> Self {
        let line =
            diagnostic.location().map(|at| at.source.text()[at.source.line_at(at.offset)].trim().to_owned());
        Self {
            code: diagnostic.code(),
            message: diagnostic.message(),
            line: line.unwrap_or_default(),
            path: diagnostic.place().map(|place| place.path).filter(|_| likeness != Likeness::Text),
            notes: if likeness == Likeness::Object { diagnostic.notes() } else { &[] },
        }
    }
}

/// Those of `new` that are left when each of `old` has been matched with at most one.
pub(crate) fn new_among<T>(
    mut new: Vec<T>,
    old: &[T],
    diagnostic: impl Fn(&T) -> &Diagnostic,
    is_gone: impl Fn(&str) -> bool,
) -> Vec<T> {
    let mut old: Vec<&Diagnostic> = old.iter().map(&diagnostic).collect();
    for likeness in [Likeness::Object, Likeness::File, Likeness::Text] {
        if likeness == Likeness::Text {
            old.retain(|one| one.place().is_some_and(|place| is_gone(&place.path)));
        }
        let mut unmatched: HashMap<Key, Vec<usize>> = HashMap::default();
        for (at, one) in old.iter().enumerate() {
            unmatched.entry(Key::of(one, likeness)).or_default().push(at);
        }
        let partners: Vec<Option<usize>> =
            new.iter().map(|one| unmatched.get_mut(&Key::of(diagnostic(one), likeness))?.pop()).collect();
        old = unmatched.into_values().flatten().map(|at| old[at]).collect();
        new = new
            .into_iter()
            .zip(partners)
            .filter(|(_, partner)| partner.is_none())
            .map(|(one, _)| one)
            .collect();
    }
    new
}
