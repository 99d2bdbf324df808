//! Builds kustomizations: the engine behind `krustomize build`.
//!
//! An [`Engine`] reads through a [`FileSystem`] and turns a directory into a [`Build`]: the
//! [`Object`]s, and [`Diagnostic`]s about them. Its output is kustomize v5.8.1's, byte for byte,
//! wherever that is right. [`Code`] lists where it is not.
//!
//! ```
//! use krustomize_build::{Engine, Memory, Options};
//!
//! let files = Memory::from_iter([
//!     ("app/kustomization.yaml", "namePrefix: prod-\nresources: [account.yaml]\n"),
//!     ("app/account.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n"),
//! ]);
//! let engine = Engine::new(files, Options::default());
//! let build = engine.build("app")?;
//! assert_eq!(build.to_yaml(), "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: prod-web\n");
//! # Ok::<(), krustomize_build::Diagnostic>(())
//! ```

mod amend;
mod config;
mod deps;
mod diagnostic;
mod discover;
mod engine;
mod finish;
mod fs;
mod generate;
mod helm;
mod history;
mod layer;
mod load;
mod localize;
mod options;
mod output;
mod plugin;
mod programs;
mod remote;
mod resource;
mod run;
mod tables;
mod transform;
mod workers;

pub use amend::{Draft, KUSTOMIZATION_FILE_NAMES};
pub use deps::{Dependencies, Dependency, DependencyKind};
pub use diagnostic::{Diagnostic, Place, Severity};
pub use engine::Engine;
pub use fs::{Disk, FileKind, FileSystem, Memory};
pub use generate::shell_habit;
pub use helm::Helm;
pub use history::{Blame, Change, Explanation, Field, History, Line, ObjectName, Secrets, Step};
pub use krustomize_compat::{Class, Code, Codes, KUSTOMIZE_VERSION};
pub use krustomize_yaml::Budget;
pub use load::{Decryptor, Purpose};
pub use localize::{Localized, LocalizedFile};
pub use options::{LoadRestrictor, Options, Order};
pub use output::{Build, Object};
pub use plugin::{Mount, Pipeline, Plugins, Reconciled};
pub use programs::{Processes, Programs};
pub use remote::{FetchError, Remote, RemoteFile, Repository};
pub use resource::Target;

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The limits that keep a small input from taking all of a machine. `docs/limits.md` lists them.
mod limits {
    pub(crate) const FILE_BYTES: u64 = 256 << 20;
    pub(crate) const OBJECTS: usize = 200_000;
    pub(crate) const LAYERS: usize = 1000;
    /// Components are run afresh for each use, so those that double at each level need a limit too.
    pub(crate) const RERUNS: usize = 100_000;
    /// What a kustomization spends on each object that it includes: its own record, and the maps that it copies.
    pub(crate) const BYTES_PER_OBJECT: usize = 768;
    /// How many times its size a text of ordinary YAML takes, once it is parsed.
    pub(crate) const PARSED_PER_BYTE: usize = 4;
}
