//! Kubernetes' own kinds.
//!
//! A table that was taken from a real API server has the types, and what each field must be by itself. The rules
//! across fields are written by hand.

mod rules;
mod shape;
mod table;
mod walk;

pub(crate) use rules::check_size;
pub(crate) use table::Kubernetes;
pub(crate) use walk::Walk;
