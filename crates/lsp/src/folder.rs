//! One folder of the editor: its session, its open files, and the watch on its disk.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use krustomize_build::Disk;
use krustomize_workspace::editor::{Location, Session};
use krustomize_workspace::{FileId, Settings};
use lsp_types::Uri;
use notify::event::{EventKind, ModifyKind};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::convert::to_range;
use crate::inbox::Event;

/// What a folder has left to do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Due {
    Nothing,
    /// A look at the whole folder, once the typing pauses.
    Survey,
    /// Rendering what an edit has reached.
    Refresh,
    /// The first look, without which there are no roots.
    Start,
}

pub(crate) struct Folder {
    pub(crate) id: usize,
    /// As the editor names it.
    pub(crate) given: PathBuf,
    pub(crate) real: PathBuf,
    pub(crate) session: Session,
    pub(crate) due: Due,
    pub(crate) open: HashMap<Uri, OpenFile>,
    /// The diagnostics that the editor has, and for an open file the version that they were for.
    pub(crate) published: HashMap<Uri, (Option<i32>, Vec<lsp_types::Diagnostic>)>,
    /// The messages that it has been shown, since no file has a place for them.
    pub(crate) shown: Vec<String>,
    watcher: Option<RecommendedWatcher>,
    /// The directories outside it that are watched too.
    outside: HashSet<PathBuf>,
}

pub(crate) struct OpenFile {
    pub(crate) id: FileId,
    pub(crate) real: PathBuf,
    pub(crate) version: i32,
}

impl Folder {
    pub(crate) fn new(id: usize, given: PathBuf, settings: Settings) -> Self {
        let real = real_path(&given);
        Self {
            id,
            session: Session::new(Disk::seen_from(real.clone()), settings),
            given,
            real,
            due: Due::Start,
            open: HashMap::new(),
            published: HashMap::new(),
            shown: Vec::new(),
            watcher: None,
            outside: HashSet::new(),
        }
    }

    /// Most editors say nothing when git or another program changes a file, so the server has to see that itself.
    pub(crate) fn watch(&mut self, events: Sender<Event>) -> notify::Result<()> {
        let everything = self.real.clone();
        let pass_on = move |event: notify::Result<notify::Event>| {
            let changes = match event {
                Ok(event) if !event.need_rescan() => match event.kind {
                    EventKind::Access(_) => Vec::new(),
                    EventKind::Modify(ModifyKind::Data(_)) => {
                        event.paths.into_iter().map(Event::Written).collect()
                    }
                    _ => event.paths.into_iter().map(Event::Moved).collect(),
                },
                _ => vec![Event::Moved(everything.clone())],
            };
            for change in changes {
                let _ = events.send(change);
            }
        };
        let config = notify::Config::default().with_follow_symlinks(false);
        self.watcher
            .insert(RecommendedWatcher::new(pass_on, config)?)
            .watch(&self.real, RecursiveMode::Recursive)
    }

    /// The folder may be one overlay, whose bases lie beside it.
    pub(crate) fn watch_outside(&mut self) {
        let Some(watcher) = &mut self.watcher else { return };
        for directory in self.session.directories_outside() {
            if !self.outside.contains(directory)
                && watcher.watch(directory, RecursiveMode::NonRecursive).is_ok()
            {
                self.outside.insert(directory.to_owned());
            }
        }
    }

    pub(crate) fn make_due(&mut self, due: Due) {
        self.due = self.due.max(due);
    }

    /// Takes note that something has changed on disk at the real `path`.
    pub(crate) fn disk_changed(&mut self, path: &Path) {
        let inside = path.strip_prefix(&self.real).unwrap_or(path);
        if inside.iter().any(|name| name == ".git") {
            // A commit changes what a diff is against.
            if inside.ends_with("HEAD") {
                self.make_due(Due::Survey);
            }
            return;
        }
        self.session.path_changed(path);
        self.make_due(Due::Refresh);
    }

    /// What the editor calls the file at the real `path`.
    pub(crate) fn uri(&self, path: &Path) -> Option<Uri> {
        match self.open.iter().find(|(_, file)| file.real == path) {
            Some((uri, _)) => Some(uri.clone()),
            None => Uri::from_file_path(
                path.strip_prefix(&self.real).map_or(path.to_owned(), |inside| self.given.join(inside)),
            )
            .ok(),
        }
    }

    pub(crate) fn location(&self, location: &Location) -> Option<lsp_types::Location> {
        Some(lsp_types::Location { uri: self.uri(&location.path)?, range: to_range(&location.range) })
    }

    pub(crate) fn version(&self, uri: &Uri) -> Option<i32> {
        Some(self.open.get(uri)?.version)
    }
}

/// `path` with its links resolved, as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    krustomize_workspace::resolve(&Disk, path)
}
