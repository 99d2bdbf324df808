//! What an editor asks, answered from text that may not be saved, and may not even parse.
//!
//! A [`Session`] keeps a rendering of every root. The caller says what has changed, and it renders only the roots
//! that the change reaches. Each kind of answer has a module that adds its methods.
//!
//! ```
//! use krustomize_build::Memory;
//! use krustomize_workspace::Settings;
//! use krustomize_workspace::editor::Session;
//!
//! let files = Memory::from_iter([
//!     ("dev/kustomization.yaml", "resources: []"),
//!     ("prod/kustomization.yaml", "resources: []"),
//! ]);
//! let mut session = Session::new(files, Settings::default());
//! session.survey();
//! assert!(session.findings().by_file.is_empty());
//!
//! let file = session.file_id("prod/kustomization.yaml");
//! session.set_unsaved(file, "resources: [web.yaml]");
//! session.refresh();
//! assert_eq!(session.findings().by_file.len(), 1);
//! ```

mod analysis;
mod completion;
mod cursor;
mod definition;
mod documents;
mod file;
mod findings;
mod fixes;
mod includes;
mod objects;
mod overrides;
mod position;
mod references;
mod session;
mod stand_in;
mod values;

pub use completion::{Completion, CompletionKind};
pub use documents::Reader;
pub use findings::{Finding, Findings};
pub use fixes::Fix;
pub use overrides::Override;
pub use position::{Edit, Location, Position};
pub use session::Session;
pub use values::{FinalValue, Hint, Hover};
