//! Whole builds on trees in memory, a module for each subject.

mod deps;
mod discover;
mod resources;
mod support;
