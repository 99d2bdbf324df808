//! Looks at manifests as they are written, without building them.
//!
//! [`read`] and [`parse`] give a [`Manifest`] for each object, which keeps its comments. A [`Filter`] or a [`Query`]
//! selects some. They can then be printed in a [`Layout`], counted, or drawn as an [`Outline`].

mod count;
mod filter;
mod layout;
mod manifest;
mod outline;
mod path;
mod query;

pub use count::{by_package, count_kinds};
pub use filter::Filter;
pub use layout::{Layout, wrap_in_list};
pub use manifest::{Manifest, parse, read};
pub use outline::{Field, Outline, Structure};
pub use query::Query;
