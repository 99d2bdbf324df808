//! Helm charts, rendered by the real `helm`.

mod aliases;
mod call;
mod chart;
mod losses;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use krustomize_compat::Code;
use krustomize_patch::Cause;
use krustomize_yaml::Node;

use crate::config::{Home, Word};
use crate::generate::{Behavior, Generated};
use crate::load::{Located, Memo, Parsed, Repeats};
use crate::resource::Id;
use crate::run::Run;
use crate::{Diagnostic, FileKind, Programs, Result};
use call::Call;
pub(crate) use chart::Chart;
use values::ValuesFile;

/// What helm has printed, by the arguments and the values that it was given.
pub(crate) type Renders = Memo<Vec<Vec<u8>>, Arc<[u8]>>;

/// Leave to run helm, and its settings. Helm reads charts from disk, whatever the engine reads from.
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
        }
    }
}

impl Run<'_> {
    /// Renders `charts` side by side. `namespace` is for those that have none of their own.
    pub(crate) fn inflate(
        &self,
        charts: &[Chart],
        home: Home,
        namespace: &Word,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Generated>> {
        let Some(first) = charts.first() else { return Ok(Vec::new()) };
        let Some(helm) = &self.engine.options.helm else {
            return Err(Diagnostic::error(first.span, "a Helm chart needs `--enable-helm`"));
        };
        let jobs: Vec<Job> = charts.iter().map(|chart| Job::new(helm, chart, home, namespace)).collect();
        jobs.iter().try_for_each(Job::check)?;
        let version = || Call::new(helm, first)?.check_version();
        self.engine.helm_version.get_or_init(version).clone()?;

        let workers = &home.loader.workers;
        workers.expect_waiting();
        // Of the charts that would be pulled to one place, the first wins.
        let mut seen = HashSet::default();
        let absent: Vec<&Job> =
            jobs.iter().filter(|job| !job.directory.is_dir() && seen.insert(&job.directory)).collect();
        workers.try_map(&absent, |job| job.pull())?;

        for own in charts
            .iter()
            .filter(|_| !helm.api_versions.is_empty())
            .filter_map(|chart| chart.api_versions.first())
        {
            let message = "in kustomize these take the place of `--helm-api-versions` for any later chart";
            notices.push(Diagnostic::coded(Code::LeakedState, own.span, message));
        }

        let mut generated = Vec::new();
        for (objects, mut own) in workers.try_map(&jobs, |job| job.render(self))? {
            generated.extend(objects);
            notices.append(&mut own);
        }
        Ok(generated)
    }
}

/// One chart on its way to objects.
struct Job<'a> {
    helm: &'a Helm,
    chart: &'a Chart,
    home: Home<'a>,
    namespace: &'a Word,
    directory: PathBuf,
}

impl<'a> Job<'a> {
    fn new(helm: &'a Helm, chart: &'a Chart, home: Home<'a>, inherited: &'a Word) -> Self {
        let namespace = if chart.namespace.is_empty() { inherited } else { &chart.namespace };
        Self { helm, chart, home, namespace, directory: chart.directory(home.root) }
    }

    fn check(&self) -> Result<()> {
        self.chart.check(self.namespace)?;
        let written = crate::fs::relative(self.home.root, &self.directory);
        self.home.loader.confine(self.home.root, &self.directory, &written, self.chart.span)
    }

    fn pull(&self) -> Result<()> {
        let (Home { loader, root, .. }, span) = (self.home, self.chart.span);
        if self.chart.repo.is_empty() {
            let message = format!("there is no chart at `{}`", loader.display(&self.directory));
            return Err(Diagnostic::error(span, message).with_help("to pull it, add `repo`"));
        }
        if self.helm.offline {
            let message = format!(
                "this build is offline, and there is no chart at `{}`",
                loader.display(&self.directory)
            );
            return Err(Diagnostic::error(span, message));
        }
        if self.chart.values.uses_defaults() {
            // Its values could not be read, so nothing should be written there.
            self.check_restriction(root)?;
        }
        Call::new(self.helm, self.chart)?.pull(&self.directory)
    }

    fn check_restriction(&self, root: &Path) -> Result<()> {
        let path = self.directory.canonicalize().unwrap_or_else(|_| self.directory.clone());
        let chart = Located { path, kind: FileKind::Directory, span: self.chart.span };
        let written = crate::fs::relative(root, &self.directory);
        self.home.loader.check_restriction(root, &chart, &written.to_string_lossy())
    }

    fn render(&self, run: &Run) -> Result<(Vec<Generated>, Vec<Diagnostic>)> {
        let Self { chart, home, directory, .. } = self;
        let mut notices = Vec::new();
        home.loader.confine_links(home.root, directory, chart.span)?;
        if chart.values.uses_defaults() && !directory.join("values.yaml").exists() {
            self.check_restriction(home.root)?;
        }
        let values = chart.values.prepare(run, *home, (directory, chart.span), &mut notices)?;
        let read = |entry| ValuesFile::read(*home, &home.file(entry)?);
        let additional = chart.values.additional.iter().map(read).collect::<Result<Vec<_>>>()?;
        let mut call = Call::new(self.helm, chart)?;
        let mut template = |first| {
            let files: Vec<&ValuesFile> = std::iter::once(first).chain(&additional).collect();
            call.template(directory, self.namespace, &files, &run.renders)
        };
        let parse = |output: &[u8]| {
            home.loader.objects_in(format!("<chart {}>", chart.name), output.to_vec(), Repeats::LastWins)
        };
        let output = template(&values.file)?;
        let mut parsed = parse(&output).map_err(|error| error.through(chart.span))?;
        run.charge(parsed.size, chart.span)?;
        let unmarked = parsed.objects.clone();
        // Only the templates know whether a value that kustomize loses matters.
        for (file, cause) in &values.in_kustomize {
            match template(file).and_then(|theirs| (theirs != output).then(|| parse(&theirs)).transpose()) {
                Ok(None) => {}
                Ok(Some(theirs)) => compare(run, &mut parsed, &unmarked, &theirs, *cause),
                Err(_) => {
                    parsed.notices.push(Diagnostic::correction(*cause, "kustomize fails on this chart"))
                }
            }
        }
        notices.extend(parsed.notices.into_iter().map(|notice| notice.through(chart.span)));
        let generated = |object| {
            let mut resource = run.resource(object);
            resource.state.from_helm = true;
            resource.annotations_mut();
            let release_namespace = Some(chart.namespace.clone());
            Generated { resource, behavior: Behavior::Create, span: chart.span, release_namespace }
        };
        Ok((parsed.objects.into_iter().map(generated).collect(), notices))
    }
}

/// Marks where a chart's objects differ from those that it gives under kustomize.
fn compare(run: &Run, ours: &mut Parsed, unmarked: &[Node], theirs: &Parsed, cause: Cause) {
    let identity = |object: &Node| Id::of(object, run.schema()).to_string();
    let mut others: HashMap<String, &Node> =
        theirs.objects.iter().map(|object| (identity(object), object)).collect();
    let differences = run.differences();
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
                let notices = differences.report(&marked, true).into_iter();
                ours.notices.extend(notices.filter(|notice| notice.span == cause.span).map(Into::into));
            }
        }
    }
    if let Some(extra) = others.into_keys().min() {
        ours.notices.push(Diagnostic::correction(cause, format!("kustomize also prints {extra}")));
    }
}
