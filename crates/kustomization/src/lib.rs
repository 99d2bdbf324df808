//! A kustomization file as typed data, and the paths and URLs that it names. No I/O.
//!
//! [`Kustomization::parse`] goes on after an error, so it always gives a value, and reports every error.
//! The configs of builtins are parsed by [`Generator::parse`] and [`Transformer::parse`]. Each of the three
//! lists the files that it names as [`Reference`]s.
//!
//! ```
//! use krustomize_core::Sink;
//! use krustomize_kustomization::{Kustomization, Strictness};
//! use krustomize_yaml::{Dialect, Sources, read};
//!
//! let (sources, sink) = (Sources::default(), Sink::default());
//! let source = sources.add("kustomization.yaml", "resources: [app.yaml]\nnamePrefx: a-\nimages: 1\n");
//! let document = &read(&source, Dialect::Config)?.documents[0];
//! let kustomization = Kustomization::parse(document, Strictness::Strict, &sources, &sink);
//! assert_eq!(kustomization.references()[0].field, "resources");
//! assert_eq!(sink.take_errors().unwrap_err().all().len(), 2);
//! # Ok::<(), krustomize_yaml::Error>(())
//! ```

mod chart;
mod file;
mod generator;
mod label_selector;
mod misread;
mod parser;
mod pattern;
mod reference;
mod selector;
mod sort;
mod transformer;
mod url;
mod var;
mod word;

pub use chart::{HelmChart, HelmGlobals, Values, ValuesMerge, ValuesText};
pub use file::{BuildMetadata, FILE_NAMES, Kind, Kustomization, OpenApi, is_empty, is_kustomization};
pub use generator::{Behavior, DataGenerator, DataKind, FileSource, Generator, GeneratorOptions, IamPolicy};
pub use label_selector::LabelSelector;
pub use misread::mark_respelt;
pub use parser::{Fields, Parser, Strictness, field_position};
pub use pattern::{Finder, PathPattern, Progress, Wanted};
pub use reference::{Named, Reference};
pub use selector::{Selector, SelectorField};
pub use sort::{Order, SortOptions};
pub use transformer::{
    Affix, AffixEnd, FieldOptions, Image, Namespace, Pairs, Patch, PatchField, PatchText, Reach, Replacement,
    ReplacementEntry, ReplacementSource, ReplacementTarget, Replicas, SourceField, Specs, Subjects,
    Transformer, ValueAdd, ValueTarget,
};
pub use url::{RemoteDirectory, RemoteFile, Repository, is_url};
pub use var::Var;
pub use word::Word;

/// The `apiVersion` of the config of a builtin generator or transformer.
pub const BUILTIN: &str = "builtin";
