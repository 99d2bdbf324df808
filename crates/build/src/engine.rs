//! The entry point, and what builds share.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use krustomize_compat::Code;
use krustomize_yaml::Node;

use crate::config::Kustomization;
use crate::diagnostic::Cause;
use crate::finish::finish;
use crate::helm::Renders;
use crate::layer::{Layer, LayerMemo};
use crate::load::{Loader, Located, Memo};
use crate::resource::Resource;
use crate::run::Run;
use crate::workers::with_stack;
use crate::{Build, Diagnostic, FileSystem, Options, Remote, Result};

/// Builds kustomizations.
///
/// An engine reads each file once and builds each base once, however many builds use them. It can
/// be shared between threads. Make a new one when the files may have changed.
pub struct Engine {
    pub(crate) options: Options,
    pub(crate) loader: Loader,
    kustomizations: Memo<OsString, Arc<Kustomization>>,
    /// The bases of the builds that use the default schema and track no origins.
    pub(crate) layers: LayerMemo,
    /// Whether helm is a version that will do. It is asked once.
    pub(crate) helm_version: OnceLock<Result<()>>,
    pub(crate) input: Option<Vec<u8>>,
    given_crds: OnceLock<Result<Vec<Node>>>,
}

impl Engine {
    pub(crate) const INPUT: &str = "<stdin>";

    /// An engine that reads from `files`.
    pub fn new(files: impl FileSystem + 'static, options: Options) -> Self {
        Self {
            loader: Loader::new(Box::new(files), &options),
            options,
            kustomizations: Memo::default(),
            layers: LayerMemo::default(),
            helm_version: OnceLock::new(),
            input: None,
            given_crds: OnceLock::new(),
        }
    }

    /// An engine for other `files` that shares this one's sources, threads, remote and CRDs, so that
    /// nodes and diagnostics can pass between the two. `adjust` changes its copy of the options.
    pub fn beside(&self, files: impl FileSystem + 'static, adjust: impl FnOnce(&mut Options)) -> Self {
        let mut options = self.options.clone();
        adjust(&mut options);
        let mut engine = Self::new(files, options);
        engine.loader.sources = Arc::clone(&self.loader.sources);
        engine.loader.differences = Arc::clone(&self.loader.differences);
        engine.loader.workers = Arc::clone(&self.loader.workers);
        engine.loader.remotes.remote = self.loader.remotes.remote.clone();
        engine.given_crds = self.given_crds().map(<[Node]>::to_vec).into();
        engine
    }

    /// The settings that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Lets kustomizations name remote bases and files, which `remote` then fetches.
    #[must_use]
    pub fn with_remote(mut self, remote: Arc<dyn Remote>) -> Self {
        self.loader.remotes.remote = Some(remote);
        self
    }

    /// Adds the objects in `yaml` to the resources of each kustomization that is built, but not to
    /// those of its bases. Messages call the text `<stdin>`.
    #[must_use]
    pub fn with_input(self, yaml: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(yaml.into()), ..self }
    }

    /// Builds the kustomization in `directory`, which may be the URL of one in a repository.
    pub fn build(&self, directory: impl AsRef<Path>) -> Result<Build<'_>> {
        with_stack(|| self.build_top(directory.as_ref())).map_err(|error| error.placed(&self.loader.sources))
    }

    /// Builds each of `directories`, in parallel, and passes each result to `then` as it comes.
    /// What `then` returns is gathered in the order of the directories.
    pub fn build_each<'e, P: AsRef<Path> + Sync, R: Send>(
        &'e self,
        directories: &[P],
        then: impl Fn(&P, Result<Build<'e>>) -> R + Sync,
    ) -> Vec<R> {
        self.loader.workers.expect_builds(directories.len());
        self.loader.workers.map(directories, |directory| then(directory, self.build(directory)))
    }

    fn build_top(&self, directory: &Path) -> Result<Build<'_>> {
        let directory = self.loader.locate_top(directory)?;
        self.build_planned(&directory, &*self.kustomization(&directory)?)
    }

    pub(crate) fn build_planned(&self, directory: &Located, top: &Kustomization) -> Result<Build<'_>> {
        let (given, renders) = (self.given_crds()?, Arc::default());
        let (run, layer) = self.accumulate(directory, top, given, &renders)?;
        let built = layer.resources.iter().filter(|resource| resource.id.kind == Resource::CRD);
        let crds: Vec<Node> = given.iter().chain(built.map(|crd| &crd.node)).cloned().collect();
        let mut schema = Cow::Borrowed(run.schema());
        for crd in &crds[given.len()..] {
            schema.to_mut().add_crd(crd);
        }
        // A base's patches cannot wait for a CRD that a later entry brings. If it has an answer that
        // would have changed their work, they run once more.
        if layer
            .resources
            .iter()
            .flat_map(Resource::questions)
            .any(|question| question.matters_under(&schema))
        {
            let (run, layer) = self.accumulate(directory, top, &crds, &renders)?;
            return finish(&run, top, layer, run.schema());
        }
        finish(&run, top, layer, &schema)
    }

    pub(crate) fn accumulate(
        &self,
        directory: &Located,
        top: &Kustomization,
        crds: &[Node],
        renders: &Arc<Renders>,
    ) -> Result<(Run<'_>, Layer)> {
        let attempt = |in_order| {
            let run = Run::new(self, directory, top, crds, in_order, renders)?;
            run.top_layer(directory, top).map(|layer| (run, layer))
        };
        attempt(false)
            .or_else(|error| if error.cause() == Cause::LateSchema { attempt(true) } else { Err(error) })
    }

    pub(crate) fn kustomization(&self, directory: &Located) -> Result<Arc<Kustomization>> {
        self.kustomizations
            .get_or_try(directory.key(), || Kustomization::load(&self.loader, directory).map(Arc::new))
    }

    /// A diagnostic about the node at `span`, for callers that look into the objects of a build.
    pub fn diagnostic(
        &self,
        code: Code,
        span: krustomize_yaml::Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::coded(code, span, message).placed(&self.loader.sources)
    }

    /// The CustomResourceDefinitions at the paths of [`Options::crds`].
    pub fn crds(&self) -> Result<&[Node]> {
        with_stack(|| self.given_crds()).map_err(|error| error.placed(&self.loader.sources))
    }

    pub(crate) fn given_crds(&self) -> Result<&[Node]> {
        let read = || {
            let mut crds = Vec::new();
            for path in &self.options.crds {
                let before = crds.len();
                for file in self.loader.manifests_below(self.loader.locate_argument(path)?)? {
                    let source = self.loader.text(&file)?.source;
                    let documents =
                        krustomize_yaml::read(&source, krustomize_yaml::Dialect::Resource)?.documents;
                    let objects = documents.iter().flat_map(|document| {
                        document.get("items").map_or(std::slice::from_ref(document), Node::items)
                    });
                    crds.extend(
                        objects.filter(|object| object.text_at(&["kind"]) == Some(Resource::CRD)).cloned(),
                    );
                }
                if crds.len() == before {
                    let message = format!("`{}` holds no CustomResourceDefinition", path.display());
                    return Err(Diagnostic::error(krustomize_yaml::Span::NONE, message));
                }
            }
            Ok(crds)
        };
        self.given_crds.get_or_init(read).as_deref().map_err(Clone::clone)
    }
}
