//! Expands whole ApplicationSets against a repository in memory.

#![allow(clippy::unwrap_used, reason = "a failed helper is a failed test")]

mod applications;
mod clusters;
mod combining;
mod functions;
mod git;
mod limits;
mod list;
mod support;
mod templates;
