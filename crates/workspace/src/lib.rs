//! A repository, for any front end: what it deploys, what a change reaches, and the answers about that.
//!
//! - A [`Workspace`] holds the files, the text that an editor has not saved, and the [`Settings`].
//! - A [`Root`] is a directory that rendering starts from: a kustomization, the folder of a Flux cluster, or
//!   one that holds Argo CD's Applications.
//! - Its [`Rendering`] has a [`Target`] for each thing that is deployed on its own.
//! - [`build`], [`check`], [`deps`], [`diff`] and [`explain`] each answer one question.
//! - A [`Policy`] says which diagnostics are shown, and which of them fail a run.
//!
//! A program that runs once asks a question and ends. One that stays, such as a language server, keeps an
//! [`editor::Session`].
//!
//! Nothing here prints, and no message names a flag.

mod allow;
pub mod argocd;
pub mod build;
pub mod check;
mod checkout;
mod config;
pub mod deps;
mod diagnostics;
pub mod diff;
pub mod editor;
pub mod explain;
mod export;
mod files;
mod find;
pub mod flux;
mod git;
mod paths;
mod policy;
mod renderer;
mod rendering;
mod root;
mod settings;
mod sides;
mod target;
mod workspace;

pub use files::FileId;
pub use find::Found;
pub use paths::resolve;
pub use policy::{Policy, Verbosity};
pub use rendering::Rendering;
pub use root::{Root, Tool};
pub use settings::{Progress, Settings};
pub use target::{Target, TargetState};
pub use workspace::Workspace;
