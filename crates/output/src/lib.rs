//! Writes files without losing what was there.
//!
//! - [`file`](mod@file) replaces one file. It keeps all but the content, and leaves nothing behind.
//! - A [`Guard`] says which files the output of some builds may replace.

pub mod file;
mod guard;
mod rendering;
mod stamp;
#[cfg_attr(not(target_os = "linux"), path = "system/other.rs")]
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
mod system;

pub use guard::{Destination, Guard};
