//! Reads what `helm template` prints.

use krustomize_build::{Loader, Repeats};
use krustomize_core::Result;
use krustomize_yaml::Node;

const SOURCE: &str = "# Source: ";

/// The objects of a release. It may hold secret values, so it cannot be printed.
#[derive(Clone)]
#[non_exhaustive]
pub struct Manifests {
    /// The chart's name and version, such as `podinfo 6.5.0`.
    pub chart: String,
    /// What the `crds/` of the chart and its subcharts hold, if that was asked for.
    pub crds: Vec<Node>,
    /// What its templates give, hooks included.
    pub objects: Vec<Node>,
    /// The values were not held to the chart's schema, since that refers to one that could not be fetched.
    pub is_unchecked: bool,
}

impl Manifests {
    /// No line of a private release's `output` is shown in a message.
    pub(super) fn parse(loader: &Loader, chart: String, output: &[u8], is_private: bool) -> Result<Self> {
        let output = String::from_utf8_lossy(output);
        // Helm prints the CRDs first.
        let is_template = |line: &str| line.strip_prefix(SOURCE).is_some_and(|path| !is_in_crds(path));
        let end = output.split_inclusive('\n').take_while(|line| !is_template(line)).map(str::len).sum();
        let parse = |name: String, text: &str| {
            let parsed = loader.objects_in(name, text.into(), Repeats::LastWins);
            let span = match &parsed {
                Ok(parsed) => parsed.objects.first().map(|object| object.span),
                Err(error) => Some(error.span()),
            };
            if let Some(source) = span.filter(|_| is_private).and_then(|span| loader.sources().get(span)) {
                source.conceal();
            }
            parsed.map(|parsed| parsed.objects)
        };
        let (crds, objects) = output.split_at(end);
        Ok(Self {
            crds: parse(format!("<CRDs of chart {chart}>"), crds)?,
            objects: parse(format!("<chart {chart}>"), objects)?,
            chart,
            is_unchecked: false,
        })
    }
}

/// Whether `path`, such as `app/charts/db/crds/a.yaml`, is in the `crds/` of a chart or a subchart.
fn is_in_crds(path: &str) -> bool {
    path.split('/').skip(1).step_by(2).find(|directory| *directory != "charts") == Some("crds")
}
