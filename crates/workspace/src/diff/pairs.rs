//! Finds the roots of a commit and of the working tree, and pairs them by directory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::FILE_NAMES;

use super::export::Export;
use crate::paths::display_name;
use crate::renderer::Renderer;
use crate::root::{Root, Tool};

/// A root that exists on at least one side. Both sides have the same name.
pub(super) struct Pair {
    /// In the export.
    pub(super) old: Option<Root>,
    /// In the working tree.
    pub(super) new: Option<Root>,
}

/// A directory to look for roots in.
pub(super) struct SearchPath<'p> {
    pub(super) given: &'p Path,
    /// Absolute, with its links resolved.
    pub(super) real: PathBuf,
}

/// Both sides of a change.
pub(super) struct Search<'a> {
    pub(super) old: &'a Renderer,
    pub(super) new: &'a Renderer,
    pub(super) export: &'a Export,
    pub(super) changed: &'a HashSet<PathBuf>,
}

impl Search<'_> {
    /// The pairs at or below `paths`, in the batches in which they are to be compared.
    ///
    /// Kustomizations share their bases, so they make one batch. Each cluster is large enough to be one.
    pub(super) fn batches(&self, paths: &[SearchPath]) -> Result<Vec<Vec<Pair>>> {
        if self.new.tool() == Tool::Kustomize {
            return Ok(vec![self.kustomizations(paths)?]);
        }
        let mut batches = Vec::new();
        for path in paths {
            batches.extend(self.clusters(path)?.into_iter().map(|pair| vec![pair]));
        }
        Ok(batches)
    }

    /// The kustomizations that are top-level on either side. One that only gained or lost an overlay is on both.
    fn kustomizations(&self, paths: &[SearchPath]) -> Result<Vec<Pair>> {
        let (mut names, mut found_now) = (BTreeMap::new(), HashSet::default());
        for SearchPath { given, real } in paths {
            let (new, old) = (below(self.new, real)?, below(self.old, &self.export.copy_of(real))?);
            if new.is_empty() && old.is_empty() {
                let message =
                    format!("there is no kustomization in or below `{}`, on either side", given.display());
                return Err(Diagnostic::unplaced(message));
            }
            let whole = |rest: &PathBuf| real.iter().chain(rest).collect::<PathBuf>();
            found_now.extend(new.iter().map(whole));
            for rest in new.iter().chain(&old) {
                names.entry(whole(rest)).or_insert_with(|| display_name(&given.join(rest)));
            }
        }

        let mut pairs = Vec::new();
        for (directory, name) in names {
            let root = |directory: PathBuf| Root::new(Tool::Kustomize, directory).named(&name);
            let copy = self.export.copy_of(&directory);
            let (in_old, in_new) =
                (has_kustomization(self.old, &copy), has_kustomization(self.new, &directory));
            // Building it will say that its file has a wrong name.
            let is_misnamed = !in_new && found_now.contains(&directory);
            // A sparse checkout lacks directories that nobody has removed, and what git ignores is no part of the change.
            let is_touched = kustomization_files(&directory)
                .any(|file| file.ancestors().any(|above| self.changed.contains(above)));
            if is_misnamed || is_touched || (in_old && in_new) {
                let (old, new) =
                    (in_old.then(|| root(copy)), (in_new || is_misnamed).then(|| root(directory)));
                pairs.push(Pair { old, new });
            }
        }
        Ok(pairs)
    }

    fn clusters(&self, SearchPath { given, real }: &SearchPath) -> Result<Vec<Pair>> {
        let copy = self.export.copy_of(real);
        let mut folders = BTreeSet::from_iter(below(self.old, &copy)?);
        folders.extend(below(self.new, real)?);
        if folders.is_empty() {
            let message = format!("`{}` is not a directory on either side", given.display());
            return Err(Diagnostic::unplaced(message));
        }
        // A side that has no cluster yet takes the whole directory for one.
        if folders.len() > 1 {
            folders.remove(Path::new(""));
        }
        let pair = |folder: PathBuf| {
            let name = display_name(&given.join(&folder));
            let root = |side: &Path| {
                let directory = side.join(&folder);
                directory.is_dir().then(|| Root::new(self.new.tool(), directory).named(&name))
            };
            Pair { old: root(&copy), new: root(real) }
        };
        Ok(folders.into_iter().map(pair).collect())
    }
}

/// The paths from `directory` to the roots at or below it. It may be missing.
fn below(renderer: &Renderer, directory: &Path) -> Result<Vec<PathBuf>> {
    if !directory.is_dir() {
        return Ok(Vec::new());
    }
    let roots = renderer.find_roots(directory)?;
    Ok(roots
        .iter()
        .filter_map(|root| Some(root.directory().strip_prefix(directory).ok()?.to_owned()))
        .collect())
}

fn kustomization_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.iter().map(move |name| directory.join(name))
}

fn has_kustomization(renderer: &Renderer, directory: &Path) -> bool {
    kustomization_files(directory).any(|file| renderer.engine().files().kind(&file).is_ok())
}
