//! Reads a configuration file as a tree, and writes a changed tree back into its text. No I/O.
//!
//! Only the text of what has changed is replaced. The result is read again and must equal the changed tree, so a
//! layout that a writer gets wrong ends in a refusal, never in a damaged file.
//!
//! - A [`File`] is a text in one of the [`Format`]s.
//! - An [`Embedded`] file is a value of a ConfigMap or a Secret.
//! - [`rewrite_kustomization`] and [`encode_like`] do the same for a kustomization on disk.
//!
//! ```
//! use krustomize_formats::{File, Format};
//! use krustomize_yaml::{Node, Sources, Span};
//!
//! let (sources, text) = (Sources::default(), "[log]\r\nlevel = info ; or debug\r\n");
//! let file = File::read(Format::Ini, text.into(), |text| sources.add("app.ini", text))?;
//! let mut tree = file.tree().clone();
//! tree.make_map(&["log"], Span::NONE).unwrap().insert("level", Node::string("warn", Span::NONE));
//! assert_eq!(file.rewrite(&tree)?, b"[log]\r\nlevel = warn ; or debug\r\n");
//! # Ok::<(), krustomize_core::Diagnostic>(())
//! ```

mod embedded;
mod encoding;
mod file;
mod fit;
mod format;
mod gaps;
mod json;
mod lines;
mod pairing;
mod text;
mod toml;
mod yaml;

pub use embedded::{Embedded, Storage};
pub use encoding::encode_like;
pub use file::File;
pub use format::Format;
pub use yaml::rewrite_kustomization;
