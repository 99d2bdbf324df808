//! The kustomization file itself.

use std::path::Path;

use krustomize_core::{Code, Diagnostic, Severity, Sink};
use krustomize_yaml::{Entry, Node, Sources, Span};

use crate::pattern::{Expander, Finder, PathPattern, Wanted};
use crate::{
    DataGenerator, DataKind, Fields, GeneratorOptions, HelmChart, Named, Parser, Reference, SortOptions,
    Strictness, Transformer, Var, Word, misread,
};

/// The names that a kustomization file may have. The first is the usual one.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Whether `path` ends in one of the [`FILE_NAMES`].
pub fn is_kustomization(path: impl AsRef<Path>) -> bool {
    path.as_ref().file_name().is_some_and(|name| FILE_NAMES.iter().any(|known| name == *known))
}

const DEPRECATED: [(&str, &str); 6] = [
    ("bases", "resources"),
    ("commonLabels", "labels"),
    ("imageTags", "images"),
    ("patchesJson6902", "patches"),
    ("patchesStrategicMerge", "patches"),
    ("vars", "replacements"),
];

/// The `kind` of a kustomization file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// It starts from nothing.
    #[default]
    Kustomization,
    /// It works on the objects that its parent has so far.
    Component,
}

impl Kind {
    /// The `apiVersion` that goes with it.
    pub fn api_version(self) -> &'static str {
        match self {
            Self::Kustomization => "kustomize.config.k8s.io/v1beta1",
            Self::Component => "kustomize.config.k8s.io/v1alpha1",
        }
    }
}

/// A kustomization or a component. The fields stand in the order in which they take effect.
#[derive(Debug, Default)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct Kustomization {
    pub kind: Kind,
    pub span: Span,
    pub openapi: Option<OpenApi>,
    pub resources: Vec<Word>,
    pub bases: Vec<Word>,
    pub configurations: Vec<Word>,
    pub crds: Vec<Word>,
    /// `configMapGenerator`, then `secretGenerator`, with `generatorOptions` applied.
    pub data_generators: Vec<DataGenerator>,
    /// `helmCharts`, then `helmChartInflationGenerator`.
    pub charts: Vec<HelmChart>,
    /// The entries of `helmCharts` that have a `releaseName` and no `name`. Each changes an included chart.
    pub amendments: Vec<HelmChart>,
    /// Also the default of its charts, and of those of its bases.
    pub namespace: Word,
    pub generators: Vec<Word>,
    pub components: Vec<Word>,
    /// What `patches`, `namePrefix`, `images` and the like ask for, in the order in which kustomize does it.
    pub steps: Vec<Transformer>,
    pub transformers: Vec<Word>,
    pub validators: Vec<Word>,
    pub vars: Vec<Var>,
    /// An error counts only in the kustomization that is built, not in a base.
    pub sort_options: Option<Result<SortOptions, Diagnostic>>,
    pub build_metadata: BuildMetadata,
    /// The patterns that have been [expanded](Self::expand_patterns).
    pub patterns: Vec<PathPattern>,
}

/// The `openapi` field. It has at least one of the two.
#[derive(Debug)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct OpenApi {
    pub path: Option<Word>,
    pub version: Option<Word>,
}

/// The options of `buildMetadata`.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuildMetadata {
    /// `originAnnotations`.
    pub origins: bool,
    /// `transformerAnnotations`.
    pub transformations: bool,
    /// `managedByLabel`.
    pub managed_by: bool,
}

impl BuildMetadata {
    /// Whether objects must record where they came from, and what ran over them.
    ///
    /// kustomize does so for any `buildMetadata`. Even unprinted, that changes what its steps do to annotations.
    pub fn tracks_origins(self) -> bool {
        self.origins || self.transformations || self.managed_by
    }
}

impl Kustomization {
    /// Reads as much as it can. `sink` gets the warnings, and then every error in the order of the file.
    ///
    /// `sources` holds the text of `document`, whose layout explains some errors.
    pub fn parse(document: &Node, strictness: Strictness, sources: &Sources, sink: &Sink) -> Self {
        let found = Sink::default();
        // Flux takes a number for a string by its value, so there is nothing to note.
        let parser = Parser::new(strictness, &found).noting_numbers(strictness != Strictness::Amended);
        misread::review(document, sources, &parser);
        let (kustomization, wrong_kind) = parser.map(document, Self::read);
        if let Some(error) = wrong_kind {
            // It is some other file, so every further error would only say the same.
            sink.push(error);
            return kustomization;
        }
        let (mut errors, warnings): (Vec<_>, Vec<_>) =
            found.take().into_iter().partition(|diagnostic| diagnostic.severity() == Severity::Error);
        errors.sort_by_key(|error| error.span().offset());
        sink.extend(warnings.into_iter().chain(errors));
        kustomization
    }

    /// The fields, apart from deprecated ones, that may stand where `document` has the key at `key`.
    pub fn fields_at(document: &Node, key: Span) -> Vec<&'static str> {
        let sink = Sink::default();
        let mut parser = Parser::new(Strictness::Strict, &sink);
        parser.probe = Some((key, Default::default()));
        parser.map(document, Self::read);
        let mut known = parser.probe.map(|(_, known)| known.into_inner()).unwrap_or_default();
        known.retain(|name| DEPRECATED.iter().all(|(old, _)| old != name));
        known.sort_unstable();
        known.dedup();
        known
    }

    fn read(fields: &mut Fields) -> (Self, Option<Diagnostic>) {
        let kind = read_kind(fields);
        fields.map("metadata", |metadata| {
            let _ = (metadata.word("name"), metadata.word("namespace"));
            let _ = (metadata.pairs("labels"), metadata.pairs("annotations"));
        });
        for (old, new) in DEPRECATED {
            if let Some(entry) = fields.entry(old) {
                let warning =
                    Diagnostic::coded(Code::Deprecated, entry.span, format!("`{old}` is deprecated"));
                fields.parser.warn(warning.with_help(format!("use `{new}`")));
            }
        }
        let options = fields.map("generatorOptions", GeneratorOptions::read).unwrap_or_default();
        let mut data_generators = Vec::new();
        for kind in [DataKind::ConfigMap, DataKind::Secret] {
            data_generators
                .extend(fields.maps(kind.field(), |entry| DataGenerator::read(entry, kind, &options)));
        }
        let (charts, amendments) = HelmChart::read_all(fields);
        let kustomization = Self {
            kind: kind.clone().unwrap_or_default(),
            span: fields.span,
            openapi: read_openapi(fields),
            resources: fields.words("resources"),
            bases: fields.words("bases"),
            configurations: fields.words("configurations"),
            crds: fields.words("crds"),
            data_generators,
            charts,
            amendments,
            namespace: fields.word("namespace"),
            generators: configs(fields, "generators"),
            components: fields.words("components"),
            steps: Transformer::read_fields(fields),
            transformers: configs(fields, "transformers"),
            validators: configs(fields, "validators"),
            vars: fields.maps("vars", Var::read),
            sort_options: fields.map("sortOptions", SortOptions::read),
            build_metadata: read_build_metadata(fields),
            patterns: Vec::new(),
        };
        (kustomization, kind.err())
    }

    /// Puts what `find` gives in the place of each pattern under `resources`, `components`, a patch's `path` and a
    /// generator's `files`. `sink` gets a note for each, or an error.
    pub fn expand_patterns(&mut self, find: Finder, sink: &Sink) {
        let mut expander = Expander { find, sink, patterns: Vec::new() };
        expander.paths(&mut self.resources, Wanted::Both);
        for generator in &mut self.data_generators {
            expander.files(&mut generator.files);
        }
        expander.paths(&mut self.components, Wanted::Directories);
        let mut steps = Vec::with_capacity(self.steps.len());
        for step in std::mem::take(&mut self.steps) {
            if let Transformer::Patch(patch) = &step
                && let Some(files) = patch.text.path().and_then(|path| expander.matches(path, Wanted::Files))
            {
                steps.extend(files.into_iter().map(|file| Transformer::Patch(patch.for_file(file))));
            } else {
                steps.push(step);
            }
        }
        (self.steps, self.patterns) = (steps, expander.patterns);
    }

    /// Everything that it names, in the order in which that takes effect.
    pub fn references(&self) -> Vec<Reference<'_>> {
        fn each<'k>(
            field: &'static str,
            entries: &'k [Word],
            named: fn(&'k Word) -> Named<'k>,
        ) -> impl Iterator<Item = Reference<'k>> {
            entries
                .iter()
                .filter(|entry| !entry.is_empty())
                .map(move |entry| Reference { field, named: named(entry) })
        }
        let file = |path: &Word| Named::File(path.clone());
        let schema = self.openapi.iter().filter_map(|openapi| openapi.path.as_ref());
        let mut all: Vec<Reference> = schema.map(|path| Reference::file("openapi", path)).collect();
        all.extend(each("resources", &self.resources, Named::Include));
        all.extend(each("bases", &self.bases, Named::Include));
        all.extend(each("configurations", &self.configurations, file));
        all.extend(each("crds", &self.crds, file));
        all.extend(self.data_generators.iter().flat_map(DataGenerator::references));
        all.extend(self.charts.iter().chain(&self.amendments).map(HelmChart::reference));
        all.extend(each("generators", &self.generators, Named::Configs));
        all.extend(each("components", &self.components, Named::Include));
        all.extend(self.steps.iter().flat_map(Transformer::references));
        all.extend(each("transformers", &self.transformers, Named::Configs));
        all.extend(each("validators", &self.validators, Named::Configs));
        all
    }
}

/// Whether `document` says no more than that it is a kustomization. kustomize refuses such a file.
pub fn is_empty(document: &Node) -> bool {
    let says_nothing = |entry: &Entry| {
        ["apiVersion", "kind"].iter().any(|name| name.eq_ignore_ascii_case(&entry.key))
            || Word::of(&entry.value).is_some_and(|word| word.is_empty())
    };
    (document.as_map().is_some() || document.is_null()) && document.entries().iter().all(says_nothing)
}

fn read_kind(fields: &mut Fields) -> Result<Kind, Diagnostic> {
    let (written, api_version) = (fields.word("kind"), fields.word("apiVersion"));
    let kind = match written.as_str() {
        "" | "Kustomization" => Kind::Kustomization,
        "Component" => Kind::Component,
        _ => {
            let error = Diagnostic::error(written.span, "the `kind` must be `Kustomization` or `Component`");
            return Err(error.suggest(&written, ["Kustomization", "Component"]));
        }
    };
    let wanted = kind.api_version();
    if api_version.is_empty() || api_version.as_str() == wanted {
        return Ok(kind);
    }
    let error =
        Diagnostic::error(api_version.span, format!("the `apiVersion` of a {kind:?} must be `{wanted}`"));
    if api_version.starts_with("kustomize.toolkit.fluxcd.io/") {
        return Err(error
            .with_help("this is a Flux object: give it another file name, and list it under `resources`"));
    }
    fields.parser.error(error);
    Ok(kind)
}

fn read_openapi(fields: &mut Fields) -> Option<OpenApi> {
    let pairs = fields.pairs("openapi");
    let get = |key: &str| Word::of(&pairs.iter().find(|pair| pair.key == key)?.value)?.non_empty();
    let (path, version) = (get("path"), get("version"));
    (path.is_some() || version.is_some()).then_some(OpenApi { path, version })
}

fn read_build_metadata(fields: &mut Fields) -> BuildMetadata {
    const OPTIONS: [&str; 3] = ["originAnnotations", "transformerAnnotations", "managedByLabel"];
    let given = fields.words("buildMetadata");
    for unknown in given.iter().filter(|word| !OPTIONS.contains(&word.as_str())) {
        let message = format!("`{unknown}` is not an option of `buildMetadata`, and is ignored");
        fields
            .parser
            .warn(Diagnostic::coded(Code::IgnoredText, unknown.span, message).suggest(unknown, OPTIONS));
    }
    let [origins, transformations, managed_by] =
        OPTIONS.map(|option| given.iter().any(|word| word.as_str() == option));
    BuildMetadata { origins, transformations, managed_by }
}

/// As in kustomize, a blank entry holds no configs.
fn configs(fields: &mut Fields, name: &'static str) -> Vec<Word> {
    let mut entries = fields.words(name);
    entries.retain(|entry| !entry.is_empty());
    entries
}
