//! Says whether built objects are going to apply: the library behind `krustomize check`.
//!
//! A [`Checker`] validates the objects of one build against Kubernetes' own types and the
//! CustomResourceDefinitions at hand, and gives a [`CheckedBuild`]. A [`Report`] gathers those of
//! many builds, so that a fault in a shared base is told once. Neither knows where builds come from.
//!
//! ```
//! use krustomize_build::{Engine, Memory, Options};
//! use krustomize_check::{Checker, Report};
//!
//! let files = Memory::from_iter([
//!     ("app/kustomization.yaml", "resources: [config.yaml]\n"),
//!     ("app/config.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndate: {}\n"),
//! ]);
//! let engine = Engine::new(files, Options::default());
//! let mut report = Report::default();
//! report.add("app", Checker::new(&engine)?.check(engine.build("app")?.objects(), &[]));
//! assert_eq!(report.findings()[0].diagnostic.to_string(), "app/config.yaml:4:1: unknown field `date`");
//! # Ok::<(), krustomize_build::Diagnostic>(())
//! ```

mod builtin;
mod checker;
pub mod cluster;
mod containers;
mod custom;
mod fault;
mod field;
mod form;
mod memo;
mod novelty;
mod outline;
mod pattern;
mod programs;
mod release;
mod report;
mod sarif;
mod scalar;
mod schemas;
mod unserved;
mod verdicts;

pub use checker::{CheckedBuild, Checker, Settings};
pub use outline::Allowed;
pub use release::{Release, UnknownRelease};
pub use report::{Finding, Report};
pub use schemas::Catalogue;
pub use verdicts::Verdicts;
