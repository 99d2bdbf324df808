//! Patches for Kubernetes objects, with kustomize's results and without its faults. No I/O.
//!
//! - [`MergePatch`] is a strategic merge patch. Its directives are parsed into operations first,
//!   so none can reach an object. A [`Schema`] says which lists merge, and by which keys.
//! - [`JsonPatch`] is RFC 6902, with `[field=value]` segments and an `add` that makes parents.
//! - [`FieldPath`] is the dotted path of a replacement.
//! - [`Effects`] goes along with every write. It says which quirks to mend, and gathers [`Notice`]s.
//!
//! ```
//! use krustomize_patch::{Effects, MergePatch, Schema};
//! use krustomize_yaml::{Dialect, Sources, read, to_yaml};
//!
//! let source = Sources::default().add("rules.yaml", "
//! groups: [{name: cache}, {name: queue}]
//! ---
//! groups: [{name: cache, $patch: delete}]
//! ");
//! let mut documents = read(&source, Dialect::Resource)?.documents;
//! let patch = MergePatch::parse(&documents[1])?;
//! patch.apply(&mut documents[0], Schema::kustomize(), &mut Effects::default())?;
//! assert_eq!(to_yaml(&documents[0]), "groups:\n- name: queue\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod effects;
mod error;
mod field_path;
mod json;
mod merge;
mod pattern;
mod schema;

pub use effects::{Effects, Notice, Witness};
pub use error::{Error, nearest};
pub use field_path::{FieldPath, Found};
pub use json::JsonPatch;
pub use merge::{MergePatch, Outcome, is_pod_spec};
pub use pattern::Pattern;
pub use schema::{Schema, Scope};
