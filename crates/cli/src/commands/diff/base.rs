//! `diff --base`: finds the kustomizations that a change reaches, and builds each on both sides.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::Diagnostic;
use krustomize_deps::{Dependencies, Dependency, DependencyKind, find_top_level};
use krustomize_diff::Comparison;
use krustomize_kustomization::FILE_NAMES;

use super::export::Export;
use super::git::Repository;
use super::{Compared, DiffArgs, Side, nodes};
use crate::error::{Error, Result};

/// A directory that has a kustomization on at least one side.
struct Target {
    /// As the user would write it.
    name: String,
    /// In the export.
    old: Option<PathBuf>,
    /// In the working tree.
    new: Option<PathBuf>,
}

pub(super) fn compare(args: &DiffArgs, reference: &str) -> Result<Vec<Compared>> {
    let here = Path::new(".").canonicalize();
    let here = here.map_err(|error| Error::Message(format!("cannot find the current directory: {error}")))?;
    let default = [PathBuf::from(".")];
    let given = if args.paths.is_empty() { &default[..] } else { &args.paths };
    let roots: Vec<(&Path, PathBuf)> =
        given.iter().map(|path| (path.as_path(), resolved(&here, path))).collect();

    let repository = Repository::around(roots[0].1.ancestors().find(|path| path.is_dir()).unwrap_or(&here))?;
    if let Some((outside, _)) = roots.iter().find(|(_, root)| !root.starts_with(&repository.root)) {
        return Err(Error::Message(format!("`{}` is not in the same repository", outside.display())));
    }
    let commit = repository.resolve(reference)?;
    let commit = if args.merge_base { repository.merge_base(&commit)? } else { commit };
    let changed: HashSet<PathBuf> = repository.changed_since(&commit)?.into_iter().collect();
    let export = Export::new(&repository, &commit, &here)?;

    let mut options = args.flags.options();
    options.crds.iter_mut().for_each(|path| *path = here.join(&path));
    let old_engine = || args.flags.engine_over(export.files(), options.clone());
    if args.flux.is_on {
        // A source's root is inferred from where `.git` is, so both sides need one.
        let marker = export.copy_of(&repository.root).join(".git");
        std::fs::create_dir_all(&marker).map_err(Error::writing(&marker))?;
        let engines = (old_engine, args.flags.engine(options.clone()));
        return super::flux::since(args, engines, (&export, reference, &changed), &here, &roots);
    }
    let mut sides =
        Sides { old: old_engine(), new: args.flags.engine(options.clone()), export: &export, changed };

    let mut targets = sides.targets(&roots)?;
    if !args.all {
        targets = sides.reached(targets);
    }
    if sides.borrow_untracked(&targets)? {
        sides.old = old_engine();
    }
    let compared = sides.build(&targets, args, reference);
    // The process is about to end, so freeing every node would only waste time.
    std::mem::forget(sides);
    Ok(compared)
}

/// `path` made absolute, with links resolved as far as it exists.
pub(super) fn resolved(here: &Path, path: &Path) -> PathBuf {
    let whole = here.join(path);
    let found = whole
        .ancestors()
        .find_map(|above| Some((above.canonicalize().ok()?, whole.strip_prefix(above).ok()?)));
    found.map_or(whole.clone(), |(real, rest)| real.components().chain(rest.components()).collect())
}

fn kustomization_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.iter().map(move |name| directory.join(name))
}

fn with_kustomization(directory: PathBuf) -> Option<PathBuf> {
    let has_one = kustomization_files(&directory).any(|file| file.symlink_metadata().is_ok());
    has_one.then_some(directory)
}

struct Sides<'a> {
    old: Engine,
    new: Engine,
    export: &'a Export,
    changed: HashSet<PathBuf>,
}

impl Sides<'_> {
    /// The kustomizations that are top-level on either side. One that only gained or lost an overlay is on both.
    fn targets(&self, roots: &[(&Path, PathBuf)]) -> Result<Vec<Target>> {
        let (mut names, mut all_tops) = (BTreeMap::new(), HashSet::new());
        for (given, root) in roots {
            let mut found = Vec::new();
            for (engine, root) in [(&self.new, root), (&self.old, &self.export.copy_of(root))] {
                let tops = if root.is_dir() { find_top_level(&engine, root)? } else { Vec::new() };
                found.extend(tops.iter().filter_map(|top| Some(top.strip_prefix(root).ok()?.to_owned())));
                all_tops.extend(tops);
            }
            if found.is_empty() {
                let message =
                    format!("there is no kustomization in or below `{}`, on either side", given.display());
                return Err(Error::Message(message));
            }
            for rest in found {
                let name: PathBuf =
                    given.join(&rest).components().filter(|part| *part != Component::CurDir).collect();
                let name =
                    if name == *"" { ".".into() } else { krustomize_core::text::path_to_string(&name) };
                names.entry(root.iter().chain(&rest).collect::<PathBuf>()).or_insert(name);
            }
        }
        let target = |(path, name): (PathBuf, String)| {
            // A sparse checkout lacks directories that nobody has removed.
            let is_touched = kustomization_files(&path)
                .any(|file| file.ancestors().any(|above| self.changed.contains(above)));
            let (old, new) =
                (with_kustomization(self.export.copy_of(&path)), with_kustomization(path.clone()));
            if new.is_none() && all_tops.contains(&path) {
                // Its file has a wrong name, which the build will say.
                return Some(Target { name, old, new: Some(path) });
            }
            // One that git ignores is no part of the change.
            (is_touched || (old.is_some() && new.is_some())).then_some(Target { name, old, new })
        };
        Ok(names.into_iter().filter_map(target).collect())
    }

    /// A build that now reads no changed file read the same files before, so one side's answer is enough.
    fn reached(&self, targets: Vec<Target>) -> Vec<Target> {
        let present: Vec<&PathBuf> = targets.iter().flat_map(|target| &target.new).collect();
        let affected = Dependencies::of(&self.new, &present).affected(&self.changed);
        let affected: HashSet<PathBuf> = affected.into_iter().map(|at| present[at].clone()).collect();
        let is_reached = |target: &Target| {
            target.old.is_none() || target.new.as_ref().is_none_or(|new| affected.contains(new))
        };
        targets.into_iter().filter(is_reached).collect()
    }

    /// Gives the old side the files that it needs and that no commit holds. Says whether there were any.
    fn borrow_untracked(&self, targets: &[Target]) -> Result<bool> {
        let read = Dependencies::of(&self.new, targets.iter().flat_map(|target| &target.new));
        let mut any =
            self.export.borrow(read.all().into_iter().filter_map(Dependency::path), &self.changed)?;
        let needed = Dependencies::of(&self.old, targets.iter().flat_map(|target| &target.old));
        let missing = needed.all().into_iter().filter(|needed| needed.kind() == DependencyKind::Missing);
        any |= self
            .export
            .borrow(missing.filter_map(|file| self.export.original_of(file.path()?)), &self.changed)?;
        Ok(any)
    }

    fn build(&self, targets: &[Target], args: &DiffArgs, reference: &str) -> Vec<Compared> {
        let old = build_side(&self.old, targets.iter().map(|target| target.old.as_ref()));
        let new = build_side(&self.new, targets.iter().map(|target| target.new.as_ref()));
        let known = Known::new(old.iter().flat_map(|(_, warnings)| warnings));

        let mut compared = Vec::new();
        for (Target { name, .. }, ((old, _), (new, mut warnings))) in
            targets.iter().zip(old.into_iter().zip(new))
        {
            warnings.retain(|warning| known.lacks(warning));
            let (comparison, error) = match (old, new) {
                (Ok(old), Ok(new)) => {
                    (Comparison::new(name, old.as_deref(), new.as_deref(), args.settings()), None)
                }
                (_, Err(error)) => (Comparison::failed(name, error.to_string()), Some(error)),
                (Err(error), _) => (
                    Comparison::failed(name, format!("at {reference}: {error}")),
                    Some(error.with_note(format!("this is how the files were at `{reference}`"))),
                ),
            };
            compared.push(Compared { comparison, error, warnings });
        }
        compared
    }
}

/// The old side's warnings, which would bury those that the change brings.
pub(super) struct Known(HashSet<(String, Option<String>)>);

impl Known {
    pub(super) fn new<'d>(warnings: impl IntoIterator<Item = &'d Diagnostic>) -> Self {
        Self(warnings.into_iter().map(Self::key).collect())
    }

    pub(super) fn lacks(&self, warning: &Diagnostic) -> bool {
        !self.0.contains(&Self::key(warning))
    }

    /// Lines shift, so a warning is known by its file.
    fn key(warning: &Diagnostic) -> (String, Option<String>) {
        (warning.message().to_owned(), warning.place().map(|place| place.path))
    }
}

/// The objects and warnings of each directory, in order.
fn build_side<'p>(
    engine: &Engine,
    directories: impl Iterator<Item = Option<&'p PathBuf>> + Clone,
) -> Vec<(Side, Vec<Diagnostic>)> {
    let present: Vec<&PathBuf> = directories.clone().flatten().collect();
    let built = engine.build_each(&present, |_, build| match build {
        Ok(build) => (Ok(Some(nodes(&build))), build.diagnostics().to_vec()),
        Err(error) => (Err(error), Vec::new()),
    });
    let mut built = built.into_iter();
    directories
        .map(|directory| directory.and_then(|_| built.next()).unwrap_or((Ok(None), Vec::new())))
        .collect()
}
