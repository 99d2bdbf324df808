//! The labels in which a chart writes its version on every object.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::comparison::Comparison;
use crate::fields::FieldDiff;
use crate::objects::ObjectDiff;

/// Not a claim template or a selector, where a new label is more than noise.
const PLACES: [&str; 4] = ["", "spec.template.", "spec.jobTemplate.", "spec.jobTemplate.spec.template."];
const LABELS: [&str; 3] = ["[helm.sh/chart]", "[app.kubernetes.io/version]", ".chart"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LabelChange<'r> {
    pub(super) label: &'r str,
    pub(super) old: &'r str,
    pub(super) new: &'r str,
}

impl<'r> LabelChange<'r> {
    fn of(field: &'r FieldDiff) -> Option<Self> {
        let (place, label) = field.path.split_once("metadata.labels")?;
        let (old, new) = field.texts().filter(|_| PLACES.contains(&place) && LABELS.contains(&label))?;
        Some(Self { label: label.trim_matches(['[', ']', '.']), old, new })
    }
}

/// The version labels of one target that are told once, with the number of objects that have each.
pub(super) struct Labels<'r>(pub(super) BTreeMap<LabelChange<'r>, usize>);

impl<'r> Labels<'r> {
    pub(super) fn of(comparison: &'r Comparison) -> Self {
        let mut counts = BTreeMap::new();
        for object in &comparison.objects {
            let changes: HashSet<_> = object.fields.iter().filter_map(LabelChange::of).collect();
            for change in changes {
                *counts.entry(change).or_default() += 1;
            }
        }
        // With no chart behind it, the label of a single object is an edit like any other.
        counts.retain(|_, count| *count > 1 || comparison.chart.is_some());
        Self(counts)
    }

    pub(super) fn tell(&self, field: &'r FieldDiff) -> bool {
        LabelChange::of(field).is_some_and(|change| self.0.contains_key(&change))
    }

    /// Whether they are all that there is to say of `object`.
    pub(super) fn tell_all_of(&self, object: &'r ObjectDiff) -> bool {
        object.previous_name.is_none()
            && !object.fields.is_empty()
            && object.fields.iter().all(|field| self.tell(field))
    }
}
