//! From one Kustomization and its source to objects.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_build::{Decryptor, Engine, Object, Step};
use krustomize_core::{Crd, Diagnostic, Id, Result, Schema, Setting, Sink, with_stack};
use krustomize_yaml::{Node, Text};

use crate::amend::{Amended, amend};
use crate::metadata::{add_metadata, check_identity, owner_labels};
use crate::object::id_of;
use crate::source::Filter;
use crate::substitute::Substituter;
use crate::{FLUX_SYSTEM, Kustomization, Rendered, Settings, Source, Variables, empty, sops, stray};

/// Renders Kustomizations.
///
/// It keeps every text that it has read, for the places in messages, so a long-running program should
/// make a new one for each revision.
pub struct Renderer {
    pub(crate) engine: Arc<Engine>,
    pub(crate) settings: Settings,
}

/// One Kustomization to render, and all that goes into it.
pub(crate) struct Job<'a> {
    pub(crate) kustomization: &'a Kustomization,
    pub(crate) source: &'a Source,
    pub(crate) directory: &'a Path,
    /// From `substituteFrom`. With none, nothing is substituted.
    pub(crate) variables: Option<&'a Variables>,
}

impl Renderer {
    /// A renderer that reads `engine`'s files.
    pub fn new(engine: impl Into<Arc<Engine>>, mut settings: Settings) -> Self {
        for (id, _) in &mut settings.local_sources {
            id.api_version = Text::new();
        }
        Self { engine: engine.into(), settings }
    }

    /// The engine that it reads with.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The source whose artifact has been unpacked in the directory `root`.
    pub fn source(&self, root: impl AsRef<Path>) -> Result<Source> {
        Source::checkout(&self.engine, root.as_ref(), Filter::None)
    }

    /// Like [`source`](Self::source), but its patch files and the files of its Secrets pass through `decryptor`.
    ///
    /// Nothing that is rendered from it is masked, and no message quotes what might be plaintext.
    pub fn decrypting_source(&self, root: impl AsRef<Path>, decryptor: Arc<dyn Decryptor>) -> Result<Source> {
        Source::decrypting(&self.engine, root.as_ref(), Filter::None, Some(decryptor))
    }

    /// Reads one Kustomization from YAML or JSON. Messages call the text `name`.
    pub fn parse(&self, name: &str, text: &str) -> Result<Kustomization> {
        let source = self.engine.sources().add(name, text.replace("\r\n", "\n"));
        let read = match &self.engine.read_objects(&source)?[..] {
            [object] if Kustomization::is(object) => Kustomization::read(object, FLUX_SYSTEM),
            _ => Err(Diagnostic::error(source.span(0), "expected one Flux Kustomization")),
        };
        read.map_err(|error| self.placed(error))
    }

    /// Reads a Kustomization that is a tree already, as one from a cluster is.
    ///
    /// Messages have places if its spans lie in the [engine's sources](Engine::sources).
    pub fn read(&self, mut object: Node) -> Result<Kustomization> {
        // An inline patch may hold a Secret's values.
        object.mark_secrets();
        Kustomization::read(&object, FLUX_SYSTEM).map_err(|error| self.placed(error))
    }

    /// Finds the Kustomization `name` in `file`. One that has no namespace is taken to be in `namespace`.
    pub fn find(&self, file: impl AsRef<Path>, namespace: &str, name: &str) -> Result<Kustomization> {
        let source = self.engine.read_text(file)?;
        let objects = self.engine.read_objects(&source)?;
        let all: Vec<(Id, &Node)> = objects
            .iter()
            .filter(|object| Kustomization::is(object))
            .map(|object| (id_of(object, namespace), object))
            .collect();
        let named = || all.iter().filter(|(id, _)| id.name == name);
        if let Some((_, object)) = named().find(|(id, _)| id.namespace == namespace) {
            return Kustomization::read(object, namespace).map_err(|error| self.placed(error));
        }
        let error =
            Diagnostic::unplaced(format!("`{}` has no Flux Kustomization {namespace}/{name}", source.name()));
        Err(match named().next() {
            Some((id, _)) => error.with_help(format!("it has one in the namespace `{}`", id.namespace)),
            None => error.suggest(name, all.iter().map(|(id, _)| id.name.as_str())),
        })
    }

    /// Renders `kustomization` from `source`. `variables` are those of its `substituteFrom`.
    pub fn render(
        &self,
        kustomization: &Kustomization,
        source: &Source,
        variables: &Variables,
    ) -> Result<Rendered> {
        self.render_decrypting(kustomization, source, variables, |_| Ok(()))
    }

    /// Like [`render`](Self::render), but passes each object to `decrypt` before variables are substituted.
    pub fn render_decrypting(
        &self,
        kustomization: &Kustomization,
        source: &Source,
        variables: &Variables,
        decrypt: impl FnMut(&mut Node) -> Result<()>,
    ) -> Result<Rendered> {
        let directory = &source.root().join(kustomization.spec.directory());
        let variables = &variables.clone().verbatim(self.keeps_encrypted(source));
        self.run(&Job { kustomization, source, directory, variables: Some(variables) }, decrypt)
    }

    /// What would be built for `kustomization`, for callers that only ask which files that reads.
    pub(crate) fn amend(
        &self,
        kustomization: &Kustomization,
        source: &Source,
        directory: &Path,
    ) -> Result<Amended> {
        amend(kustomization, source, directory, &self.settings.ignore_paths, &Sink::default())
    }

    fn keeps_encrypted(&self, source: &Source) -> bool {
        self.settings.keep_encrypted || source.decrypts()
    }

    pub(crate) fn run(&self, job: &Job, decrypt: impl FnMut(&mut Node) -> Result<()>) -> Result<Rendered> {
        with_stack(|| self.build(job, decrypt))
            .map_err(|error| self.placed(job.kustomization.annotate(error)))
    }

    fn build(&self, job: &Job, mut decrypt: impl FnMut(&mut Node) -> Result<()>) -> Result<Rendered> {
        let Job { kustomization, source, directory, .. } = *job;
        let sink = Sink::default();
        sink.extend(kustomization.warnings.iter().cloned());
        let Amended { draft, resources } =
            amend(kustomization, source, directory, &self.settings.ignore_paths, &sink)?;
        let build = source.engine().build_draft(&draft);
        let build = build.map_err(|error| source.withhold_plaintext(explain_flux_limits(error)))?;
        sink.extend(build.diagnostics().iter().map(|one| source.withhold_plaintext(one.clone())));

        let variables = self.variables(job)?;
        let given_crds = self.engine.crds()?;
        let substituter = variables.as_ref().map(|variables| Substituter {
            variables,
            unmasked: variables.unconcealed(),
            strict: self.settings.strict_substitute,
            meter: self.engine.options().budget.meter(),
            schema: schema_of(given_crds, build.objects()),
            common_metadata: &kustomization.spec.common_metadata,
            decrypts: source.decrypts(),
            sources: self.engine.sources(),
            sink: &sink,
        });
        let owner = owner_labels(kustomization);
        let (mut objects, mut histories) = (Vec::with_capacity(build.objects().len()), Vec::new());
        for (at, object) in build.objects().iter().enumerate() {
            let (mut node, mut history) = (object.node().clone(), build.histories().get(at).cloned());
            let mut record = |step, span, node: &Node| {
                if let Some(history) = &mut history {
                    history.append(step, span, node);
                }
            };
            decrypt(&mut node)?;
            if !self.keeps_encrypted(source) {
                sops::mask(&mut node);
            }
            record(Step::Sops, kustomization.span_of("decryption"), &node);
            if let Some(substituter) = &substituter {
                substituter.apply(&mut node, object.node())?;
            }
            record(Step::Substitute, kustomization.span_of("postBuild"), &node);
            check_identity(&node)?;
            if stray::is_kustomization(&node) {
                sink.push(stray::warning(&node));
                continue;
            }
            add_metadata(&mut node, "labels", &owner)?;
            record(Step::Owner, kustomization.span, &node);
            for (field, pairs) in kustomization.spec.common_metadata.fields() {
                add_metadata(&mut node, field, pairs)?;
            }
            record(Step::CommonMetadata, kustomization.span_of("commonMetadata"), &node);
            objects.push(object.clone().with_node(node));
            histories.extend(history);
        }
        // The histories of deleted objects come after those of the others.
        histories.extend(build.histories().iter().skip(build.objects().len()).cloned());
        let mut is_empty_by_accident = false;
        if objects.is_empty()
            && let Some(warning) = empty::check(source, directory, kustomization.span_of("path"), &resources)?
        {
            sink.push(warning);
            is_empty_by_accident = true;
        }
        let diagnostics = distinct(&sink.finish(self.engine.sources()));
        let variables = variables.filter(|_| self.engine.options().history).map(Box::new);
        Ok(Rendered { objects, diagnostics, histories, is_empty_by_accident, variables })
    }

    /// The variables to substitute, or nothing if Flux would not substitute at all.
    fn variables(&self, job: &Job) -> Result<Option<Variables>> {
        let (Some(loaded), Some(post_build)) = (job.variables, &job.kustomization.spec.post_build) else {
            return Ok(None);
        };
        let mut variables = loaded.clone();
        variables.extend(&post_build.substitute, None);
        variables.check()?;
        if variables.is_empty() && !post_build.always_substitutes {
            return Ok(None);
        }
        Ok(Some(variables.numbered(self.settings.mask_numbers.clone())))
    }

    pub(crate) fn placed(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.placed(self.engine.sources())
    }
}

/// `diagnostics` without the errors and warnings that repeat an earlier one.
///
/// This goes by places. One place has several spans if its file is read twice, or its inline patch parsed twice.
pub(crate) fn distinct<'d>(diagnostics: impl IntoIterator<Item = &'d Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::default();
    let mut is_new = |one: &Diagnostic| seen.insert((one.place(), one.message().to_owned()));
    let mut kept = Vec::new();
    for diagnostic in diagnostics {
        if let Some(new) = Diagnostic::join(diagnostic.all().into_iter().filter(&mut is_new)) {
            kept.push(new);
        }
    }
    kept
}

/// The settings that would let a plain build run a program do nothing here, so the advice must differ.
fn explain_flux_limits(error: Diagnostic) -> Diagnostic {
    error.map(|error| match error.setting() {
        Some(Setting::Helm | Setting::Plugins) => error
            .needs(None)
            .with_help("Flux runs neither Helm nor plugins in a kustomization, whatever the flags"),
        _ => error,
    })
}

/// The types of Kubernetes, and of the CRDs that were `given` or are among `objects`.
fn schema_of(given: &[Node], objects: &[Object]) -> Schema {
    let mut schema = Schema::default();
    for crd in given.iter().chain(objects.iter().map(Object::node)).filter_map(Crd::read) {
        schema.add_crd(crd);
    }
    schema
}
