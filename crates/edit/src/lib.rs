//! `kustomize edit` and `kustomize create`, changing only the text that is edited.
//!
//! An [`Editor`] holds one kustomization. Its methods take the operands of kustomize's commands and
//! change the tree in memory. [`Editor::save`] splices the differences into the old text, checks that
//! the result reads as that tree, and replaces the file in one step.
//!
//! The tree is read with `krustomize_kustomization`, so that an edit and a build agree on what it means.
//! This crate only finds the nodes to change, and changes them.
//!
//! ```
//! use krustomize_edit::Editor;
//!
//! let dir = tempfile::tempdir()?;
//! let file = dir.path().join("kustomization.yaml");
//! std::fs::write(&file, "images:\n- name: web\n  newTag: v1 # set by CI\n")?;
//!
//! let mut editor = Editor::open(dir.path())?;
//! editor.set_images(&["web:1.10".parse()?])?;
//! editor.save()?;
//!
//! assert_eq!(std::fs::read_to_string(&file)?, "images:\n- name: web\n  newTag: \"1.10\" # set by CI\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod detect;
mod directory;
mod editor;
mod fields;
mod fix;
mod generators;
mod glob;
mod images;
mod metadata;
mod patches;
mod paths;
mod replicas;
mod sorted;
mod trial;

pub use editor::{Editor, Setting};
pub use fix::Migration;
pub use generators::{Generator, GeneratorKind, GeneratorSources};
pub use images::Image;
pub use krustomize_core::Diagnostic;
pub use metadata::{Metadata, Pair};
pub use patches::Patch;
pub use paths::PathList;
pub use replicas::Replicas;
pub use trial::UnsavedFiles;

type Result<T> = std::result::Result<T, Diagnostic>;
