//! The binary as a user runs it, a module for each subject.

mod build;
mod build_many;
mod cfg;
mod edit;
mod help;
mod openapi;
mod remote;
mod support;
mod version;
mod warnings;
