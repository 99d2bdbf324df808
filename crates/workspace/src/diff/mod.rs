//! What differs between two directories, or what has changed since a commit.

mod base;
mod compare;
mod directories;
mod export;
mod git;
mod pairs;
mod sides;

pub use base::{Base, since};
pub use compare::Diff;
pub use directories::directories;
