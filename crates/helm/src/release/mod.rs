//! The releases of Flux and Argo CD: their charts are fetched and rendered through a cache.

mod charts;
mod fetch;
mod files;
mod output;
mod spec;

pub use charts::Charts;
pub use files::{ChartFiles, Defaults};
pub use output::Manifests;
pub use spec::{Chart, Failure, Release, Values};
