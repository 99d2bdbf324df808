//! What differs between two directories, or what has changed since a commit.

mod base;
mod change;
mod compare;
mod directories;
mod included;
mod invalid;
mod pairs;
mod result;
mod side;
mod unread;

pub use crate::sides::Base;
pub use base::since;
pub use directories::directories;
pub use result::Diff;
