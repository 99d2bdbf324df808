//! Which entries of which kustomizations name a file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{FileKind, Loader};
use krustomize_kustomization::{Named, Reference, Selector, Transformer, Word, is_kustomization};

use super::file::locate_span;
use super::position::Location;
use super::session::Session;
use crate::renderer::Renderer;

/// A path in a kustomization that leads to something.
pub(super) struct Entry {
    pub(super) location: Location,
    /// The real path of the file that it names. A directory stands for its kustomization.
    pub(super) file: PathBuf,
    /// The top-level field that it is in.
    field: &'static str,
    /// The `target` of its patch.
    pub(super) target: Option<Arc<Selector>>,
}

impl Entry {
    pub(super) fn is_patch(&self) -> bool {
        self.field.starts_with("patches")
    }
}

impl Session {
    /// The entries that name the file at the real `path`, and then those that lead to their kustomizations.
    pub(super) fn entries_leading_to(&self, path: &Path) -> Vec<Entry> {
        let read = self.readers(path).flat_map(|(root, _)| self.files_read(root));
        let kustomizations: BTreeSet<&Path> = read
            .filter_map(|file| self.workspace().path(file))
            .filter(|file| is_kustomization(file))
            .collect();
        let renderer = self.scratch_renderer();
        let mut others: Vec<Entry> =
            kustomizations.into_iter().flat_map(|file| entries_of(&renderer, file)).collect();
        let (mut leading, mut pending) = (Vec::new(), vec![path.to_owned()]);
        while let Some(file) = pending.pop() {
            for entry in others.extract_if(.., |entry| entry.file == file) {
                pending.push(entry.location.path.clone());
                leading.push(entry);
            }
        }
        leading
    }
}

/// The entries of the kustomization in `file`. A pattern gives one for each match.
pub(super) fn entries_of(renderer: &Renderer, file: &Path) -> Vec<Entry> {
    let loader = renderer.engine().loader();
    let Some(directory) = file.parent().and_then(|directory| loader.locate_argument(directory).ok()) else {
        return Vec::new();
    };
    let Ok(parsed) = loader.kustomization(&directory) else { return Vec::new() };
    let target_of = |path: &Word| {
        parsed.kustomization.steps.iter().find_map(|step| match step {
            Transformer::Patch(patch) if patch.text.path() == Some(path) => patch.target.clone(),
            _ => None,
        })
    };
    let mut entries = Vec::new();
    for Reference { field, named } in parsed.kustomization.references() {
        for path in paths_in(&named) {
            let file =
                loader.locate(&directory.path, &path).ok().and_then(|found| file_for(loader, &found.path));
            if let Some((file, location)) = file.zip(locate_span(renderer, path.span)) {
                let target = field.starts_with("patches").then(|| target_of(&path)).flatten();
                entries.push(Entry { location, file, field, target });
            }
        }
    }
    entries
}

/// The paths that are written for `named`.
pub(super) fn paths_in(named: &Named) -> Vec<Word> {
    match named {
        Named::Include(path) | Named::Configs(path) => vec![(*path).clone()],
        Named::File(path) | Named::SecretFile { path, .. } => vec![path.clone()],
        Named::Chart(chart) => chart.values.file.iter().chain(&chart.values.additional).cloned().collect(),
    }
}

/// The file at `path`, or the kustomization of the directory there.
pub(super) fn file_for(loader: &Loader, path: &Path) -> Option<PathBuf> {
    let found = loader.locate_argument(path).ok()?;
    Some(if found.kind == FileKind::Directory {
        loader.kustomization_file(&found).ok()?.0.path
    } else {
        found.path
    })
}
