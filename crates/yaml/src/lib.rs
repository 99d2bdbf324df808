//! The YAML tree that krustomize works on: reading it, and printing it as kustomize does.
//!
//! - [`Sources`] holds every text that was read, and turns a [`Span`] back into a [`Location`].
//! - [`read`] parses a [`Source`] into [`Node`]s. A node knows its span, and is cheap to clone:
//!   subtrees are shared until one side writes.
//! - A [`Section`] can also be read past its errors, or as tokens and comments. [`Ranges`] gives the
//!   end of each node.
//! - [`Settler`] gives each scalar its one spelling, as the output has it.
//! - [`print()`], [`to_json`] and [`reprint`] write a tree out.
//!
//! The modules are layered, from the bottom: `span` and `error`; `scalar`, `quoting` and `node`; `source` and
//! `tidy`; `read`; `intrusion`, `print` and `secret`; and `sources`, which uses `secret` to decide which lines a message may show.
//!
//! ```
//! use krustomize_yaml::{Dialect, Sources, read, to_yaml};
//!
//! let source = Sources::default().add("app.yaml", "{name: web, enabled: yes}");
//! let stream = read(&source, Dialect::Resource)?;
//! assert_eq!(to_yaml(&stream.documents[0]), "enabled: \"yes\"\nname: web\n");
//! # Ok::<(), krustomize_yaml::Error>(())
//! ```

mod budget;
mod decode;
mod error;
mod intrusion;
mod marks;
mod node;
mod number;
mod print;
mod quoting;
mod ranges;
mod read;
mod round_trip;
mod scalar;
mod search;
mod secret;
mod settle;
mod source;
mod sources;
mod span;
mod tidy;
mod timestamp;

pub use budget::{Budget, Meter};
pub use decode::{Decoded, decode};
pub use error::{Error, ErrorKind};
pub use intrusion::{Intrusion, intrusions};
pub use krustomize_text::{Needle, Text};
pub use marks::Marks;
pub use node::{Entry, Extent, List, Map, Node, Value};
pub use print::{odd_comments, print, print_in_pieces, reprint, to_json, to_json_pretty, to_yaml};
pub use ranges::Ranges;
pub use read::{Dialect, Oddity, Section, Stream, Token, TokenKind, read, sections};
pub use scalar::{Link, Scalar, Style, Type, concat, old_bool};
pub use secret::{KeyMasks, MASK, is_key_name, mentions_secret};
pub use settle::Settler;
pub use source::Source;
pub use sources::{Location, Sources};
pub use span::Span;

/// How deeply collections may nest.
pub const MAX_DEPTH: usize = 1000;

/// How much aliases or copies may add to one file or object, as [`Extent::weight`] counts it.
pub const MAX_EXPANSION: usize = 64 << 20;
