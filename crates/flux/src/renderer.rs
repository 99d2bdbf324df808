//! From one Kustomization and its source to objects.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_build::{Decryptor, Engine, History, Object, Step};
use krustomize_core::{Crd, Diagnostic, Schema, Setting};
use krustomize_yaml::{Entry, Node};

use crate::amend::{Amended, amend};
use crate::kustomization::given;
use crate::source::Filter;
use crate::substitute::Substituter;
use crate::{
    FLUX_SYSTEM, GROUP, Id, Kustomization, MaskNumbers, Result, Source, Variables, empty, sops, stray,
};

/// What a caller can choose about rendering.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// An unset variable with no default is an error, as in Flux's controller.
    pub strict_substitute: bool,
    /// Leave what SOPS has encrypted as it is, instead of masking it. That goes for the variables of
    /// [`Renderer::render`] too, but a [`Cluster`](crate::Cluster) still substitutes a mask for an encrypted one.
    pub keep_encrypted: bool,
    /// For a [`Cluster`](crate::Cluster): substitute a mask for each variable that comes from a Secret.
    pub mask_secret_variables: bool,
    /// Number the masks of variables, so that different values compare as different.
    pub mask_numbers: Option<MaskNumbers>,
    /// Gitignore patterns, from each Kustomization's directory, for entries to leave out. One that starts with
    /// `!` brings back what the source ignores.
    pub ignore_paths: Vec<String>,
    /// For a [`Cluster`](crate::Cluster): the root of the repository's own source, if it is not to be inferred.
    pub source_root: Option<PathBuf>,
    /// For a [`Cluster`](crate::Cluster): the directories that hold other sources.
    pub local_sources: Vec<(Id, PathBuf)>,
    /// For a [`Cluster`](crate::Cluster): files of ConfigMaps and Secrets, or of variables, for `substituteFrom`.
    pub variable_files: Vec<PathBuf>,
}

/// Renders Kustomizations.
///
/// It keeps every text that it has read, for the places in messages, so a long-running program should
/// make a new one for each revision.
pub struct Renderer {
    pub(crate) engine: Arc<Engine>,
    pub(crate) settings: Settings,
}

/// The objects of a Kustomization, and what there is to say about them.
#[derive(Clone, Debug)]
pub struct Rendered {
    objects: Vec<Object>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    histories: Vec<History>,
    is_empty_by_accident: bool,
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
    pub fn new(engine: impl Into<Arc<Engine>>, settings: Settings) -> Self {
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

    /// Finds the Kustomization `name` in `file`. One that has no namespace is taken to be in `namespace`.
    pub fn find(&self, file: impl AsRef<Path>, namespace: &str, name: &str) -> Result<Kustomization> {
        let source = self.engine.read_text(file)?;
        let objects = self.engine.read_objects(&source)?;
        let all: Vec<(Id, &Node)> = objects
            .iter()
            .filter(|object| Kustomization::is(object))
            .map(|object| (Id::of(object, namespace), object))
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
        let directory = &source.root().join(kustomization.path());
        let variables = &variables.clone().verbatim(self.keeps_encrypted(source));
        self.run(&Job { kustomization, source, directory, variables: Some(variables) }, decrypt)
    }

    fn keeps_encrypted(&self, source: &Source) -> bool {
        self.settings.keep_encrypted || source.decrypts()
    }

    pub(crate) fn run(&self, job: &Job, decrypt: impl FnMut(&mut Node) -> Result<()>) -> Result<Rendered> {
        // As much stack as the deepest document needs, whichever thread the caller is on.
        stacker::maybe_grow(8 << 20, 32 << 20, || self.build(job, decrypt))
            .map_err(|error| self.placed(name_owner(error, job.kustomization)))
    }

    fn build(&self, job: &Job, mut decrypt: impl FnMut(&mut Node) -> Result<()>) -> Result<Rendered> {
        let Job { kustomization, source, directory, variables } = *job;
        let Amended { draft, listing, mut notices } =
            amend(kustomization, source, directory, &self.settings.ignore_paths)?;
        let build =
            source.engine().build_draft(&draft).map_err(|error| source.screen(name_flux_limit(error)))?;
        notices.extend(build.diagnostics().iter().map(|notice| source.screen(notice.clone())));

        let variables = variables.map(|loaded| all_variables(kustomization, loaded)).transpose()?.flatten();
        let variables = variables.map(|variables| variables.numbered(self.settings.mask_numbers.clone()));
        let given_crds = self.engine.crds()?;
        let substituter = variables.as_ref().map(|variables| Substituter {
            variables,
            unmasked: variables.unconcealed(),
            strict: self.settings.strict_substitute,
            meter: self.engine.options().budget.meter(),
            schema: schema_of(given_crds, build.objects()),
            common_metadata: kustomization.spec.get("commonMetadata"),
            decrypts: source.decrypts(),
            sources: self.engine.sources(),
        });
        let owner = owner_labels(kustomization);
        let mut objects = Vec::with_capacity(build.objects().len());
        let mut histories = build.histories().to_vec();
        for object in build.objects() {
            let at = objects.len();
            let mut node = object.node().clone();
            let mut note = |step, field, node: &Node| {
                let span = kustomization.spec.get(field).map_or(kustomization.span, |field| field.span);
                histories.get_mut(at).into_iter().for_each(|history| history.append(step, span, node));
            };
            decrypt(&mut node)?;
            if !self.keeps_encrypted(source) {
                sops::mask(&mut node);
            }
            note(Step::Sops, "decryption", &node);
            if let Some(substituter) = &substituter {
                substituter.apply(&mut node, object.node(), &mut notices)?;
            }
            note(Step::Substitute, "postBuild", &node);
            check_identity(&node)?;
            if stray::is_kustomization(&node) {
                notices.push(stray::warning(&node));
                if at < histories.len() {
                    histories.remove(at);
                }
                continue;
            }
            add_metadata(&mut node, "labels", &owner)?;
            note(Step::Owner, "", &node);
            for field in ["labels", "annotations"] {
                let pairs = kustomization.spec.at(&["commonMetadata", field]).map_or(&[][..], Node::entries);
                add_metadata(&mut node, field, pairs)?;
            }
            note(Step::CommonMetadata, "commonMetadata", &node);
            objects.push(object.clone().with_node(node));
        }
        let accident = if objects.is_empty() { empty::judge(job, &listing)? } else { None };
        let is_empty_by_accident = accident.is_some();
        notices.extend(accident);
        Ok(Rendered {
            objects,
            histories,
            is_empty_by_accident,
            diagnostics: distinct(notices.into_iter().map(|notice| self.placed(notice))),
        })
    }

    pub(crate) fn placed(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.placed(self.engine.sources())
    }
}

/// `diagnostics` without those that repeat an earlier one.
pub(crate) fn distinct(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::default();
    diagnostics.into_iter().filter(|diagnostic| seen.insert(diagnostic.to_string())).collect()
}

pub(crate) fn name_owner(error: Diagnostic, kustomization: &Kustomization) -> Diagnostic {
    let Id { namespace, name, .. } = kustomization.id();
    if kustomization.is_nameless() {
        error
    } else {
        error.with_note(format!("in Kustomization {namespace}/{name}"))
    }
}

/// The settings that would let a plain build run a program do nothing here, so the advice must differ.
fn name_flux_limit(error: Diagnostic) -> Diagnostic {
    error.map(|error| match error.setting() {
        Some(Setting::Helm | Setting::Plugins) => error
            .needs(None)
            .with_help("Flux runs neither Helm nor plugins in a kustomization, whatever the flags"),
        _ => error,
    })
}

/// The variables to substitute, or nothing if Flux would not substitute at all.
fn all_variables(kustomization: &Kustomization, loaded: &Variables) -> Result<Option<Variables>> {
    let Some(post_build) = kustomization.spec.get("postBuild") else { return Ok(None) };
    let mut variables = loaded.clone();
    variables.extend(post_build.get("substitute").map_or(&[], Node::entries), None);
    variables.check()?;
    let always = post_build.text_at(&["substituteStrategy"]) == Some("Always");
    Ok((always || !variables.is_empty()).then_some(variables))
}

/// The types of Kubernetes, and of the CRDs that were `given` or are among `objects`.
fn schema_of(given: &[Node], objects: &[Object]) -> Schema {
    let mut schema = Schema::default();
    for crd in given.iter().chain(objects.iter().map(Object::node)).filter_map(Crd::read) {
        schema.add_crd(crd);
    }
    schema
}

fn check_identity(object: &Node) -> Result<()> {
    let metadata = object.get("metadata").unwrap_or(object);
    for (within, field) in [(object, "apiVersion"), (object, "kind"), (metadata, "name")] {
        if given(within, field).and_then(Node::text).is_none() {
            let span =
                within.as_map().and_then(|map| map.entry(field)).map_or(within.span, |entry| entry.span);
            return Err(Diagnostic::error(
                span,
                format!("this object has no `{field}`, which Flux requires"),
            ));
        }
    }
    Ok(())
}

fn owner_labels(kustomization: &Kustomization) -> Vec<Entry> {
    let (Id { namespace, name, .. }, span) = (kustomization.id(), kustomization.span);
    let label =
        |(key, value): (&str, &str)| Entry::new(format!("{GROUP}/{key}"), span, Node::string(value, span));
    if kustomization.is_nameless() {
        Vec::new()
    } else {
        [("name", &**name), ("namespace", namespace)].map(label).into()
    }
}

fn add_metadata(object: &mut Node, field: &str, pairs: &[Entry]) -> Result<()> {
    let Some(first) = pairs.first() else { return Ok(()) };
    let old = object.at(&["metadata", field]).unwrap_or(object).span;
    let not_a_map = || Diagnostic::error(old, format!("`metadata.{field}` must be a map"));
    object.make_map(&["metadata", field], first.span).ok_or_else(not_a_map)?.overlay(pairs);
    Ok(())
}

impl Rendered {
    /// The objects, in the order in which they were read unless the file has `sortOptions`.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// Whether there are no objects because the directory has neither a kustomization nor a manifest.
    ///
    /// Nothing then says that an empty result is meant, as `resources: []` would, so it is no reason to prune.
    pub fn is_empty_by_accident(&self) -> bool {
        self.is_empty_by_accident
    }

    /// The warnings, and a note for each repair.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Adds a warning or a note, from a caller that had a part in the rendering.
    pub fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// What happened to each object, if the engine [keeps history](krustomize_build::Options::history).
    pub fn histories(&self) -> &[History] {
        &self.histories
    }

    /// Writes the objects as Flux's command does, with `---` after each.
    pub fn write_yaml(&self, mut out: impl Write) -> io::Result<()> {
        self.objects.iter().try_for_each(|object| writeln!(out, "{}---", object.to_yaml()))
    }
}
