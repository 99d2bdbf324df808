//! The comparison and its reports, a module for each subject.

mod fields;
mod gaps;
mod ignored;
mod included;
mod objects;
mod reports;
mod risks;
mod secrets;
mod support;
mod versions;
