//! All that a render depends on.

use std::fmt;
use std::sync::Arc;

use krustomize_core::Diagnostic;
use krustomize_core::credentials::redact;
use krustomize_yaml::Span;

use super::files::{ChartFiles, Defaults};

/// Where a chart comes from.
#[derive(Clone, PartialEq)]
pub enum Chart {
    /// A chart repository, or an `oci://` path that holds charts.
    Repository {
        /// The repository.
        url: String,
        /// The chart's name in it.
        name: String,
        /// A version or a range. An empty one means the latest.
        version: String,
    },
    /// One artifact in an OCI registry.
    Oci {
        /// `oci://host/path`, perhaps with `:tag` or `@digest`.
        url: String,
        /// A version or a range, unless the URL says which.
        version: String,
        /// Whether the registry speaks plain HTTP.
        is_insecure: bool,
        /// Put the start of the artifact's digest into the chart's version, as Flux does for an OCIRepository.
        tracks_digest: bool,
    },
    /// A chart that is at hand.
    Files(Arc<ChartFiles>),
}

impl fmt::Display for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (address, version) = match self {
            Self::Repository { url, name, version } => {
                (format!("{}/{name}", url.trim_end_matches('/')), version)
            }
            Self::Oci { url, version, .. } => (url.clone(), version),
            Self::Files(files) => return f.write_str(&files.title()),
        };
        f.write_str(format!("{} {version}", redact(&address)).trim_end())
    }
}

/// One source of values. Helm ranks them by kind first, and then by their order.
#[derive(Clone, PartialEq)]
pub enum Values {
    /// A file of values.
    File {
        /// What messages call it.
        name: String,
        /// Its YAML.
        content: Vec<u8>,
    },
    /// A file of values among the chart's own.
    InChart {
        /// From the chart's directory.
        path: String,
        /// Whether it may be absent.
        optional: bool,
    },
    /// The text of a `--set`.
    Set(String),
    /// The text of a `--set-string`.
    SetString(String),
    /// One value that is the content of a file.
    SetFile {
        /// Its path in the values.
        key: String,
        /// The value.
        content: Vec<u8>,
    },
}

/// A chart, and what it is rendered with. It may hold secret values, so it cannot be printed.
#[derive(Clone)]
#[non_exhaustive]
pub struct Release {
    /// `.Release.Name`.
    pub name: String,
    /// `.Release.Namespace`.
    pub namespace: String,
    /// The chart.
    pub chart: Chart,
    /// What takes the place of the chart's `values.yaml`.
    pub defaults: Defaults,
    /// The values that lie over that.
    pub values: Vec<Values>,
    /// Give the files of `crds/` too.
    pub include_crds: bool,
    /// Leave out the hooks that are tests.
    pub skip_tests: bool,
    /// Leave out all hooks.
    pub skip_hooks: bool,
    /// Do not hold the values to `values.schema.json`.
    pub skip_schema_validation: bool,
    /// `Capabilities.KubeVersion`, in place of the one that helm was given.
    pub kube_version: Option<String>,
    /// `Capabilities.APIVersions`, in place of those that helm was given.
    pub api_versions: Vec<String>,
    /// Some values are secret, so the render must not be stored.
    pub is_private: bool,
    /// Where the chart is named.
    pub span: Span,
}

impl Release {
    /// A release of `chart` with its default values.
    pub fn new(name: impl Into<String>, namespace: impl Into<String>, chart: Chart, span: Span) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            chart,
            defaults: Defaults::Own,
            values: Vec::new(),
            include_crds: false,
            skip_tests: false,
            skip_hooks: false,
            skip_schema_validation: false,
            kube_version: None,
            api_versions: Vec::new(),
            is_private: false,
            span,
        }
    }

    /// Whether helm is asked the same of both, wherever they are written.
    pub fn same_as(&self, other: &Self) -> bool {
        (&self.name, &self.namespace, &self.chart, &self.defaults, &self.values)
            == (&other.name, &other.namespace, &other.chart, &other.defaults, &other.values)
            && (&self.kube_version, &self.api_versions) == (&other.kube_version, &other.api_versions)
            && self.switches().eq(other.switches())
    }

    pub(super) fn switches(&self) -> impl Iterator<Item = &'static str> {
        let switches = [
            (self.include_crds, "--include-crds"),
            (self.skip_tests, "--skip-tests"),
            (self.skip_hooks, "--no-hooks"),
            (self.skip_schema_validation, "--skip-schema-validation"),
        ];
        switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, switch)| switch)
    }
}

/// Why a release has no objects.
#[derive(Clone, Debug)]
pub enum Failure {
    /// Its chart cannot be fetched from here, which need not be the repository's fault.
    Unavailable(Diagnostic),
    /// It has an error.
    Invalid(Diagnostic),
}

impl Failure {
    /// The cause.
    pub fn into_diagnostic(self) -> Diagnostic {
        let (Self::Unavailable(error) | Self::Invalid(error)) = self;
        error
    }

    /// The same kind of failure, with its cause changed.
    #[must_use]
    pub fn map(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Self::Unavailable(error) => Self::Unavailable(change(error)),
            Self::Invalid(error) => Self::Invalid(change(error)),
        }
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Invalid(error)
    }
}
