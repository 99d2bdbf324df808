//! The renderings that a workspace keeps, and which of them a change makes stale.

use std::num::NonZeroUsize;

use foldhash::{HashMap, HashSet};
use krustomize_build::Engine;
use krustomize_core::Result;
use krustomize_deps::Dependencies;

use crate::files::{FileId, FileIds, Lookups, Overlay, Recheck, Recorder, Recording};
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::settings::Settings;

/// The latest rendering of each root.
#[derive(Default)]
pub(crate) struct Results {
    entries: HashMap<Root, Entry>,
    /// The files whose content has changed since the last update.
    changed: HashSet<FileId>,
    /// Whether a file, a directory or a link may have come or gone since then.
    layout_changed: bool,
}

struct Entry {
    rendering: Result<Rendering>,
    files: HashSet<FileId>,
    lookups: Lookups,
}

impl Results {
    pub(crate) fn get(&self, root: &Root) -> Option<&Result<Rendering>> {
        self.entries.get(root).map(|entry| &entry.rendering)
    }

    pub(crate) fn files_read(&self, root: &Root) -> impl Iterator<Item = FileId> {
        self.entries.get(root).into_iter().flat_map(|entry| entry.files.iter().copied())
    }

    pub(crate) fn contents_changed(&mut self, files: impl Iterator<Item = FileId>) {
        self.changed.extend(files);
    }

    pub(crate) fn layout_changed(&mut self) {
        self.layout_changed = true;
    }

    /// Keeps only the results that are of one of `roots`, and that still hold.
    pub(crate) fn drop_stale(&mut self, roots: &[Root], files: &Overlay) {
        let wanted: HashSet<&Root> = roots.iter().collect();
        let changed = std::mem::take(&mut self.changed);
        let layout_changed = std::mem::take(&mut self.layout_changed);
        let mut recheck = Recheck::new(files);
        self.entries.retain(|root, entry| {
            wanted.contains(root)
                && entry.files.is_disjoint(&changed)
                && (!layout_changed || recheck.confirms(&entry.lookups))
        });
    }

    /// Renders those of `roots` that have no result, on the threads of `workers`, and says which they were.
    pub(crate) fn render_missing<'r>(
        &mut self,
        roots: &'r [Root],
        files: &Overlay,
        settings: &Settings,
        workers: &Engine,
        ids: &mut FileIds,
    ) -> Vec<&'r Root> {
        let mut seen = HashSet::default();
        let missing: Vec<&Root> =
            roots.iter().filter(|root| !self.entries.contains_key(root) && seen.insert(*root)).collect();
        let mut settings = settings.clone();
        // A result keeps its engine's threads alive.
        settings.options.threads = Some(NonZeroUsize::MIN);
        let rendered = workers.map_in_parallel(&missing, |root| render_alone(root, files, &settings));
        for (&root, (rendering, Recording { files, lookups })) in missing.iter().zip(rendered) {
            let files = files.into_iter().map(|path| ids.id(path)).collect();
            self.entries.insert(root.clone(), Entry { rendering, files, lookups });
        }
        missing
    }
}

/// Renders `root` with an engine of its own.
///
/// A shared engine reads a base for one root only, so the recording of the others would lack it. Each result
/// would also keep the texts of all the others alive, and have its messages masked by their Secrets.
fn render_alone(root: &Root, files: &Overlay, settings: &Settings) -> (Result<Rendering>, Recording) {
    let recorder = Recorder::new(files.clone());
    let renderer = Renderer::new(recorder.clone(), settings);
    let rendering = renderer.render(root);
    if !root.is_cluster() && (settings.options.helm.is_some() || settings.options.plugins.is_some()) {
        // Programs read files themselves. Listing those gets them recorded.
        Dependencies::of(renderer.engine(), [root.directory()]);
    }
    (rendering, recorder.finish())
}
