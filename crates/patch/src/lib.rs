//! Patches for Kubernetes objects, with kustomize's results and without its faults. No I/O.
//!
//! - [`MergePatch`] is a strategic merge patch. Its directives are parsed into operations first,
//!   so none can reach an object. A [`Schema`](krustomize_core::Schema) says which lists merge, and by which keys.
//! - [`JsonPatch`] is RFC 6902, with `[field=value]` segments and an `add` that makes parents. Its paths go on
//!   into the files of a ConfigMap or a Secret.
//! - [`FieldPath`] is the dotted path of a replacement, and [`FieldSpec`] the slashed one of a transformer.
//! - [`Effects`] goes along with every write. It decides the value's type, and gathers what there is to report.
//! - [`Indexes`] passes from one write to the next, so that many writes to one large list do not each scan it.
//! - [`Differences`] keeps what kustomize has wherever that is wrong, so that a warning can say it.
//!
//! ```
//! use krustomize_core::Schema;
//! use krustomize_patch::{Differences, Effects, MergePatch};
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
mod field_spec;
mod index;
mod json;
mod merge;
mod names;
mod pattern;

pub use difference::{Differences, Theirs};
pub use effects::{Effects, Found, Question, RoundTrip, Sharing};
pub use field_path::{ExactMatches, FieldPath, Visitor};
pub use field_spec::FieldSpec;
pub use index::Indexes;
pub use json::{JsonPatch, pointer_segments};
pub use merge::{MergePatch, ObjectFate};
pub use names::NameIndex;
pub use pattern::Pattern;
