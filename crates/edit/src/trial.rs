//! Building a kustomization that is not on disk yet.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{Engine, FileKind, FileSystem};
use krustomize_core::{Class, Codes};
use krustomize_yaml::Node;

use crate::directory::{Directory, io_error};
use crate::{Diagnostic, Result};

pub(crate) type MakeEngine<'a> = &'a dyn Fn(UnsavedFiles) -> Engine;

pub(crate) struct TrialBuild {
    pub(crate) objects: Vec<Node>,
    /// The repairs and corrections that the build needed. kustomize would fail there, or give something else.
    pub(crate) differences: Codes,
}

/// Builds `dir` as if its kustomization file held `text`.
pub(crate) fn build(
    dir: &Directory,
    file_name: &str,
    text: String,
    make_engine: MakeEngine,
) -> Result<TrialBuild> {
    let root = dir.files.canonicalize(&dir.path).map_err(|error| io_error("find", &dir.path, &error))?;
    let engine =
        make_engine(UnsavedFiles { saved: Arc::clone(&dir.files), path: root.join(file_name), text });
    let build = engine.build(root)?;
    let codes = build.diagnostics().iter().filter_map(Diagnostic::code);
    Ok(TrialBuild {
        objects: build.objects().iter().map(|object| object.node().clone()).collect(),
        differences: codes.filter(|code| matches!(code.class(), Class::Repair | Class::Correction)).collect(),
    })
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
