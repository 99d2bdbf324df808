//! A chart's settings, in the three forms that they can be written in.

use std::path::{Path, PathBuf};

use krustomize_compat::Code;
use krustomize_yaml::{Node, Span};

use super::values::Values;
use crate::config::{Fields, Word};
use crate::fs::join;
use crate::{Diagnostic, Result};

/// The flags of `helm template` that fields switch on, in the order in which kustomize passes them.
const SWITCHES: [(&str, &str); 3] =
    [("includeCRDs", "--include-crds"), ("skipTests", "--skip-tests"), ("skipHooks", "--no-hooks")];

#[derive(Debug, Default)]
pub(crate) struct Chart {
    pub(super) span: Span,
    pub(super) name: Word,
    pub(super) version: Word,
    pub(super) repo: Word,
    pub(super) release_name: Word,
    pub(super) name_template: Word,
    pub(super) namespace: Word,
    pub(super) values: Values,
    pub(super) api_versions: Vec<Word>,
    pub(super) kube_version: Word,
    pub(super) switches: Vec<&'static str>,
    pub(super) debug: bool,
    pub(super) devel: bool,
    pub(super) globals: Globals,
}

/// `helmGlobals`.
#[derive(Clone, Debug, Default)]
pub(super) struct Globals {
    chart_home: Word,
    pub(super) config_home: Word,
}

impl Globals {
    fn read(fields: &mut Fields) -> Result<Self> {
        Ok(Self { chart_home: fields.word("chartHome")?, config_home: fields.word("configHome")? })
    }
}

impl Chart {
    pub(crate) const KIND: &str = "HelmChartInflationGenerator";

    /// The charts of a kustomization: `helmCharts`, then `helmChartInflationGenerator`.
    pub(crate) fn read_all(fields: &mut Fields, notices: &mut Vec<Diagnostic>) -> Result<Vec<Self>> {
        let globals = fields.optional("helmGlobals", |node, mode| Fields::read(node, mode, Globals::read))?;
        let mut charts = fields.maps("helmCharts", Self::read)?;
        let mut old_globals = Globals::default();
        charts.extend(fields.maps("helmChartInflationGenerator", |fields| {
            Self::read_old(fields, &mut old_globals, notices)
        })?);
        let globals = globals.unwrap_or(old_globals);
        charts.iter_mut().for_each(|chart| chart.globals = globals.clone());
        Ok(charts)
    }

    /// The config of the builtin generator, which holds the globals too.
    pub(crate) fn read_builtin(fields: &mut Fields) -> Result<Self> {
        Ok(Self { globals: Globals::read(fields)?, ..Self::read(fields)? })
    }

    fn read(fields: &mut Fields) -> Result<Self> {
        let mut switches = Vec::new();
        for (field, flag) in SWITCHES {
            switches.extend(fields.flag(field)?.then_some(flag));
        }
        let mut values = Values::read(fields, "valuesFile", "valuesInline")?;
        values.additional = fields.words("additionalValuesFiles")?;
        Ok(Self {
            span: fields.span,
            name: fields.word("name")?,
            version: fields.word("version")?,
            repo: fields.word("repo")?,
            release_name: fields.word("releaseName")?,
            name_template: fields.word("nameTemplate")?,
            namespace: fields.word("namespace")?,
            values,
            api_versions: fields.words("apiVersions")?,
            kube_version: fields.word("kubeVersion")?,
            switches,
            debug: fields.flag("debug")?,
            devel: fields.flag("devel")?,
            globals: Globals::default(),
        })
    }

    /// An entry of the older field. The last entry that names a home decides it for all.
    fn read_old(fields: &mut Fields, globals: &mut Globals, notices: &mut Vec<Diagnostic>) -> Result<Self> {
        for (field, home) in [("chartHome", &mut globals.chart_home), ("helmHome", &mut globals.config_home)]
        {
            if let Some(given) = fields.word(field)?.non_empty() {
                *home = given;
            }
        }
        for field in ["chartRepoName", "helmBin", "releaseNamespace", "extraArgs"] {
            let ignored = |node: &Node| {
                Diagnostic::coded(Code::IgnoredText, node.span, format!("`{field}` is ignored"))
                    .with_help("move the chart to `helmCharts`")
            };
            notices.extend(fields.node(field).map(ignored));
        }
        Ok(Self {
            span: fields.span,
            name: fields.word("chartName")?,
            version: fields.word("chartVersion")?,
            repo: fields.word("chartRepoUrl")?,
            release_name: fields.word("releaseName")?,
            values: Values::read(fields, "values", "valuesLocal")?,
            ..Self::default()
        })
    }

    /// Refuses what helm could take for an option. No valid name, version or URL starts with a dash.
    pub(super) fn check(&self, namespace: &Word) -> Result<()> {
        if self.name.is_empty() {
            return Err(Diagnostic::error(self.span, "this chart needs a `name`"));
        }
        let Self { name, version, repo, release_name, name_template, kube_version, .. } = self;
        let arguments = [name, version, repo, release_name, name_template, kube_version, namespace];
        match arguments.into_iter().chain(&self.api_versions).find(|word| word.starts_with('-')) {
            Some(word) => {
                Err(Diagnostic::error(word.span, "this starts with `-`, so helm would take it for an option"))
            }
            None => Ok(()),
        }
    }

    /// Where the chart is, or will be once it has been pulled.
    pub(super) fn directory(&self, root: &Path) -> PathBuf {
        let home = Some(self.globals.chart_home.as_str()).filter(|home| !home.is_empty()).unwrap_or("charts");
        let Self { name, version, .. } = self;
        let below = match version.is_empty() || self.repo.is_empty() {
            true => format!("./{name}"),
            false => format!("./{name}-{version}/{name}"),
        };
        join(&join(root, home.as_ref()), below.as_ref())
    }
}
