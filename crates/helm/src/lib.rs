//! Renders a kustomization's Helm charts with the real `helm`.
//!
//! Give a [`Helm`] to an engine as [`Options::helm`](krustomize_build::Options::helm).

mod aliases;
mod call;
mod losses;
mod render;
mod values;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;
use krustomize_build::{ChartRenderer, Reader};
use krustomize_core::path::relative;
use krustomize_core::{Code, Diagnostic, Result};
use krustomize_kustomization::{HelmChart, Word};
use krustomize_program::Programs;
use krustomize_yaml::Node;

use call::Call;

/// Renders charts by running `helm`. Helm reads charts from disk, whatever the engine reads from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Helm {
    /// The program: helm 3 or 4.
    pub command: PathBuf,
    /// `Capabilities.KubeVersion`, for the charts that do not set `kubeVersion`.
    pub kube_version: Option<String>,
    /// `Capabilities.APIVersions`, for the charts that do not set `apiVersions`.
    pub api_versions: Vec<String>,
    /// Pass `--debug`, and show what was rendered if helm fails.
    pub debug: bool,
    /// Refuse a chart that would have to be pulled.
    pub offline: bool,
    programs: Arc<dyn Programs>,
    /// Whether the program has been found to be a version that will do.
    is_checked: Arc<Mutex<bool>>,
}

impl Helm {
    /// The `helm` on `PATH`, run through `programs`.
    pub fn new(programs: impl Programs + 'static) -> Self {
        let programs = Arc::new(programs);
        Self {
            command: "helm".into(),
            kube_version: None,
            api_versions: Vec::new(),
            debug: false,
            offline: false,
            programs,
            is_checked: Arc::default(),
        }
    }

    /// Asks helm for its version, once. A failure is put down to `chart`.
    fn check_version(&self, chart: &HelmChart) -> Result<()> {
        let mut is_checked = self.is_checked.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_checked {
            Call::new(self, chart)?.check_version()?;
            *is_checked = true;
        }
        Ok(())
    }

    fn pull_one(&self, chart: &HelmChart, reader: Reader) -> Result<()> {
        let directory = chart.directory(reader.directory);
        let absent = || format!("there is no chart at `{}`", reader.loader.display(&directory));
        if chart.repo.is_empty() {
            return Err(Diagnostic::error(chart.span, absent()).with_help("to pull it, add `repo`"));
        }
        if self.offline {
            return Err(Diagnostic::error(chart.span, format!("this build is offline, and {}", absent())));
        }
        if chart.values.uses_defaults() {
            // Its values could not be read, so nothing should be written there.
            render::check_restriction(chart, &directory, reader)?;
        }
        Call::new(self, chart)?.pull(&directory)
    }
}

impl ChartRenderer for Helm {
    fn pull(&self, charts: &[HelmChart], reader: Reader) -> Result<()> {
        let (mut seen, mut absent) = (HashSet::default(), Vec::new());
        for chart in charts {
            check_settings(chart)?;
            let directory = chart.directory(reader.directory);
            reader.loader.confine(
                reader.directory,
                &directory,
                &relative(reader.directory, &directory),
                chart.span,
            )?;
            // Of the charts that would be pulled to one place, the first wins.
            if !directory.is_dir() && seen.insert(directory) {
                absent.push(chart);
            }
        }
        if let Some(first) = charts.first() {
            self.check_version(first)?;
        }
        reader.wait_for_each(&absent, |reader, chart| self.pull_one(chart, reader)).map(drop)
    }

    fn render(&self, chart: &HelmChart, namespace: &Word, reader: Reader) -> Result<Vec<Node>> {
        refuse_option(namespace)?;
        if !self.api_versions.is_empty()
            && let Some(own) = chart.api_versions.first()
        {
            let message =
                "in kustomize these take the place of the build's own API versions for any later chart";
            reader.sink.push(Diagnostic::coded(Code::LeakedState, own.span, message));
        }
        render::render(self, chart, namespace, reader)
    }
}

fn check_settings(chart: &HelmChart) -> Result<()> {
    if chart.name.is_empty() {
        return Err(Diagnostic::error(chart.span, "this chart needs a `name`"));
    }
    let HelmChart { name, version, repo, release_name, name_template, kube_version, namespace, .. } = chart;
    let arguments = [name, version, repo, release_name, name_template, kube_version, namespace];
    arguments.into_iter().chain(&chart.api_versions).try_for_each(refuse_option)
}

/// Refuses what helm could take for an option. No valid name, version or URL starts with a dash.
fn refuse_option(argument: &Word) -> Result<()> {
    if argument.starts_with('-') {
        return Err(Diagnostic::error(
            argument.span,
            "this starts with `-`, so helm would take it for an option",
        ));
    }
    Ok(())
}
