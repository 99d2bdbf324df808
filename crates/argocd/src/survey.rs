//! Finds the roots of a tree: the directories with Applications that no other Application deploys.
//!
//! This runs before every command, so it fetches nothing, runs nothing, and builds only what holds Applications.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_build::{
    Confined, Draft, Engine, FetchError, FileKind, Located, Remote, RemoteFile, Repository,
};
use krustomize_core::Result;
use krustomize_deps::{Dependencies, Dependency};
use krustomize_yaml::{Node, Span};

use crate::application::{Application, deploys, is_set};
use crate::checkout::{Checkout, Checkouts};
use crate::destination::Output;
use crate::halt::Halt;
use crate::installation::Installation;
use crate::reads::Reads;
use crate::search::{defines_applications, names_repository, search};
use crate::set::{self, is_cluster_secret};
use crate::settings::Settings;
use crate::source::{Directory, Source, Tool};
use crate::walk::{MAX_DEPTH, MAX_UNITS, Seen};
use crate::{directory, kustomize};

/// The directories that may be roots.
type Candidates = BTreeMap<PathBuf, Candidate>;

#[derive(Default)]
struct Candidate {
    /// Whether its kustomization or chart holds Applications.
    is_built: bool,
    /// Its files with Applications that no kustomization reads.
    loose: Vec<PathBuf>,
}

pub(crate) fn find_roots(
    host: &Arc<Engine>,
    settings: &Settings,
    directory: &Path,
    top_level: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    let located = host.loader().locate_argument(directory)?;
    if located.kind != FileKind::Directory {
        let is_root = defines_applications(host, &located.path);
        return Ok(if is_root { vec![directory.to_owned()] } else { Vec::new() });
    }
    let engine = offline(host, &located.path);
    let (candidates, files) = candidates(&engine, &located, top_level)?;
    let survey = Survey { checkouts: Checkouts::new(&engine, &settings.local_sources, true), files };
    let roots = survey.outermost(&candidates);
    let below = roots.into_iter().filter_map(|root| root.strip_prefix(&located.path).ok());
    Ok(below.map(|rest| directory.iter().chain(rest).collect()).collect())
}

/// An engine for all the files of `host`, among which is `path`, that cannot reach beyond them.
fn offline(host: &Arc<Engine>, path: &Path) -> Arc<Engine> {
    struct Offline;
    impl Remote for Offline {
        fn checkout(&self, _: &Repository) -> Result<PathBuf, FetchError> {
            Err("remote access is turned off".into())
        }

        fn download(&self, _: &RemoteFile) -> Result<Arc<[u8]>, FetchError> {
            Err("remote access is turned off".into())
        }
    }
    let everything = path.ancestors().last().unwrap_or(path).to_owned();
    let engine = Confined::engine(host, everything, |options| {
        (options.helm, options.plugins, options.history) = (None, None, false);
    });
    Arc::new(engine.with_remote(Arc::new(Offline)))
}

/// The candidates, and every file that defines Applications.
fn candidates(
    engine: &Engine,
    directory: &Located,
    top_level: &[PathBuf],
) -> Result<(Candidates, HashSet<PathBuf>)> {
    let found = search(engine, directory, None)?;
    let kustomizations = Dependencies::of(engine, top_level.iter().chain(&found.kustomizations));
    let read: HashSet<&Path> = kustomizations.all().into_iter().filter_map(Dependency::path).collect();
    let outside =
        read.iter().filter(|path| !path.starts_with(&directory.path) && defines_applications(engine, path));
    let mut files: HashSet<PathBuf> = found.files.iter().map(|(file, _)| file.clone()).collect();
    files.extend(outside.map(PathBuf::from));
    // A chart from a repository cannot be searched, but its values may show that it makes Applications.
    let values = kustomizations.all().into_iter().filter(|one| one.field() == "helmCharts");
    files.extend(
        values.filter_map(Dependency::path).filter(|file| names_repository(engine, file)).map(PathBuf::from),
    );

    let mut candidates = Candidates::new();
    for at in kustomizations.affected(&files).into_iter().filter(|&at| at < top_level.len()) {
        if let Some(path) = kustomizations.roots()[at].path() {
            candidates.entry(path.to_owned()).or_default().is_built = true;
        }
    }
    for (file, chart) in found.files.iter().filter(|(file, _)| !read.contains(file.as_path())) {
        match (chart, file.parent()) {
            (Some(chart), _) => candidates.entry(chart.clone()).or_default().is_built = true,
            (None, Some(parent)) => candidates.entry(parent.to_owned()).or_default().loose.push(file.clone()),
            (None, None) => {}
        }
    }
    Ok((candidates, files))
}

struct Survey {
    checkouts: Checkouts,
    /// The files that define Applications.
    files: HashSet<PathBuf>,
}

/// The charts, kustomizations and files that some Applications deploy.
type Reached = HashSet<PathBuf>;

impl Survey {
    fn outermost<'c>(&self, candidates: &'c Candidates) -> BTreeSet<&'c Path> {
        if candidates.len() < 2 {
            return candidates.keys().map(PathBuf::as_path).collect();
        }
        let all: Vec<_> = candidates.iter().collect();
        let mut covers = self.checkouts.host.loader().map(&all, |&(root, candidate)| {
            let reached = self.reach(root, candidate);
            let is_covered = |(path, other): &(&PathBuf, &Candidate)| {
                *path == root
                    || (!other.is_built || reached.contains(*path))
                        && other.loose.iter().all(|file| reached.contains(file))
            };
            (
                root.as_path(),
                all.iter().filter(|one| is_covered(one)).map(|(path, _)| path.as_path()).collect::<Vec<_>>(),
            )
        });
        // A root covers more than any that it deploys, unless the two are in a cycle. Then the first stays.
        covers.sort_by_key(|(_, covered)| Reverse(covered.len()));
        let (mut roots, mut deployed) = (BTreeSet::new(), HashSet::default());
        for (root, covered) in covers {
            if !deployed.contains(root) {
                roots.insert(root);
                deployed.extend(covered);
            }
        }
        roots
    }

    fn reach(&self, root: &Path, candidate: &Candidate) -> Reached {
        let checkout = self.checkouts.around(root);
        let mut objects = read_objects(&checkout, &candidate.loose);
        if candidate.is_built
            && let Ok(draft) = checkout.engine.draft(root, Span::NONE)
        {
            objects.extend(self.build(&checkout, &draft, &mut Reached::default()));
        }
        let (mut reached, mut seen, mut secrets, mut count) =
            (Reached::default(), Seen::default(), Vec::new(), 0);
        for _ in 0..MAX_DEPTH {
            secrets.extend(objects.iter().filter(|one| is_cluster_secret(one)).cloned());
            for object in std::mem::take(&mut objects).iter().filter(|one| deploys(one) && seen.insert(one)) {
                count += 1;
                if count > MAX_UNITS {
                    return reached;
                }
                if is_set(object) {
                    objects.extend(set::expand(object, &secrets, &self.checkouts).applications);
                } else if let Ok(application) = Application::read(object, &Installation::default()) {
                    for source in application.sources {
                        objects.extend(self.follow(source, &application, &mut reached).unwrap_or_default());
                    }
                }
            }
        }
        reached
    }

    /// The objects of a source, as far as they may lead to more Applications.
    fn follow(
        &self,
        source: &Node,
        application: &Application,
        reached: &mut Reached,
    ) -> Result<Vec<Node>, Halt> {
        let (mut source, reads) = (Source::read(source)?, &mut Reads::default());
        if source.is_packaged() {
            return Ok(Vec::new());
        }
        let directory = source.open(&application.instance, &self.checkouts, reads)?;
        let Directory { checkout, located } = &directory;
        match source.tool(&directory)? {
            Tool::Kustomize => {
                reached.insert(located.path.clone());
                let variables = source.variables(application);
                let draft = kustomize::amend(&directory, source.options("kustomize")?, variables, reads)?;
                Ok(self.build(checkout, &draft, reached))
            }
            Tool::Directory => {
                let mut files = directory::select(&directory, source.options("directory")?)?;
                files.retain(|file| self.files.contains(file));
                reached.extend(files.iter().cloned());
                Ok(read_objects(checkout, &files))
            }
            Tool::Helm => {
                reached.insert(located.path.clone());
                Ok(Vec::new())
            }
            // It will be skipped, so the Applications in it are better seen from a root of their own.
            Tool::Plugin => Ok(Vec::new()),
        }
    }

    fn build(&self, checkout: &Checkout, draft: &Draft, reached: &mut Reached) -> Vec<Node> {
        let read = Dependencies::of_draft(&checkout.engine, draft);
        let files = read.iter().filter_map(Dependency::path).filter(|file| self.files.contains(*file));
        let files: Vec<PathBuf> = files.map(PathBuf::from).collect();
        if files.is_empty() {
            return Vec::new();
        }
        reached.extend(files.iter().cloned());
        match checkout.engine.build_draft(draft) {
            Ok(build) => build.objects().iter().map(|object| object.node().clone()).collect(),
            // It may need a chart or a remote base. The files as they are written are the next best thing.
            Err(_) => read_objects(checkout, &files),
        }
    }
}

fn read_objects(checkout: &Checkout, files: &[PathBuf]) -> Vec<Node> {
    let documents = files.iter().filter_map(|file| directory::manifests(checkout, file, Span::NONE).ok());
    let outputs = documents.filter_map(|documents| Output::of_documents(documents).ok());
    outputs.flat_map(|output| output.objects).map(|(object, _)| object.node().clone()).collect()
}
