//! Which kustomizations a tree has, which files their builds read, and which builds a change to a file reaches.
//!
//! This reads what the kustomizations say instead of watching a build. So it does not stop at a
//! build's first error, owes nothing to what an engine has cached, and need not build to answer.

mod discover;
mod follow;
mod scan;
mod unincluded;
mod versions;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use krustomize_build::{Draft, Engine, limits};
use krustomize_core::{Diagnostic, Place, with_stack};
use krustomize_kustomization::{FILE_NAMES, PathPattern, is_kustomization};
use krustomize_yaml::Span;

pub use discover::find_top_level;
pub use follow::{Visitor, follow};
use scan::Scan;

/// Something that a kustomization names.
#[derive(Clone, Debug)]
pub struct Dependency {
    /// Absolute, with links resolved as far as they lead.
    path: PathBuf,
    /// The path before links were resolved, if that is another.
    link: Option<PathBuf>,
    name: String,
    kind: DependencyKind,
    field: &'static str,
    place: Option<Place>,
    span: Span,
    /// The files of a [`DependencyKind::Directory`].
    files: Vec<Dependency>,
    /// It is a link to nowhere, so any deleted file may have been its target.
    dangling: bool,
    /// It is a kustomization file that runs a plugin, so a change to any file may matter.
    reads_anything: bool,
    /// For a [`DependencyKind::Group`], the paths at or below which any change matters.
    watched: Vec<PathBuf>,
    /// The patterns of the kustomization that it stands for, each with the directory that it starts from.
    patterns: Vec<(PathBuf, PathPattern)>,
}

/// What a [`Dependency`] turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum DependencyKind {
    /// A directory that is built: the top, a base, a component, or the configs of a step.
    Kustomization,
    /// A file.
    File,
    /// A directory that is read whole, such as a Helm chart.
    Directory,
    /// A URL. It is not fetched.
    Remote,
    /// A path at which there is nothing.
    Missing,
    /// What has a name but no path, such as a Flux Kustomization.
    Group,
}

impl Dependency {
    /// A name for `parts`. Any change at or below one of the absolute paths `watched` reaches it too.
    pub fn group(name: impl Into<String>, parts: Vec<Self>, watched: Vec<PathBuf>) -> Self {
        let (path, kind) = (PathBuf::new(), DependencyKind::Group);
        Self {
            path,
            link: None,
            name: name.into(),
            kind,
            field: "",
            place: None,
            span: Span::NONE,
            files: parts,
            dangling: false,
            reads_anything: false,
            watched,
            patterns: Vec::new(),
        }
    }

    /// Its absolute path with links resolved, unless it is remote or a group.
    pub fn path(&self) -> Option<&Path> {
        (!matches!(self.kind, DependencyKind::Remote | DependencyKind::Group)).then_some(&self.path)
    }

    /// Its path from the current directory, or its URL with any credentials masked.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is.
    pub fn kind(&self) -> DependencyKind {
        self.kind
    }

    /// The field that names it, such as `patches`. It is empty for a kustomization's own file, for
    /// the files of a directory, and for what the caller gave.
    pub fn field(&self) -> &str {
        self.field
    }

    /// The entry that names it.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// The members of a group.
    pub fn parts(&self) -> &[Self] {
        &self.files
    }

    fn is_touched_by(&self, changes: &Changes) -> bool {
        let touched = |path: &PathBuf| {
            // A directory above it may have been deleted, or be a link or a submodule that has moved.
            path.ancestors().any(|above| changes.paths.contains(above))
                || match self.kind {
                    DependencyKind::File => false,
                    DependencyKind::Kustomization => {
                        FILE_NAMES.iter().any(|name| changes.paths.contains(&path.join(name)))
                    }
                    _ => changes.any_below(path),
                }
        };
        (self.dangling && !changes.deleted.is_empty())
            || self.patterns.iter().any(|(start, pattern)| changes.may_have_deleted_match(start, pattern))
            || (self.reads_anything && !changes.paths.is_empty())
            || (self.kind != DependencyKind::Group && touched(&self.path))
            || self.link.iter().chain(&self.watched).any(touched)
            || self.files.iter().any(|file| file.is_touched_by(changes))
    }
}

#[derive(Default)]
struct Changes {
    paths: BTreeSet<PathBuf>,
    deleted: BTreeSet<PathBuf>,
}

impl Changes {
    /// A file that appears is among the matches, but one that has gone is named by nothing but the pattern.
    fn may_have_deleted_match(&self, start: &Path, pattern: &PathPattern) -> bool {
        let mut below =
            self.deleted.range(start.to_owned()..).map_while(|path| path.strip_prefix(start).ok());
        below.any(|path| {
            let progress = pattern.follow(path);
            let directory = path.parent().filter(|_| is_kustomization(path));
            pattern.is_match(&progress)
                || pattern.goes_on(&progress)
                || directory.is_some_and(|directory| pattern.is_match(&pattern.follow(directory)))
        })
    }

    fn any_below(&self, directory: &Path) -> bool {
        let mut from = self.paths.range(directory.to_owned()..);
        from.next().is_some_and(|path| path.starts_with(directory))
    }
}

/// What some kustomizations read, directly and through those that they include.
///
/// It is a graph: a base that is included many times is in it once, and broken trees have cycles.
pub struct Dependencies<'e> {
    engine: &'e Engine,
    roots: Vec<Dependency>,
    given: Vec<Dependency>,
    kustomizations: HashMap<PathBuf, Vec<Dependency>>,
    problems: Vec<Diagnostic>,
}

impl<'e> Dependencies<'e> {
    /// Finds what the builds of `directories` read, as far as their files say, even if they would fail.
    pub fn of(engine: &'e Engine, directories: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let (roots, mut problems) = Scan::arguments(engine, directories, DependencyKind::Kustomization);
        let (given, more) = Scan::arguments(engine, &engine.options().crds, DependencyKind::Directory);
        problems.extend(more);

        let mut kustomizations = HashMap::default();
        let mut seen = HashSet::default();
        let mut unseen = |found: &[Dependency]| -> Vec<PathBuf> {
            let built = found.iter().filter(|found| found.kind == DependencyKind::Kustomization);
            built.map(|found| found.path.clone()).filter(|path| seen.insert(path.clone())).collect()
        };
        let mut level = unseen(&roots);
        while !level.is_empty() {
            let scans = engine.loader().map(&level, |root| Scan::kustomization(engine, root));
            for (root, (found, more)) in std::mem::take(&mut level).into_iter().zip(scans) {
                level.extend(unseen(&found));
                problems.extend(more);
                kustomizations.insert(root, found);
            }
        }
        let mut found = Self { engine, roots, given, kustomizations, problems: Vec::new() };
        found.add_amended_charts();
        problems.extend(found.too_deep());
        found.problems = problems.into_iter().map(|problem| problem.placed(engine.sources())).collect();
        found
    }

    /// Every file and URL that the build of `draft` names, directly or not.
    pub fn of_draft(engine: &Engine, draft: &Draft) -> Vec<Dependency> {
        let file = with_stack(|| draft.parse(engine.loader()));
        let mut named = with_stack(|| Scan::draft(engine, draft, &file.kustomization));
        let included = named.iter().filter(|one| one.kind == DependencyKind::Kustomization);
        let below = Dependencies::of(engine, included.map(|one| &one.path));
        named.extend(below.amended_charts(&file.kustomization, || below.directories()));
        let mut seen = HashSet::default();
        let all = named.iter().chain(below.all()).filter(|one| one.kind != DependencyKind::Kustomization);
        let is_given = |one: &Dependency| below.given.iter().any(|given| std::ptr::eq(given, one));
        let mut all: Vec<_> = all.filter(|one| !is_given(one) && seen.insert(&one.name)).cloned().collect();
        // A draft need not have a file of its own, so any other stands for its patterns.
        if let Some(first) = all.first_mut() {
            first.patterns.extend(Scan::patterns(engine, draft.directory(), &file.kustomization));
        }
        all
    }

    /// Adds a [group](Dependency::group) to the roots. `problems` say why its files may be incomplete.
    pub fn add_group(&mut self, group: Dependency, problems: Vec<Diagnostic>) {
        self.roots.push(group);
        self.problems.extend(problems);
    }

    /// How many levels of kustomizations a build may have below its own. More are one of the
    /// [`problems`](Self::problems).
    pub const MAX_DEPTH: usize = limits::LAYERS;

    /// One for each directory that was asked about, in the same order.
    pub fn roots(&self) -> &[Dependency] {
        &self.roots
    }

    /// What every build reads because the options name it.
    pub fn given(&self) -> &[Dependency] {
        &self.given
    }

    /// A kustomization's own file and then what it names, or the files of a directory.
    pub fn below<'d>(&'d self, parent: &'d Dependency) -> &'d [Dependency] {
        let named =
            self.kustomizations.get(&parent.path).filter(|_| parent.kind == DependencyKind::Kustomization);
        named.unwrap_or(&parent.files)
    }

    /// Everything that any of the builds reads, depth first. What is named twice is given once.
    pub fn all(&self) -> Vec<&Dependency> {
        let mut stack: Vec<&Dependency> = self.roots.iter().chain(&self.given).rev().collect();
        let mut seen = HashSet::default();
        let mut all = Vec::new();
        while let Some(next) = stack.pop() {
            if seen.insert((&next.name, next.kind == DependencyKind::Kustomization)) {
                all.push(next);
                stack.extend(self.below(next).iter().rev());
            }
        }
        all
    }

    /// Why the answer may fall short: the files that are missing, or that name others and cannot be read.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.problems
    }

    /// The indexes of the [`roots`](Self::roots) whose builds a change to any of `changed` may alter.
    ///
    /// The paths may be new or deleted. A directory stands for everything in it.
    pub fn affected(&self, changed: impl IntoIterator<Item: AsRef<Path>>) -> Vec<usize> {
        let mut changes = Changes::default();
        for path in Scan::arguments(self.engine, changed, DependencyKind::Kustomization).0 {
            if path.kind == DependencyKind::Missing {
                changes.deleted.insert(path.path.clone());
            }
            changes.paths.extend(std::iter::once(path.path).chain(path.link));
        }
        let everything = self.given.iter().any(|given| given.is_touched_by(&changes));
        let reached = self.reached_by(&changes);
        let is_affected = |root: &Dependency| {
            everything || reached.contains(root.path.as_path()) || root.is_touched_by(&changes)
        };
        (0..self.roots.len()).filter(|&at| is_affected(&self.roots[at])).collect()
    }

    /// Drops the roots that are not [`affected`](Self::affected). The problems stay.
    pub fn retain_affected(&mut self, changed: impl IntoIterator<Item: AsRef<Path>>) {
        self.roots = self.affected(changed).into_iter().map(|at| self.roots[at].clone()).collect();
    }

    /// The error for the first entry, depth first, that leads past [`Self::MAX_DEPTH`].
    fn too_deep(&self) -> Option<Diagnostic> {
        let mut stack: Vec<(&Dependency, usize)> = self.roots.iter().rev().map(|root| (root, 0)).collect();
        let mut seen = HashSet::default();
        while let Some((next, depth)) = stack.pop() {
            if next.kind != DependencyKind::Kustomization {
                continue;
            }
            if depth > Self::MAX_DEPTH {
                let message = format!("kustomizations include each other more than {} deep", Self::MAX_DEPTH);
                return Some(Diagnostic::error(next.span, message));
            }
            if seen.insert(&next.path) {
                stack.extend(self.below(next).iter().rev().map(|child| (child, depth + 1)));
            }
        }
        None
    }

    /// The kustomizations that name a changed file, and all that include those.
    fn reached_by(&self, changes: &Changes) -> HashSet<&Path> {
        let mut parents: HashMap<&Path, Vec<&Path>> = HashMap::default();
        let mut stack = Vec::new();
        for (directory, named) in &self.kustomizations {
            for child in named.iter().filter(|child| child.kind == DependencyKind::Kustomization) {
                parents.entry(&child.path).or_default().push(directory);
            }
            if named.iter().any(|child| child.is_touched_by(changes)) {
                stack.push(directory.as_path());
            }
        }
        let mut reached = HashSet::default();
        while let Some(next) = stack.pop() {
            if reached.insert(next) {
                stack.extend(parents.get(next).into_iter().flatten());
            }
        }
        reached
    }
}
