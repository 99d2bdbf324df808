//! Generators, and how what they make joins a layer.

mod absorb;
mod amendment;
mod chart;
mod data;
mod env;
mod iam_policy;

use krustomize_kustomization::{Behavior, Word};
use krustomize_yaml::Span;

use crate::resource::{Resource, ResourceList};
pub(crate) use absorb::{absorb, absorb_after_charts};
pub(crate) use amendment::{Amendment, amend};
pub(crate) use chart::Charts;
pub(crate) use data::generate as generate_data;
pub use env::shell_habit;
pub(crate) use iam_policy::generate as generate_iam_policy;

#[derive(Debug)]
pub(crate) struct Generated {
    pub(crate) resource: Resource,
    pub(crate) behavior: Behavior,
    /// The generator's entry.
    pub(crate) span: Span,
    /// For a chart's object, the `namespace` of the chart's entry, which may be empty.
    pub(crate) release_namespace: Option<Word>,
    /// Whether its generator says `immutable: false`, which leaves no field in the object.
    pub(crate) is_mutable: bool,
}

impl Generated {
    pub(crate) fn new(resource: Resource, behavior: Behavior, span: Span) -> Self {
        Self { resource, behavior, span, release_namespace: None, is_mutable: false }
    }

    /// Whether it is to merge into or replace an object that is not among `resources`.
    pub(crate) fn lacks_predecessor(&self, resources: &ResourceList) -> bool {
        self.behavior != Behavior::Create && resources.find_id(&self.resource.id).is_empty()
    }
}
