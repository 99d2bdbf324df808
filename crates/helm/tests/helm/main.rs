//! Tests of releases through the real helm: the one on `PATH`, or the one that `HELM` names.

mod registry;
mod repository;
mod support;
