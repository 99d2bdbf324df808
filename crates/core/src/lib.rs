//! What the other crates of krustomize share. No I/O.
//!
//! - [`Id`] identifies an object, and [`Gvk`] selects kinds.
//! - [`Schema`] knows the kinds of a build: Kubernetes' own, and those of its [`Crd`]s.
//! - [`Diagnostic`] is an error, a warning or a note. They are collected in a [`Sink`], which places and masks them.
//! - [`Code`] names a row of the table of differences from kustomize.

mod code;
mod crd;
pub mod credentials;
pub mod deployers;
mod diagnostic;
mod id;
pub mod kubernetes;
pub mod path;
pub mod rows;
pub mod schema;
pub mod secret;
mod stack;
mod suggest;
pub mod text;

pub use code::{Cause, Class, Code, Codes, KUSTOMIZE_VERSION};
pub use crd::{Crd, CrdVersion};
pub use diagnostic::{Diagnostic, Place, Setting, Severity, Sink, Suggestion, Tag, token_length};
pub use id::{Gvk, Id, join_api_version, split_api_version};
pub use kubernetes::Scope;
pub use schema::Schema;
pub use stack::{STACK_SIZE, with_stack};
pub use suggest::{is_slip, nearest};

/// The result of anything that can fail because of the user's files.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;
