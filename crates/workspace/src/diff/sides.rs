//! Renders pairs of roots on both sides: in a commit's export, and in the working tree.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use krustomize_build::Disk;
use krustomize_core::Result;
use krustomize_deps::{Dependencies, Dependency, DependencyKind};

use super::compare::Diff;
use super::export::Export;
use super::pairs::{Pair, Search};
use crate::paths::resolve;
use crate::renderer::{Masking, Renderer};
use crate::rendering::Rendering;
use crate::root::Root;
use crate::settings::Settings;
use crate::workspace::Workspace;

pub(super) struct Sides<'e> {
    old: Renderer,
    new: Renderer,
    export: &'e Export,
    changed: HashSet<PathBuf>,
    old_settings: Settings,
    masking: Masking,
}

impl<'e> Sides<'e> {
    pub(super) fn new(
        workspace: &Workspace,
        export: &'e Export,
        here: &Path,
        changed: HashSet<PathBuf>,
        masking: Masking,
    ) -> Self {
        let mut settings = workspace.settings().clone();
        // Both sides take these from the working tree.
        for path in &mut settings.options.crds {
            *path = here.join(&path);
        }
        let new = Renderer::new(workspace.files().clone(), &settings).with_masking(masking.clone());

        let flux = &mut settings.flux;
        let sources = flux.local_sources.iter_mut().map(|(_, directory)| directory);
        for path in sources.chain(&mut flux.variable_files).chain(&mut flux.source_root) {
            // What the commit does not hold counts as unchanged.
            let real = resolve(&Disk, &here.join(&path));
            let copy = export.copy_of(&real);
            *path = if copy.exists() { copy } else { real };
        }
        let old = Renderer::new(export.files(), &settings).with_masking(masking.clone());
        Self { old, new, export, changed, old_settings: settings, masking }
    }

    pub(super) fn search(&self) -> Search<'_> {
        Search { old: &self.old, new: &self.new, export: self.export, changed: &self.changed }
    }

    pub(super) fn into_renderers(self) -> Vec<Renderer> {
        vec![self.old, self.new]
    }

    /// Drops the kustomizations that read no changed file. They read the same files before, so one side's answer is
    /// enough. A cluster has to be rendered to tell, so it stays.
    pub(super) fn retain_reached(&self, pairs: &mut Vec<Pair>, diff: &mut Diff) {
        let present = pairs.iter().flat_map(|pair| &pair.new).filter(|root| !root.is_cluster());
        let directories: Vec<&Path> = present.map(Root::directory).collect();
        if directories.is_empty() {
            return;
        }
        let dependencies = Dependencies::of(self.new.engine(), &directories);
        self.note_uncompared(&dependencies, diff);
        let affected = dependencies.affected(&self.changed);
        let affected: HashSet<PathBuf> = affected.into_iter().map(|at| directories[at].to_owned()).collect();
        pairs.retain(|pair| match (&pair.old, &pair.new) {
            (Some(_), Some(new)) => new.is_cluster() || affected.contains(new.directory()),
            _ => true,
        });
    }

    pub(super) fn compare(&mut self, pairs: &[Pair], diff: &mut Diff) -> Result<()> {
        let old_roots = || pairs.iter().flat_map(|pair| &pair.old);
        let new = Batch::new(&self.new, pairs.iter().flat_map(|pair| &pair.new));

        let read = new.dependencies();
        self.note_uncompared(&read, diff);
        // The old side needs the files that no commit holds: those that the new side reads, and those that it misses.
        self.copy_untracked(read.all().into_iter().filter_map(Dependency::path))?;
        let mut old = Batch::new(&self.old, old_roots());
        let missing: Vec<PathBuf> = (old.dependencies().all().into_iter())
            .filter(|file| file.kind() == DependencyKind::Missing)
            .filter_map(|file| self.export.original_of(file.path()?))
            .collect();
        if self.copy_untracked(missing.iter().map(PathBuf::as_path))? {
            old = Batch::new(&self.old, old_roots());
        }

        let mut shown = Vec::new();
        for pair in pairs {
            let Some(root) = pair.new.as_ref().or(pair.old.as_ref()) else { continue };
            let before = pair.old.as_ref().map(|root| old.rendering(root));
            let after = pair.new.as_ref().map(|root| new.rendering(root));
            diff.compare_root(root, before, after);
            // Beside a broken cluster, every warning would seem new.
            if let Some(Ok(after)) = after
                && !(root.is_cluster() && matches!(before, Some(Err(_))))
            {
                shown.push(after);
            }
        }
        diff.add_new_warnings(old.renderings().values().flatten(), shown);
        Ok(())
    }

    /// Notes the files that have no old version to compare with. CRDs that the settings name are no part of a target.
    fn note_uncompared(&self, dependencies: &Dependencies, diff: &mut Diff) {
        let crds = &self.old_settings.options.crds;
        for file in dependencies.all() {
            if let Some(path) = file.path()
                && self.export.is_unknown_to_git(path, &self.changed)
                && !crds.iter().any(|given| path.starts_with(given))
            {
                diff.uncompared.insert(file.name().to_owned());
            }
        }
    }

    /// Says whether any file was copied to the old side.
    fn copy_untracked<'p>(&mut self, files: impl Iterator<Item = &'p Path>) -> Result<bool> {
        let copied = self.export.copy_untracked(files, &self.changed)?;
        if copied {
            // A renderer remembers what it has read.
            self.old =
                Renderer::new(self.export.files(), &self.old_settings).with_masking(self.masking.clone());
        }
        Ok(copied)
    }
}

/// Some roots of one side. They are rendered together, once the first of them is needed.
struct Batch {
    renderer: Renderer,
    roots: Vec<Root>,
    renderings: OnceCell<HashMap<Root, Result<Rendering>>>,
}

impl Batch {
    fn new<'r>(renderer: &Renderer, roots: impl Iterator<Item = &'r Root>) -> Self {
        Self { renderer: renderer.clone(), roots: roots.cloned().collect(), renderings: OnceCell::new() }
    }

    fn renderings(&self) -> &HashMap<Root, Result<Rendering>> {
        self.renderings.get_or_init(|| {
            self.renderer
                .render_each(&self.roots, |root, result| (root.clone(), result))
                .into_iter()
                .collect()
        })
    }

    /// `root` is one of the batch.
    fn rendering(&self, root: &Root) -> &Result<Rendering> {
        &self.renderings()[root]
    }

    fn dependencies(&self) -> Dependencies<'_> {
        self.renderer.dependencies(&self.roots, |root| self.rendering(root))
    }
}
