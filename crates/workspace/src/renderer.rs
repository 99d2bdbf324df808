//! Hands each root to its tool: to render it, and to list the files that it reads.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use krustomize_build::{Confined, Engine, FileSystem, LoadRestrictor};
use krustomize_core::path::join;
use krustomize_core::{Result, with_stack};
use krustomize_deps::Dependency;
use krustomize_flux::{Cluster, MaskNumbers};
use krustomize_helm::Charts;
use rayon::prelude::*;

use crate::checkout::Checkout;
use crate::config::{BuildSettings, Restrictor, Section};
use crate::paths::resolve;
use crate::rendering::{Content, Rendering};
use crate::root::{Root, Tool};
use crate::settings::Settings;
use crate::target::{Outcome, Plan, application_outcome, release_name, release_outcome};

/// Renders roots from one state of the files. It reads each file once, so a change needs a new one.
#[derive(Clone)]
pub(crate) struct Renderer {
    engine: Arc<Engine>,
    settings: Settings,
    /// For the roots whose section of `krustomize.toml` changes how they are built.
    builders: Arc<Mutex<HashMap<BuildSettings, Builder>>>,
}

#[derive(Clone)]
struct Builder {
    engine: Arc<Engine>,
    charts: Option<Arc<Charts>>,
}

/// The tools, as they are set for one root.
pub(crate) struct Tools {
    builder: Builder,
    pub(crate) flux: krustomize_flux::Renderer,
    pub(crate) argocd: krustomize_argocd::Renderer,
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
        Self { engine: Arc::new(engine), settings: settings.clone(), builders: Arc::default() }
    }

    /// A renderer that shares this one's engine.
    pub(crate) fn with_masking(&self, masking: Masking) -> Self {
        let mut renderer = self.clone();
        renderer.settings.flux.keep_encrypted = masking.keep_encrypted;
        renderer.settings.flux.mask_secret_variables = masking.mask_variables;
        renderer.settings.flux.mask_numbers = masking.numbers;
        renderer
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn checkout(&self) -> &Checkout {
        &self.settings.checkout
    }

    /// An engine that reads nothing outside the directory of `krustomize.toml`.
    pub(crate) fn confined(&self) -> Engine {
        Confined::engine(&self.engine, &self.checkout().config.root, |_| {})
    }

    /// The absolute `path`, with its links resolved as far as it exists.
    pub(crate) fn real(&self, path: &Path) -> PathBuf {
        let files = self.engine.files();
        resolve(files, &join(&files.current_dir().unwrap_or_default(), path))
    }

    pub(crate) fn section(&self, directory: &Path) -> Section {
        self.checkout().config.section(&self.real(directory))
    }

    /// The tools for a root in `directory`. What the caller has set goes before what the repository says.
    pub(crate) fn tools(&self, directory: &Path) -> Tools {
        let Section { builds, variables, flux_sources, repositories, .. } = self.section(directory);
        let builder = self.builder(builds);
        let mut flux = self.settings.flux.clone();
        flux.variable_files.splice(..0, variables);
        flux.local_sources.splice(..0, flux_sources);

        let Checkout { root, remotes, .. } = self.checkout();
        let own = root.iter().flat_map(|root| remotes.iter().map(|url| (url.clone(), root.clone())));
        let mut argocd = krustomize_argocd::Settings::default();
        argocd.charts.clone_from(&builder.charts);
        argocd.local_sources = own.chain(repositories).chain(self.settings.repositories.clone()).collect();
        Tools {
            flux: krustomize_flux::Renderer::new(Arc::clone(&builder.engine), flux),
            argocd: krustomize_argocd::Renderer::new(Arc::clone(&builder.engine), argocd),
            builder,
        }
    }

    fn builder(&self, wanted: BuildSettings) -> Builder {
        let charts = self.settings.charts.clone();
        if wanted == BuildSettings::default() {
            return Builder { engine: Arc::clone(&self.engine), charts };
        }
        let make = |wanted: &BuildSettings| {
            let for_version = charts.as_ref().zip(wanted.kubernetes_version.as_ref());
            let charts = for_version
                .map(|(charts, version)| Arc::new(charts.for_kubernetes(version)))
                .or(charts.clone());
            let engine = Confined::engine(&self.engine, &self.checkout().config.root, |options| {
                if wanted.load_restrictor == Some(Restrictor::None) {
                    options.load_restrictor = LoadRestrictor::None;
                }
                if let Some(charts) = charts.clone().filter(|_| options.helm.is_some()) {
                    options.helm = Some(charts);
                }
            });
            Builder { engine: Arc::new(engine), charts }
        };
        self.builders
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(wanted)
            .or_insert_with_key(make)
            .clone()
    }

    /// Renders `root`, but leaves the charts of its releases and Applications for [`finish`](Self::finish).
    pub(crate) fn plan(&self, root: &Root) -> Result<Rendering> {
        let (tools, name, directory) = (self.tools(root.directory()), root.name(), root.directory());
        let mut rendering = match root.tool() {
            Tool::Kustomize => Rendering::of_build(name, tools.builder.engine.build(directory)?),
            Tool::Flux => tools.with_releases(name, tools.flux.cluster(directory)?),
            Tool::ArgoCd => Rendering::of_applications(name, tools.argocd.applications(directory)?),
        };
        rendering.allowed = self.section(directory).allow;
        Ok(rendering)
    }

    pub(crate) fn render(&self, root: &Root) -> Result<Rendering> {
        let mut rendering = self.plan(root)?;
        self.finish(root.directory(), &mut rendering, |_| true);
        Ok(rendering)
    }

    /// Renders the charts of the targets whose names are `wanted`, in parallel.
    pub(crate) fn finish(&self, directory: &Path, rendering: &mut Rendering, wanted: impl Fn(&str) -> bool) {
        let targets = rendering.targets.iter_mut();
        let mut due: Vec<_> =
            targets.filter(|target| target.plan.is_some() && wanted(&target.name)).collect();
        if due.is_empty() {
            return;
        }
        let (tools, done, all) = (self.tools(directory), AtomicUsize::new(0), due.len());
        due.par_iter_mut().with_max_len(1).for_each(|target| {
            if let Some(plan) = &target.plan {
                (target.state, target.chart) = tools.render_chart(plan, false);
            }
            if let Some(progress) = &self.settings.progress {
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, all);
            }
        });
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

    /// What the cluster `root` reads: a group that holds a group for each target, under its full name.
    ///
    /// A kustomization says what it reads. A cluster's paths may hold variables, so it has to be rendered first.
    pub(crate) fn files_of(&self, root: &Root, rendering: &Result<Rendering>) -> Dependency {
        let (tools, name) = (self.tools(root.directory()), root.name());
        match rendering.as_ref().map(|rendering| &rendering.content) {
            Ok(Content::Flux { cluster, releases }) => {
                let of_release = |release| {
                    tools.flux.release_dependencies(&format!("{name}: {}", release_name(release)), release)
                };
                let mut parts = tools.flux.dependencies(name, cluster).parts().to_vec();
                parts.extend(releases.iter().map(of_release).filter(|group| !group.parts().is_empty()));
                Dependency::group(name, parts, Vec::new())
            }
            Ok(Content::ArgoCd(units)) => tools.argocd.dependencies(name, units),
            // Any change in its folder may be the one that mends it.
            Ok(Content::Kustomization(_)) | Err(_) => {
                Dependency::group(name, Vec::new(), vec![self.real(root.directory())])
            }
        }
    }
}

impl Tools {
    pub(crate) fn with_releases(&self, name: &str, cluster: Cluster) -> Rendering {
        let releases = self.flux.releases(&cluster);
        Rendering::of_flux(name, cluster, releases, self.builder.charts.is_some())
    }

    /// With `fresh`, helm runs even if the cache has the answer.
    pub(crate) fn render_chart(&self, plan: &Plan, fresh: bool) -> Outcome {
        with_stack(|| match plan {
            Plan::Release(plan) => release_outcome(
                self.builder.charts.as_ref().map(|charts| self.flux.render_release(plan, charts, fresh)),
            ),
            Plan::Application(deferred) => application_outcome(&self.argocd.finish(deferred, fresh)),
        })
    }

    pub(crate) fn may_vary(&self, plan: &Plan) -> bool {
        self.builder.charts.as_ref().is_some_and(|charts| plan.may_vary(charts))
    }
}
