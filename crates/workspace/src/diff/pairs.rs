//! Finds the roots of both sides, and pairs them by directory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_core::Result;
use krustomize_kustomization::FILE_NAMES;

use crate::export::Export;
use crate::find::{candidates, nothing_found};
use crate::paths::display_name;
use crate::renderer::Renderer;
use crate::root::{Root, Tool};
use crate::sides::SearchPath;

/// A root that exists on at least one side. Both sides have the same name.
pub(super) struct Pair {
    /// As it is, or would be, on the new side.
    pub(super) root: Root,
    /// In the export.
    pub(super) old: Option<Root>,
    pub(super) new: Option<Root>,
}

/// Both sides of a change.
pub(super) struct Search<'a> {
    pub(super) old: &'a Renderer,
    pub(super) new: &'a Renderer,
    pub(super) export: &'a Export,
    pub(super) changed: &'a HashSet<PathBuf>,
}

impl Search<'_> {
    /// The roots that are found at or below `paths` on either side.
    pub(super) fn pairs(&self, paths: &[SearchPath]) -> Result<Vec<Pair>> {
        let (mut names, mut found_before, mut found_now) =
            (BTreeMap::new(), HashSet::default(), HashSet::default());
        for SearchPath { given, real } in paths {
            let (new, old) =
                (below(self.new, real, real)?, below(self.old, &self.export.copy_of(real), real)?);
            if new.is_empty() && old.is_empty() {
                return Err(nothing_found(self.new, given, ", on either side"));
            }
            for root in new.iter().chain(&old) {
                let rest = root.1.strip_prefix(real).unwrap_or(&root.1);
                names.entry(root.clone()).or_insert_with(|| display_name(&given.join(rest)));
            }
            found_before.extend(old);
            found_now.extend(new);
        }
        let pair = |(key, name): ((Tool, PathBuf), String)| {
            let root = Root::new(key.0, &key.1).named(name);
            match root.is_cluster() {
                true => self.pair(root, found_before.contains(&key), found_now.contains(&key)),
                false => self.kustomization(root, found_now.contains(&key)),
            }
        };
        Ok(names.into_iter().filter_map(pair).collect())
    }

    /// A kustomization that only gained or lost an overlay is on both sides, though it is top-level on one.
    pub(super) fn kustomization(&self, root: Root, is_found_now: bool) -> Option<Pair> {
        let directory = root.directory();
        let in_old = has_kustomization(self.old, &self.export.copy_of(directory));
        let in_new = has_kustomization(self.new, directory);
        // Building it will say that its file has a wrong name.
        let is_misnamed = !in_new && is_found_now;
        // A sparse checkout lacks directories that nobody has removed, and what git ignores is no part of the change.
        let is_touched = kustomization_files(directory)
            .any(|file| file.ancestors().any(|above| self.changed.contains(above)));
        if !(is_misnamed || is_touched || (in_old && in_new)) {
            return None;
        }
        self.pair(root, in_old, in_new || is_misnamed)
    }

    fn pair(&self, root: Root, in_old: bool, in_new: bool) -> Option<Pair> {
        let old =
            in_old.then(|| Root::new(root.tool(), self.export.copy_of(root.directory())).named(root.name()));
        (in_old || in_new).then(|| Pair { old, new: in_new.then(|| root.clone()), root })
    }
}

/// The roots at or below `directory`, which may be missing, with their paths moved to start with `shown`.
fn below(renderer: &Renderer, directory: &Path, shown: &Path) -> Result<Vec<(Tool, PathBuf)>> {
    if !directory.is_dir() {
        return Ok(Vec::new());
    }
    let moved = |root: Root| {
        Some((root.tool(), shown.iter().chain(root.directory().strip_prefix(directory).ok()?).collect()))
    };
    Ok(candidates(renderer, directory)?.into_iter().filter_map(moved).collect())
}

fn kustomization_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.iter().map(move |name| directory.join(name))
}

fn has_kustomization(renderer: &Renderer, directory: &Path) -> bool {
    kustomization_files(directory).any(|file| renderer.engine().files().kind(&file).is_ok())
}
