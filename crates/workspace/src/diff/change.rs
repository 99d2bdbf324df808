//! Accounts for one change: in the clusters, in the other kustomizations, and in the files that none of those reads.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use krustomize_build::Engine;
use krustomize_core::path::relative;
use krustomize_core::{Diagnostic, Result};
use krustomize_deps::{Dependencies, Dependency, DependencyKind};
use krustomize_diff::Comparison;

use super::compare::{Reached, compare_root, finish_changed};
use super::included::{Included, included};
use super::pairs::{Pair, Search};
use super::result::{Diff, OldSide};
use super::side::{Side, View};
use super::unread::is_manifest;
use crate::config::FILE_NAME;
use crate::export::Export;
use crate::files::Overlay;
use crate::find::{Deployed, Found};
use crate::paths::display_name;
use crate::renderer::Masking;
use crate::rendering::Rendering;
use crate::root::{Root, Tool};
use crate::settings::Settings;
use crate::sides::SearchPath;

type Renderings = HashMap<Root, Result<Rendering>>;

/// Both sides of a change. Paths are those of the new side, unless they lie in the export.
pub(super) struct Change<'e> {
    old: Side,
    new: Side,
    export: &'e Export,
    changed: HashSet<PathBuf>,
    /// What the targets so far read on either side.
    read: Deployed,
}

impl<'e> Change<'e> {
    pub(super) fn new(
        (old_files, old_settings): (Overlay, Settings),
        (new_files, new_settings): (Overlay, Settings),
        masking: Masking,
        export: &'e Export,
        changed: HashSet<PathBuf>,
    ) -> Self {
        let old = Side::new(old_files, &old_settings, masking.clone());
        Self {
            old,
            new: Side::new(new_files, &new_settings, masking),
            export,
            changed,
            read: Deployed::default(),
        }
    }

    /// Compares the roots at or below `paths`. With `all`, also those that name no changed file.
    pub(super) fn compare(mut self, paths: &[SearchPath], all: bool, diff: &mut Diff) -> Result<()> {
        // New settings may change any target.
        let all = all || self.changed.iter().any(|file| file.ends_with(FILE_NAME) && self.differs(file));
        let (clusters, mut plain): (Vec<Pair>, Vec<Pair>) =
            self.search().pairs(paths)?.into_iter().partition(|pair| pair.root.is_cluster());
        for pair in &clusters {
            self.compare_cluster(pair, all, diff)?;
        }
        plain.retain(|pair| !self.read.covers(&self.new.renderer, pair.root.directory()));
        diff.found = Found(clusters.iter().chain(&plain).map(|pair| pair.root.clone()).collect());
        self.compare_kustomizations(plain, paths, all, diff)?;
        diff.unread = self.unread(paths);
        diff.renderers = vec![self.old.renderer, self.new.renderer];
        Ok(())
    }

    fn search(&self) -> Search<'_> {
        Search {
            old: &self.old.renderer,
            new: &self.new.renderer,
            export: self.export,
            changed: &self.changed,
        }
    }

    fn compare_cluster(&mut self, pair: &Pair, all: bool, diff: &mut Diff) -> Result<()> {
        let plan = |side: &Side, root: &Option<Root>| {
            let rendering = root.as_ref().map(|root| (root, side.renderer.plan(root)));
            let groups =
                rendering.iter().map(|(root, rendering)| side.renderer.files_of(root, rendering)).collect();
            (rendering.map(|(_, rendering)| rendering), groups)
        };
        let ((mut old, old_groups), (mut new, new_groups)): ((_, Vec<_>), (_, Vec<_>)) =
            rayon::join(|| plan(&self.old, &pair.old), || plan(&self.new, &pair.new));
        let renderers = [self.old.renderer.clone(), self.new.renderer.clone()];
        let mut old_files = listing(renderers[0].engine(), old_groups);
        let new_files = listing(renderers[1].engine(), new_groups);
        if self.share_untracked(&old_files, &new_files, diff)? {
            let groups;
            (old, groups) = plan(&self.old, &pair.old);
            old_files = listing(renderers[0].engine(), groups);
        }
        self.note_read(&old_files, &new_files);

        let mut reached = Reached::All;
        if !all {
            let names = new_files
                .affected(&self.changed)
                .into_iter()
                .map(|at| new_files.roots()[at].name().to_owned());
            reached = Reached::Named(names.collect());
        }
        let [before, after] = [(&self.old, &pair.old, &mut old), (&self.new, &pair.new, &mut new)]
            .map(|(side, root, rendering)| Some((side, root.as_ref()?, rendering.as_mut()?.as_mut().ok()?)));
        finish_changed([before, after], all);
        let (before, after) =
            (view(&self.old, &pair.old, old.as_ref()), view(&self.new, &pair.new, new.as_ref()));
        compare_root(diff, pair.root.name(), before, after, &reached);
        // Beside a broken cluster, every warning would seem new.
        if !matches!(old, Some(Err(_))) {
            diff.add_new_warnings(old.iter().flatten(), new.iter().flatten());
        }
        Ok(())
    }

    fn compare_kustomizations(
        &mut self,
        mut pairs: Vec<Pair>,
        paths: &[SearchPath],
        all: bool,
        diff: &mut Diff,
    ) -> Result<()> {
        let renderers = [self.old.renderer.clone(), self.new.renderer.clone()];
        let present: Vec<PathBuf> =
            pairs.iter().flat_map(|pair| &pair.new).map(|root| root.directory().to_owned()).collect();
        let mut new_files = Dependencies::of(renderers[1].engine(), &present);
        self.note_uncompared(&new_files, diff);
        self.read.0.extend(new_files.all().into_iter().filter_map(Dependency::path).map(Path::to_owned));
        if !all {
            // The others read the same files before, so one side's answer is enough.
            new_files.retain_affected(&self.changed);
            let affected: HashSet<&Path> = new_files.roots().iter().filter_map(Dependency::path).collect();
            pairs.retain(|pair| {
                pair.old.is_none() || pair.new.as_ref().is_none_or(|new| affected.contains(new.directory()))
            });
        }
        let old_files = Dependencies::of(
            renderers[0].engine(),
            pairs.iter().flat_map(|pair| &pair.old).map(Root::directory),
        );
        self.share_untracked(&old_files, &new_files, diff)?;
        self.note_read(&old_files, &new_files);

        let start = diff.comparisons.len();
        let (old, new) = self.compare_plain(&pairs, diff);
        diff.add_new_warnings(
            old.values().flatten(),
            pairs.iter().filter_map(|pair| new.get(pair.new.as_ref()?)?.as_ref().ok()),
        );
        let directories: HashMap<&str, &Path> =
            pairs.iter().map(|pair| (pair.root.name(), pair.root.directory())).collect();
        let compared = diff.comparisons.iter().enumerate().skip(start);
        let shown = compared
            .filter_map(|(at, one)| Some((directories.get(one.name())?.to_path_buf(), vec![at])))
            .collect();
        self.compare_included(included(renderers[1].engine(), &new_files), shown, paths, diff);
        Ok(())
    }

    fn compare_plain(&self, pairs: &[Pair], diff: &mut Diff) -> (Renderings, Renderings) {
        let old = self.old.plan(pairs.iter().flat_map(|pair| &pair.old));
        let new = self.new.plan(pairs.iter().flat_map(|pair| &pair.new));
        for pair in pairs {
            let before = view(&self.old, &pair.old, pair.old.as_ref().and_then(|root| old.get(root)));
            let after = view(&self.new, &pair.new, pair.new.as_ref().and_then(|root| new.get(root)));
            compare_root(diff, pair.root.name(), before, after, &Reached::All);
        }
        (old, new)
    }

    /// Adds each included kustomization whose change those above it do not show. `shown` has, for each directory,
    /// the comparisons that tell its change. One that does not build alone is only a part of the others.
    fn compare_included(
        &self,
        included: Vec<Included>,
        mut shown: HashMap<PathBuf, Vec<usize>>,
        paths: &[SearchPath],
        diff: &mut Diff,
    ) {
        let directories: Vec<&Path> = included.iter().map(|one| one.directory.as_path()).collect();
        let affected = Dependencies::of(self.new.renderer.engine(), &directories).affected(&self.changed);
        let pair = |directory: &Path| {
            let within = paths.iter().find(|path| directory.starts_with(&path.real))?;
            let name = display_name(&within.given.join(relative(&within.real, directory)));
            let pair =
                self.search().kustomization(Root::new(Tool::Kustomize, directory).named(name), false)?;
            (pair.old.is_some() && !self.new.renderer.checkout().config.excludes(directory)).then_some(pair)
        };
        let pairs: Vec<Pair> = affected
            .iter()
            .map(|&at| directories[at])
            .filter(|path| !shown.contains_key(*path))
            .filter_map(pair)
            .collect();
        let mut apart = Diff::new(diff.settings, OldSide::Directory(PathBuf::new()));
        self.compare_plain(&pairs, &mut apart);
        let by_name: HashMap<&str, &Path> =
            pairs.iter().map(|pair| (pair.root.name(), pair.root.directory())).collect();
        let mut own: HashMap<&Path, Comparison> =
            apart.comparisons.into_iter().filter_map(|one| Some((*by_name.get(one.name())?, one))).collect();

        for Included { directory, parents } in affected.iter().map(|&at| &included[at]) {
            let mut above: Vec<usize> =
                parents.iter().filter_map(|parent| shown.get(parent)).flatten().copied().collect();
            above.sort_unstable();
            above.dedup();
            let others: Vec<&Comparison> = above.iter().map(|&at| &diff.comparisons[at]).collect();
            // Where nothing above it could be compared, the report already has a failure to show.
            if let Some(own) = own.remove(directory.as_path()).filter(|own| own.is_change())
                && !others.is_empty()
                && !own.is_shown_by(&others)
            {
                above.push(diff.comparisons.len());
                diff.comparisons.push(own);
            }
            shown.entry(directory.clone()).or_default().extend(above);
        }
    }

    /// Gives the old side the files that no commit holds: those that the new side reads, and those that it misses.
    /// Says whether there were any.
    fn share_untracked(&mut self, old: &Dependencies, new: &Dependencies, diff: &mut Diff) -> Result<bool> {
        self.note_uncompared(new, diff);
        let missing = old.all().into_iter().filter(|file| file.kind() == DependencyKind::Missing);
        let missing: Vec<PathBuf> =
            missing.filter_map(|file| self.export.original_of(file.path()?)).collect();
        let wanted =
            new.all().into_iter().filter_map(Dependency::path).chain(missing.iter().map(PathBuf::as_path));
        let copied = self.export.copy_untracked(wanted, &self.changed)?;
        if copied {
            self.old.reload();
        }
        Ok(copied)
    }

    /// Notes the files that have no old version to compare with. CRDs that the settings name are no part of a target.
    fn note_uncompared(&self, dependencies: &Dependencies, diff: &mut Diff) {
        let crds = &self.new.renderer.settings().options.crds;
        for file in dependencies.all() {
            if let Some(path) = file.path()
                && self.export.is_unknown_to_git(path, &self.changed)
                && !crds.iter().any(|given| path.starts_with(given))
            {
                diff.uncompared.insert(file.name().to_owned());
            }
        }
    }

    fn note_read(&mut self, old: &Dependencies, new: &Dependencies) {
        let before = old.all().into_iter().filter_map(|file| self.export.original_of(file.path()?));
        self.read
            .0
            .extend(new.all().into_iter().filter_map(|file| Some(file.path()?.to_owned())).chain(before));
    }

    /// The changed manifests at or below `paths` that no target reads.
    fn unread(&self, paths: &[SearchPath]) -> Vec<String> {
        let (old, new) = (self.old.renderer.engine(), self.new.renderer.engine());
        let is_in_view = |file: &Path| {
            let rest = paths.iter().find_map(|path| file.strip_prefix(&path.real).ok());
            // Hidden directories hold the settings of other tools.
            let is_hidden = |rest: &Path| rest.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
            // A change must not be able to hide its own files.
            let is_excluded = self.new.renderer.checkout().config.excludes(file)
                && self.old.renderer.checkout().config.excludes(&self.export.copy_of(file));
            file.ends_with(FILE_NAME) || (rest.is_some_and(|rest| !is_hidden(rest)) && !is_excluded)
        };
        let is_unread = |file: &&PathBuf| {
            let copy = self.export.copy_of(file);
            !self.read.0.contains(*file)
                && !self.read.0.contains(&self.new.renderer.real(file))
                && is_in_view(file)
                && ((file.is_file() && is_manifest(new, file)) || (copy.is_file() && is_manifest(old, &copy)))
                && self.differs(file)
        };
        let mut unread: Vec<String> =
            self.changed.iter().filter(is_unread).map(|file| new.display(file)).collect();
        unread.sort();
        unread
    }

    /// Git also names a file that has only been touched.
    fn differs(&self, file: &Path) -> bool {
        let content = |side: &Side, path: &Path| {
            let loader = side.renderer.engine().loader();
            loader.locate_argument(path).and_then(|file| loader.bytes(&file)).ok()
        };
        content(&self.old, &self.export.copy_of(file)) != content(&self.new, file)
    }
}

/// The files of a cluster, with a root for each of its targets. One that did not render is its own only root.
fn listing(engine: &Engine, clusters: Vec<Dependency>) -> Dependencies<'_> {
    let mut dependencies = Dependencies::of(engine, [""; 0]);
    for cluster in clusters {
        let targets = if cluster.parts().is_empty() { vec![cluster] } else { cluster.parts().to_vec() };
        for target in targets {
            dependencies.add_group(target, Vec::new());
        }
    }
    dependencies
}

fn view<'a>(
    side: &'a Side,
    root: &'a Option<Root>,
    rendering: Option<&'a Result<Rendering>>,
) -> Option<Result<View<'a>, &'a Diagnostic>> {
    let root = root.as_ref()?;
    Some(rendering?.as_ref().map(|rendering| View { side, root, rendering }))
}
