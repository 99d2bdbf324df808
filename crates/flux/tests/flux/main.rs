//! Tests of the library, on trees that are written inline.

mod amend;
mod artifact;
mod cluster;
mod discover;
mod empty;
mod grammar;
mod reference;
mod release_plans;
mod release_renders;
mod release_support;
mod retyping;
mod secrets;
mod shared_patches;
mod source;
mod substitution;
mod support;
