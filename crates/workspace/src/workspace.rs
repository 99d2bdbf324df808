//! The files of a repository as a front end sees them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{Engine, FileKind, FileSystem};
use krustomize_core::Result;
use krustomize_core::path::join;

use crate::checkout::Checkout;
use crate::files::{Changes, FileId, FileIds, Overlay};
use crate::find;
use crate::git::Repository;
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::settings::Settings;

/// A repository's files, with unsaved text laid over them.
///
/// It watches nothing, so the caller must say when a file changes. It keeps no results: a
/// [`Session`](crate::editor::Session) does. Helm and plugins are other programs, and see only what is saved.
pub struct Workspace {
    settings: Settings,
    ids: FileIds,
    unsaved: BTreeMap<FileId, Arc<[u8]>>,
    files: Overlay,
    /// What all questions share until a file changes.
    renderer: Renderer,
    changes: Changes,
}

impl Workspace {
    /// A workspace over the saved `files`.
    pub fn new(files: impl FileSystem + 'static, settings: Settings) -> Self {
        let files = Overlay::new(files);
        Self {
            renderer: Renderer::new(files.clone(), &settings),
            files,
            settings,
            ids: FileIds::default(),
            unsaved: BTreeMap::new(),
            changes: Changes::default(),
        }
    }

    /// Gives `yaml` to the current [`engine`](Self::engine) as its [input](Engine::with_input).
    #[must_use]
    pub fn with_input(self, yaml: Vec<u8>) -> Self {
        let engine = self.settings.engine(self.files.clone()).with_input(yaml);
        Self { renderer: Renderer::with_engine(engine, &self.settings), ..self }
    }

    /// The engine for the files as they are now. Every change replaces it.
    pub fn engine(&self) -> &Engine {
        self.renderer.engine()
    }

    /// Reads the `krustomize.toml` of the repository that holds `path`, and asks git for its remotes.
    pub fn open_checkout(&mut self, path: &Path) -> Result<()> {
        let remotes =
            |root: &Path| Repository::around(root, "git").map(|git| git.remotes()).unwrap_or_default();
        self.settings.checkout =
            Arc::new(Checkout::around(self.engine(), &self.renderer.real(path), remotes)?);
        self.renderer = Renderer::new(self.files.clone(), &self.settings);
        Ok(())
    }

    /// The root in `directory`, or else the only cluster below it.
    pub fn root(&self, directory: impl AsRef<Path>) -> Result<Root> {
        find::root_in(&self.renderer, directory.as_ref())
    }

    /// The roots at or below `directory`: its clusters, and the top-level kustomizations that those do not deploy.
    pub fn find_roots(&self, directory: impl AsRef<Path>) -> Result<Vec<Root>> {
        Ok(find::distinct_roots(&self.renderer, find::candidates(&self.renderer, directory.as_ref())?))
    }

    /// Renders `root`, and keeps no result. It fails if there are no targets to speak of; the errors of a
    /// cluster's targets are [in the rendering](Rendering::errors).
    pub fn render(&self, root: &Root) -> Result<Rendering> {
        self.renderer.render(root)
    }

    /// The id of `path`, which need not exist.
    pub fn file_id(&mut self, path: impl AsRef<Path>) -> FileId {
        let here = self.files.current_dir().unwrap_or_default();
        self.ids.id(join(&here, path.as_ref()))
    }

    /// The absolute path of `file`, unless the id is another workspace's.
    pub fn path(&self, file: FileId) -> Option<&Path> {
        self.ids.path(file)
    }

    /// Reads `text` in place of `file` from now on.
    ///
    /// The file need not exist, though a link finds it only if it does.
    pub fn set_unsaved(&mut self, file: FileId, text: impl AsRef<[u8]>) {
        self.unsaved.insert(file, text.as_ref().into());
        self.reload();
    }

    /// Reads the saved `file` again, if there is one.
    pub fn discard_unsaved(&mut self, file: FileId) {
        self.unsaved.remove(&file);
        self.reload();
    }

    /// Takes note that the saved `file` has been made, changed or deleted. A directory stands for all that is in it.
    pub fn file_changed(&mut self, file: FileId) {
        if let Some(path) = self.ids.path(file).map(Path::to_owned) {
            self.path_changed(&path);
        }
    }

    pub(crate) fn path_changed(&mut self, path: &Path) {
        let real = self.files.real_path(path);
        // A file can be saved through a link to it, but a link to a directory can only have been moved.
        let is_directory_link = matches!(
            (self.files.kind(path), self.files.kind(&real)),
            (Ok(FileKind::Symlink), Ok(FileKind::Directory))
        );
        if !is_directory_link && !self.files.unsaved().contains_key(&real) {
            self.changes.contents.extend(self.ids.within(&real));
        }
        if let Some(parsed) = &self.settings.options.parsed_files {
            parsed.forget(&real);
        }
        self.changes.layout = true;
        self.reload();
    }

    /// Lays the unsaved text over the files again, since the text or a link on the way to it may have changed.
    pub(crate) fn reload(&mut self) {
        let texts = self.unsaved.iter().filter_map(|(file, text)| Some((self.ids.path(*file)?, text)));
        let files = self.files.with_unsaved(texts);
        let (old, new) = (self.files.unsaved(), files.unsaved());
        for path in old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)) {
            self.changes.contents.extend(self.ids.within(path));
        }
        // Typing in a file changes no path, so it costs no look at the disk.
        if !old.keys().eq(new.keys()) {
            self.changes.layout = true;
        }
        self.settings = self.settings.for_files(&files);
        self.renderer = Renderer::new(files.clone(), &self.settings);
        self.files = files;
    }

    /// What has changed since the last call.
    pub(crate) fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }

    /// The id of a `path` that is absolute already.
    pub(crate) fn id_of_real(&mut self, path: PathBuf) -> FileId {
        self.ids.id(path)
    }

    /// The id of the absolute `path`, if it has been given one.
    pub(crate) fn known_id(&self, path: &Path) -> Option<FileId> {
        self.ids.get(path)
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn files(&self) -> &Overlay {
        &self.files
    }

    pub(crate) fn renderer(&self) -> &Renderer {
        &self.renderer
    }
}
