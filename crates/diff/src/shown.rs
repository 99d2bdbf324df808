//! Whether the changes of an overlay also show in the targets that include it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use krustomize_core::Id;
use krustomize_yaml::to_json;

use crate::Status;
use crate::comparison::{Comparison, Outcome};
use crate::identity::unhashed;

/// A change, apart from the name and namespace of its object.
#[derive(PartialEq, Eq, Hash)]
struct Change<'c> {
    group: &'c str,
    kind: &'c str,
    what: What<'c>,
}

#[derive(PartialEq, Eq, Hash)]
enum What<'c> {
    /// It was added, removed, or got a new hash.
    Object(Status),
    Field {
        path: &'c str,
        old: Option<String>,
        new: Option<String>,
    },
    Invalid(&'c str),
}

/// The names of the objects that have one change.
#[derive(Default)]
struct Names<'c> {
    counts: HashMap<&'c str, usize>,
    lengths: BTreeSet<usize>,
}

impl<'c> Names<'c> {
    /// The one that `name` was made from. The longest wins, so `prod-web-api` does not speak for `web`.
    fn origin(&self, name: &str) -> Option<(&'c str, usize)> {
        self.lengths.range(..=name.len()).rev().find_map(|&length| {
            let mut parts = (0..=name.len() - length).filter_map(|at| name.get(at..at + length));
            parts.find_map(|part| self.counts.get_key_value(part)).map(|(&name, &count)| (name, count))
        })
    }
}

impl Comparison {
    /// Whether every change of this one also shows in one of `others`: the same field of the same kind with the
    /// same old and new value, or the same added or removed object. There, a name may have gained a prefix, a
    /// suffix, a hash or a namespace.
    ///
    /// A target that was not compared is shown by nothing.
    pub fn is_shown_by(&self, others: &[&Comparison]) -> bool {
        let shows_chart = self.chart.is_none() || others.iter().any(|other| other.chart == self.chart);
        if self.outcome != Outcome::Compared || !shows_chart {
            return false;
        }
        let mut wanted: HashMap<Change, Names> = HashMap::default();
        for (change, name) in changes(self) {
            let names = wanted.entry(change).or_default();
            *names.counts.entry(name).or_default() += 1;
            names.lengths.insert(name.len());
        }
        let total: usize = wanted.values().map(|names| names.counts.len()).sum();
        let mut shown = HashSet::default();
        for other in others {
            if shown.len() == total {
                break;
            }
            // Namesakes in several namespaces must each show.
            let mut seen: HashMap<_, usize> = HashMap::default();
            for (change, name) in changes(other) {
                let Some((change, names)) = wanted.get_key_value(&change) else { continue };
                let Some((origin, needed)) = names.origin(name) else { continue };
                let count = seen.entry((change, origin)).or_default();
                *count += 1;
                if *count == needed {
                    shown.insert((change, origin));
                }
            }
        }
        shown.len() == total
    }
}

fn changes(comparison: &Comparison) -> Vec<(Change<'_>, &str)> {
    fn named<'c>(id: &'c Id, what: What<'c>) -> (Change<'c>, &'c str) {
        (Change { group: id.group(), kind: &id.kind, what }, unhashed(&id.kind, &id.name))
    }
    let mut changes = Vec::new();
    for object in comparison.objects.iter().filter(|object| !object.only_follows()) {
        if object.fields.is_empty() {
            changes.push(named(&object.id, What::Object(object.status())));
        }
        for field in &object.fields {
            let (old, new) = (field.old.as_ref().map(to_json), field.new.as_ref().map(to_json));
            changes.push(named(&object.id, What::Field { path: &field.path, old, new }));
        }
    }
    changes.extend(comparison.invalid.iter().map(|(id, reason)| named(id, What::Invalid(reason))));
    changes
}
