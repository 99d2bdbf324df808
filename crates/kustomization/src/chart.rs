//! A chart's settings, in the three forms that they can be written in.

use std::path::{Path, PathBuf};

use krustomize_core::path::join;
use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::{Node, Span};

use crate::{Fields, Word};

/// An entry of `helmCharts` or of `helmChartInflationGenerator`, or the config of the builtin generator.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct HelmChart {
    pub span: Span,
    pub name: Word,
    pub version: Word,
    pub repo: Word,
    pub release_name: Word,
    pub name_template: Word,
    pub namespace: Word,
    pub values: Values,
    pub api_versions: Vec<Word>,
    pub kube_version: Word,
    pub include_crds: bool,
    pub skip_tests: bool,
    pub skip_hooks: bool,
    pub debug: bool,
    pub devel: bool,
    pub globals: HelmGlobals,
    /// Whether it is listed under `helmChartInflationGenerator`.
    pub(crate) is_old_form: bool,
}

/// `helmGlobals`.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "these are the fields of the file")]
pub struct HelmGlobals {
    pub chart_home: Word,
    pub config_home: Word,
}

/// Where a chart's values come from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    /// `valuesFile`, which takes the place of the chart's own `values.yaml`.
    pub file: Option<Word>,
    /// `valuesInline`, unless it is empty.
    pub inline: Option<Node>,
    /// `valuesMerge`.
    pub merge: ValuesMerge,
    /// `additionalValuesFiles`.
    pub additional: Vec<Word>,
    /// What the kustomizations that include the chart lay over all of those, in order.
    pub amended: Vec<ValuesText>,
}

/// A file of values that has been read.
#[derive(Clone, PartialEq)]
pub struct ValuesText {
    /// What messages call it.
    pub name: String,
    /// Its bytes.
    pub content: Vec<u8>,
}

/// Leaves out the values, which a chart may put into a Secret.
impl std::fmt::Debug for ValuesText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

/// How `valuesInline` is merged with the file of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ValuesMerge {
    /// `override`.
    #[default]
    InlineWins,
    /// `merge`.
    FileWins,
    /// `replace`.
    InlineOnly,
}

impl HelmChart {
    /// The kind of the builtin generator.
    pub const KIND: &str = "HelmChartInflationGenerator";

    /// The directory that holds charts, from the kustomization's.
    pub fn home(&self) -> Word {
        self.globals.chart_home.clone().non_empty().unwrap_or(Word::new("charts", self.name.span))
    }

    /// Where the chart is, or will be once it has been pulled, from the kustomization's directory.
    pub fn path(&self) -> String {
        let (home, Self { name, version, .. }) = (self.home(), self);
        if version.is_empty() || self.repo.is_empty() {
            format!("{home}/{name}")
        } else {
            format!("{home}/{name}-{version}/{name}")
        }
    }

    /// The same for a kustomization in `root`.
    pub fn directory(&self, root: &Path) -> PathBuf {
        join(root, self.path().as_ref())
    }

    /// The charts of a kustomization, which are `helmCharts` and then `helmChartInflationGenerator`, and its amendments.
    pub(crate) fn read_all(fields: &mut Fields) -> (Vec<Self>, Vec<Self>) {
        let globals = fields.map("helmGlobals", HelmGlobals::read);
        let entries = fields.maps("helmCharts", Self::read_entry);
        let (amendments, mut charts): (Vec<_>, Vec<_>) = entries.into_iter().partition(Self::is_amendment);
        let mut old_globals = HelmGlobals::default();
        charts.extend(
            fields.maps("helmChartInflationGenerator", |entry| Self::read_old(entry, &mut old_globals)),
        );
        let globals = globals.unwrap_or(old_globals);
        for chart in &mut charts {
            chart.globals = globals.clone();
        }
        (charts, amendments)
    }

    fn is_amendment(&self) -> bool {
        self.name.is_empty() && !self.release_name.is_empty()
    }

    /// An entry of `helmCharts`.
    fn read_entry(fields: &mut Fields) -> Self {
        const OF_WHOLE_CHARTS: [&str; 10] = [
            "repo",
            "nameTemplate",
            "namespace",
            "apiVersions",
            "kubeVersion",
            "includeCRDs",
            "skipTests",
            "skipHooks",
            "debug",
            "devel",
        ];
        let chart = Self::read(fields);
        if !chart.is_amendment() {
            return chart;
        }
        if let Some(entry) = OF_WHOLE_CHARTS.into_iter().find_map(|name| fields.entry(name)) {
            let message =
                format!("an entry with no `name` amends an included chart, and cannot set `{}`", entry.key);
            let help = "it can set `version` and values; to add a chart instead, give its `name`";
            fields.refuse(Diagnostic::error(entry.span, message).with_help(help));
        }
        if chart.values.merge != ValuesMerge::InlineWins {
            let span = fields.word("valuesMerge").span;
            fields.refuse(Diagnostic::error(span, "the values of an entry that amends a chart always win"));
        }
        chart
    }

    /// The config of the builtin generator, which holds the globals too.
    pub(crate) fn read_builtin(fields: &mut Fields) -> Self {
        Self { globals: HelmGlobals::read(fields), ..Self::read(fields) }
    }

    fn read(fields: &mut Fields) -> Self {
        let mut values = Values::read(fields, "valuesFile", "valuesInline");
        values.additional = fields.words("additionalValuesFiles");
        Self {
            span: fields.span,
            name: fields.word("name"),
            version: fields.word("version"),
            repo: fields.word("repo"),
            release_name: fields.word("releaseName"),
            name_template: fields.word("nameTemplate"),
            namespace: fields.word("namespace"),
            values,
            api_versions: fields.words("apiVersions"),
            kube_version: fields.word("kubeVersion"),
            include_crds: fields.flag("includeCRDs"),
            skip_tests: fields.flag("skipTests"),
            skip_hooks: fields.flag("skipHooks"),
            debug: fields.flag("debug"),
            devel: fields.flag("devel"),
            ..Self::default()
        }
    }

    /// An entry of the older field. The last entry that names a home decides it for all.
    fn read_old(fields: &mut Fields, globals: &mut HelmGlobals) -> Self {
        for (field, home) in [("chartHome", &mut globals.chart_home), ("helmHome", &mut globals.config_home)]
        {
            if let Some(given) = fields.word(field).non_empty() {
                *home = given;
            }
        }
        for field in ["chartRepoName", "helmBin", "releaseNamespace", "extraArgs"] {
            if let Some(node) = fields.node(field) {
                let warning =
                    Diagnostic::coded(Code::IgnoredText, node.span, format!("`{field}` is ignored"));
                fields.parser.warn(warning.with_help("move the chart to `helmCharts`"));
            }
        }
        Self {
            span: fields.span,
            name: fields.word("chartName"),
            version: fields.word("chartVersion"),
            repo: fields.word("chartRepoUrl"),
            release_name: fields.word("releaseName"),
            values: Values::read(fields, "values", "valuesLocal"),
            is_old_form: true,
            ..Self::default()
        }
    }
}

impl HelmGlobals {
    fn read(fields: &mut Fields) -> Self {
        Self { chart_home: fields.word("chartHome"), config_home: fields.word("configHome") }
    }
}

impl Values {
    fn read(fields: &mut Fields, file: &'static str, inline: &'static str) -> Self {
        let word = fields.word("valuesMerge");
        let merge = match word.as_str() {
            "" | "override" => ValuesMerge::InlineWins,
            "merge" => ValuesMerge::FileWins,
            "replace" => ValuesMerge::InlineOnly,
            _ => {
                fields
                    .parser
                    .error(Diagnostic::error(word.span, "expected `override`, `merge` or `replace`"));
                ValuesMerge::default()
            }
        };
        let inline = fields.node(inline);
        if let Some(other) = inline.filter(|values| values.as_map().is_none()) {
            fields.parser.error(Diagnostic::expected("a map of values", other));
        }
        Self {
            file: fields.word(file).non_empty(),
            inline: inline.filter(|values| !values.entries().is_empty()).cloned(),
            merge,
            additional: Vec::new(),
            amended: Vec::new(),
        }
    }

    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &Word> {
        self.file.iter().chain(&self.additional)
    }

    /// Whether the chart's own `values.yaml` is read, which the load restrictor must then allow.
    pub fn uses_defaults(&self) -> bool {
        self.file.is_none() && self.uses_file()
    }

    /// Whether any file lies under `valuesInline`.
    pub fn uses_file(&self) -> bool {
        self.inline.is_none() || self.merge != ValuesMerge::InlineOnly
    }
}
