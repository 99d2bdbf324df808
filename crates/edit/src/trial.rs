//! Building a kustomization that is not on disk yet.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use krustomize_build::{Disk, Engine, FileKind, FileSystem, Memory, Options};
use krustomize_core::{Class, Codes};
use krustomize_yaml::Node;

use crate::{Diagnostic, Editor, Result, file};

pub(crate) type MakeEngine<'a> = &'a dyn Fn(Draft) -> Engine;

pub(crate) struct Outcome {
    pub(crate) objects: Vec<Node>,
    /// The repairs and corrections that the build took, with which kustomize would fail or give something else.
    pub(crate) differences: Codes,
}

impl Editor {
    /// What the file would give if it were saved now.
    pub(crate) fn build(&self, engine: MakeEngine) -> Result<Outcome> {
        self.build_text(self.text()?, engine)
    }

    /// What the directory gives with `text` as its kustomization.
    pub(crate) fn build_text(&self, text: String, engine: MakeEngine) -> Result<Outcome> {
        let dir = Disk.canonicalize(&self.dir).map_err(|error| file::failure("find", &self.dir, &error))?;
        let path = dir.join(self.path.file_name().unwrap_or_default());
        let engine = engine(Draft { path, text });
        let build = engine.build(dir)?;
        let codes = build.diagnostics().iter().filter_map(Diagnostic::code);
        Ok(Outcome {
            objects: build.objects().iter().map(|object| object.node().clone()).collect(),
            differences: codes
                .filter(|code| matches!(code.class(), Class::Repair | Class::Correction))
                .collect(),
        })
    }
}

/// Why `bytes` are no kustomization, in the words of a build.
pub(crate) fn diagnose(path: &Path, bytes: &[u8]) -> Diagnostic {
    let files = Memory::from_iter([(path.file_name().unwrap_or_default(), bytes)]);
    let fault = Engine::new(files, Options::default()).build(".").err();
    fault.unwrap_or_else(|| Diagnostic::unplaced("a kustomization must be a YAML map"))
}

/// The disk, with an unsaved kustomization in place of the saved one.
pub struct Draft {
    path: PathBuf,
    text: String,
}

impl FileSystem for Draft {
    fn current_dir(&self) -> io::Result<PathBuf> {
        Disk.current_dir()
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        if path == self.path { Ok(FileKind::File(self.text.len() as u64)) } else { Disk.kind(path) }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.canonicalize(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        if path == self.path { Ok(Box::new(self.text.as_bytes())) } else { Disk.open(path) }
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        Disk.read_dir(path)
    }
}
