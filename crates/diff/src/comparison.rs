//! What is known of one target, before and after.

use krustomize_core::Id;
use krustomize_yaml::Node;

use crate::objects::{self, ObjectDiff};
use crate::pattern::Pattern;
use crate::pruning::Pruning;
use crate::{Settings, Status};

/// The differences between two renderings of one target: a kustomization, a release or an application.
#[derive(Debug)]
pub struct Comparison {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) outcome: Outcome,
    pub(crate) objects: Vec<ObjectDiff>,
    pub(crate) cluster: Option<String>,
    pub(crate) pruning: Pruning,
    /// Its chart, if that differs.
    pub(crate) chart: Option<ChartChange>,
    pub(crate) invalid: Vec<(Id, String)>,
}

/// Whether there were two sides to compare.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Compared,
    Failed(Vec<String>),
    NotRendered(String),
    Mended,
}

#[derive(Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct ChartChange {
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
}

impl Comparison {
    /// Compares finished objects. A side is `None` if the target does not exist there.
    pub fn new(
        name: impl Into<String>,
        old: Option<&[Node]>,
        new: Option<&[Node]>,
        settings: Settings,
    ) -> Self {
        let objects = objects::compare(old.unwrap_or_default(), new.unwrap_or_default(), settings);
        Self { status: Status::of(old, new), objects, ..Self::empty(name.into(), Outcome::Compared) }
    }

    /// A target that could not be rendered, so that a report does not pass it off as unchanged.
    pub fn failed(name: impl Into<String>, errors: impl IntoIterator<Item: Into<String>>) -> Self {
        Self::empty(name.into(), Outcome::Failed(errors.into_iter().map(Into::into).collect()))
    }

    /// A target that the change may reach, but that was not compared. This is no failure.
    pub fn not_rendered(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::empty(name.into(), Outcome::NotRendered(reason.into()))
    }

    /// A target that failed before the change and renders now. This is a change, and no failure.
    pub fn mended(name: impl Into<String>) -> Self {
        Self::empty(name.into(), Outcome::Mended)
    }

    fn empty(name: String, outcome: Outcome) -> Self {
        Self {
            name,
            status: Status::Changed,
            outcome,
            objects: Vec::new(),
            cluster: None,
            pruning: Pruning::default(),
            chart: None,
            invalid: Vec::new(),
        }
    }

    /// Says where it is deployed. The targets of one cluster can hand objects to each other.
    pub fn in_cluster(self, cluster: &str) -> Self {
        Self { cluster: Some(cluster.to_owned()), ..self }
    }

    /// Says who removes the objects that leave it.
    pub fn pruned_by(self, pruning: Pruning) -> Self {
        Self { pruning, ..self }
    }

    /// Names its chart on each side, as in `podinfo 6.5.0`. Another chart is a change in itself.
    pub fn with_chart(self, old: Option<String>, new: Option<String>) -> Self {
        Self { chart: (old != new).then_some(ChartChange { old, new }), ..self }
    }

    /// Names the objects that the change makes invalid, and why. The reasons are shown as they are.
    pub fn with_invalid(self, problems: Vec<(Id, String)>) -> Self {
        Self { invalid: problems, ..self }
    }

    /// Drops the changed fields whose path, as reports print it, is or lies below one of `patterns`.
    ///
    /// `*` matches any text, and a prefix such as `Deployment:` limits a pattern to a kind. A dropped field is
    /// no risk, and an object that is left with no change goes.
    pub fn without_fields(mut self, patterns: &[String]) -> Self {
        let patterns: Vec<_> = patterns.iter().map(|pattern| Pattern::new(pattern)).collect();
        self.objects.retain_mut(|object| {
            let kind = &object.id.kind;
            object.fields.retain(|field| !patterns.iter().any(|pattern| pattern.covers(kind, &field.path)));
            !object.only_follows() || !object.followed_at.is_empty()
        });
        self
    }

    /// The target's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is known to differ, which a target that failed or was not rendered is not.
    pub fn is_change(&self) -> bool {
        self.differs() || self.outcome == Outcome::Mended || !self.invalid.is_empty()
    }

    /// Whether its two sides differ.
    pub(crate) fn differs(&self) -> bool {
        self.status != Status::Changed || !self.objects.is_empty() || self.chart.is_some()
    }

    pub(crate) fn errors(&self) -> &[String] {
        match &self.outcome {
            Outcome::Failed(errors) => errors,
            _ => &[],
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        !self.errors().is_empty()
    }

    pub(crate) fn why_not_rendered(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::NotRendered(reason) => Some(reason),
            _ => None,
        }
    }

    /// The objects to speak of. Those that only follow a new hash are named by its object, unless worse than a
    /// restart comes of it.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &ObjectDiff> {
        self.objects.iter().filter(|object| !object.only_follows() || object.has_grave_risk())
    }
}
