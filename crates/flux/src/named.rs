//! What the entries of a build name. An error has the place of its entry, so this tells which file it is about.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_build::{Draft, Engine, FileKind, Located};
use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Place, with_stack};
use krustomize_deps::{Visitor, follow};
use krustomize_kustomization::{HelmChart, Word};

/// A file or directory that an entry names.
pub(crate) struct NamedPath {
    pub(crate) place: Option<Place>,
    /// Its real path or, if it cannot be found, the path that the entry asks for.
    pub(crate) path: PathBuf,
}

/// Each entry of `draft` and of the kustomizations that it includes, local or remote.
pub(crate) fn named_paths(engine: &Engine, draft: &Draft) -> Vec<NamedPath> {
    let root = draft.directory().to_owned();
    let mut search = Search { engine, root, named: Vec::new(), included: Vec::new() };
    let mut seen = HashSet::from_iter([search.root.clone()]);
    with_stack(|| {
        follow(&draft.parse(engine.loader()).kustomization, &mut search);
        while let Some(directory) = search.included.pop() {
            if seen.insert(directory.path.clone())
                && let Ok(file) = engine.loader().kustomization(&directory)
            {
                search.root = directory.path;
                follow(&file.kustomization, &mut search);
            }
        }
    });
    search.named
}

struct Search<'e> {
    engine: &'e Engine,
    /// The directory of the kustomization that is being followed.
    root: PathBuf,
    named: Vec<NamedPath>,
    /// The directories that are still to be followed.
    included: Vec<Located>,
}

impl Search<'_> {
    fn add(&mut self, entry: &Word, found: Option<&Located>) {
        let path = match found {
            Some(found) => found.path.clone(),
            None => join(&self.root, Path::new(entry.as_str())),
        };
        self.named.push(NamedPath { place: Place::of(self.engine.sources(), entry.span), path });
    }
}

impl Visitor for Search<'_> {
    fn engine(&self) -> &Engine {
        self.engine
    }

    fn root(&self) -> &Path {
        &self.root
    }

    /// The build has reported it.
    fn problem(&mut self, _: Diagnostic) {}

    fn include(&mut self, entry: &Word, _: &'static str) -> Option<Located> {
        let found = self.engine.loader().resource(&self.root, entry).ok();
        self.add(entry, found.as_ref());
        if let Some(directory) = found.as_ref().filter(|found| found.kind == FileKind::Directory) {
            self.included.push(directory.clone());
        }
        found
    }

    fn file(&mut self, entry: &Word, _: &'static str) {
        let found = self.engine.loader().file(&self.root, entry).ok();
        self.add(entry, found.as_ref());
    }

    /// Flux renders no charts.
    fn chart(&mut self, _: &HelmChart, _: &'static str) {}
}
