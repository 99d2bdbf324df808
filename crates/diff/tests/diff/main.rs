//! The comparison and its reports, a module for each subject.

mod fields;
mod objects;
mod reports;
mod secrets;
mod support;
