//! Generators, and how what they make joins a layer.

mod absorb;
mod data;
mod env;
mod iam_policy;

use krustomize_yaml::Span;

use crate::config::{Home, Word};
use crate::helm::Chart;
use crate::resource::{Resource, ResourceList};
use crate::run::Run;
use crate::{Diagnostic, Result};
pub(crate) use data::{DataGenerator, DataKind, GeneratorOptions, stray_literal};
pub use env::shell_habit;
pub(crate) use iam_policy::IamPolicy;

#[derive(Debug)]
pub(crate) enum Generator {
    Data(DataGenerator),
    IamPolicy(IamPolicy),
    Chart(Box<Chart>),
}

/// What a generated object does to an earlier one with its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Behavior {
    Create,
    Merge,
    Replace,
}

impl Behavior {
    /// As in kustomize, any other word means `create`.
    pub(crate) fn parse(text: &str) -> Self {
        match text {
            "merge" => Self::Merge,
            "replace" => Self::Replace,
            _ => Self::Create,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Generated {
    pub(crate) resource: Resource,
    pub(crate) behavior: Behavior,
    /// The generator's entry.
    pub(crate) span: Span,
    /// For a chart's object, the `namespace` of the chart's entry, which may be empty.
    pub(crate) release_namespace: Option<Word>,
}

impl Generated {
    pub(crate) fn new(resource: Resource, behavior: Behavior, span: Span) -> Self {
        Self { resource, behavior, span, release_namespace: None }
    }

    /// Whether it is to merge into or replace an object that is not among `resources`.
    pub(crate) fn lacks_predecessor(&self, resources: &ResourceList) -> bool {
        self.behavior != Behavior::Create && resources.find_id(&self.resource.id).is_empty()
    }
}

impl Generator {
    pub(crate) fn generate(
        &self,
        run: &Run,
        home: Home,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Generated>> {
        match self {
            Self::Data(generator) => generator.generate(run, home, notices).map(|one| vec![one]),
            Self::IamPolicy(policy) => Ok(vec![policy.generate(run)]),
            Self::Chart(chart) => run.inflate(std::slice::from_ref(chart), home, &Word::default(), notices),
        }
    }
}
