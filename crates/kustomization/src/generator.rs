//! The builtin generators.

use std::path::Path;

use krustomize_core::{Cause, Code, Diagnostic, Result, Sink};
use krustomize_yaml::{Map, Node, Span, Text};

use crate::{Fields, HelmChart, Named, Parser, Reference, Strictness, Word};

const KINDS: [&str; 4] = ["ConfigMapGenerator", "SecretGenerator", "IAMPolicyGenerator", HelmChart::KIND];

/// The config of a builtin generator, as listed under `generators`.
#[derive(Debug)]
pub enum Generator {
    /// `ConfigMapGenerator` or `SecretGenerator`.
    Data(Box<DataGenerator>),
    /// `IAMPolicyGenerator`.
    IamPolicy(IamPolicy),
    /// `HelmChartInflationGenerator`.
    Chart(Box<HelmChart>),
}

impl Generator {
    /// Reads a config with `apiVersion: builtin`, as far as it can. `sink` gets the errors and warnings.
    pub fn parse(config: &Node, sink: &Sink) -> Option<Self> {
        let data = |fields: &mut Fields, kind| {
            let mut generator = DataGenerator::read(fields, kind, &GeneratorOptions::default());
            if let Some(env) =
                fields.entry("env").filter(|env| env.value.text().is_some_and(|path| !path.is_empty()))
            {
                let reason = "it reads `env` only in a kustomization, not in a generator's config";
                let cause =
                    Cause::new(Code::DroppedField, env.span, reason).advice("list the file under `envs`");
                sink.push(Diagnostic::correction(cause, "kustomize leaves out the keys of this file"));
            }
            for (field, key) in [(&mut generator.name, "name"), (&mut generator.namespace, "namespace")] {
                if field.is_empty() {
                    *field = Parser::metadata(config, key);
                }
            }
            Some(Self::Data(Box::new(generator)))
        };
        Parser::new(Strictness::Lenient, sink).noting_numbers(true).map(config, |fields| {
            match config.text_at(&["kind"]) {
                Some("ConfigMapGenerator") => data(fields, DataKind::ConfigMap),
                Some("SecretGenerator") => data(fields, DataKind::Secret),
                Some("IAMPolicyGenerator") => Some(Self::IamPolicy(IamPolicy::read(fields))),
                Some(HelmChart::KIND) => Some(Self::Chart(Box::new(HelmChart::read_builtin(fields)))),
                _ => {
                    fields.parser.unknown_builtin(config, "generator", &KINDS);
                    None
                }
            }
        })
    }

    /// The files that it names.
    pub fn references(&self) -> Vec<Reference<'_>> {
        match self {
            Self::Data(generator) => generator.references().collect(),
            Self::IamPolicy(_) => Vec::new(),
            Self::Chart(chart) => vec![chart.reference()],
        }
    }
}

/// What a generated object does to an earlier one with its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    /// There must be none.
    Create,
    /// It adds its data to that one's.
    Merge,
    /// It takes that one's place.
    Replace,
}

impl Behavior {
    /// As in kustomize, any other word means `create`.
    pub fn parse(text: &str) -> Self {
        match text {
            "merge" => Self::Merge,
            "replace" => Self::Replace,
            _ => Self::Create,
        }
    }
}

/// What a [`DataGenerator`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are Kubernetes' own kinds")]
pub enum DataKind {
    ConfigMap,
    Secret,
}

impl DataKind {
    /// The kind of the builtin that makes it.
    pub fn generator(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMapGenerator",
            Self::Secret => "SecretGenerator",
        }
    }

    pub(crate) fn field(self) -> &'static str {
        match self {
            Self::ConfigMap => "configMapGenerator",
            Self::Secret => "secretGenerator",
        }
    }
}

/// `generatorOptions`, or the `options` of one generator.
#[derive(Debug, Default)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct GeneratorOptions {
    pub labels: Map,
    pub annotations: Map,
    pub disable_name_suffix_hash: bool,
    pub immutable: Option<bool>,
}

impl GeneratorOptions {
    pub(crate) fn read(fields: &mut Fields) -> Self {
        Self {
            labels: fields.pairs("labels").into_iter().collect(),
            annotations: fields.pairs("annotations").into_iter().collect(),
            disable_name_suffix_hash: fields.flag("disableNameSuffixHash"),
            immutable: fields.node("immutable").map(|node| fields.parser.flag(node)),
        }
    }

    /// Local labels and annotations win, but a global `true` cannot be undone.
    fn over(self, global: &Self) -> Self {
        let (mut labels, mut annotations) = (global.labels.clone(), global.annotations.clone());
        labels.overlay(&self.labels);
        annotations.overlay(&self.annotations);
        Self {
            labels,
            annotations,
            disable_name_suffix_hash: self.disable_name_suffix_hash || global.disable_name_suffix_hash,
            immutable: self.immutable.max(global.immutable),
        }
    }
}

/// An entry of `configMapGenerator` or `secretGenerator`.
#[derive(Debug)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct DataGenerator {
    pub kind: DataKind,
    pub span: Span,
    pub name: Word,
    pub namespace: Word,
    pub behavior: Behavior,
    /// A Secret's `type`.
    pub secret_type: Word,
    /// `envs`, then `env`.
    pub envs: Vec<Word>,
    pub literals: Vec<Word>,
    /// Each is a [`FileSource`].
    pub files: Vec<Word>,
    pub options: GeneratorOptions,
}

impl DataGenerator {
    pub(crate) fn read(fields: &mut Fields, kind: DataKind, global: &GeneratorOptions) -> Self {
        let mut envs = fields.words("envs");
        envs.extend(fields.word("env").non_empty());
        Self {
            kind,
            span: fields.span,
            name: fields.word("name"),
            namespace: fields.word("namespace"),
            behavior: Behavior::parse(&fields.word("behavior")),
            secret_type: if kind == DataKind::Secret { fields.word("type") } else { Word::default() },
            envs,
            literals: fields.words("literals"),
            files: fields.words("files"),
            options: fields.map("options", GeneratorOptions::read).unwrap_or_default().over(global),
        }
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let envs = self.envs.iter().map(|entry| (entry, entry.clone()));
        let files = self.files.iter().map(|entry| {
            let path = entry.split_once('=').map_or(entry.as_str(), |(_, path)| path);
            (entry, Word::new(path, entry.span))
        });
        envs.chain(files).filter(|(entry, _)| !entry.is_empty()).map(|(entry, path)| Reference {
            field: self.kind.field(),
            named: match self.kind {
                DataKind::ConfigMap => Named::File(path),
                DataKind::Secret => Named::SecretFile { entry, path },
            },
        })
    }
}

/// An entry of a generator's `files`.
#[derive(Debug)]
pub struct FileSource {
    /// The key that gets the file's content. By default it is the file's name.
    pub key: Text,
    /// The file.
    pub path: Word,
}

impl FileSource {
    /// Reads `path` or `key=path`.
    pub fn parse(entry: &Word) -> Result<Self> {
        match entry.split_once('=') {
            None => {
                let name = Path::new(entry.as_str()).file_name().unwrap_or_default();
                Ok(Self { key: name.to_string_lossy().into(), path: entry.clone() })
            }
            Some((key, path)) if !key.is_empty() && !path.is_empty() && !path.contains('=') => {
                Ok(Self { key: key.into(), path: Word::new(path, entry.span) })
            }
            Some(_) => Err(Diagnostic::error(entry.span, "a file must be written `path` or `key=path`")),
        }
    }
}

/// `IAMPolicyGenerator`: a ServiceAccount that is bound to a Google service account.
#[derive(Debug)]
pub struct IamPolicy {
    /// Where the config is.
    pub span: Span,
    /// The ServiceAccount's name.
    pub name: Word,
    /// The ServiceAccount's namespace.
    pub namespace: Word,
    /// The address of the Google service account.
    pub account: String,
}

impl IamPolicy {
    fn read(fields: &mut Fields) -> Self {
        let (span, cloud) = (fields.span, fields.word("cloud"));
        if cloud.as_str() != "gke" {
            fields
                .refuse(Diagnostic::error(cloud.span, "the only `cloud` that this generator knows is `gke`"));
        }
        let service =
            fields.map("kubernetesService", |service| (service.word("name"), service.word("namespace")));
        let account =
            fields.map("serviceAccount", |account| (account.word("name"), account.word("projectId")));
        let ((name, namespace), (account, project)) =
            (service.unwrap_or_default(), account.unwrap_or_default());
        if name.is_empty() {
            fields.refuse(Diagnostic::error(span, "this generator needs `kubernetesService.name`"));
        }
        Self { span, name, namespace, account: format!("{account}@{project}.iam.gserviceaccount.com") }
    }
}
