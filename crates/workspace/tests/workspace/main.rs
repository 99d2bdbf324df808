//! A workspace as a language server uses it, a module for each subject.

mod changes;
mod edits;
mod policy;
mod support;
