//! The binary as a user runs it, a module for each subject.

mod build;
mod edit;
mod support;
mod version;
