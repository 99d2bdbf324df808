//! For callers that change a kustomization before it is built, as Flux does.
//!
//! They work on trees, not on text, so every value keeps the place that wrote it.

use std::collections::HashSet;
use std::path::Path;

use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_kustomization::{FILE_NAMES, Strictness, is_kustomization, mark_respelt};
use krustomize_yaml::{Node, Span, Text};

use crate::fs::FileKind;
use crate::load::{KustomizationFile, Loader, Located};

/// A directory's kustomization as a tree that can be changed, and then built with
/// [`Engine::build_draft`](crate::Engine::build_draft).
#[derive(Clone, Debug)]
pub struct Draft {
    /// The kustomization, or nothing if the directory has no such file.
    pub document: Option<Node>,
    /// The paths that are not to be included, although a pattern under `resources` or `components` matches them.
    pub left_out: HashSet<Text>,
    directory: Located,
    file_name: &'static str,
    /// What there was to say about reading the file.
    warnings: Vec<Diagnostic>,
}

impl Draft {
    /// The directory, with its links resolved.
    pub fn directory(&self) -> &Path {
        &self.directory.path
    }

    /// The same, with the place that asks for it.
    pub fn located(&self) -> &Located {
        &self.directory
    }

    /// What the document says now.
    pub fn parse(&self, loader: &Loader) -> KustomizationFile {
        let mut document = self.document.clone().unwrap_or(Node::null(self.directory.span));
        // Flux takes a number that stands for a string by its value: `1.10` is "1.1".
        mark_respelt(&mut document, loader.differences());
        let sink = Sink::default();
        sink.extend(self.warnings.iter().cloned());
        let place = (loader, self.directory());
        let mut file = KustomizationFile::parse(self.file_name, &document, Strictness::Amended, place, sink);
        for entries in [&mut file.kustomization.resources, &mut file.kustomization.components] {
            entries.retain(|entry| !self.left_out.contains(&entry.text));
        }
        file
    }

    pub(crate) fn read(loader: &Loader, path: &Path, span: Span) -> Result<Self> {
        let directory = loader.locate_named(&loader.relative(path), span)?;
        if directory.kind != FileKind::Directory {
            return Err(Diagnostic::error(
                span,
                format!("`{}` is a file, not a directory", loader.display(path)),
            ));
        }
        let names = loader.files().read_dir(&directory.path).unwrap_or_default();
        let Some(name) = names.iter().find(|name| is_kustomization(name)) else {
            let (left_out, warnings) = Default::default();
            return Ok(Self { document: None, left_out, directory, file_name: FILE_NAMES[0], warnings });
        };
        // One that is there and cannot be reached must not pass for an absent one.
        loader.locate_path(&directory.path, name.as_ref(), span)?;
        let ((file, file_name), sink) = (loader.kustomization_file(&directory)?, Sink::default());
        let document = loader.kustomization_document(&file, &sink).map_err(|error| error.through(span))?;
        Loader::refuse_empty(&document).map_err(|error| error.through(span))?;
        Ok(Self {
            document: Some(document),
            left_out: HashSet::new(),
            directory,
            file_name,
            warnings: sink.take(),
        })
    }
}
