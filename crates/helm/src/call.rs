//! The calls of helm that one chart of a kustomization needs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use krustomize_core::credentials::scrub;
use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::{HelmChart, ValuesText};
use krustomize_program::Scratch;

use crate::helm::{Helm, option};

/// Helm, with a home of its own unless the kustomization names one.
pub(crate) struct Call<'a> {
    helm: &'a Helm,
    chart: &'a HelmChart,
    scratch: Scratch,
    /// The temporary files that helm was given, and what the user knows them as.
    aliases: Vec<(PathBuf, String)>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(helm: &'a Helm, chart: &'a HelmChart) -> Result<Self> {
        Ok(Self { helm, chart, scratch: Scratch::new(&*helm.programs, chart.span)?, aliases: Vec::new() })
    }

    /// Fetches the chart. `directory` appears whole or not at all, so another build never sees half.
    pub(crate) fn pull(&self, directory: &Path) -> Result<()> {
        let HelmChart { span, name, repo, version, .. } = self.chart;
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

    /// What `helm template` prints.
    pub(crate) fn template(
        &mut self,
        directory: &Path,
        namespace: &str,
        values: &[&ValuesText],
    ) -> Result<Vec<u8>> {
        let (chart, helm) = (self.chart, self.helm);
        let mut command = self.command();
        command.arg("template").arg(or(&chart.release_name, "--generate-name")).arg(directory);
        option(&mut command, "--namespace", namespace);
        option(&mut command, "--name-template", &chart.name_template);
        // Helm gets copies, since it would split a path at its commas and read the parts.
        for file in values {
            let path = self.scratch.write(&format!("values-{}.yaml", self.aliases.len()), &file.content)?;
            command.arg("-f").arg(&path);
            self.aliases.push((path, file.name.clone()));
        }
        let from_flags = helm.api_versions.iter().filter(|_| chart.api_versions.is_empty());
        for version in
            chart.api_versions.iter().map(|word| word.as_str()).chain(from_flags.map(String::as_str))
        {
            command.args(["--api-versions", version]);
        }
        let kube_version = or(&chart.kube_version, helm.kube_version.as_deref().unwrap_or_default());
        option(&mut command, "--kube-version", kube_version);
        // This is the order in which kustomize passes them.
        let switches = [
            (chart.include_crds, "--include-crds"),
            (chart.skip_tests, "--skip-tests"),
            (chart.skip_hooks, "--no-hooks"),
            (self.debugs(), "--debug"),
            (chart.devel, "--devel"),
        ];
        command.args(switches.into_iter().filter(|(is_set, _)| *is_set).map(|(_, switch)| switch));
        self.run(&mut command, "template")
    }

    fn debugs(&self) -> bool {
        self.chart.debug || self.helm.debug
    }

    fn command(&self) -> Command {
        match self.chart.globals.config_home.as_str() {
            "" => self.helm.command_in(&self.scratch.path().join("helm")),
            given => self.helm.command_in(given.as_ref()),
        }
    }

    fn run(&self, command: &mut Command, verb: &str) -> Result<Vec<u8>> {
        Ok(self.helm.run(command, verb, self.chart.span, |output| self.words(output))?.stdout)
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
