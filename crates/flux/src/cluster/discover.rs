//! Finds the folders of a repository's clusters.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::Result;
use krustomize_deps::{Dependencies, Dependency};
use krustomize_kustomization::FILE_NAMES;

use super::root::CLUSTERS;
use super::survey::{Signs, Survey};
use crate::source::real_directory;
use crate::{FLUX_SYSTEM, Renderer};

/// The other folders that, by convention, a cluster starts from.
const ENTRY_POINTS: [&str; 2] = ["flux/cluster", "flux/config"];

/// A folder that may be a cluster's.
struct Candidate {
    folder: PathBuf,
    /// Whether a file says so, and not just its name.
    is_stated: bool,
    /// What it includes or deploys, directly or not.
    reached: BTreeSet<PathBuf>,
}

impl Renderer {
    /// The clusters at or below `directory`, in order. Each path starts with `directory`. There may be none.
    ///
    /// They are the folders that `flux bootstrap` has written to, those that the Flux Operator is told to apply,
    /// and the folders with a usual name that lead to a Kustomization and that no other cluster deploys.
    /// Failing those, `directory` is one if Kustomizations lie directly in it.
    pub fn find_clusters(&self, directory: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let start = real_directory(&self.engine, directory.as_ref())?;
        let survey = Survey::of(&self.engine, &start);
        let candidates = candidates(&self.engine, &survey);
        let clusters = candidates.iter().filter(|one| !candidates.iter().any(|other| one.is_part_of(other)));
        let mut found: Vec<&Path> = clusters.map(|cluster| cluster.folder.as_path()).collect();
        if found.is_empty() && survey.kustomizations_in(&start).any(|(file, _)| file.parent() == Some(&start))
        {
            found.push(&start);
        }
        let below = found.iter().filter_map(|folder| folder.strip_prefix(&start).ok());
        Ok(below.map(|rest| directory.as_ref().iter().chain(rest).collect()).collect())
    }
}

fn candidates(engine: &Engine, survey: &Survey) -> Vec<Candidate> {
    let is_stated = |folder: &&PathBuf| {
        engine.files().kind(&folder.join(FLUX_SYSTEM).join("gotk-sync.yaml")).is_ok()
            || survey.files.iter().any(|(_, signs)| signs.synced.contains(folder))
    };
    let stated: Vec<&PathBuf> = survey.folders.iter().filter(is_stated).collect();
    // Such as `clusters/eu`, if `clusters/eu/prod` is known to be a cluster.
    let is_group = |folder: &Path| stated.iter().any(|cluster| cluster.starts_with(folder));
    let is_list = |folder: &Path| {
        folder.ends_with(CLUSTERS)
            || (is_group(folder) && folder.parent().is_some_and(|it| it.ends_with(CLUSTERS)))
    };
    let has_usual_name = |folder: &Path| {
        folder.parent().is_some_and(is_list) || ENTRY_POINTS.iter().any(|end| folder.ends_with(end))
    };
    let candidate = |folder: &PathBuf| {
        let is_stated = stated.contains(&folder);
        if !is_stated && (!has_usual_name(folder) || is_group(folder)) {
            return None;
        }
        let reached = reach(engine, survey, folder).or_else(|| is_stated.then(BTreeSet::new))?;
        Some(Candidate { folder: folder.clone(), is_stated, reached })
    };
    survey.folders.iter().filter_map(candidate).collect()
}

/// What `folder` includes or deploys, if it leads to a Kustomization.
fn reach(engine: &Engine, survey: &Survey, folder: &Path) -> Option<BTreeSet<PathBuf>> {
    let included = included_by(engine, folder);
    let outside = included.iter().filter(|path| !path.starts_with(folder));
    let outside: Vec<Signs> = outside.filter_map(|file| Signs::of(engine, file)).collect();
    let own = survey.kustomizations_in(folder).map(|(_, signs)| signs);
    let first: Vec<&Signs> = own.chain(&outside).filter(|signs| signs.has_kustomization).collect();
    let mut pending: Vec<&PathBuf> = first.iter().flat_map(|signs| &signs.deployed).collect();
    let mut reached = BTreeSet::new();
    while let Some(next) = pending.pop() {
        if reached.insert(next.clone()) {
            pending.extend(survey.kustomizations_in(next).flat_map(|(_, signs)| &signs.deployed));
        }
    }
    reached.extend(included);
    (!first.is_empty()).then_some(reached)
}

/// The files and folders that the kustomization of `folder` reads, if it has one.
fn included_by(engine: &Engine, folder: &Path) -> Vec<PathBuf> {
    if !FILE_NAMES.iter().any(|name| engine.files().kind(&folder.join(name)).is_ok()) {
        return Vec::new();
    }
    let dependencies = Dependencies::of(engine, [folder]);
    dependencies.all().into_iter().filter_map(Dependency::path).map(Path::to_owned).collect()
}

impl Candidate {
    fn is_part_of(&self, other: &Self) -> bool {
        if self.folder.starts_with(&other.folder) {
            return self.folder != other.folder;
        }
        // Of two that lead to each other, one must stay.
        let yields = other.is_stated || other.folder < self.folder || !self.reaches(other);
        !self.is_stated && other.reaches(self) && yields
    }

    /// A folder that holds both of them says nothing about either, unless they are parts of one layout.
    fn reaches(&self, other: &Self) -> bool {
        let is_shared = |path: &Path| self.folder.starts_with(path) && !path.ends_with("flux");
        other.folder.ancestors().any(|path| self.reached.contains(path) && !is_shared(path))
    }
}
