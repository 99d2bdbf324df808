//! Writes files without losing what was there.
//!
//! - [`file`](mod@file) replaces one file. It keeps all but the content, and leaves nothing behind.
//! - A [`Guard`] says which files the output of some builds may replace.
//! - A [`TemporaryDirectory`] goes however the program ends.

pub mod file;
mod guard;
mod rendering;
mod stamp;
#[cfg_attr(not(target_os = "linux"), path = "system/other.rs")]
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
mod system;
mod temporary;

use std::io;
use std::path::Path;

use krustomize_core::Diagnostic;

pub use guard::{Destination, Guard};
pub use temporary::TemporaryDirectory;

/// Makes the error for a failure to write `path`.
pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Diagnostic {
    move |error| Diagnostic::unplaced(format!("cannot write `{}`: {error}", path.display()))
}
