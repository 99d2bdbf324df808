//! Finds and parses the kustomization file of a directory.

use std::path::Path;
use std::sync::Arc;

use krustomize_core::{Diagnostic, Result, Sink, nearest};
use krustomize_kustomization::{FILE_NAMES, Kustomization, Strictness};
use krustomize_yaml::{Node, Span};

use super::{Loader, Located};
use crate::fs::FileKind;

/// A directory's kustomization, as far as it could be parsed.
#[derive(Debug)]
#[non_exhaustive]
pub struct KustomizationFile {
    /// The name of the file.
    pub name: &'static str,
    /// What it says.
    pub kustomization: Kustomization,
    /// Everything that is wrong with it, if anything is.
    pub errors: Option<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl KustomizationFile {
    /// `sink` holds what there was to say about reading `document`, which lies in `directory`.
    pub(crate) fn parse(
        name: &'static str,
        document: &Node,
        strictness: Strictness,
        (loader, directory): (&Loader, &Path),
        sink: Sink,
    ) -> Self {
        let mut kustomization = Kustomization::parse(document, strictness, &loader.sources, &sink);
        kustomization.expand_patterns(
            &|entry, pattern, wanted| loader.matches(directory, entry, pattern, wanted),
            &sink,
        );
        Self { name, kustomization, errors: sink.take_errors().err(), warnings: sink.take() }
    }

    /// Stands for a file that is not even YAML.
    pub(crate) fn unreadable(error: Diagnostic) -> Self {
        Self {
            name: FILE_NAMES[0],
            kustomization: Kustomization::default(),
            errors: Some(error),
            warnings: Vec::new(),
        }
    }
}

impl Loader {
    /// The kustomization of `directory`, which is parsed only once. It fails only if there is no YAML to parse.
    pub fn kustomization(&self, directory: &Located) -> Result<Arc<KustomizationFile>> {
        self.kustomizations.get_or_try(directory.key(), || {
            let ((file, name), sink) = (self.kustomization_file(directory)?, Sink::default());
            let document = self.kustomization_document(&file, &sink)?;
            let mut parsed =
                KustomizationFile::parse(name, &document, Strictness::Strict, (self, &directory.path), sink);
            parsed.errors = parsed.errors.or_else(|| Self::refuse_empty(&document).err());
            Ok(Arc::new(parsed))
        })
    }

    pub(crate) fn kustomization_document(&self, file: &Located, sink: &Sink) -> Result<Node> {
        self.config(file, sink)?.ok_or_else(|| empty(file.span, &format!("`{}`", self.display(&file.path))))
    }

    pub(crate) fn refuse_empty(document: &Node) -> Result<()> {
        if krustomize_kustomization::is_empty(document) {
            return Err(empty(document.span, "this kustomization"));
        }
        Ok(())
    }

    /// The one kustomization file of `directory`, and its name.
    pub fn kustomization_file(&self, directory: &Located) -> Result<(Located, &'static str)> {
        let Located { path, span, .. } = directory;
        let found = |name| {
            let (path, kind) =
                self.resolve(path, &path.join(name)).ok().filter(|(_, kind)| *kind != FileKind::Directory)?;
            Some((Located { path, kind, span: *span }, name))
        };
        let mut files = FILE_NAMES.into_iter().filter_map(found);
        let error =
            |problem: String| Diagnostic::error(*span, format!("`{}` has {problem}", self.display(path)));
        match (files.next(), files.next()) {
            (Some((file, name)), None) => self.check_restriction(path, &file, name).map(|()| (file, name)),
            (Some((_, first)), Some((_, second))) => Err(error(format!("both `{first}` and `{second}`"))),
            (None, _) => {
                let names = self.fs.read_dir(path).unwrap_or_default();
                let error = error("no kustomization.yaml".to_owned());
                Err(match nearest(FILE_NAMES[0], names.iter().filter_map(|name| name.to_str())) {
                    Some(near) => error.with_help(format!("is `{near}` meant to be the kustomization file?")),
                    None => error,
                })
            }
        }
    }
}

fn empty(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("{what} is empty")).with_help("to build nothing, write `resources: []`")
}
