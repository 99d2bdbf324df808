//! YAML, with its comments.

mod parse;
mod print;

pub(super) use parse::parse;
pub(super) use print::print;
