//! Turns an Argo CD ApplicationSet into its Applications. No I/O.
//!
//! [`expand`] runs each generator to get sets of parameters, and renders the template once with each set. What
//! generators read comes in through [`Inputs`]. What only a server could tell is a [`Gap`], not an error.
//!
//! The modules are layered, from the bottom: `inputs`, `stop` and `limits`; `fields`, `params` and `names`;
//! `template` and `selector`; `generate`, `patch` and `application`; and `expansion`.

mod application;
mod expansion;
mod fields;
mod generate;
mod inputs;
mod limits;
mod names;
mod params;
mod patch;
mod selector;
mod stop;
mod template;

pub use expansion::{Expansion, Gap, expand};
pub use inputs::{Inputs, Repositories};
