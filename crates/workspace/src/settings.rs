//! What a front end can choose about a workspace.

use std::sync::Arc;

use krustomize_build::{Engine, FileSystem, Options, Remote};

use crate::root::Tool;

/// The settings of a [`Workspace`](crate::Workspace). By default nothing is fetched, and no program is run.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The tool that deploys the directories that the caller names.
    pub tool: Tool,
    /// How kustomizations are built.
    pub options: Options,
    /// How Flux Kustomizations are rendered.
    pub flux: krustomize_flux::Settings,
    /// What fetches remote bases and files.
    pub remote: Option<Arc<dyn Remote>>,
}

impl Settings {
    /// An engine that reads `files`, and builds with these settings.
    pub fn engine(&self, files: impl FileSystem + 'static) -> Engine {
        let engine = Engine::new(files, self.options.clone());
        match &self.remote {
            Some(remote) => engine.with_remote(Arc::clone(remote)),
            None => engine,
        }
    }
}
