//! The entry point, and what builds share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use krustomize_core::{Code, Crd, Diagnostic, Result, Sink, with_stack};
use krustomize_yaml::{Dialect, Node, Source, Sources, Span};

use crate::calls::Calls;
use crate::draft::Draft;
use crate::evaluate::INPUT;
use crate::fs::FileSystem;
use crate::load::{Decryptor, LoadRestrictor, Loader, Located, Memo, Repeats};
use crate::options::Options;
use crate::output::Build;
use crate::remote::Remote;
use crate::resolve::{Reach, Resolved, ResolvedMemo, Resolver};
use crate::run::{Run, SharedMemo};
use crate::workers::Workers;

/// Builds kustomizations.
///
/// An engine reads each file once and builds each base once, however many builds use them. It can
/// be shared between threads. Make a new one when the files may have changed.
pub struct Engine {
    options: Options,
    loader: Loader,
    resolved: ResolvedMemo,
    shared: SharedMemo,
    input: Option<Vec<u8>>,
    given_crds: OnceLock<Result<Vec<Node>>>,
}

impl Engine {
    /// An engine that reads from `files`.
    pub fn new(files: impl FileSystem + 'static, options: Options) -> Self {
        let workers = Workers::new(options.threads);
        let mut loader =
            Loader::new(Box::new(files), options.load_restrictor, workers, options.budget.clone());
        loader.lasting.clone_from(&options.parsed_files);
        Self {
            loader,
            options,
            resolved: Memo::default(),
            shared: Memo::default(),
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

    /// Takes over the kustomizations and bases of `earlier` that do not read the files at the real paths `edited`.
    /// Nothing else may differ between the files of the two, nor between their options.
    ///
    /// The two then share their sources, so a long line of such engines keeps every text that any has read.
    /// Nothing is taken over where a kustomization may read files outside its directory.
    #[must_use]
    pub fn after(mut self, earlier: &Self, edited: &[PathBuf]) -> Self {
        let Options { load_restrictor, helm, plugins, crds, .. } = &self.options;
        let reads_more =
            helm.is_some() || plugins.is_some() || !crds.is_empty() || earlier.loader.remotes.is_used();
        if *load_restrictor != LoadRestrictor::RootOnly || reads_more {
            return self;
        }
        self.loader.take_over(&earlier.loader, edited);
        let mut reach = Reach::new(edited);
        self.resolved = earlier.resolved.filter_map(|_, one| (!reach.includes(one)).then(|| Arc::clone(one)));
        self.shared = earlier.shared.filter_map(|_, (schema, bases)| {
            let bases = bases
                .filter_map(|(directory, ..), base| reach.spares(directory.as_ref()).then(|| base.clone()));
            Some((schema.clone(), Arc::new(bases)))
        });
        self
    }

    /// Lets kustomizations name remote bases and files, which `remote` then fetches.
    #[must_use]
    pub fn with_remote(mut self, remote: Arc<dyn Remote>) -> Self {
        self.loader.remotes.remote = Some(remote);
        self
    }

    /// Passes patch files, and the files of each `secretGenerator`, through `decryptor`.
    #[must_use]
    pub fn with_decryptor(mut self, decryptor: Arc<dyn Decryptor>) -> Self {
        self.loader.decryptor = Some(decryptor);
        self
    }

    /// Adds the objects in `yaml` to the resources of each kustomization that is built, but not to
    /// those of its bases. Messages call the text `<stdin>`.
    #[must_use]
    pub fn with_input(self, yaml: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(yaml.into()), ..self }
    }

    /// Builds the kustomization in `directory`, which may be the URL of one in a repository.
    ///
    /// A failure holds [every error](Diagnostic::all) that can be found.
    pub fn build(&self, directory: impl AsRef<Path>) -> Result<Build> {
        self.placing(|| {
            let directory = self.loader.locate_top(directory.as_ref())?;
            self.run(|resolver| resolver.top(&directory), |run| run.build())
        })
    }

    /// Builds each of `directories`, in parallel, and passes each result to `then` as it comes.
    /// What `then` returns is gathered in the order of the directories.
    pub fn build_each<P: AsRef<Path> + Sync, R: Send>(
        &self,
        directories: &[P],
        then: impl Fn(&P, Result<Build>) -> R + Sync,
    ) -> Vec<R> {
        self.loader.workers.expect_builds(directories.len());
        self.loader.workers.map(directories, |directory| then(directory, self.build(directory)))
    }

    /// Reads the kustomization of `directory`, which need not have one, so that it can be changed before it is
    /// built. `named_at` is the place that asks for it.
    ///
    /// An empty one is an error, as in a plain build. Once it has been changed, that could no longer be seen.
    pub fn draft(&self, directory: impl AsRef<Path>, named_at: Span) -> Result<Draft> {
        self.placing(|| Draft::read(&self.loader, directory.as_ref(), named_at))
    }

    /// Builds `draft` in place of its directory's own file. Nothing is written.
    ///
    /// A boolean where a string belongs is only a warning here. An unknown field is an error, though Flux drops it:
    /// it may be `resources` or `patches` misspelt, and what the build then lacks would be pruned.
    pub fn build_draft(&self, draft: &Draft) -> Result<Build> {
        self.placing(|| {
            self.run(
                |resolver| resolver.amended(draft.located(), draft.parse(&self.loader)),
                |run| run.build(),
            )
        })
    }

    /// The configs that the kustomization in `directory` gives to one that lists it under `generators`,
    /// `transformers` or `validators`.
    pub fn configs(&self, directory: &Located) -> Result<Vec<Node>> {
        with_stack(|| {
            self.run(|resolver| resolver.top(directory), |run| Run { input: None, ..run }.unfinished())
        })
    }

    fn run<T>(
        &self,
        resolve: impl FnOnce(&Resolver) -> Result<Arc<Resolved>>,
        evaluate: impl FnOnce(Run) -> Result<T>,
    ) -> Result<T> {
        let Self { options, loader, shared, .. } = self;
        let (given_crds, meter) = (self.given_crds()?, &options.budget.meter());
        let top = resolve(&Resolver { loader, meter, helm: options.helm.as_deref(), memo: &self.resolved })?;
        let parse_input =
            |input: &Vec<u8>| loader.objects_in(INPUT.to_owned(), input.clone(), Repeats::Refused);
        let input = self.input.as_ref().map(parse_input).transpose()?;
        evaluate(Run {
            loader,
            options,
            meter,
            shared,
            top: &top,
            input: input.as_ref(),
            given_crds,
            calls: Calls::default(),
        })
    }

    /// Does `work` for a caller, whose stack may be small, and who needs the places of an error.
    fn placing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        with_stack(work).map_err(|error| error.placed(self.sources()))
    }

    /// The settings that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What it finds and reads files with.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// Every text that has been read. The spans of this engine's nodes lie in these.
    pub fn sources(&self) -> &Arc<Sources> {
        &self.loader.sources
    }

    /// The files that it reads.
    pub fn files(&self) -> &dyn FileSystem {
        self.loader.files()
    }

    /// What fetches remote bases and files, if anything does.
    pub fn remote(&self) -> Option<&dyn Remote> {
        self.loader.remotes.remote.as_deref()
    }

    /// `path` as messages show it.
    pub fn display(&self, path: &Path) -> String {
        self.loader.display(path)
    }

    /// The text of a file, added to the [`sources`](Self::sources).
    pub fn read_text(&self, path: impl AsRef<Path>) -> Result<Arc<Source>> {
        self.placing(|| self.loader.text(&self.loader.locate_argument(path.as_ref())?, &Sink::default()))
    }

    /// The objects in one of the [`sources`](Self::sources), as `resources` would read them.
    pub fn read_objects(&self, source: &Source) -> Result<Vec<Node>> {
        self.placing(|| Ok(self.loader.parse_objects(source)?.objects))
    }

    /// Maps `items` in order, on this engine's threads. Each is taken to be as much work as a small build.
    pub fn map_in_parallel<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.loader.workers.expect_builds(items.len());
        self.loader.map(items, work)
    }

    /// A diagnostic about the node at `span`, for callers that look into the objects of a build.
    pub fn diagnostic(&self, code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::coded(code, span, message).placed(self.sources())
    }

    /// The CustomResourceDefinitions at the paths of [`Options::crds`].
    pub fn crds(&self) -> Result<&[Node]> {
        self.placing(|| self.given_crds())
    }

    /// The CustomResourceDefinitions in the file or below the directory `path`. There must be one.
    pub fn read_crds(&self, path: &Path) -> Result<Vec<Node>> {
        self.placing(|| read_crds(&self.loader, path))
    }

    fn given_crds(&self) -> Result<&[Node]> {
        let read_all =
            || self.options.crds.iter().map(|path| read_crds(&self.loader, path)).collect::<Result<Vec<_>>>();
        self.given_crds.get_or_init(|| read_all().map(|crds| crds.concat())).as_deref().map_err(Clone::clone)
    }
}

/// The CustomResourceDefinitions in a file, or in the files below a directory. There must be one.
fn read_crds(loader: &Loader, path: &Path) -> Result<Vec<Node>> {
    let mut crds = Vec::new();
    for file in loader.manifests_below(loader.locate_argument(path)?)? {
        let source = loader.text(&file, &Sink::default())?;
        for document in &krustomize_yaml::read(&source, Dialect::Resource)?.documents {
            let objects = document.get("items").map_or(std::slice::from_ref(document), Node::items);
            crds.extend(
                objects.iter().filter(|object| object.text_at(&["kind"]) == Some(Crd::KIND)).cloned(),
            );
        }
    }
    if crds.is_empty() {
        return Err(Diagnostic::unplaced(format!(
            "`{}` contains no CustomResourceDefinition",
            path.display()
        )));
    }
    Ok(crds)
}
