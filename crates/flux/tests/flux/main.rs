//! Tests of the library, on trees that are written inline.

mod amend;
mod artifact;
mod cluster;
mod empty;
mod grammar;
mod reference;
mod retyping;
mod secrets;
mod shared_patches;
mod source;
mod substitution;
mod support;
