//! Which kustomizations to build, and where each goes.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_build::{Engine, Repository};
use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Result};
use krustomize_deps::find_top_level;
use krustomize_output::{Destination, Guard};

use crate::workspace::Workspace;

/// The directory that gets a file for each build.
#[derive(Clone, Copy, Debug)]
pub struct OutputFolder<'p> {
    /// Where it is. It is made if it is missing.
    pub path: &'p Path,
    /// What the user calls this setting, for the help of a refusal.
    pub setting: &'static str,
}

/// The builds to run. Nothing has been built or written yet.
pub struct Plan<'w> {
    pub(super) engine: &'w Engine,
    pub(super) jobs: Vec<Job>,
}

/// One build, and the file that it goes to, if it goes to one.
pub(super) struct Job {
    pub(super) directory: PathBuf,
    pub(super) file: Option<Destination>,
}

impl AsRef<Path> for Job {
    fn as_ref(&self) -> &Path {
        &self.directory
    }
}

impl<'w> Plan<'w> {
    /// Plans the builds of `given` or, if `recursive`, of the top-level kustomizations at or below those.
    pub fn new(
        workspace: &'w Workspace,
        given: &[PathBuf],
        recursive: bool,
        output: Option<OutputFolder>,
    ) -> Result<Self> {
        let engine = workspace.engine();
        let here = engine.files().current_dir().unwrap_or_default();
        let mut directories = if recursive { search(engine, given)? } else { given.to_vec() };
        let mut seen = HashSet::default();
        directories.retain(|directory| seen.insert(join(&here, directory)));
        let jobs = match output {
            Some(output) => with_files(engine, &here, given, directories, output)?,
            None => directories.into_iter().map(|directory| Job { directory, file: None }).collect(),
        };
        Ok(Self { engine, jobs })
    }

    /// How many builds there are.
    pub fn count(&self) -> usize {
        self.jobs.len()
    }
}

fn search(engine: &Engine, given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut directories = Vec::new();
    for directory in given {
        let found = find_top_level(engine, directory)?;
        if found.is_empty() {
            let message = format!("there is no kustomization at or below `{}`", directory.display());
            return Err(Diagnostic::unplaced(message));
        }
        directories.extend(found);
    }
    Ok(directories)
}

/// The files mirror the tree of the `directories`.
fn with_files(
    engine: &Engine,
    here: &Path,
    given: &[PathBuf],
    directories: Vec<PathBuf>,
    output: OutputFolder,
) -> Result<Vec<Job>> {
    let mut absent = given.iter().filter(|path| engine.loader().locate_argument(path).is_err());
    if let Some(url) = absent.find_map(|path| Repository::parse(path.to_str()?)) {
        return Err(Diagnostic::unplaced(format!(
            "`{url}` has no path to name a file after; build it alone"
        )));
    }
    let top = top_directory(here, given);
    let mut guard = Guard::new(engine, &directories, given, output.setting);
    let (mut jobs, mut names) = (Vec::new(), HashSet::default());
    for directory in directories {
        let name = file_name(&top, &join(here, &directory));
        let file = guard.build_file(output.path, &name)?;
        if !names.insert(name) {
            let message = format!("two builds would be written to `{}`", file.path().display());
            return Err(Diagnostic::unplaced(message));
        }
        jobs.push(Job { directory, file: Some(file) });
    }
    Ok(jobs)
}

/// The directory that the output folder stands for: the one that was given, or else the current one if it holds
/// them all, or else the nearest one that does.
fn top_directory(here: &Path, given: &[PathBuf]) -> PathBuf {
    let paths: Vec<PathBuf> = given.iter().map(|path| join(here, path)).collect();
    let holds_all = |top: &Path| paths.iter().all(|path| path.starts_with(top));
    match &paths[..] {
        [only] => only.clone(),
        [first, ..] if !holds_all(here) => {
            first.ancestors().find(|top| holds_all(top)).unwrap_or(here).into()
        }
        _ => here.into(),
    }
}

/// `overlays/prod.yaml` for `TOP/overlays/prod`. The top's own build is named after it.
fn file_name(top: &Path, directory: &Path) -> PathBuf {
    let name = match directory.strip_prefix(top) {
        Ok(below) if below.file_name().is_some() => below,
        _ => Path::new(directory.file_name().unwrap_or("root".as_ref())),
    };
    name.with_added_extension("yaml")
}
