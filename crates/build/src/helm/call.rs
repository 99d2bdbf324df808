//! The calls of helm that one chart needs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use super::values::ValuesFile;
use super::{Chart, Helm, Renders};
use crate::programs::{Scratch, failed, not_started};
use crate::remote::scrub;
use crate::{Diagnostic, Result};

/// Helm, with a home of its own unless the kustomization names one.
pub(super) struct Call<'a> {
    helm: &'a Helm,
    chart: &'a Chart,
    scratch: Scratch,
    /// The temporary files that helm was given, and what the user knows them as.
    aliases: Vec<(PathBuf, String)>,
}

impl<'a> Call<'a> {
    pub(super) fn new(helm: &'a Helm, chart: &'a Chart) -> Result<Self> {
        Ok(Self { helm, chart, scratch: Scratch::new(&*helm.programs, chart.span)?, aliases: Vec::new() })
    }

    pub(super) fn check_version(&self) -> Result<()> {
        let stdout = self.run(self.command().args(["version", "--short"]), "version")?;
        let text = String::from_utf8_lossy(&stdout);
        let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        let major = numbers.find_map(|number| number.split_once('.').filter(|(major, _)| !major.is_empty()));
        match major {
            Some(("3" | "4", _)) => Ok(()),
            _ => Err(Diagnostic::error(self.chart.span, "charts need helm 3 or 4").with_note(format!(
                "`{} version` says: {}",
                self.program(),
                text.trim()
            ))),
        }
    }

    /// Fetches the chart. `directory` appears whole or not at all, so another build never sees half.
    pub(super) fn pull(&self, directory: &Path) -> Result<()> {
        let Chart { span, name, repo, version, .. } = self.chart;
        let parent = directory.parent().unwrap_or(directory);
        let staging = Scratch::within(
            parent.ancestors().find(|path| path.is_dir()).unwrap_or(parent),
            &*self.helm.programs,
            *span,
        )?;
        let mut command = self.command();
        command.args(["pull", "--untar", "--untardir"]).arg(staging.path());
        match repo.starts_with("oci://") {
            true => command.arg(format!("{}/{name}", repo.trim_end_matches('/'))),
            false => command.args(["--repo", repo, name]),
        };
        option(&mut command, "--version", version);
        self.run(command.args(self.chart.devel.then_some("--devel")), "pull")?;

        let pulled = staging.path().join(directory.file_name().unwrap_or_default());
        if !pulled.is_dir() {
            return Err(Diagnostic::error(name.span, format!("the chart that helm pulled is not `{name}`")));
        }
        match std::fs::create_dir_all(parent).and_then(|()| std::fs::rename(pulled, directory)) {
            Err(error) if !directory.is_dir() => {
                Err(Diagnostic::error(*span, format!("cannot write `{}`: {error}", directory.display())))
            }
            _ => Ok(()),
        }
    }

    /// Renders the chart, unless `renders` has the answer from an earlier attempt at this build.
    pub(super) fn template(
        &mut self,
        directory: &Path,
        namespace: &str,
        values: &[&ValuesFile],
        renders: &Renders,
    ) -> Result<Arc<[u8]>> {
        let (chart, helm) = (self.chart, self.helm);
        let mut command = self.command();
        command.arg("template").arg(or(&chart.release_name, "--generate-name")).arg(directory);
        option(&mut command, "--namespace", namespace);
        option(&mut command, "--name-template", &chart.name_template);
        let arguments = |command: &Command| -> Vec<Vec<u8>> {
            command.get_args().map(|argument| argument.as_encoded_bytes().to_vec()).collect()
        };
        let mut key = arguments(&command);
        // Helm gets copies, since it would split a path at its commas and read the parts.
        for file in values {
            let path = self.scratch.write(&format!("values-{}.yaml", self.aliases.len()), &file.content)?;
            command.arg("-f").arg(&path);
            self.aliases.push((path, file.name.clone()));
        }
        let first_option = command.get_args().len();
        let from_flags = helm.api_versions.iter().filter(|_| chart.api_versions.is_empty());
        for version in
            chart.api_versions.iter().map(|word| word.as_str()).chain(from_flags.map(String::as_str))
        {
            command.args(["--api-versions", version]);
        }
        let kube_version = or(&chart.kube_version, helm.kube_version.as_deref().unwrap_or_default());
        option(&mut command, "--kube-version", kube_version);
        command.args(&chart.switches);
        command.args(self.debugs().then_some("--debug")).args(chart.devel.then_some("--devel"));
        key.extend(values.iter().map(|file| file.content.clone()));
        key.extend(arguments(&command).split_off(first_option));
        renders.get_or_try(&key, || self.run(&mut command, "template").map(Arc::from))
    }

    fn debugs(&self) -> bool {
        self.chart.debug || self.helm.debug
    }

    fn program(&self) -> String {
        self.helm.command.to_string_lossy().into_owned()
    }

    fn command(&self) -> Command {
        let home = match self.chart.globals.config_home.as_str() {
            "" => self.scratch.path().join("helm"),
            given => given.into(),
        };
        let mut command = Command::new(&self.helm.command);
        command.env("HELM_CACHE_HOME", home.join(".cache")).env("HELM_DATA_HOME", home.join(".data"));
        command.env("HELM_CONFIG_HOME", home);
        command
    }

    fn run(&self, command: &mut Command, verb: &str) -> Result<Vec<u8>> {
        let span = self.chart.span;
        match self.helm.programs.run(command, &[]) {
            Ok(output) if output.status.success() => Ok(output.stdout),
            Ok(output) => {
                Err(failed(span, &format!("{} {verb}", self.program()), &output, &self.words(&output)))
            }
            Err(error) => Err(not_started(span, &self.program(), &error)
                .with_help("install helm 3 or 4, or name it with `--helm-command`")),
        }
    }

    /// What helm said, without Secrets, credentials or the names of temporary files.
    fn words(&self, output: &Output) -> String {
        let mut words = String::new();
        if self.debugs() {
            let rendered = String::from_utf8_lossy(&output.stdout);
            let shown = rendered.split("\n---").filter(|document| !document.contains("Secret"));
            words = shown.collect::<Vec<_>>().join("\n---") + "\n";
        }
        words += &String::from_utf8_lossy(&output.stderr);
        for (path, name) in &self.aliases {
            words = words.replace(&*path.to_string_lossy(), name);
        }
        scrub(&words, &self.chart.repo)
    }
}

fn or<'t>(text: &'t str, fallback: &'t str) -> &'t str {
    if text.is_empty() { fallback } else { text }
}

fn option(command: &mut Command, name: &str, value: &str) {
    if !value.is_empty() {
        command.args([name, value]);
    }
}
