//! Building a kustomization that is not on disk yet.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{Engine, FileKind, FileSystem};
use krustomize_core::{Class, Codes};
use krustomize_deps::{Dependencies, find_top_level};
use krustomize_kustomization::FILE_NAMES;
use krustomize_yaml::Node;

use crate::directory::{Directory, io_error};
use crate::{Diagnostic, Result};

pub(crate) type MakeEngine<'a> = &'a dyn Fn(UnsavedFiles) -> Engine;

pub(crate) struct TrialBuild {
    pub(crate) objects: Vec<Node>,
    /// The repairs and corrections that the build needed. kustomize would fail there, or give something else.
    pub(crate) differences: Codes,
}

/// An engine that reads `text` in the place of a kustomization file.
pub(crate) struct Trial {
    engine: Engine,
    /// The directory of that file, with its links resolved.
    root: PathBuf,
}

impl Trial {
    pub(crate) fn new(
        dir: &Directory,
        file_name: &str,
        text: String,
        make_engine: MakeEngine,
    ) -> Result<Self> {
        let root = dir.files.canonicalize(&dir.path).map_err(|error| io_error("find", &dir.path, &error))?;
        let engine =
            make_engine(UnsavedFiles { saved: Arc::clone(&dir.files), path: root.join(file_name), text });
        Ok(Self { engine, root })
    }

    /// Builds the kustomization itself.
    pub(crate) fn build(&self) -> Result<TrialBuild> {
        self.build_overlay(&self.root)
    }

    pub(crate) fn build_overlay(&self, directory: &Path) -> Result<TrialBuild> {
        let build = self.engine.build(directory)?;
        let codes = build.diagnostics().iter().filter_map(Diagnostic::code);
        Ok(TrialBuild {
            objects: build.objects().iter().map(|object| object.node().clone()).collect(),
            differences: codes
                .filter(|code| matches!(code.class(), Class::Repair | Class::Correction))
                .collect(),
        })
    }

    /// The top-level kustomizations that include this one, each with its name in messages.
    ///
    /// They are looked for in its git checkout or, if it is in none, below its parent directory.
    pub(crate) fn overlays(&self) -> Result<Vec<(PathBuf, String)>> {
        let is_checkout = |directory: &&Path| self.engine.files().kind(&directory.join(".git")).is_ok();
        let scope = self.root.ancestors().find(is_checkout).or(self.root.parent()).unwrap_or(&self.root);
        let tops = find_top_level(&self.engine, scope)?;
        let reached = Dependencies::of(&self.engine, &tops).affected([self.root.join(FILE_NAMES[0])]);
        let overlays = reached.into_iter().map(|at| &tops[at]).filter(|top| **top != self.root);
        Ok(overlays.map(|top| (top.clone(), self.engine.display(top))).collect())
    }
}

/// The saved files, with the text of the kustomization that is being edited in place of its file.
pub struct UnsavedFiles {
    saved: Arc<dyn FileSystem>,
    path: PathBuf,
    text: String,
}

impl FileSystem for UnsavedFiles {
    fn current_dir(&self) -> io::Result<PathBuf> {
        self.saved.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        if path == self.path { Ok(FileKind::File(self.text.len() as u64)) } else { self.saved.kind(path) }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.saved.canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        if path == self.path { Ok(Box::new(self.text.as_bytes())) } else { self.saved.open(path) }
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.saved.read_dir(path)
    }
}
