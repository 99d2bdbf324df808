//! A kustomization's charts on their way to objects.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use krustomize_build::{ChartRenderer, FileKind, Located, Parsed, Reader, Repeats};
use krustomize_core::path::relative;
use krustomize_core::{Cause, Code, Diagnostic, Id, Result, Tag};
use krustomize_kustomization::{HelmChart, ValuesText, Word};
use krustomize_patch::Differences;
use krustomize_program::Scratch;
use krustomize_yaml::Node;

use crate::call::Call;
use crate::helm::{Helm, refuse_option};
use crate::release::{Chart, ChartFiles, Charts, Failure};
use crate::values::{self, ChartPlace};

impl ChartRenderer for Helm {
    fn pull(&self, charts: &[HelmChart], reader: Reader) -> Result<()> {
        let absent = absent_charts(self, charts, reader)?;
        reader.wait_for_each(&absent, |reader, chart| pull_into_tree(self, chart, reader)).map(drop)
    }

    fn render(&self, chart: &HelmChart, namespace: &Word, reader: Reader) -> Result<Vec<Node>> {
        render(self, chart, None, namespace, reader)
    }
}

impl ChartRenderer for Charts {
    fn pull(&self, charts: &[HelmChart], reader: Reader) -> Result<()> {
        let absent = absent_charts(self.helm(), charts, reader)?;
        reader.wait_for_each(&absent, |_, chart| fetch(self, chart)).map(drop)
    }

    fn render(&self, chart: &HelmChart, namespace: &Word, reader: Reader) -> Result<Vec<Node>> {
        let is_absent = !chart.directory(reader.directory).is_dir();
        let fetched = is_absent.then(|| fetch(self, chart)).transpose()?;
        render(self.helm(), chart, fetched.as_ref(), namespace, reader)
    }
}

/// Checks `charts`, and gives those that have to be pulled.
fn absent_charts<'c>(helm: &Helm, charts: &'c [HelmChart], reader: Reader) -> Result<Vec<&'c HelmChart>> {
    let (mut seen, mut absent) = (HashSet::default(), Vec::new());
    for chart in charts {
        check_settings(chart)?;
        let directory = chart.directory(reader.directory);
        let written = relative(reader.directory, &directory);
        reader.loader.confine(reader.directory, &directory, &written, chart.span)?;
        // Of the charts that would be pulled to one place, the first wins.
        if !directory.is_dir() && seen.insert(directory) {
            absent.push(chart);
        }
    }
    if let Some(first) = charts.first() {
        helm.check_version(first.span)?;
    }
    match absent.iter().find(|chart| chart.repo.is_empty()) {
        Some(chart) => {
            Err(Diagnostic::error(chart.span, no_chart(chart, reader)).with_help("to pull it, add `repo`"))
        }
        None => Ok(absent),
    }
}

fn no_chart(chart: &HelmChart, reader: Reader) -> String {
    format!("there is no chart at `{}`", reader.loader.display(&chart.directory(reader.directory)))
}

fn check_settings(chart: &HelmChart) -> Result<()> {
    if chart.name.is_empty() {
        return Err(Diagnostic::error(chart.span, "this chart needs a `name`"));
    }
    let HelmChart { name, version, repo, release_name, name_template, kube_version, namespace, .. } = chart;
    let arguments = [name, version, repo, release_name, name_template, kube_version, namespace];
    arguments.into_iter().chain(&chart.api_versions).try_for_each(|word| refuse_option(word, word.span))
}

fn pull_into_tree(helm: &Helm, chart: &HelmChart, reader: Reader) -> Result<()> {
    if helm.offline {
        let message = format!("this build is offline, and {}", no_chart(chart, reader));
        return Err(Diagnostic::error(chart.span, message).tagged(Tag::Offline));
    }
    let directory = chart.directory(reader.directory);
    if chart.values.uses_defaults() {
        // Its values could not be read, so nothing should be written there.
        check_restriction(chart, &directory, reader)?;
    }
    Call::new(helm, chart)?.pull(&directory)
}

fn fetch(charts: &Charts, chart: &HelmChart) -> Result<ChartFiles> {
    let version = if chart.version.is_empty() && chart.devel { ">0.0.0-0" } else { &chart.version };
    let wanted = Chart::Repository {
        url: chart.repo.to_string(),
        name: chart.name.to_string(),
        version: version.into(),
    };
    let home = Some(Path::new(chart.globals.config_home.as_str())).filter(|home| *home != Path::new(""));
    charts.fetch(&wanted, home, chart.span).map_err(Failure::into_diagnostic)
}

/// `fetched` stands in for the chart's directory, which then does not exist.
fn render(
    helm: &Helm,
    chart: &HelmChart,
    fetched: Option<&ChartFiles>,
    namespace: &Word,
    reader: Reader,
) -> Result<Vec<Node>> {
    refuse_option(namespace, namespace.span)?;
    if !helm.api_versions.is_empty()
        && let Some(own) = chart.api_versions.first()
    {
        let message = "in kustomize these take the place of the build's own API versions for any later chart";
        reader.sink.push(Diagnostic::coded(Code::LeakedState, own.span, message));
    }
    let (loader, directory) = (reader.loader, chart.directory(reader.directory));
    if fetched.is_none() {
        loader.confine_links(reader.directory, &directory, chart.span)?;
    }
    if chart.values.uses_defaults() && !directory.join("values.yaml").exists() {
        check_restriction(chart, &directory, reader)?;
    }
    let place = ChartPlace { directory: &directory, fetched };
    let values = values::prepare(chart, place, reader)?;
    let read = |entry| place.read(entry, reader);
    let additional = chart.values.additional.iter().map(read).collect::<Result<Vec<_>>>()?;
    let unpack = |files: &ChartFiles| {
        let scratch = Scratch::new(&*helm.programs, chart.span)?;
        files.write_to(scratch.path(), chart.span).map(|()| scratch)
    };
    let unpacked = fetched.map(unpack).transpose()?;
    let directory = unpacked.as_ref().map_or(directory.as_path(), Scratch::path);
    let mut call = Call::new(helm, chart)?;
    let mut template = |first| {
        let files: Vec<&ValuesText> =
            std::iter::once(first).chain(&additional).chain(&chart.values.amended).collect();
        call.template(directory, namespace, &files)
    };
    let parse = |output: &[u8]| {
        loader.objects_in(format!("<chart {}>", chart.name), output.to_vec(), Repeats::LastWins)
    };
    let output = template(&values.file)?;
    let mut parsed = parse(&output).map_err(|error| error.through(chart.span))?;
    reader.charge(parsed.size, chart.span)?;
    let unmarked = parsed.objects.clone();
    // Only the templates know whether a value that kustomize loses matters.
    for (file, cause) in &values.in_kustomize {
        match template(file).and_then(|theirs| (theirs != output).then(|| parse(&theirs)).transpose()) {
            Ok(None) => {}
            Ok(Some(theirs)) => compare(loader.differences(), &mut parsed, &unmarked, &theirs, *cause),
            Err(_) => {
                parsed.diagnostics.push(Diagnostic::correction(*cause, "kustomize fails on this chart"))
            }
        }
    }
    reader.sink.adopt(&parsed.diagnostics, chart.span);
    Ok(parsed.objects)
}

/// Fails unless the load restrictor lets the kustomization read the chart's `directory`.
fn check_restriction(chart: &HelmChart, directory: &Path, reader: Reader) -> Result<()> {
    let path = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    let located = Located { path, kind: FileKind::Directory, span: chart.span };
    reader.loader.check_restriction(
        reader.directory,
        &located,
        &relative(reader.directory, directory).to_string_lossy(),
    )
}

/// Marks where a chart's objects differ from those that it gives under kustomize.
fn compare(differences: &Differences, ours: &mut Parsed, unmarked: &[Node], theirs: &Parsed, cause: Cause) {
    let identity = |object: &Node| Id::of(object).to_string();
    let mut others: HashMap<String, &Node> =
        theirs.objects.iter().map(|object| (identity(object), object)).collect();
    for (object, unmarked) in ours.objects.iter_mut().zip(unmarked) {
        let mut marked = unmarked.clone();
        match others.remove(&identity(object)) {
            Some(theirs) => differences.compare(&mut marked, theirs, cause),
            None => differences.mark_absent(&mut marked, cause),
        }
        // An object can hold the marks of one comparison, so a later cause is told at once.
        match differences.first_cause(object) {
            None => *object = marked,
            Some(_) => {
                let diagnostics = differences.report(&marked, true).into_iter();
                ours.diagnostics.extend(diagnostics.filter(|warning| warning.span() == cause.span));
            }
        }
    }
    if let Some(extra) = others.into_keys().min() {
        ours.diagnostics.push(Diagnostic::correction(cause, format!("kustomize also prints {extra}")));
    }
}
