//! A kustomization as a typed plan. Reading one also reads the patches and replacements it names.

mod builtin;
mod fields;
mod repeated_files;
mod steps;
mod written;

use std::path::Path;

use krustomize_compat::Code;
use krustomize_yaml::{Meter, Node, Span};

use crate::finish::{SortOptions, Var};
use crate::generate::{DataGenerator, DataKind, GeneratorOptions};
use crate::helm::Chart;
use crate::load::{Loader, Located};
use crate::transform::Transformer;
use crate::{Diagnostic, Result, limits};
pub(crate) use builtin::Builtin;
pub(crate) use fields::{Fields, Mode, Word, expected, flag};
pub(crate) use written::mark_respelt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Kustomization,
    Component,
}

#[derive(Debug)]
pub(crate) struct Kustomization {
    pub(crate) kind: Kind,
    pub(crate) span: Span,
    pub(crate) file_name: &'static str,
    pub(crate) openapi: Option<OpenApi>,
    /// `resources`, then `bases`.
    pub(crate) resources: Vec<Word>,
    pub(crate) configurations: Vec<Word>,
    pub(crate) crds: Vec<Word>,
    pub(crate) data_generators: Vec<DataGenerator>,
    pub(crate) charts: Vec<Chart>,
    /// Also the default of its charts, and of those of its bases.
    pub(crate) namespace: Word,
    pub(crate) generators: Vec<Word>,
    pub(crate) components: Vec<Word>,
    /// What the other fields ask for, in the order in which kustomize does it.
    pub(crate) steps: Vec<Transformer>,
    pub(crate) transformers: Vec<Word>,
    pub(crate) validators: Vec<Word>,
    pub(crate) vars: Vec<Var>,
    pub(crate) sort: Option<Result<SortOptions>>,
    pub(crate) build_metadata: BuildMetadata,
    pub(crate) notices: Vec<Diagnostic>,
    /// What its patches and replacements take, now that they have been read.
    pub(crate) size: usize,
}

/// The `openapi` field.
#[derive(Debug)]
pub(crate) struct OpenApi {
    pub(crate) path: Option<Word>,
    pub(crate) version: Option<Word>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BuildMetadata {
    pub(crate) origins: bool,
    pub(crate) transformations: bool,
    pub(crate) managed_by: bool,
}

/// What reading a kustomization's or a builtin's settings needs at hand.
#[derive(Clone, Copy)]
pub(crate) struct Home<'a> {
    pub(crate) loader: &'a Loader,
    /// The directory that its paths start from.
    pub(crate) root: &'a Path,
    pub(crate) meter: &'a Meter,
}

impl Home<'_> {
    /// Finds a file that is to be parsed, and charges for it.
    pub(crate) fn file(&self, entry: &Word) -> Result<Located> {
        self.charged(entry, limits::PARSED_PER_BYTE)
    }

    /// The same for one that is taken as it is.
    pub(crate) fn data_file(&self, entry: &Word) -> Result<Located> {
        self.charged(entry, 1)
    }

    fn charged(&self, entry: &Word, per_byte: usize) -> Result<Located> {
        let file = self.loader.file(self.root, entry)?;
        // One that is too large is refused as such when it is read.
        if file.size() as u64 <= limits::FILE_BYTES {
            self.meter.charge(file.size() * per_byte).map_err(|kind| kind.at(entry.span))?;
        }
        Ok(file)
    }

    /// The first document of a config file, or null if it has none.
    pub(crate) fn config(&self, entry: &Word, notices: &mut Vec<Diagnostic>) -> Result<Node> {
        let document =
            self.loader.config(&self.file(entry)?, notices).map_err(|error| error.through(entry.span))?;
        Ok(document.unwrap_or(Node::null(entry.span)))
    }
}

const DEPRECATED: [(&str, &str); 6] = [
    ("bases", "resources"),
    ("commonLabels", "labels"),
    ("imageTags", "images"),
    ("patchesJson6902", "patches"),
    ("patchesStrategicMerge", "patches"),
    ("vars", "replacements"),
];

impl Kustomization {
    pub(crate) fn load(loader: &Loader, directory: &Located) -> Result<Self> {
        let (file, file_name) = loader.kustomization_file(directory)?;
        let mut notices = Vec::new();
        let document = loader.config(&file, &mut notices)?;
        let document = document.ok_or_else(|| empty_file(loader, &file, directory.span))?;
        let kustomization =
            Self::from_document(loader, directory, &document, file_name, Mode::Strict, notices)?;
        refuse_empty(&document)?;
        Ok(kustomization)
    }

    pub(crate) fn from_document(
        loader: &Loader,
        directory: &Located,
        document: &Node,
        file_name: &'static str,
        mode: Mode,
        mut notices: Vec<Diagnostic>,
    ) -> Result<Self> {
        notices.extend(respelt_fields(document));
        written::review(document, &loader.sources, &mut notices)?;
        let home = Home { loader, root: &directory.path, meter: &loader.budget.meter() };
        repeated_files::refuse(document, home)?;
        Fields::read(document, mode, |fields| Self::read(fields, home, file_name, notices))
    }

    fn read(
        fields: &mut Fields,
        home: Home,
        file_name: &'static str,
        mut notices: Vec<Diagnostic>,
    ) -> Result<Self> {
        let kind = read_kind(fields)?;
        fields.nested("metadata", read_metadata)?;
        for (old, new) in DEPRECATED {
            let warn = |span| {
                Diagnostic::coded(Code::Deprecated, span, format!("`{old}` is deprecated"))
                    .with_help(format!("use `{new}`"))
            };
            notices.extend(fields.entry(old).map(|entry| warn(entry.span)));
        }
        let options = fields.nested("generatorOptions", GeneratorOptions::read)?;
        let mut data_generators = fields
            .maps("configMapGenerator", |args| DataGenerator::read(args, DataKind::ConfigMap, &options))?;
        data_generators.extend(
            fields.maps("secretGenerator", |args| DataGenerator::read(args, DataKind::Secret, &options))?,
        );
        Ok(Self {
            kind,
            span: fields.span,
            file_name,
            openapi: read_openapi(fields)?,
            resources: [fields.words("resources")?, fields.words("bases")?].concat(),
            configurations: fields.words("configurations")?,
            crds: fields.words("crds")?,
            data_generators,
            charts: Chart::read_all(fields, &mut notices)?,
            namespace: fields.word("namespace")?,
            generators: fields.words("generators")?,
            components: fields.words("components")?,
            steps: steps::read(fields, home, &mut notices)?,
            transformers: fields.words("transformers")?,
            validators: fields.words("validators")?,
            vars: fields.maps("vars", Var::read)?,
            sort: fields.optional("sortOptions", SortOptions::read)?,
            build_metadata: read_build_metadata(fields, &mut notices)?,
            notices,
            size: home.meter.spent(),
        })
    }
}

/// Field names match in any case, so `Resources` beside `resources` is a repeat, and the one that sorts first is lost.
fn respelt_fields(document: &Node) -> impl Iterator<Item = Diagnostic> {
    let entries = document.entries();
    let capitalised =
        entries.iter().filter(|entry| entry.key.contains(|c: char| c.is_ascii_uppercase())).take(100);
    let lost = capitalised.filter(|entry| {
        entries.iter().any(|other| other.key > entry.key && other.key.eq_ignore_ascii_case(&entry.key))
    });
    lost.map(|entry| {
        Diagnostic::coded(
            Code::IgnoredText,
            entry.span,
            "this field is ignored, since it is repeated in another case",
        )
    })
}

/// The error for a kustomization file with no document, which is asked for at `span`.
pub(crate) fn empty_file(loader: &Loader, file: &Located, span: Span) -> Diagnostic {
    empty(span, &format!("`{}`", loader.display(&file.path)))
}

/// Fails if `document` says no more than that it is a kustomization.
pub(crate) fn refuse_empty(document: &Node) -> Result<()> {
    let says_nothing = |entry: &krustomize_yaml::Entry| {
        ["apiVersion", "kind"].iter().any(|name| name.eq_ignore_ascii_case(&entry.key))
            || entry.value.as_scalar().is_some_and(|_| entry.value.text().is_none_or(|text| text.is_empty()))
    };
    if document.entries().iter().all(says_nothing) {
        return Err(empty(document.span, "this kustomization"));
    }
    Ok(())
}

fn empty(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("{what} is empty")).with_help("to build nothing, write `resources: []`")
}

fn read_kind(fields: &mut Fields) -> Result<Kind> {
    let (kind, api_version) = (fields.word("kind")?, fields.word("apiVersion")?);
    let (known, wanted) = match kind.as_str() {
        "" | "Kustomization" => (Kind::Kustomization, "kustomize.config.k8s.io/v1beta1"),
        "Component" => (Kind::Component, "kustomize.config.k8s.io/v1alpha1"),
        _ => {
            let error = Diagnostic::error(kind.span, "the `kind` must be `Kustomization` or `Component`");
            return Err(error.suggest(&kind, ["Kustomization", "Component"]));
        }
    };
    if api_version.is_empty() || api_version.as_str() == wanted {
        return Ok(known);
    }
    let error =
        Diagnostic::error(api_version.span, format!("the `apiVersion` of a {known:?} must be `{wanted}`"));
    let is_flux = api_version.starts_with("kustomize.toolkit.fluxcd.io/");
    Err(if is_flux {
        error.with_help("this is a Flux object: give it another file name, and list it under `resources`")
    } else {
        error
    })
}

fn read_metadata(fields: &mut Fields) -> Result<()> {
    fields.word("name")?;
    fields.word("namespace")?;
    fields.pairs("labels")?;
    fields.pairs("annotations").map(drop)
}

fn read_openapi(fields: &mut Fields) -> Result<Option<OpenApi>> {
    let pairs = fields.pairs("openapi")?;
    let get = |key: &str| {
        pairs
            .iter()
            .find(|pair| pair.key == key)
            .and_then(|pair| Word::read(&pair.value, Mode::Lax).ok()?.non_empty())
    };
    Ok(Some(OpenApi { path: get("path"), version: get("version") })
        .filter(|field| field.path.is_some() || field.version.is_some()))
}

fn read_build_metadata(fields: &mut Fields, notices: &mut Vec<Diagnostic>) -> Result<BuildMetadata> {
    const OPTIONS: [&str; 3] = ["originAnnotations", "transformerAnnotations", "managedByLabel"];
    let given = fields.words("buildMetadata")?;
    for unknown in given.iter().filter(|word| !OPTIONS.contains(&word.as_str())) {
        let message = format!("`{unknown}` is not an option of `buildMetadata`, and is ignored");
        notices.push(Diagnostic::coded(Code::IgnoredText, unknown.span, message).suggest(unknown, OPTIONS));
    }
    let [origins, transformations, managed_by] =
        OPTIONS.map(|option| given.iter().any(|word| word.as_str() == option));
    Ok(BuildMetadata { origins, transformations, managed_by })
}
