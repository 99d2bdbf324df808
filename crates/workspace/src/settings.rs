//! What a front end can choose about a workspace.

use std::path::PathBuf;
use std::sync::Arc;

use krustomize_build::{Engine, FileSystem, Options, Remote};
use krustomize_check::Release;
use krustomize_helm::Charts;
use krustomize_store::Store;

use crate::checkout::Checkout;
use crate::files::Overlay;
use crate::root::Tool;

/// The settings of a [`Workspace`](crate::Workspace). By default nothing is fetched, and no program is run.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The tool that deploys the directories that the caller names. Without one, the files decide.
    pub tool: Option<Tool>,
    /// How kustomizations are built.
    pub options: Options,
    /// How Flux Kustomizations are rendered.
    pub flux: krustomize_flux::Settings,
    /// What fetches remote bases and files.
    pub remote: Option<Arc<dyn Remote>>,
    /// What renders the charts of HelmReleases and Applications. Without it they are skipped.
    pub charts: Option<Arc<Charts>>,
    /// The directory that holds each repository that Applications name by URL.
    pub repositories: Vec<(String, PathBuf)>,
    /// What objects are checked against.
    pub check: krustomize_check::Settings,
    /// Where the schemas that are fetched are kept.
    pub schema_cache: Option<Store>,
    /// What is told how far the charts have got.
    pub progress: Option<Progress>,
    pub(crate) checkout: Arc<Checkout>,
}

/// Takes the number of charts that have been rendered, and the number of all. Any thread may call it.
pub type Progress = Arc<dyn Fn(usize, usize) + Send + Sync>;

impl Settings {
    /// Checks against this `release` of Kubernetes. Charts see it too, unless they have been given another.
    pub fn check_for(&mut self, release: Release) {
        self.check.release = Some(release);
        self.charts = self.charts.as_ref().map(|charts| Arc::new(charts.for_kubernetes(release.name())));
        if let Some(charts) = self.charts.clone().filter(|_| self.options.helm.is_some()) {
            self.options.helm = Some(charts);
        }
    }

    /// The same settings, with no saved file's objects in the place of what `files` lay over it.
    pub(crate) fn for_files(&self, files: &Overlay) -> Self {
        let mut settings = self.clone();
        let parsed = &mut settings.options.parsed_files;
        *parsed = parsed.take().map(|parsed| parsed.except(files.unsaved().keys().map(PathBuf::as_path)));
        settings
    }

    /// An engine that reads `files`, and builds with these settings.
    pub fn engine(&self, files: impl FileSystem + 'static) -> Engine {
        let engine = Engine::new(files, self.options.clone());
        match &self.remote {
            Some(remote) => engine.with_remote(Arc::clone(remote)),
            None => engine,
        }
    }
}
