//! Tests of the public interface, on repositories in temporary directories.

#![allow(clippy::unwrap_used)]

mod helm;
mod roots;
mod sources;
mod support;
mod walk;
