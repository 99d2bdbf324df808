//! Whole builds on trees in memory, a module for each subject.

mod resources;
mod support;
