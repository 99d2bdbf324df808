//! Hands each root to its tool: to find it, to render it, and to list the files that it reads.

use std::borrow::Borrow;
use std::path::Path;
use std::sync::Arc;

use krustomize_build::{Engine, FileSystem};
use krustomize_core::Result;
use krustomize_deps::{Dependencies, Dependency, find_top_level};
use krustomize_flux::MaskNumbers;

use crate::rendering::Rendering;
use crate::root::{Root, Tool};
use crate::settings::Settings;

/// Renders roots from one state of the files. It reads each file once, so a change needs a new one.
#[derive(Clone)]
pub(crate) struct Renderer {
    engine: Arc<Engine>,
    tool: Tool,
    flux: krustomize_flux::Settings,
}

/// What a cluster's objects show of its secrets.
#[derive(Clone, Default)]
pub(crate) struct Masking {
    /// Leave encrypted values as they are, instead of masking them.
    pub(crate) keep_encrypted: bool,
    /// Substitute a mask for each variable that comes from a Secret.
    pub(crate) mask_variables: bool,
    /// Number those masks, so that different values compare as different.
    pub(crate) numbers: Option<MaskNumbers>,
}

impl Renderer {
    pub(crate) fn new(files: impl FileSystem + 'static, settings: &Settings) -> Self {
        Self::with_engine(settings.engine(files), settings)
    }

    pub(crate) fn with_engine(engine: Engine, settings: &Settings) -> Self {
        Self { engine: Arc::new(engine), tool: settings.tool, flux: settings.flux.clone() }
    }

    /// A renderer that shares this one's engine.
    pub(crate) fn with_masking(&self, masking: Masking) -> Self {
        let mut renderer = self.clone();
        renderer.flux.keep_encrypted = masking.keep_encrypted;
        renderer.flux.mask_secret_variables = masking.mask_variables;
        renderer.flux.mask_numbers = masking.numbers;
        renderer
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The tool whose roots it looks for.
    pub(crate) fn tool(&self) -> Tool {
        self.tool
    }

    pub(crate) fn flux(&self) -> krustomize_flux::Renderer {
        krustomize_flux::Renderer::new(Arc::clone(&self.engine), self.flux.clone())
    }

    /// The roots at or below `directory`, in order. Their paths start with it.
    pub(crate) fn find_roots(&self, directory: &Path) -> Result<Vec<Root>> {
        let found = match self.tool {
            Tool::Kustomize => find_top_level(&self.engine, directory)?,
            Tool::Flux => self.flux().find_clusters(directory)?,
        };
        Ok(found.into_iter().map(|directory| Root::new(self.tool, directory)).collect())
    }

    pub(crate) fn render(&self, root: &Root) -> Result<Rendering> {
        Ok(match root.tool() {
            Tool::Kustomize => Rendering::of_build(root.name(), self.engine.build(root.directory())?),
            Tool::Flux => Rendering::of_flux(root.name(), self.flux().cluster(root.directory())?),
        })
    }

    /// Passes each result to `then` as it comes, and gathers what that returns in the order of `roots`.
    pub(crate) fn render_each<R: Send>(
        &self,
        roots: &[Root],
        then: impl Fn(&Root, Result<Rendering>) -> R + Sync,
    ) -> Vec<R> {
        let render = |root: &Root| then(root, self.render(root));
        // One cluster keeps all threads busy, and several at once would only take more memory.
        if roots.iter().any(Root::is_cluster) {
            return roots.iter().map(render).collect();
        }
        self.engine.map_in_parallel(roots, render)
    }

    /// What `roots` read: first the kustomizations, and then a group for each cluster.
    ///
    /// A kustomization says what it reads. A cluster's paths may hold variables, so `render` is asked for it.
    pub(crate) fn dependencies<R: Borrow<Result<Rendering>>>(
        &self,
        roots: &[Root],
        mut render: impl FnMut(&Root) -> R,
    ) -> Dependencies<'_> {
        let kustomizations = roots.iter().filter(|root| !root.is_cluster());
        let mut dependencies = Dependencies::of(&self.engine, kustomizations.map(Root::directory));
        for root in roots.iter().filter(|root| root.is_cluster()) {
            match render(root).borrow() {
                Ok(rendering) => {
                    if let Some(cluster) = rendering.flux_cluster() {
                        let group = self.flux().dependencies(root.name(), cluster);
                        dependencies.add_group(group, rendering.errors());
                    }
                }
                // Any change in its folder may be the one that mends it.
                Err(error) => {
                    let folder = self.engine.loader().locate_argument(root.directory());
                    let watched = folder.map(|folder| vec![folder.path]).unwrap_or_default();
                    dependencies.add_group(Dependency::group(root.name(), Vec::new(), watched), error.all());
                }
            }
        }
        dependencies
    }
}
