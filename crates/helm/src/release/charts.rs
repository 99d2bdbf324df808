//! Renders releases, and remembers what helm has answered.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::{env, fmt};

use foldhash::HashMap;
use krustomize_build::{Engine, Remote};
use krustomize_core::{Diagnostic, Result};
use krustomize_program::Scratch;
use krustomize_yaml::{Node, Span, to_yaml};

use super::fetch::{Address, Fetch, Fetched};
use super::files::{ChartFiles, Defaults, Dependency};
use super::output::Manifests;
use super::spec::{Chart, Failure, Release, Values};
use crate::helm::{Helm, refuse_option};
use crate::merge::merge_values;
use krustomize_store::Store;
use krustomize_store::digest;

/// How helm words it when it cannot fetch what a schema refers to.
const SCHEMA_NOT_LOADED: &str = "failing loading \"http";

/// The note on a cached render whose values were not held to the chart's schema.
const UNCHECKED: &str = "unchecked";

/// Renders [`Release`]s with the real `helm`. It can be shared between threads.
///
/// It asks a server for each chart once, so a range stands for one version throughout a run.
pub struct Charts {
    helm: Helm,
    cache: Option<Store>,
    fetched: Mutex<HashMap<Address, Arc<Answer>>>,
    trimmed: Once,
}

/// What came of asking for one chart, once somebody has.
type Answer = Mutex<Option<Result<Fetched, Failure>>>;

/// An argument of `helm template`.
enum Argument<'r> {
    Text(String),
    /// The path of a copy of `content`, after `prefix`. Helm would split the user's own path at its commas.
    File {
        prefix: String,
        name: &'r str,
        content: &'r [u8],
    },
}

impl Charts {
    /// Without a `cache`, nothing outlives it.
    pub fn new(helm: Helm, cache: Option<Store>) -> Self {
        Self { helm, cache, fetched: Mutex::default(), trimmed: Once::new() }
    }

    /// Another that renders for this `version` of Kubernetes, unless the user has named one.
    #[must_use]
    pub fn for_kubernetes(&self, version: &str) -> Self {
        let mut helm = self.helm.clone();
        helm.kube_version.get_or_insert_with(|| version.to_owned());
        Self::new(helm, self.cache.clone())
    }

    /// The objects of `release`. They are read into the sources of `engine`, and a failure is placed.
    pub fn render(&self, release: &Release, engine: &Engine) -> Result<Manifests, Failure> {
        self.render_with(release, engine, self.cache.as_ref().filter(|_| !release.is_private))
    }

    /// The same from a new run of helm, which shows what varies by itself.
    pub fn render_again(&self, release: &Release, engine: &Engine) -> Result<Manifests, Failure> {
        self.render_with(release, engine, None)
    }

    /// Fails if the chart of `release` cannot be had, which is then no fault of its values. A failure is placed.
    pub fn check_chart(&self, release: &Release, engine: &Engine) -> Result<(), Failure> {
        let complete = self.complete(release, engine.remote());
        complete.map(drop).map_err(|failure| failure.map(|error| error.placed(engine.sources())))
    }

    /// Whether two renders of `release` can differ, `with_tests` or outside them. Ask this only of one that has
    /// been rendered.
    pub fn may_vary(&self, release: &Release, with_tests: bool) -> bool {
        let is_template = |values: &Values| match values {
            Values::File { content, .. } | Values::SetFile { content, .. } => {
                ChartFiles::calls_at_random(content)
            }
            Values::Set(text) | Values::SetString(text) => ChartFiles::calls_at_random(text.as_bytes()),
            Values::InChart { .. } => false,
        };
        release.values.iter().any(is_template)
            || self.complete(release, None).is_ok_and(|files| files.may_vary(with_tests))
    }

    pub(crate) fn helm(&self) -> &Helm {
        &self.helm
    }

    /// The files of a kustomization's chart. `home` holds helm's settings.
    pub(crate) fn fetch(
        &self,
        chart: &Chart,
        home: Option<&Path>,
        span: Span,
    ) -> Result<ChartFiles, Failure> {
        self.files(chart, &Fetch { home, ..self.fetcher(None, span) })
    }

    fn fetcher<'a>(&'a self, remote: Option<&'a dyn Remote>, span: Span) -> Fetch<'a> {
        Fetch { helm: &self.helm, cache: self.cache.as_ref(), remote, home: None, span }
    }

    fn files(&self, chart: &Chart, fetch: &Fetch) -> Result<ChartFiles, Failure> {
        match chart {
            Chart::Repository { url, name, version } => {
                Ok(self.fetch_once(Address::in_repository(url, name, version), fetch)?.files)
            }
            Chart::Oci { url, version, is_insecure, tracks_digest } => {
                let (chart, version) = (url.clone(), version.clone());
                let address =
                    Address { repository: String::new(), chart, version, is_insecure: *is_insecure };
                let Fetched { mut files, oci_digest } = self.fetch_once(address, fetch)?;
                if let Some(start) = oci_digest.get(..12).filter(|_| *tracks_digest) {
                    files.set_build_metadata(start, fetch.span)?;
                }
                Ok(files)
            }
            Chart::Files(files) => {
                let mut files = ChartFiles::clone(files);
                for Dependency { name, repository, version } in files.missing_dependencies() {
                    let dependency =
                        self.fetch_once(Address::in_repository(&repository, &name, &version), fetch)?;
                    files.add_dependency(&name, &dependency.files, fetch.span)?;
                }
                Ok(files)
            }
        }
    }

    fn fetch_once(&self, address: Address, fetch: &Fetch) -> Result<Fetched, Failure> {
        let slot = Arc::clone(
            self.fetched.lock().unwrap_or_else(PoisonError::into_inner).entry(address.clone()).or_default(),
        );
        // Others that want this chart wait here. A pull needs none of the engine's threads, so it always ends.
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let fetched = slot.get_or_insert_with(|| {
            self.trim_once();
            fetch.get(&address)
        });
        fetched.clone().map_err(|failure| failure.map(|error| error.moved_to(fetch.span)))
    }

    /// Makes room before a run adds to the cache.
    fn trim_once(&self) {
        self.trimmed.call_once(|| drop(self.cache.as_ref().map(Store::trim)));
    }

    /// The chart of `release`, with its dependencies and the defaults that the release gives it.
    fn complete(&self, release: &Release, remote: Option<&dyn Remote>) -> Result<ChartFiles, Failure> {
        let span = release.span;
        let mut files = self.files(&release.chart, &self.fetcher(remote, span))?;
        let defaults = match &release.defaults {
            Defaults::Own => return Ok(files),
            Defaults::Given(yaml) => yaml.clone(),
            Defaults::Merged { paths, optional } => {
                let mut merged = Node::map([], Span::NONE);
                for path in paths {
                    own_file(&files, path, *optional, span)?;
                    if let Some(values) = files.document(path.as_ref(), span)? {
                        merge_values(&mut merged, &values);
                    }
                }
                to_yaml(&merged).into_bytes()
            }
        };
        files.add("values.yaml".into(), defaults.into(), span)?;
        Ok(files)
    }

    fn render_with(
        &self,
        release: &Release,
        engine: &Engine,
        cache: Option<&Store>,
    ) -> Result<Manifests, Failure> {
        let render = || {
            let files = self.complete(release, engine.remote())?;
            let mut arguments = self.arguments(release, &files)?;
            let entry = cache.zip(self.render_key(&files, &arguments));
            let (output, is_unchecked) = match entry.as_ref().and_then(|(cache, key)| cache.get(key)) {
                Some(([note, _], output)) => (output, note == UNCHECKED),
                None => {
                    let (output, is_unchecked) = self.template_checking(release, &files, &mut arguments)?;
                    if let Some((cache, key)) = &entry {
                        self.trim_once();
                        cache.put(key, [if is_unchecked { UNCHECKED } else { "" }, ""], &output);
                    }
                    (output, is_unchecked)
                }
            };
            let manifests = Manifests::parse(engine.loader(), files.title(), &output, release.is_private);
            Ok(Manifests { is_unchecked, ..manifests.map_err(|error| error.through(release.span))? })
        };
        render().map_err(|failure: Failure| failure.map(|error| error.placed(engine.sources())))
    }

    /// What follows `helm template`, apart from the chart.
    fn arguments<'r>(&self, release: &'r Release, files: &'r ChartFiles) -> Result<Vec<Argument<'r>>> {
        let span = release.span;
        refuse_option(&release.name, span)?;
        let mut arguments = vec![Argument::Text(release.name.clone())];
        let mut add = |name: &str, value: &str| arguments.push(Argument::Text(format!("{name}={value}")));
        if !release.namespace.is_empty() {
            add("--namespace", &release.namespace);
        }
        if let Some(version) = release.kube_version.as_ref().or(self.helm.kube_version.as_ref()) {
            add("--kube-version", version);
        }
        let api_versions =
            if release.api_versions.is_empty() { &self.helm.api_versions } else { &release.api_versions };
        for version in api_versions {
            add("--api-versions", version);
        }
        arguments.extend(release.switches().map(|switch| Argument::Text(switch.to_owned())));
        for values in &release.values {
            let file = |name, content| Argument::File { prefix: "--values=".to_owned(), name, content };
            arguments.extend(match values {
                Values::File { name, content } => Some(file(name, content)),
                Values::InChart { path, optional } => {
                    own_file(files, path, *optional, span)?.map(|content| file(path, content))
                }
                Values::Set(text) => Some(Argument::Text(format!("--set={text}"))),
                Values::SetString(text) => Some(Argument::Text(format!("--set-string={text}"))),
                // After a comma helm would read another key, and any file that the text names.
                Values::SetFile { key, .. } if key.contains([',', '=']) => {
                    return Err(Diagnostic::error(span, format!("`{key}` is not the path of one value")));
                }
                Values::SetFile { key, content } => {
                    Some(Argument::File { prefix: format!("--set-file={key}="), name: key, content })
                }
            });
        }
        Ok(arguments)
    }

    /// Names a render by all that goes into it. Helm is known by its file, since to ask its version would start it.
    fn render_key(&self, files: &ChartFiles, arguments: &[Argument]) -> Option<String> {
        let program = find_program(&self.helm.command)?;
        let metadata = program.metadata().ok()?;
        let helm = format!("{program:?} {} {:?}", metadata.len(), metadata.modified().ok()?);
        let chart = files.digest();
        let arguments = arguments.iter().flat_map(|argument| match argument {
            Argument::Text(text) => [text.as_bytes(), b""],
            Argument::File { prefix, content, .. } => [prefix.as_bytes(), content],
        });
        Some(format!("render-{}", digest([helm.as_bytes(), chart.as_bytes()].into_iter().chain(arguments))))
    }

    /// Helm's output, and whether the chart's schema was passed over since it refers to one that cannot be fetched.
    fn template_checking(
        &self,
        release: &Release,
        files: &ChartFiles,
        arguments: &mut Vec<Argument>,
    ) -> Result<(Vec<u8>, bool)> {
        let needs_server = !release.skip_schema_validation && files.has_remote_schema();
        if !(needs_server && self.helm.offline) {
            match self.template(files, arguments, release.span) {
                Err(error) if needs_server && error.render(false).contains(SCHEMA_NOT_LOADED) => {}
                result => return Ok((result?, false)),
            }
        }
        arguments.push(Argument::Text("--skip-schema-validation".to_owned()));
        Ok((self.template(files, arguments, release.span)?, true))
    }

    fn template(&self, files: &ChartFiles, arguments: &[Argument], span: Span) -> Result<Vec<u8>> {
        let scratch = Scratch::new(&*self.helm.programs, span)?;
        let chart = scratch.path().join("chart");
        files.write_to(&chart, span)?;
        let mut command = self.helm.command_in(&scratch.path().join("helm"));
        // The namespace of the user's own context must not get into the result.
        command.env("KUBECONFIG", scratch.path().join("no-cluster")).env_remove("HELM_NAMESPACE");
        command.arg("template");
        let mut aliases = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Text(text) => command.arg(text),
                Argument::File { prefix, name, content } => {
                    let path = scratch.write(&format!("values-{}.yaml", aliases.len()), content)?;
                    let path = path.to_string_lossy().into_owned();
                    aliases.push((path.clone(), *name));
                    command.arg(format!("{prefix}{path}"))
                }
            };
        }
        let words = |output: &Output| {
            let words = String::from_utf8_lossy(&output.stderr).into_owned();
            aliases.iter().fold(words, |words, (path, name)| words.replace(path, name))
        };
        match self.helm.run(command.arg(chart), "template", span, words) {
            Ok(output) => Ok(output.stdout),
            // Only now is it worth a run of helm to see whether it is one that will do.
            Err(error) => self.helm.check_version(span).and(Err(error)),
        }
    }
}

impl fmt::Debug for Charts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Charts").field("helm", &self.helm).field("cache", &self.cache).finish_non_exhaustive()
    }
}

fn own_file<'f>(files: &'f ChartFiles, path: &str, optional: bool, span: Span) -> Result<Option<&'f [u8]>> {
    match files.get(path.as_ref()) {
        None if !optional => Err(Diagnostic::error(span, format!("this chart has no file `{path}`"))),
        content => Ok(content),
    }
}

/// The file that running `command` would start.
fn find_program(command: &Path) -> Option<PathBuf> {
    if command.components().count() > 1 {
        return command.canonicalize().ok();
    }
    let name = format!("{}{}", command.display(), env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?)
        .map(|directory| directory.join(&name))
        .find(|file| file.is_file())?
        .canonicalize()
        .ok()
}
