//! All that the server knows, and how the editor's notifications change it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use krustomize_workspace::{FileId, Settings};
use lsp_types::{PublishDiagnosticsNotification, PublishDiagnosticsParams, Uri};

use crate::Advise;
use crate::client::Client;
use crate::folder::{Due, Folder, OpenFile, real_path};
use crate::inbox::Event;

pub(crate) struct State {
    pub(crate) client: Client,
    pub(crate) folders: Vec<Folder>,
    pub(crate) advise: Advise,
    /// The live documents that the editor has open, each with the text that it was last given.
    pub(crate) live: HashMap<Uri, String>,
    settings: Settings,
    events: Sender<Event>,
    /// How many folders there have ever been.
    folder_count: usize,
}

impl State {
    pub(crate) fn new(client: Client, settings: Settings, events: Sender<Event>, advise: Advise) -> Self {
        Self { client, folders: Vec::new(), advise, live: HashMap::new(), settings, events, folder_count: 0 }
    }

    /// Whether a newer edit is waiting.
    pub(crate) fn is_cancelled(&self) -> bool {
        self.settings.options.budget.is_cancelled()
    }

    pub(crate) fn add_folder(&mut self, path: PathBuf) {
        if self.folders.iter().any(|folder| folder.given == path) {
            return;
        }
        self.folder_count += 1;
        let mut folder = Folder::new(self.folder_count, path, self.settings.clone());
        if let Err(error) = folder.watch(self.events.clone()) {
            let name = folder.given.display();
            self.client
                .warn(&format!("files that change outside the editor are not noticed in {name}: {error}"));
        }
        self.folders.push(folder);
    }

    pub(crate) fn remove_folder(&mut self, path: &Path) {
        for folder in self.folders.extract_if(.., |folder| folder.given == path) {
            for uri in folder.published.into_keys() {
                let params = PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() };
                self.client.notify::<PublishDiagnosticsNotification>(params);
            }
        }
    }

    /// Takes the text of a file that has been opened or edited.
    pub(crate) fn set_text(&mut self, uri: &Uri, version: i32, text: &str) {
        let Some(path) = file_path(uri) else { return };
        let real = real_path(&path);
        if !self.folders.iter().any(|folder| real.starts_with(&folder.real)) {
            // Any other directory may be a whole home, which is not ours to search.
            let is_top = |above: &&Path| above.join(".git").exists();
            let is_kustomization = |own: &&Path| own.join("kustomization.yaml").exists();
            if let Some(top) =
                path.ancestors().skip(1).find(is_top).or(path.parent().filter(is_kustomization))
            {
                self.add_folder(top.to_owned());
            }
        }
        // A folder may read a base that lies in another.
        for folder in &mut self.folders {
            let id = folder.session.file_id(&real);
            folder.session.set_unsaved(id, text);
            folder.open.insert(uri.clone(), OpenFile { id, real: real.clone(), version });
            folder.make_due(Due::Refresh);
        }
    }

    pub(crate) fn close(&mut self, uri: &Uri) {
        self.live.remove(uri);
        for folder in &mut self.folders {
            if let Some(file) = folder.open.remove(uri) {
                folder.session.discard_unsaved(file.id);
                // It may have been saved just now, and the watch may not have said so yet.
                folder.session.file_changed(file.id);
                folder.make_due(Due::Refresh);
            }
        }
    }

    pub(crate) fn disk_changed(&mut self, path: &Path) {
        for folder in &mut self.folders {
            folder.disk_changed(path);
        }
    }

    /// The number of the outermost folder that holds the file at `uri`, and that file in it.
    pub(crate) fn find(&mut self, uri: &Uri) -> Option<(usize, FileId)> {
        let real = real_path(&file_path(uri)?);
        let holders =
            self.folders.iter_mut().enumerate().filter(|(_, folder)| real.starts_with(&folder.real));
        let (at, folder) = holders.min_by_key(|(_, folder)| folder.real.as_os_str().len())?;
        Some((at, folder.session.file_id(real)))
    }
}

pub(crate) fn file_path(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}
