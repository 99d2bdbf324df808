//! `krustomize build` with several directories, or with `--recursive`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};

use indicatif::ProgressBar;
use krustomize_build::{Build, Engine, Repository};
use krustomize_core::Diagnostic;
use krustomize_core::text::path_to_string;
use krustomize_deps::find_top_level;
use krustomize_output::{Destination, Guard};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::report::Reporter;

/// One build, and the file that it goes to if not to stdout.
struct Job {
    directory: PathBuf,
    file: Option<Destination>,
}

impl AsRef<Path> for Job {
    fn as_ref(&self) -> &Path {
        &self.directory
    }
}

/// What is left of a build.
struct Done {
    diagnostics: Vec<Diagnostic>,
    /// Its objects, if they are still to be written or printed.
    yaml: Option<Vec<u8>>,
    /// Why its file must not be replaced.
    refusal: Option<Diagnostic>,
}

/// Builds them all, whichever fail. Files are written for those that succeed, but stdout gets all or nothing.
pub(super) fn run(
    engine: &Engine,
    arguments: &[PathBuf],
    recursive: bool,
    output: Option<&Path>,
    reporter: &Reporter,
) -> Result {
    let jobs = plan(engine, arguments, recursive, output)?;
    // Nothing is written until every file is known to be ours, and for some only their build can show that.
    let must_wait = jobs.iter().flat_map(|job| &job.file).any(Destination::is_doubtful);
    if output.is_some() {
        cleanup::watch_signals();
    }
    // The bar hides itself unless stderr is a terminal.
    let progress =
        if reporter.is_for_people() { ProgressBar::new(jobs.len() as u64) } else { ProgressBar::hidden() };
    let mut results = engine.build_each(&jobs, |job, build| {
        progress.inc(1);
        deliver(job, &build?, must_wait, reporter)
    });
    progress.finish_and_clear();
    let refusals: Vec<&Diagnostic> = results.iter().flatten().flat_map(|done| &done.refusal).collect();
    if !refusals.is_empty() {
        for refusal in refusals {
            reporter.diagnostic(refusal);
        }
        return Err(Error::Message("nothing was written".to_owned()));
    }
    for (job, result) in jobs.iter().zip(&mut results) {
        if let (Some(file), Ok(done)) = (&job.file, &mut *result)
            && let Some(yaml) = done.yaml.take()
            && let Err(error) = file.write(|out| out.write_all(&yaml))
        {
            *result = Err(Error::writing(file.path())(error));
        }
    }

    // Overlays share their bases, and so their bases' warnings and errors.
    let mut seen = HashSet::new();
    let mut is_new = |diagnostic: &Diagnostic| seen.insert(diagnostic.to_string());
    let diagnostics = results.iter().flatten().flat_map(|done| &done.diagnostics);
    let warned =
        reporter.warnings(&diagnostics.filter(|diagnostic| is_new(diagnostic)).cloned().collect::<Vec<_>>());
    let mut failed = Vec::new();
    for (job, error) in
        jobs.iter().zip(&results).filter_map(|(job, result)| Some((job, result.as_ref().err()?)))
    {
        if !matches!(error, Error::Diagnostic(diagnostic) if !is_new(diagnostic)) {
            reporter.error(error);
        }
        failed.push(path_to_string(&job.directory));
    }
    if !failed.is_empty() {
        return Err(Error::Message(format!(
            "{} of {} builds failed: {}",
            failed.len(),
            jobs.len(),
            failed.join(", ")
        )));
    }
    warned?;
    let streams: Vec<Vec<u8>> =
        results.into_iter().flatten().filter_map(|done| done.yaml).filter(|yaml| !yaml.is_empty()).collect();
    io::stdout().lock().write_all(&streams.join(&b"---\n"[..])).map_err(Error::stdout)
}

fn deliver(job: &Job, build: &Build, must_wait: bool, reporter: &Reporter) -> Result<Done> {
    let mut done = Done { diagnostics: build.diagnostics().to_vec(), yaml: None, refusal: None };
    if reporter.refuses(build.diagnostics()) {
        return Ok(done);
    }
    match &job.file {
        Some(file) if !must_wait => {
            file.write(|out| build.write_yaml(out)).map_err(Error::writing(file.path()))?
        }
        file => {
            done.refusal = file.as_ref().and_then(|file| file.confirm(build.objects()).err());
            build.write_yaml(done.yaml.insert(Vec::new())).map_err(Error::stdout)?;
        }
    }
    Ok(done)
}

fn plan(engine: &Engine, arguments: &[PathBuf], recursive: bool, output: Option<&Path>) -> Result<Vec<Job>> {
    let mut directories = Vec::new();
    for argument in arguments {
        let found = if recursive { find_top_level(&engine, argument)? } else { vec![argument.clone()] };
        if found.is_empty() {
            return Err(Error::Message(format!(
                "there is no kustomization at or below `{}`",
                argument.display()
            )));
        }
        directories.extend(found);
    }
    let mut seen = HashSet::new();
    directories.retain(|directory| seen.insert(normal(directory)));
    let Some(output) = output else {
        return Ok(directories.into_iter().map(|directory| Job { directory, file: None }).collect());
    };
    if let Some(url) =
        arguments.iter().filter(|path| !path.exists()).find_map(|path| Repository::parse(path.to_str()?))
    {
        return Err(Error::Message(format!("`{url}` has no path to name a file after; build it alone")));
    }
    let root = match arguments {
        [root] => normal(root),
        _ => common_ancestor(arguments),
    };
    let mut guard = Guard::new(engine, &directories, arguments);
    let (mut jobs, mut names) = (Vec::new(), HashSet::new());
    for directory in directories {
        let name = mirrored(&root, &directory);
        let file = guard.build_file(output, &name)?;
        if !names.insert(name) {
            return Err(Error::Message(format!(
                "two builds would be written to `{}`",
                file.path().display()
            )));
        }
        jobs.push(Job { directory, file: Some(file) });
    }
    Ok(jobs)
}

/// `path` from the root of the file system, without `.` and `..`.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The current directory if all of `paths` lie in it, or else the nearest one that they do.
fn common_ancestor(paths: &[PathBuf]) -> PathBuf {
    let paths: Vec<PathBuf> = paths.iter().map(|path| normal(path)).collect();
    let current = normal(Path::new("."));
    let candidates =
        [current.as_path()].into_iter().chain(paths.iter().take(1).flat_map(|first| first.ancestors()));
    candidates
        .into_iter()
        .find(|candidate| paths.iter().all(|path| path.starts_with(candidate)))
        .unwrap_or(&current)
        .into()
}

/// `overlays/prod.yaml` for `ROOT/overlays/prod`. The root's own build is named after it.
fn mirrored(root: &Path, directory: &Path) -> PathBuf {
    let directory = normal(directory);
    let below = directory.strip_prefix(root).ok().filter(|below| below.file_name().is_some());
    below
        .unwrap_or_else(|| directory.file_name().unwrap_or("root".as_ref()).as_ref())
        .with_added_extension("yaml")
}
