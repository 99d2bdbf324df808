//! Renders Helm charts with the real `helm`.
//!
//! - A [`Helm`] renders a kustomization's charts as kustomize does, and pulls them into its directory. Give it
//!   to an engine as [`Options::helm`](krustomize_build::Options::helm).
//! - [`Charts`] renders a [`Release`] of Flux or Argo CD, and keeps charts and renders in a store. It can
//!   serve an engine too, and then writes nothing into the tree.
//! - [`without_noise`] tells the fields that a chart fills at random from those that have changed.

mod aliases;
mod call;
mod generator;
mod helm;
mod losses;
mod merge;
mod noise;
mod release;
mod values;

pub use helm::Helm;
pub use merge::merge_values;
pub use noise::without_noise;
pub use release::{Chart, ChartFiles, Charts, Defaults, Failure, Manifests, Release, Values};
