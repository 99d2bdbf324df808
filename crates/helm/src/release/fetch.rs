//! Pulls a chart, unless the cache has it.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::{env, fs};

use krustomize_build::{Remote, RemoteFile};
use krustomize_core::credentials::{redact, scrub};
use krustomize_core::{Diagnostic, Result, Setting, Tag};
use krustomize_program::Scratch;
use krustomize_yaml::Span;

use super::files::{ChartFiles, is_exact};
use super::spec::Failure;
use crate::helm::{Helm, option, refuse_option};
use krustomize_store::Store;
use krustomize_store::digest;

/// How helm words it when a server has answered, and lacks the chart or that version of it.
const NOT_THERE: [&str; 4] =
    ["not found in", ": not found", "could not locate a version matching", "no chart version found"];

/// A chart on a server.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Address {
    /// The URL of a chart repository, or empty if `chart` is an `oci://` URL.
    pub(super) repository: String,
    pub(super) chart: String,
    pub(super) version: String,
    pub(super) is_insecure: bool,
}

#[derive(Clone)]
pub(super) struct Fetched {
    pub(super) files: ChartFiles,
    /// The artifact's digest in hexadecimal, if it came from a registry.
    pub(super) oci_digest: String,
}

pub(super) struct Fetch<'a> {
    pub(super) helm: &'a Helm,
    pub(super) cache: Option<&'a Store>,
    pub(super) remote: Option<&'a dyn Remote>,
    /// Helm's settings, if the chart's entry names some.
    pub(super) home: Option<&'a Path>,
    pub(super) span: Span,
}

impl Address {
    pub(super) fn in_repository(url: &str, name: &str, version: &str) -> Self {
        let (repository, chart) = match url.starts_with("oci://") {
            true => (String::new(), format!("{}/{name}", url.trim_end_matches('/'))),
            false => (url.to_owned(), name.to_owned()),
        };
        Self { repository, chart, version: version.to_owned(), is_insecure: false }
    }

    fn url(&self) -> &str {
        if self.repository.is_empty() { &self.chart } else { &self.repository }
    }

    fn is_pinned(&self) -> bool {
        is_exact(&self.version) || self.chart.contains("@sha256:")
    }

    fn is_on_loopback(&self) -> bool {
        ["oci://localhost:", "oci://127.0.0.1:"].iter().any(|start| self.chart.starts_with(start))
    }

    fn describe(&self) -> String {
        let place =
            if self.repository.is_empty() { String::new() } else { format!(" of {}", self.repository) };
        redact(&format!("`{}`{place}", format!("{} {}", self.chart, self.version).trim_end())).into_owned()
    }
}

impl Fetch<'_> {
    pub(super) fn get(&self, address: &Address) -> Result<Fetched, Failure> {
        if !["https://", "http://", "oci://"].iter().any(|scheme| address.url().starts_with(scheme)) {
            let message = format!("the chart {} has no HTTP or OCI address", address.describe());
            return Err(Failure::Unavailable(Diagnostic::error(self.span, message)));
        }
        refuse_option(&address.chart, self.span)?;
        refuse_option(&address.version, self.span)?;
        let key = format!("chart-{}", digest([&address.repository, &address.chart, &address.version]));
        let is_settled = address.is_pinned() || self.helm.offline;
        // A range means what it meant before for as long as the repository's index stays the same.
        let index = if is_settled { None } else { self.index_digest(address) };
        if let Some(([oci_digest, then], archive)) = self.cache.and_then(|cache| cache.get(&key))
            && (is_settled || index.as_ref() == Some(&then))
        {
            return Ok(Fetched { files: ChartFiles::unpack(&archive, self.span)?, oci_digest });
        }
        if self.helm.offline {
            let message = format!("this run is offline, and the chart {} is not cached", address.describe());
            return Err(Failure::Unavailable(Diagnostic::error(self.span, message).tagged(Tag::Offline)));
        }
        let pulled = self.pull(address, address.is_insecure);
        if pulled.is_err() {
            // Only now is it worth a run of helm to see whether it is one that will do.
            self.helm.check_version(self.span)?;
        }
        let (archive, oci_digest) = pulled?;
        let files = ChartFiles::unpack(&archive, self.span)?;
        if let Some(cache) = self.cache {
            cache.put(&key, [&oci_digest, &index.unwrap_or_default()], &archive);
        }
        Ok(Fetched { files, oci_digest })
    }

    fn index_digest(&self, address: &Address) -> Option<String> {
        let index = RemoteFile::parse(&format!("{}/index.yaml", address.repository.trim_end_matches('/')))?;
        Some(digest([self.remote?.download(&index).ok()?]))
    }

    /// The archive, and the digest of its OCI artifact.
    fn pull(&self, address: &Address, plain_http: bool) -> Result<(Vec<u8>, String), Failure> {
        let scratch = Scratch::new(&*self.helm.programs, self.span)?;
        let mut command = self.helm.command_in(self.home.unwrap_or(&scratch.path().join("helm")));
        if let Some(logins) = registry_logins().filter(|_| self.home.is_none()) {
            command.env("HELM_REGISTRY_CONFIG", logins);
        }
        // Helm would take a name for a directory, if there is one.
        command.current_dir(scratch.path());
        command.args(["pull", &address.chart, "--destination"]).arg(scratch.path());
        option(&mut command, "--repo", &address.repository);
        option(&mut command, "--version", &address.version);
        command.args(plain_http.then_some("--plain-http"));

        let mut said = String::new();
        let words = |output: &Output| {
            said = scrub(&String::from_utf8_lossy(&output.stderr), address.url());
            said.clone()
        };
        let output = match self.helm.run(&mut command, "pull", self.span, words) {
            Ok(output) => output,
            Err(error) if error.setting() == Some(&Setting::HelmCommand) => return Err(error.into()),
            Err(_) if !plain_http && address.is_on_loopback() && said.contains("HTTP response to HTTPS") => {
                return self.pull(address, true);
            }
            Err(_) => {
                let error =
                    |message| krustomize_program::with_words(Diagnostic::error(self.span, message), &said);
                return Err(match NOT_THERE.iter().any(|words| said.contains(words)) {
                    true => Failure::Invalid(error(format!("there is no chart {}", address.describe()))),
                    false => {
                        Failure::Unavailable(error(format!("cannot fetch the chart {}", address.describe())))
                    }
                });
            }
        };
        let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        let oci_digest =
            printed.lines().find_map(|line| line.strip_prefix("Digest: sha256:")).unwrap_or_default();
        let mut written =
            fs::read_dir(scratch.path()).into_iter().flatten().flatten().map(|entry| entry.path());
        let archive = written.find(|path| path.is_file()).and_then(|path| fs::read(path).ok());
        let archive = archive.ok_or_else(|| Diagnostic::error(self.span, "helm has pulled no archive"))?;
        Ok((archive, oci_digest.trim().to_owned()))
    }
}

/// The file that `helm registry login` writes.
fn registry_logins() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = if cfg!(target_os = "macos") { "Library/Preferences/helm" } else { ".config/helm" };
    let home = || {
        (variable("HELM_CONFIG_HOME").or_else(|| Some(variable("XDG_CONFIG_HOME")?.join("helm"))))
            .or_else(|| Some(variable("HOME")?.join(usual)))
    };
    variable("HELM_REGISTRY_CONFIG")
        .or_else(|| Some(home()?.join("registry/config.json")))
        .filter(|file| file.is_file())
}
