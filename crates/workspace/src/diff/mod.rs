//! What differs between two directories, or what has changed since a commit.

mod base;
mod change;
mod compare;
mod directories;
mod export;
mod included;
mod invalid;
mod pairs;
mod result;
mod side;
mod unread;

pub use base::{Base, since};
pub use directories::directories;
pub use result::Diff;
