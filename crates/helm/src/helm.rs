//! The `helm` program, and how it is run.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, PoisonError};

use krustomize_core::{Diagnostic, Result, Setting};
use krustomize_program::{Programs, Scratch, failed, not_started};
use krustomize_yaml::Span;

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
    pub(crate) programs: Arc<dyn Programs>,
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

    /// Asks helm for its version, once. A failure is put down to the chart at `span`.
    pub(crate) fn check_version(&self, span: Span) -> Result<()> {
        let mut is_checked = self.is_checked.lock().unwrap_or_else(PoisonError::into_inner);
        if *is_checked {
            return Ok(());
        }
        let home = Scratch::new(&*self.programs, span)?;
        let mut command = self.command_in(home.path());
        let stderr = |output: &Output| String::from_utf8_lossy(&output.stderr).into_owned();
        let output = self.run(command.args(["version", "--short"]), "version", span, stderr)?;
        let text = String::from_utf8_lossy(&output.stdout);
        let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        let major = numbers.find_map(|number| number.split_once('.').filter(|(major, _)| !major.is_empty()));
        if !matches!(major, Some(("3" | "4", _))) {
            let note = format!("`{} version` says: {}", self.command.display(), text.trim());
            return Err(Diagnostic::error(span, "charts need helm 3 or 4").with_note(note));
        }
        *is_checked = true;
        Ok(())
    }

    /// A call of helm that keeps its settings and its cache in `home`.
    pub(crate) fn command_in(&self, home: &Path) -> Command {
        let mut command = Command::new(&self.command);
        command.env("HELM_CACHE_HOME", home.join(".cache")).env("HELM_DATA_HOME", home.join(".data"));
        command.env("HELM_CONFIG_HOME", home);
        command
    }

    /// Runs `command` for the chart at `span`. If it fails, `words` gives what may be shown of its output.
    pub(crate) fn run(
        &self,
        command: &mut Command,
        verb: &str,
        span: Span,
        words: impl FnOnce(&Output) -> String,
    ) -> Result<Output> {
        let program = self.command.to_string_lossy();
        match self.programs.run(command, &[]) {
            Ok(output) if output.status.success() => Ok(output),
            Ok(output) => Err(failed(span, &format!("{program} {verb}"), &output, &words(&output))),
            Err(error) => Err(not_started(span, &program, &error)
                .with_help("install helm 3 or 4")
                .needs(Setting::HelmCommand)),
        }
    }
}

/// Adds `name` with `value`, unless that is empty.
pub(crate) fn option(command: &mut Command, name: &str, value: &str) {
    if !value.is_empty() {
        command.args([name, value]);
    }
}

/// Refuses what helm could take for an option. No valid name, version or URL starts with a dash.
pub(crate) fn refuse_option(argument: &str, span: Span) -> Result<()> {
    if argument.starts_with('-') {
        return Err(Diagnostic::error(span, "this starts with `-`, so helm would take it for an option"));
    }
    Ok(())
}
