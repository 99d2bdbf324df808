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
//!
//! The engine fetches nothing and runs no program. A caller that wants that gives it a [`Remote`], a
//! [`ChartRenderer`] or a [`PluginRunner`].

mod calls;
mod confined;
mod context;
mod draft;
mod engine;
mod evaluate;
mod finish;
mod fs;
mod generate;
mod hash;
mod history;
mod layer;
pub mod limits;
mod load;
mod object;
mod options;
mod order;
mod output;
mod plugin;
mod programs;
mod remote;
mod replay;
mod resolve;
mod resource;
mod run;
mod schemas;
mod step;
mod tables;
mod transform;
mod vars;
mod workers;

pub use confined::Confined;
pub use draft::Draft;
pub use engine::Engine;
pub use finish::referred_kind;
pub use fs::{Disk, FileKind, FileSystem, Memory};
pub use generate::shell_habit;
pub use history::{Change, Explanation, Field, History, Line, MASK, Secrets};
pub use krustomize_core::{Code, Diagnostic, Place, Severity};
pub use krustomize_kustomization::{Order, RemoteFile, Repository};
pub use krustomize_yaml::Budget;
pub use load::{
    DecryptError, Decryptor, KustomizationFile, LoadRestrictor, Loader, Located, Parsed, ParsedFiles,
    Purpose, Reader, Repeats,
};
pub use object::Object;
pub use options::Options;
pub use output::Build;
pub use plugin::{Keep, retrace};
pub use programs::{ChartRenderer, PluginOutput, PluginRunner};
pub use remote::{FetchError, FetchFailure, Remote};
pub use resource::is_transient;
pub use step::{Blame, Step, Touch};
