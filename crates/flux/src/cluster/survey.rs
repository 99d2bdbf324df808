//! A quick look at a repository for the signs of Flux. A file is parsed only if its text suggests one.

use std::io::Read;
use std::path::{Path, PathBuf};

use krustomize_build::{Engine, FileKind};
use krustomize_core::with_stack;
use krustomize_yaml::{Dialect, Node, Sources, sections};

use super::root::git_root;
use crate::object::is_kind;
use crate::path::below_root;
use crate::{GROUP, Kustomization};

/// How far below the start files are read.
const MAX_DEPTH: usize = 10;

/// A larger file is generated, as a bundle of CRDs is.
const MAX_BYTES: u64 = 1 << 20;

/// What one file says about Flux.
#[derive(Default)]
pub(super) struct Signs {
    pub(super) has_kustomization: bool,
    /// The folders that its Kustomizations deploy.
    pub(super) deployed: Vec<PathBuf>,
    /// The folders that the Flux Operator is told to apply.
    pub(super) synced: Vec<PathBuf>,
}

/// What lies at or below a folder, apart from links and what is hidden.
pub(super) struct Survey {
    pub(super) folders: Vec<PathBuf>,
    /// Only those that say something.
    pub(super) files: Vec<(PathBuf, Signs)>,
}

impl Survey {
    pub(super) fn of(engine: &Engine, start: &Path) -> Self {
        let mut survey = Self { folders: Vec::new(), files: Vec::new() };
        let mut pending = vec![(start.to_owned(), 0)];
        while let Some((folder, depth)) = pending.pop() {
            for name in engine.files().read_dir(&folder).unwrap_or_default() {
                if name.as_encoded_bytes().starts_with(b".") || name == "node_modules" {
                    continue;
                }
                let path = folder.join(name);
                match engine.files().kind(&path) {
                    Ok(FileKind::Directory) if depth < MAX_DEPTH => pending.push((path, depth + 1)),
                    Ok(FileKind::File(_)) => {
                        survey.files.extend(Signs::of(engine, &path).map(|it| (path, it)))
                    }
                    _ => {}
                }
            }
            survey.folders.push(folder);
        }
        survey.folders.sort();
        survey
    }

    /// The files at or below `folder` that hold a Kustomization.
    pub(super) fn kustomizations_in(&self, folder: &Path) -> impl Iterator<Item = &(PathBuf, Signs)> {
        self.files.iter().filter(move |(file, signs)| signs.has_kustomization && file.starts_with(folder))
    }
}

impl Signs {
    pub(super) fn of(engine: &Engine, file: &Path) -> Option<Self> {
        let is_yaml = file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        if !is_yaml || !matches!(engine.files().kind(file), Ok(FileKind::File(..=MAX_BYTES))) {
            return None;
        }
        let mut text = String::new();
        engine.files().open(file).ok()?.take(MAX_BYTES).read_to_string(&mut text).ok()?;
        if !may_tell(&text) {
            return None;
        }
        let source = Sources::default().add("", text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let mut signs = Self::default();
        for section in sections(&source) {
            let text = source.text().get(section.range()).unwrap_or_default();
            if may_tell(text) {
                with_stack(|| match section.read(Dialect::Lenient) {
                    Ok(stream) => stream.documents.iter().for_each(|one| signs.add(engine, file, one)),
                    // A cluster must not vanish because of a typing error, or nothing would report that.
                    Err(_) => signs.has_kustomization |= starts_kustomization(text),
                });
            }
        }
        (signs.has_kustomization || !signs.synced.is_empty()).then_some(signs)
    }

    fn add(&mut self, engine: &Engine, file: &Path, document: &Node) {
        let folder = |path: Option<&str>| folder_named(engine, file, path?);
        if Kustomization::is(document) {
            self.has_kustomization = true;
            // The paths of a generated artifact are not the repository's.
            if document.text_at(&["spec", "sourceRef", "kind"]) != Some("ExternalArtifact") {
                self.deployed.extend(folder(document.text_at(&["spec", "path"])));
            }
        } else if is_kind(document, "fluxcd.controlplane.io", "FluxInstance") {
            self.synced.extend(folder(document.text_at(&["spec", "sync", "path"])));
        } else {
            let values = document.at(&["spec", "values"]).unwrap_or(document);
            self.synced.extend(folder(values.text_at(&["instance", "sync", "path"])));
        }
    }
}

fn may_tell(text: &str) -> bool {
    text.contains(GROUP)
        || (text.contains("sync") && (text.contains("FluxInstance") || text.contains("instance:")))
}

/// Whether `text`, which is not YAML, is meant to be a Kustomization, and is no template for one.
fn starts_kustomization(text: &str) -> bool {
    let names_group = |line: &str| line.starts_with("apiVersion:") && line.contains(GROUP);
    text.lines().any(names_group) && !text.contains("{{")
}

/// The folder that `path` in `file` means. The source's root is not known, so it is the highest that has one.
///
/// The root itself is not given, since every source has one, and it may well be another's.
fn folder_named(engine: &Engine, file: &Path, path: &str) -> Option<PathBuf> {
    let (path, git) = (below_root(path), git_root(engine, file));
    let roots = file.ancestors().skip(1).filter(|root| git.is_none_or(|git| root.starts_with(git)));
    let is_folder = |folder: &PathBuf| matches!(engine.files().kind(folder), Ok(FileKind::Directory));
    roots.map(|root| root.join(&path)).filter(is_folder).last().filter(|_| !path.as_os_str().is_empty())
}
