//! Builds many kustomizations, each into a file of its own or all into one stream.

mod plan;
mod run;

pub use plan::{OutputFolder, Plan};
pub use run::{Builds, Refused};
