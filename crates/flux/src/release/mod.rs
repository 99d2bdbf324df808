//! HelmReleases: from the objects of a cluster to what each of them installs.
//!
//! A [`ReleasePlan`] is worked out without helm, so two commits can be compared before anything is rendered.

mod chart;
mod deps;
mod find;
mod git;
mod hooks;
mod plan;
mod post;
mod render;
mod scopes;
mod secrets;
mod set;
mod spec;
mod values;
mod written;

pub use find::{HelmRelease, ReleaseState};
pub use plan::ReleasePlan;
pub use render::RenderedRelease;
