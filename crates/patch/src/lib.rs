//! Patches for Kubernetes objects, with kustomize's results and without its faults. No I/O.
//!
//! - [`MergePatch`] is a strategic merge patch. Its directives are parsed into operations first,
//!   so none can reach an object. A [`Schema`] says which lists merge, and by which keys.
//! - [`JsonPatch`] is RFC 6902, with `[field=value]` segments and an `add` that makes parents.
//! - [`FieldPath`] is the dotted path of a replacement.
//! - [`Effects`] goes along with every write. It decides the value's type, and gathers [`Notice`]s.
//! - [`Differences`] keeps what kustomize has wherever that is wrong, so that a warning can say it.
//!
//! ```
//! use krustomize_patch::{Differences, Effects, MergePatch, Schema};
//! use krustomize_yaml::{Dialect, Sources, read, to_yaml};
//!
//! let (sources, differences) = (Sources::default(), Differences::default());
//! let source = sources.add("rules.yaml", "
//! groups: [{name: cache}, {name: queue}]
//! ---
//! groups: [{name: cache, $patch: delete}]
//! ");
//! let mut documents = read(&source, Dialect::Resource)?.documents;
//! let patch = MergePatch::parse(&documents[1])?;
//! patch.apply(&mut documents[0], &mut Effects::new(Schema::kustomize(), &sources, &differences))?;
//! assert_eq!(to_yaml(&documents[0]), "groups:\n- name: queue\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod difference;
mod effects;
mod error;
mod field_path;
mod json;
pub mod kubernetes;
mod merge;
mod pattern;
mod place;
mod schema;

pub use difference::{Cause, Differences, Theirs};
pub use effects::{Effects, Notice, Question, RoundTrip, Sharing};
pub use error::{Error, nearest};
pub use field_path::{FieldPath, Found, Visitor};
pub use json::JsonPatch;
pub use kubernetes::Scope;
pub use merge::{MergePatch, Outcome};
pub use pattern::Pattern;
pub use place::{Place, has_containers, is_embedded_pod_spec};
pub use schema::Schema;
