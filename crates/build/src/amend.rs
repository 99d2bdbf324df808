//! For callers that change a kustomization before it is built, as Flux does.
//!
//! They work on trees, not on text, so every value keeps the place that wrote it.

use std::path::Path;
use std::sync::Arc;

use krustomize_compat::Code;
use krustomize_yaml::{Node, Sources, Span};

use crate::config::{Kustomization, Mode, empty_file, mark_respelt, refuse_empty};
use crate::diagnostic::Cause;
use crate::load::{KUSTOMIZATION_FILES, Located};
use crate::workers::with_stack;
use crate::{Build, Diagnostic, Engine, FileKind, FileSystem, Remote, Result};

/// The names that a kustomization file may have.
pub const KUSTOMIZATION_FILE_NAMES: [&str; 3] = KUSTOMIZATION_FILES;

/// A directory's kustomization as a tree that can be changed, and then built with [`Engine::build_draft`].
#[derive(Clone, Debug)]
pub struct Draft {
    /// The kustomization, or nothing if the directory has no such file.
    pub document: Option<Node>,
    pub(crate) directory: Located,
    file_name: &'static str,
    notices: Vec<Diagnostic>,
}

impl Draft {
    /// The directory, with its links resolved.
    pub fn directory(&self) -> &Path {
        &self.directory.path
    }
}

impl Engine {
    /// Every text that has been read. The spans of this engine's nodes lie in these.
    pub fn sources(&self) -> &Arc<Sources> {
        &self.loader.sources
    }

    /// The files that it reads.
    pub fn files(&self) -> &dyn FileSystem {
        self.loader.files()
    }

    /// What fetches remote bases and files, if anything does.
    pub fn remote(&self) -> Option<&dyn Remote> {
        self.loader.remotes.remote.as_deref()
    }

    /// `path` as messages show it.
    pub fn display(&self, path: &Path) -> String {
        self.loader.display(path)
    }

    /// The text of a file, added to the [`sources`](Self::sources).
    pub fn read_text(&self, path: impl AsRef<Path>) -> Result<Arc<krustomize_yaml::Source>> {
        let read = || Ok(self.loader.text(&self.loader.locate_argument(path.as_ref())?)?.source);
        read().map_err(|error: Diagnostic| error.placed(self.sources()))
    }

    /// The objects in one of the [`sources`](Self::sources), as `resources` would read them.
    pub fn read_objects(&self, source: &krustomize_yaml::Source) -> Result<Vec<Node>> {
        let parsed = with_stack(|| self.loader.parse_objects(source));
        parsed.map(|parsed| parsed.objects).map_err(|error| error.placed(self.sources()))
    }

    /// Maps `items` in order, on this engine's threads. Each is taken to be as much work as a small build.
    pub fn map_in_parallel<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.loader.workers.expect_builds(items.len());
        self.loader.workers.map(items, |item| with_stack(|| work(item)))
    }

    /// Reads the kustomization of `directory`, which need not have one. `named_at` is the place that asks for it.
    ///
    /// An empty one is an error, as in a plain build. Once it has been changed, that could no longer be seen.
    pub fn draft(&self, directory: impl AsRef<Path>, named_at: Span) -> Result<Draft> {
        with_stack(|| self.read_draft(directory.as_ref(), named_at))
            .map_err(|error| error.placed(self.sources()))
    }

    fn read_draft(&self, directory: &Path, span: Span) -> Result<Draft> {
        let written = self.loader.display(directory);
        let directory = self.loader.locate_named(&self.loader.relative(directory), span)?;
        if directory.kind != FileKind::Directory {
            return Err(Diagnostic::error(span, format!("`{written}` is a file, where a directory is due")));
        }
        let mut draft =
            Draft { document: None, directory, file_name: KUSTOMIZATION_FILES[0], notices: Vec::new() };
        let names = self.loader.files().read_dir(draft.directory()).unwrap_or_default();
        if let Some(name) = names.iter().find(|name| KUSTOMIZATION_FILES.iter().any(|known| name == known)) {
            // One that is there and cannot be reached must not pass for an absent one.
            self.loader.locate_path(draft.directory(), name.as_ref(), span)?;
            let (file, name) = self.loader.kustomization_file(&draft.directory)?;
            let document =
                self.loader.config(&file, &mut draft.notices).map_err(|error| error.through(span))?;
            let document = document.ok_or_else(|| empty_file(&self.loader, &file, span))?;
            // Of a list or a text, the build says that it is no map.
            if document.as_map().is_some() || document.is_null() {
                refuse_empty(&document).map_err(|error| error.through(span))?;
            }
            (draft.document, draft.file_name) = (Some(document), name);
        }
        Ok(draft)
    }

    /// Builds `draft` in place of its directory's own file. Nothing is written.
    ///
    /// A boolean where a string is due is only a warning here. An unknown field is an error, though Flux drops it:
    /// it may be `resources` or `patches` misspelt, and what the build then lacks would be pruned.
    pub fn build_draft(&self, draft: &Draft) -> Result<Build<'_>> {
        with_stack(|| self.build_planned(&draft.directory, &self.plan(draft)?))
            .map_err(|error| error.placed(self.sources()))
    }

    pub(crate) fn plan(&self, draft: &Draft) -> Result<Kustomization> {
        let Draft { directory, file_name, notices, .. } = draft;
        let read = |document: &Node, mode| {
            Kustomization::from_document(&self.loader, directory, document, file_name, mode, notices.clone())
        };
        let mut document = draft.document.clone().unwrap_or(Node::null(directory.span));
        // Flux takes a number that stands for a string by its value: `1.10` is "1.1".
        mark_respelt(&mut document, &self.loader.differences);
        let strict = read(&document, Mode::Strict).map(|mut kustomization| {
            kustomization.notices.retain(|notice| notice.cause() != Cause::NumberAsText);
            kustomization
        });
        strict.or_else(|refusal| {
            let mut kustomization = read(&document, Mode::Amended)?;
            let message = format!("{}; it passes here, but not in a plain build", refusal.message());
            let warning = Diagnostic::coded(Code::IgnoredText, refusal.span(), message);
            kustomization.notices.push(refusal.help().into_iter().fold(warning, Diagnostic::with_help));
            Ok(kustomization)
        })
    }
}
