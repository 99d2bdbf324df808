//! The binary as a user runs it, a module for each subject.

mod build;
mod support;
mod version;
