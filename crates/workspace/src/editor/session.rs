//! The analyses that are kept, and which of them a change makes stale.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use krustomize_build::{Budget, FileKind, FileSystem, ParsedFiles};
use krustomize_check::{Report, Verdicts};
use krustomize_core::{Code, Diagnostic, Result, with_stack};
use krustomize_deps::Dependencies;
use krustomize_kustomization::is_kustomization;
use rayon::prelude::*;

use super::analysis::{self, Analysis, Inputs, Part};
use super::file::File;
use super::stand_in::{Texts, cause};
use crate::check::{self, CheckedRoot};
use crate::config;
use crate::files::{FileId, Lookups, Overlay, Recheck, Recording, Snapshot};
use crate::policy::Policy;
use crate::renderer::Renderer;
use crate::rendering::Rendering;
use crate::root::Root;
use crate::settings::Settings;
use crate::workspace::Workspace;

/// A [`Workspace`] that keeps its results, for the folder that is the current directory of its files.
///
/// It watches nothing, so the caller must say when a file changes. Answers come from the last
/// [`refresh`](Self::refresh). Cancelling the budget of its settings ends the work early, and loses nothing
/// that was finished.
pub struct Session {
    workspace: Workspace,
    saved: Snapshot,
    policy: Policy,
    roots: Vec<Root>,
    entries: HashMap<Root, Entry>,
    /// For each file that has unsaved text, the last text that was no cause of a failed build.
    last_good: Texts,
    /// The findings that belong to no root, as of the last survey.
    loose: Vec<Diagnostic>,
    /// What came of reading `krustomize.toml`, unless that has changed since.
    checkout: Option<Result<()>>,
}

struct Entry {
    analysis: Analysis,
    files: HashSet<FileId>,
    lookups: Lookups,
    verdicts: Verdicts,
    /// A stale analysis stays until another takes its place, since old objects are better to complete from than none.
    staleness: Staleness,
    /// How many bytes of old text its engine keeps alive, counting each edit as at least [`LEAST_PER_EDIT`].
    garbage: usize,
}

/// An engine that goes on from another keeps the old texts. Past this many bytes, a fresh one takes its place.
const MOST_GARBAGE: usize = 4 << 20;
const LEAST_PER_EDIT: usize = 64 << 10;

#[derive(PartialEq)]
enum Staleness {
    Fresh,
    /// Only the content of the files at these real paths has changed, and none is a kustomization.
    Edited(Vec<PathBuf>),
    Whole,
}

impl Entry {
    /// What a new analysis can go on from.
    fn earlier(&self) -> Option<(&Analysis, &[PathBuf])> {
        let Staleness::Edited(edited) = &self.staleness else { return None };
        Some((&self.analysis, edited))
    }
}

impl Session {
    /// A session over the saved `files`. It has no roots before its first [`survey`](Self::survey).
    pub fn new(files: impl FileSystem + 'static, mut settings: Settings) -> Self {
        settings.options.parsed_files = Some(ParsedFiles::default());
        let saved = Snapshot::new(files);
        Self {
            workspace: Workspace::new(saved.clone(), settings),
            saved,
            // What needs a program or the network is no fault of the files.
            policy: Policy { allowed: vec![Code::NotRendered], ..Policy::default() },
            roots: Vec::new(),
            entries: HashMap::default(),
            last_good: Texts::new(),
            loose: Vec::new(),
            checkout: None,
        }
    }

    /// Its files as they are now.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// See [`Workspace::file_id`].
    pub fn file_id(&mut self, path: impl AsRef<Path>) -> FileId {
        self.workspace.file_id(path)
    }

    /// See [`Workspace::set_unsaved`].
    pub fn set_unsaved(&mut self, file: FileId, text: impl AsRef<[u8]>) {
        self.workspace.set_unsaved(file, text);
        self.note_settings(file);
    }

    /// See [`Workspace::discard_unsaved`].
    pub fn discard_unsaved(&mut self, file: FileId) {
        self.workspace.discard_unsaved(file);
        self.note_settings(file);
    }

    /// See [`Workspace::file_changed`].
    pub fn file_changed(&mut self, file: FileId) {
        self.saved.clear();
        self.workspace.file_changed(file);
        self.note_settings(file);
    }

    /// The same for the real `path`, which is given no id. A program may write any number of files that nothing reads.
    pub fn path_changed(&mut self, path: &Path) {
        self.saved.clear();
        self.workspace.path_changed(path);
        if path.ends_with(config::FILE_NAME)
            || self.workspace.engine().files().current_dir().is_ok_and(|top| top == path)
        {
            self.checkout = None;
        }
    }

    /// Whether new content in the existing file at the real `path` may change an answer.
    pub fn is_concerned_with(&self, path: &Path) -> bool {
        let may_hold_targets =
            |end: &std::ffi::OsStr| ["yaml", "yml", "json", "toml"].iter().any(|known| end == *known);
        self.workspace.known_id(path).is_some()
            || is_kustomization(path)
            || path.extension().is_some_and(may_hold_targets)
    }

    fn note_settings(&mut self, file: FileId) {
        if self.workspace.path(file).is_some_and(|path| path.ends_with(config::FILE_NAME)) {
            self.checkout = None;
        }
    }

    /// Finds the roots anew, brings them up to date, and makes the findings that take all of them.
    ///
    /// It looks at the whole folder, so it is for a pause in the typing.
    pub fn survey(&mut self) {
        if self.checkout.is_none() {
            self.checkout = Some(self.workspace.open_checkout(Path::new(".")));
            self.entries.values_mut().for_each(|entry| entry.staleness = Staleness::Whole);
        }
        let found = self.workspace.find_roots(".");
        if self.is_cancelled() {
            self.checkout.take_if(|read| read.is_err());
            return self.workspace.reload();
        }
        let mut loose = Vec::from_iter(self.checkout.clone().and_then(Result::err));
        match found {
            Ok(roots) => self.roots = roots,
            Err(error) => loose.push(error),
        }
        self.refresh();
        let renderer = self.workspace.renderer().with_masking(check::masking());
        loose.extend(check::loose_findings(&renderer, &self.checked_roots(), &[PathBuf::from(".")]).0);
        loose.extend(self.faults_of_unused_kustomizations());
        if !self.is_cancelled() {
            self.loose = loose;
        }
        // The survey has read every kustomization, and nothing needs them any more.
        self.workspace.reload();
    }

    /// No build reports on a component that is being written, and that no overlay has yet.
    fn faults_of_unused_kustomizations(&self) -> Vec<Diagnostic> {
        let open = self.workspace.files().unsaved().keys();
        let unused = open.filter(|path| is_kustomization(path) && self.readers(path).next().is_none());
        Dependencies::of(self.workspace.engine(), unused.filter_map(|path| path.parent())).problems().to_vec()
    }

    /// Brings the roots of the last survey up to date.
    pub fn refresh(&mut self) {
        self.update(&self.roots.clone());
    }

    /// Brings `roots` up to date, and forgets all others.
    ///
    /// It renders only the roots that are new, or that a change has reached, and returns those.
    pub fn update<'r>(&mut self, roots: &'r [Root]) -> Vec<&'r Root> {
        self.mark_stale(roots);
        let mut seen = HashSet::default();
        let is_due =
            |root: &&Root| self.entries.get(*root).is_none_or(|entry| entry.staleness != Staleness::Fresh);
        let due: Vec<&Root> = roots.iter().filter(is_due).filter(|root| seen.insert(*root)).collect();
        let (files, settings) = (self.workspace.files(), self.workspace.settings());
        let inputs = Inputs { files, settings, policy: &self.policy, last_good: &self.last_good };
        let analyse = |root: &&Root| {
            let (old, new) = (self.entries.get(*root), Verdicts::default());
            let (verdicts, earlier) = (old.map_or(&new, |old| &old.verdicts), old.and_then(Entry::earlier));
            let done = (!self.is_cancelled())
                .then(|| with_stack(|| Analysis::new(root, &inputs, verdicts, earlier)));
            done.filter(|_| !self.is_cancelled()).map(|done| (done, new))
        };
        let analysed: Vec<_> = match settings.options.threads {
            Some(NonZeroUsize::MIN) => due.iter().map(analyse).collect(),
            _ => due.par_iter().with_max_len(1).map(analyse).collect(),
        };

        let mut rendered = Vec::new();
        for (root, done) in due.into_iter().zip(analysed) {
            if let Some(((analysis, recording), verdicts)) = done {
                self.keep(root, analysis, recording, verdicts);
                rendered.push(root);
            }
        }
        if !self.is_cancelled() {
            self.note_good_texts();
        }
        rendered
    }

    /// `verdicts` are those of a root that has had none.
    fn keep(&mut self, root: &Root, analysis: Analysis, recording: Recording, verdicts: Verdicts) {
        let Recording { files, lookups } = recording;
        let files = files.into_iter().map(|path| self.workspace.id_of_real(path)).collect();
        let mut entry = Entry { analysis, files, lookups, verdicts, staleness: Staleness::Fresh, garbage: 0 };
        if let Some(mut old) = self.entries.remove(root) {
            if old.earlier().is_some() {
                // What was taken over has not been read again.
                old.files.extend(entry.files);
                old.lookups.add(entry.lookups);
                (entry.files, entry.lookups, entry.garbage) = (old.files, old.lookups, old.garbage);
            }
            entry.verdicts = old.verdicts;
        }
        self.entries.insert(root.clone(), entry);
    }

    fn mark_stale(&mut self, roots: &[Root]) {
        let wanted: HashSet<&Root> = roots.iter().collect();
        self.entries.retain(|root, _| wanted.contains(root));
        let changes = self.workspace.take_changes();
        let files = self.workspace.files();
        let mut recheck = Recheck::new(files);
        for (root, entry) in &mut self.entries {
            if changes.layout && !recheck.confirms(&entry.lookups) {
                entry.staleness = Staleness::Whole;
            }
            for path in
                changes.contents.intersection(&entry.files).filter_map(|&file| self.workspace.path(file))
            {
                let size = if let Ok(FileKind::File(size)) = files.kind(path) { size as usize } else { 0 };
                entry.garbage = entry.garbage.saturating_add(size.max(LEAST_PER_EDIT));
                let can_go_on = !root.is_cluster() && !is_kustomization(path) && entry.garbage < MOST_GARBAGE;
                entry.staleness = match std::mem::replace(&mut entry.staleness, Staleness::Whole) {
                    Staleness::Fresh if can_go_on => Staleness::Edited(vec![path.to_owned()]),
                    Staleness::Edited(edited) if can_go_on => {
                        Staleness::Edited([edited, vec![path.to_owned()]].concat())
                    }
                    _ => Staleness::Whole,
                };
            }
        }
    }

    fn note_good_texts(&mut self) {
        let unsaved = self.workspace.files().unsaved();
        self.last_good.retain(|path, _| unsaved.contains_key(path));
        let views = self.entries.values().map(|entry| &entry.analysis.actual);
        let blamed: HashSet<PathBuf> = views
            .flat_map(|view| view.failures().into_iter().filter_map(|error| cause(&view.renderer, &error)))
            .map(|location| location.path)
            .collect();
        let good = unsaved.iter().filter(|(path, _)| !blamed.contains(*path));
        self.last_good.extend(good.map(|(path, text)| (path.clone(), text.clone())));
    }

    fn is_cancelled(&self) -> bool {
        self.workspace.settings().options.budget.is_cancelled()
    }

    /// What `root` gave at the last [`update`](Self::update), if it was part of that.
    pub fn rendering(&self, root: &Root) -> Option<&Result<Rendering>> {
        self.entries.get(root).map(|entry| &entry.analysis.actual.rendering)
    }

    /// The files that went into that rendering, with their links resolved, in no particular order.
    pub fn files_read(&self, root: &Root) -> impl Iterator<Item = FileId> {
        self.entries.get(root).into_iter().flat_map(|entry| entry.files.iter().copied())
    }

    /// The real directories outside its folder whose files some root reads.
    pub fn directories_outside(&self) -> BTreeSet<&Path> {
        let folder = self.saved.current_dir().unwrap_or_default();
        let files = self.entries.values().flat_map(|entry| &entry.files);
        let directories = files.filter_map(|&file| self.workspace.path(file)?.parent());
        directories.filter(|directory| !directory.starts_with(&folder)).collect()
    }

    fn checked_roots(&self) -> Vec<&CheckedRoot> {
        self.analyses().map(|(_, analysis)| &analysis.checked).collect()
    }

    pub(super) fn report(&self) -> Report {
        check::report(self.workspace.renderer(), &self.checked_roots(), &self.loose, &self.policy)
    }

    /// In the order of the roots.
    pub(super) fn analyses(&self) -> impl Iterator<Item = (&Root, &Analysis)> {
        self.roots.iter().filter_map(|root| Some((root, &self.entries.get(root)?.analysis)))
    }

    /// Those that read the file at the real `path`.
    pub(super) fn readers(&self, path: &Path) -> impl Iterator<Item = (&Root, &Analysis)> + use<'_> {
        let file = self.workspace.known_id(path);
        self.analyses()
            .filter(move |(root, _)| file.is_some_and(|file| self.entries[*root].files.contains(&file)))
    }

    /// The targets that read the file at the real `path`.
    pub(super) fn parts_reading(&self, path: &Path) -> Vec<Part<'_>> {
        let parts = self.readers(path).flat_map(|(root, analysis)| analysis.parts(root));
        parts.filter(|part| part.analysis.target_reads(&part.target.full_name(), path)).collect()
    }

    /// A renderer for one question, which leaves nothing behind and is not cancelled.
    pub(super) fn scratch_renderer(&self) -> Renderer {
        self.renderer_over(self.workspace.files())
    }

    /// The same for other `files`, to try an edit on.
    pub(super) fn renderer_over(&self, files: &Overlay) -> Renderer {
        let mut settings = self.workspace.settings().for_files(files);
        settings.options.budget = Budget::default();
        Renderer::new(files.clone(), &analysis::for_analysis(settings)).with_masking(check::masking())
    }

    pub(super) fn file(&self, file: FileId) -> Option<File> {
        File::read(self.workspace.renderer(), self.workspace.path(file)?)
    }
}
