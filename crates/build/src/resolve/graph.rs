//! The graph of kustomizations, and what can be told from it without evaluating anything.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashSet;
use krustomize_core::kubernetes::LOCAL_CONFIG;
use krustomize_core::{Crd, Diagnostic, Result, Sink, Tag, with_stack};
use krustomize_kustomization::{BUILTIN, Behavior, HelmChart, Kustomization, OpenApi, Word};
use krustomize_yaml::{Node, Text};

use super::releases::Releases;
use crate::generate::Amendment;
use crate::limits;
use crate::load::{KustomizationFile, Loader, Parsed};
use crate::schemas::CustomSchema;
use crate::transform::LoadedTransformer;

/// The only `openapi.version` that kustomize has.
const BUILT_IN_VERSION: &str = "v1.21.2";

/// A kustomization whose includes have been found and parsed.
#[derive(Debug)]
pub(crate) struct Resolved {
    pub(crate) directory: PathBuf,
    pub(crate) file: Arc<KustomizationFile>,
    /// `resources`, then `bases`.
    pub(crate) resources: Vec<Include>,
    pub(crate) generators: Vec<Include>,
    pub(crate) components: Vec<Include>,
    pub(crate) steps: Vec<LoadedTransformer>,
    pub(crate) transformers: Vec<Include>,
    pub(crate) validators: Vec<Include>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Those of its own file and entries. A kustomization that it includes holds its own.
    pub(super) own_errors: Option<Diagnostic>,
    pub(crate) summary: Summary,
    pub(crate) releases: Releases,
    /// How many entries and builds have asked for it.
    pub(super) uses: AtomicUsize,
}

/// An entry of one of a kustomization's lists, and what it names.
#[derive(Debug)]
pub(crate) struct Include {
    pub(crate) entry: Word,
    pub(crate) content: Content,
}

#[derive(Debug)]
pub(crate) enum Content {
    File(Arc<Parsed>),
    /// Configs that are written in the entry itself.
    Inline(Arc<Parsed>),
    Directory(Arc<Resolved>),
}

impl Include {
    pub(crate) fn kustomization(&self) -> Option<&Resolved> {
        match &self.content {
            Content::Directory(resolved) => Some(resolved),
            Content::File(_) | Content::Inline(_) => None,
        }
    }

    fn objects(&self) -> &[Node] {
        match &self.content {
            Content::File(parsed) | Content::Inline(parsed) => &parsed.objects,
            Content::Directory(_) => &[],
        }
    }
}

/// What holds of a kustomization together with all that it includes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    pub(crate) has_errors: bool,
    /// How many levels of kustomizations there are below it.
    pub(super) height: usize,
    /// The fewest objects that it can give.
    least_objects: usize,
    has_crds: bool,
    has_openapi: bool,
    /// Whether it has charts, or entries under `generators`.
    pub(crate) may_generate_crds: bool,
    /// Whether one of its transformers or validators may be a plugin.
    pub(crate) may_transform_by_plugin: bool,
}

impl Summary {
    pub(super) fn of(resolved: &Resolved) -> Result<Self> {
        let kustomization = resolved.kustomization();
        let may_be_plugin = |include: &Include| {
            include.kustomization().is_some()
                || include.objects().iter().any(|config| config.text_at(&["apiVersion"]) != Some(BUILTIN))
        };
        let mut summary = Self {
            has_errors: resolved.own_errors.is_some(),
            height: 0,
            least_objects: least_objects(resolved)?,
            has_crds: resolved.resources.iter().flat_map(Include::objects).any(is_crd),
            has_openapi: kustomization.openapi.is_some(),
            may_generate_crds: !kustomization.charts.is_empty() || !resolved.generators.is_empty(),
            may_transform_by_plugin: resolved
                .transformers
                .iter()
                .chain(&resolved.validators)
                .any(may_be_plugin),
        };
        for below in resolved.includes().filter_map(Include::kustomization).map(|included| included.summary) {
            summary.has_errors |= below.has_errors;
            summary.height = summary.height.max(below.height + 1);
            summary.has_crds |= below.has_crds;
            summary.has_openapi |= below.has_openapi;
            summary.may_generate_crds |= below.may_generate_crds;
            summary.may_transform_by_plugin |= below.may_transform_by_plugin;
        }
        Ok(summary)
    }
}

/// Bases that include each other twice double at each level, and would take seconds to reach the limit on objects.
/// Counting them first refuses such a build at once.
fn least_objects(resolved: &Resolved) -> Result<usize> {
    // Equal copies of a local config are one.
    let is_printed = |object: &&Node| object.at(&["metadata", "annotations", LOCAL_CONFIG]).is_none();
    let mut count = 0;
    for include in &resolved.resources {
        count += include.kustomization().map_or(0, |base| base.summary.least_objects);
        count += include.objects().iter().filter(is_printed).count();
        if count > limits::OBJECTS {
            return Err(limits::too_many_objects(include.entry.span).tagged(Tag::Route));
        }
    }
    let may_delete = !resolved.components.is_empty()
        || !resolved.transformers.is_empty()
        || resolved.steps.iter().any(LoadedTransformer::may_delete);
    let generators = &resolved.kustomization().data_generators;
    let generated = generators.iter().filter(|generator| generator.behavior == Behavior::Create).count();
    Ok(if may_delete { 0 } else { count + generated })
}

fn is_crd(object: &Node) -> bool {
    Crd::read(object).is_some()
}

impl Resolved {
    pub(crate) fn kustomization(&self) -> &Kustomization {
        &self.file.kustomization
    }

    /// Whether more than one entry or build has asked for it so far, so that its result is worth keeping.
    pub(crate) fn is_shared(&self) -> bool {
        self.uses.load(Relaxed) > 1
    }

    /// The entries of all its lists, in the order in which a build comes to them.
    pub(super) fn includes(&self) -> impl Iterator<Item = &Include> {
        [&self.resources, &self.generators, &self.components, &self.transformers, &self.validators]
            .into_iter()
            .flatten()
    }

    /// Its releases, given its `own` amendments.
    pub(super) fn gather_releases(&self, own: &[Arc<Amendment>]) -> Releases {
        let mut releases = Releases::default();
        let configs = self.generators.iter().flat_map(Include::objects);
        let configs = configs.filter(|config| config.text_at(&["kind"]) == Some(HelmChart::KIND));
        let charts = self.kustomization().charts.iter().map(|chart| chart.release_name.as_str());
        let names = charts.chain(configs.filter_map(|config| config.text_at(&["releaseName"])));
        releases.names.extend(names.filter(|name| !name.is_empty()).map(Text::from));
        for included in self.resources.iter().chain(&self.components).filter_map(Include::kustomization) {
            releases.names.extend(included.releases.names.iter().cloned());
        }
        for component in self.components.iter().filter_map(Include::kustomization) {
            releases.add_amendments(&component.releases.amendments);
        }
        releases.add_amendments(own);
        releases
    }

    /// The CustomResourceDefinitions in the files of its resources, and of its bases and components, in order.
    pub(crate) fn crds(&self) -> Vec<Node> {
        fn collect(resolved: &Resolved, seen: &mut HashSet<*const Resolved>, crds: &mut Vec<Node>) {
            if !resolved.summary.has_crds || !seen.insert(resolved) {
                return;
            }
            for include in resolved.resources.iter().chain(&resolved.components) {
                crds.extend(include.objects().iter().filter(|object| is_crd(object)).cloned());
                if let Some(included) = include.kustomization() {
                    with_stack(|| collect(included, seen, crds));
                }
            }
        }
        let mut crds = Vec::new();
        collect(self, &mut HashSet::default(), &mut crds);
        crds
    }

    /// Reads the `openapi` fields that a build of this kustomization comes to, if there are any.
    pub(crate) fn custom_schema(&self, loader: &Loader) -> Result<Option<CustomSchema>> {
        let mut documents = Vec::new();
        self.read_schemas(loader, &mut HashSet::default(), &mut documents)?;
        let (mut documents, is_in_base) = (documents.into_iter(), self.kustomization().openapi.is_none());
        Ok(documents.next().map(|document| CustomSchema {
            document,
            is_in_base,
            later: documents.flatten().collect(),
        }))
    }

    fn read_schemas(
        &self,
        loader: &Loader,
        seen: &mut HashSet<*const Self>,
        documents: &mut Vec<Option<Node>>,
    ) -> Result<()> {
        if let Some(openapi) = &self.kustomization().openapi {
            match read_openapi(openapi, &self.directory, loader) {
                Ok(document) => documents.push(document),
                Err(error) if documents.is_empty() => return Err(error),
                // kustomize does not look into a later one, so it need not be sound.
                Err(_) => {}
            }
        }
        for include in self.includes() {
            if let Some(included) = include.kustomization().filter(|included| included.summary.has_openapi)
                && seen.insert(included)
            {
                with_stack(|| included.read_schemas(loader, seen, documents))
                    .map_err(|error| error.through(include.entry.span))?;
            }
        }
        Ok(())
    }
}

fn read_openapi(openapi: &OpenApi, directory: &Path, loader: &Loader) -> Result<Option<Node>> {
    match (&openapi.path, &openapi.version) {
        (Some(_), Some(version)) => {
            Err(Diagnostic::error(version.span, "`openapi` takes a `path` or a `version`, not both"))
        }
        (None, Some(version)) if version.as_str() != BUILT_IN_VERSION => {
            Err(Diagnostic::error(version.span, format!("the only built-in schema is `{BUILT_IN_VERSION}`")))
        }
        (None, _) => Ok(None),
        (Some(path), None) => {
            let source = loader.text(&loader.file(directory, path)?, &Sink::default())?;
            let first =
                Loader::parse_config(&source, &Sink::default()).map_err(|error| error.through(path.span))?;
            let document = first.unwrap_or(Node::null(source.span(0)));
            if document.as_map().is_none() {
                return Err(Diagnostic::expected("an OpenAPI document", &document).through(path.span));
            }
            Ok(Some(document))
        }
    }
}
