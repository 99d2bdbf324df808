//! Checks the objects of one build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use krustomize_build::{Engine, Object};
use krustomize_core::{Code, Diagnostic};
use krustomize_store::Store;
use krustomize_yaml::{Node, Span};

use crate::builtin::{self, Kubernetes};
use crate::containers;
use crate::custom::{self, Schema};
use crate::fault::{Fault, Faults};
use crate::field::Field;
use crate::programs::Programs;
use crate::release::Release;
use crate::schemas::{Address, Catalogue, Definitions, Documents, Modeline, deployer_schema};
use crate::unserved::{unserved, unserved_by_deployer};
use crate::verdicts::{Case, Verdicts};

/// What the deepest object needs, even in a debug build.
const STACK_NEEDED: usize = 4 << 20;

/// Validates what an [`Engine`] has built. It can be shared between threads.
#[derive(Clone)]
pub struct Checker<'e> {
    engine: &'e Engine,
    crds: &'e [Node],
    settings: Settings,
    programs: Arc<Programs>,
    documents: Arc<Documents>,
    verdicts: Option<&'e Verdicts>,
}

/// What objects are checked against. By default nothing is fetched.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The release that the cluster runs. If that is not known, an API that the newest lacks is only a warning.
    pub release: Option<Release>,
    /// CustomResourceDefinitions that the cluster has, besides those that the engine's options name.
    pub crds: Vec<Node>,
    /// Where to look for the schema of a kind that has no definition.
    pub catalogues: Vec<Catalogue>,
    /// Whether to fetch the URL in a file's `# yaml-language-server: $schema=` line.
    pub fetch_schemas: bool,
    /// The real directory that holds the files that such a line may name. Without it those lines do not count.
    pub repository: Option<PathBuf>,
}

/// What came of checking one build.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckedBuild {
    /// Whether there were objects to check.
    pub built: bool,
    /// How many.
    pub objects: usize,
    /// The release that they were checked against.
    pub release: Release,
    /// The places of the objects that had no schema, by `apiVersion` and kind.
    pub without_schema: BTreeMap<(String, String), Vec<Span>>,
    /// The kinds that were checked only in part, each with what was left out.
    pub in_part: BTreeSet<(String, String)>,
    /// Errors, warnings, and a note for each repair.
    pub diagnostics: Vec<Diagnostic>,
    /// The places of the faults that its schemas have.
    broken: Vec<Span>,
}

impl CheckedBuild {
    /// A build that has no objects to check, because of `errors`.
    pub fn failed(errors: &Diagnostic) -> Self {
        Self { diagnostics: errors.all(), ..Self::default() }
    }
}

impl<'e> Checker<'e> {
    /// Fails if the CustomResourceDefinitions that the engine's options name cannot be read.
    pub fn new(engine: &'e Engine) -> Result<Self, Diagnostic> {
        let crds = engine.crds()?;
        Ok(Self {
            engine,
            crds,
            settings: Settings::default(),
            programs: Arc::default(),
            documents: Arc::default(),
            verdicts: None,
        })
    }

    /// Keeps the schemas that it fetches in `cache`.
    #[must_use]
    pub fn with_cache(self, cache: Option<Store>) -> Self {
        Self { documents: Arc::new(Documents::new(cache)), ..self }
    }

    /// Passes over the objects that `verdicts` knows to be right, and tells it of the others that are.
    #[must_use]
    pub fn with_verdicts(self, verdicts: &'e Verdicts) -> Self {
        Self { verdicts: Some(verdicts), programs: Arc::clone(&verdicts.programs), ..self }
    }

    /// A checker with other settings, which shares all that this one has read.
    #[must_use]
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// The faults of objects that are applied together, and whose spans are the engine's.
    ///
    /// A CustomResourceDefinition among `objects` goes before one in `installed`, and that before
    /// one of the engine's or the settings'.
    pub fn check(&self, objects: &[Object], installed: &[Node]) -> CheckedBuild {
        let objects = objects.iter().map(Object::node);
        let given = self.settings.crds.iter().chain(self.crds);
        let crds = Definitions::among(given.chain(installed).chain(objects.clone()));
        let mut checked = CheckedBuild { built: true, release: self.release(), ..CheckedBuild::default() };
        stacker::maybe_grow(STACK_NEEDED, 2 * STACK_NEEDED, || {
            for object in objects {
                self.check_unless_known(object, &crds, &mut checked);
            }
        });
        checked
    }

    fn check_unless_known<'n>(&self, object: &'n Node, crds: &Definitions<'n>, checked: &mut CheckedBuild) {
        let Some((verdicts, case)) = self.verdicts.and_then(|known| Some((known, self.case(object, crds)?)))
        else {
            return self.check_object(object, crds, checked);
        };
        let found = checked.diagnostics.len();
        if verdicts.has_passed(&case) {
            checked.objects += 1;
        } else {
            self.check_object(object, crds, checked);
        }
        let is_partial = checked.in_part.iter().any(|(kind, _)| object.text_at(&["kind"]) == Some(kind));
        if checked.diagnostics.len() == found && checked.broken.is_empty() && !is_partial {
            verdicts.note_pass(case);
        }
    }

    /// Nothing if the verdict on `object` may depend on more, such as a file of schemas.
    fn case<'n>(&self, object: &'n Node, crds: &Definitions<'n>) -> Option<Case> {
        let (api_version, kind) = object.text_at(&["apiVersion"]).zip(object.text_at(&["kind"]))?;
        let schema = match Kubernetes::get().releases(api_version, kind) {
            Some(releases) => releases.contains(self.release()).then_some(None)?,
            None => Some(crds.schema(api_version, kind)?.root().clone()),
        };
        Some(Case { object: object.clone(), schema, release: self.release() })
    }

    fn release(&self) -> Release {
        self.settings.release.unwrap_or_default()
    }

    fn check_object<'n>(&self, object: &'n Node, crds: &Definitions<'n>, checked: &mut CheckedBuild) {
        let [api_version, kind] =
            ["apiVersion", "kind"].map(|key| object.text_at(&[key]).unwrap_or_default());
        let (release, first) = (self.release(), checked.diagnostics.len());
        let mut faults = Faults::default();
        let is_built_in =
            Kubernetes::get().releases(api_version, kind).is_some_and(|all| all.contains(release));
        if is_built_in {
            builtin::Walk::new(release, &self.programs, &mut faults).object(
                Field::top(object),
                api_version,
                kind,
            );
        } else {
            let unserved = unserved(object, crds, release, self.settings.release.is_some());
            let has_schema = unserved.is_none() && self.check_custom(object, crds, checked);
            if !has_schema {
                let key = (api_version.to_owned(), kind.to_owned());
                checked.without_schema.entry(key).or_default().push(object.span);
            }
            // Every object has the same metadata, but a tool's own settings may only look like an object.
            if !has_schema && unserved.is_none() && object.get("spec").is_some() {
                builtin::Walk::new(release, &self.programs, &mut faults).metadata(Field::top(object));
            }
            faults.list.extend(unserved.or_else(|| (!has_schema).then(|| unserved_by_deployer(object))?));
        }
        builtin::check_size(object, &mut faults);
        let file = |span| self.engine.sources().resolve(span).map(|(source, _)| source.name().to_owned());
        let imageless =
            containers::without_image(object, is_built_in, |span| file(span) != file(object.span));
        faults
            .list
            .extend(imageless.into_iter().map(|fault| if is_built_in { fault.refused() } else { fault }));
        checked.diagnostics.extend(faults.list.into_iter().map(|fault: Fault| fault.into_diagnostic(object)));

        let found = checked.diagnostics.split_off(first).into_iter();
        let found = found.filter(|one| !(needs_whole_object(one) && is_partial(object)));
        checked.diagnostics.extend(found.map(|one| one.placed(self.engine.sources())));
        checked.objects += 1;
    }

    /// Returns whether `object` has a schema.
    fn check_custom<'n>(&self, object: &'n Node, crds: &Definitions<'n>, checked: &mut CheckedBuild) -> bool {
        let [api_version, kind] =
            ["apiVersion", "kind"].map(|key| object.text_at(&[key]).unwrap_or_default());
        if let Some(schema) = crds.schema(api_version, kind) {
            self.validate(object, &schema, checked);
            return true;
        }
        // A schema that a file names may say more than our own, such as which values a chart takes.
        let own = deployer_schema(api_version, kind);
        if own.as_ref().is_some_and(|schema| !self.validate(object, schema, checked)) {
            return true;
        }
        let named = self.named_schema(object, &mut checked.diagnostics);
        let schema = match own {
            Some(_) => named,
            None => named.or_else(|| self.catalogued(api_version, kind, &mut checked.diagnostics)),
        };
        if let Some(schema) = &schema {
            self.validate(object, schema, checked);
        }
        own.is_some() || schema.is_some()
    }

    /// Returns whether `object` passes.
    fn validate(&self, object: &Node, schema: &Schema, checked: &mut CheckedBuild) -> bool {
        let object = custom::with_defaults(object, schema);
        let (Faults { list: faults, .. }, gaps) =
            custom::validate(&object, schema, self.release(), &self.programs, &checked.broken);
        let passes = faults.is_empty();
        checked.diagnostics.extend(faults.into_iter().map(|fault| fault.into_diagnostic(&object)));
        for warning in gaps.broken {
            if !checked.broken.contains(&warning.span()) {
                checked.broken.push(warning.span());
                checked.diagnostics.push(warning);
            }
        }
        let kind = object.text_at(&["kind"]).unwrap_or_default();
        checked.in_part.extend(gaps.unsupported.into_iter().map(|what| (kind.to_owned(), what)));
        passes
    }

    fn named_schema(&self, object: &Node, warnings: &mut Vec<Diagnostic>) -> Option<Schema> {
        let Modeline { address, span } =
            Modeline::of(object, self.engine, self.settings.repository.as_ref()?)?;
        if matches!(address, Address::Url(_)) && !self.settings.fetch_schemas {
            return None;
        }
        match self.documents.get(self.engine, &address) {
            Ok(Some(schema)) => return Some(schema),
            Ok(None) => warnings.push(Diagnostic::coded(Code::BadSchema, span, "there is no such schema")),
            Err(warning) => warnings.push(warning),
        }
        None
    }

    fn catalogued(&self, api_version: &str, kind: &str, warnings: &mut Vec<Diagnostic>) -> Option<Schema> {
        let catalogues = self.settings.catalogues.iter();
        let mut addresses = catalogues.flat_map(|one| one.addresses(api_version, kind, self.release()));
        addresses.find_map(|address| {
            self.documents.get(self.engine, &address).map_err(|one| warnings.push(one)).ok()?
        })
    }
}

/// Whether `object` says that it only adds fields to one that the cluster has.
fn is_partial(object: &Node) -> bool {
    let annotation = |key| object.text_at(&["metadata", "annotations", key]).unwrap_or_default();
    annotation("kustomize.toolkit.fluxcd.io/ssa").eq_ignore_ascii_case("merge")
        || annotation("argocd.argoproj.io/sync-options").contains("Validate=false")
}

fn needs_whole_object(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.code(), Some(Code::MissingField | Code::NoImage | Code::BrokenRule))
}
