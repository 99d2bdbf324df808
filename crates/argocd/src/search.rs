//! Finds the files that define Applications, mostly by their text alone.

use std::path::{Path, PathBuf};

use krustomize_build::{Engine, FileKind, Located};
use krustomize_core::Result;
use krustomize_kustomization::FILE_NAMES;
use krustomize_yaml::{Dialect, Node, Sources, Span, decode, read};
use memchr::memmem;

use crate::application::deploys;
use crate::directory::is_manifest;

/// What lies at or below a directory. The paths are absolute.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) kustomizations: Vec<PathBuf>,
    /// The files that define Applications, each with the outermost chart that it lies in.
    pub(crate) files: Vec<(PathBuf, Option<PathBuf>)>,
}

/// Hidden directories and links are passed over.
pub(crate) fn search(engine: &Engine, directory: &Located, chart: Option<&Path>) -> Result<Found> {
    let loader = engine.loader();
    let (names, directories) = loader.list(directory)?;
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let chart = chart.or(has("Chart.yaml").then_some(&directory.path));
    let mut found = Found::default();
    if FILE_NAMES.iter().any(|name| has(name)) {
        found.kustomizations.push(directory.path.clone());
    }
    for path in names.iter().map(|name| directory.path.join(name)) {
        let is_template =
            |chart| path.strip_prefix(chart).is_ok_and(|rest| rest.iter().any(|name| name == "templates"));
        if chart.map_or_else(|| is_manifest(&path), is_template) && defines_applications(engine, &path) {
            found.files.push((path, chart.map(Path::to_owned)));
        }
    }
    for below in loader.map(&directories, |directory| search(engine, directory, chart)) {
        let below = below?;
        found.kustomizations.extend(below.kustomizations);
        found.files.extend(below.files);
    }
    Ok(found)
}

/// Whether the file holds an Application or an ApplicationSet. One that is broken, or a template, counts if it seems to.
pub(crate) fn defines_applications(engine: &Engine, path: &Path) -> bool {
    let Some(bytes) = content(engine, path) else { return false };
    if memmem::find(&bytes, b"argoproj.io/").is_none() {
        return false;
    }
    let Ok(decoded) = decode(bytes) else { return false };
    let names_kind = |(at, _): (usize, &str)| {
        let before = decoded.text[..at].trim_end_matches(['"', '\'', ' ']);
        before.ends_with("kind:") || before.ends_with("\"kind\":")
    };
    if !decoded.text.match_indices("Application").any(names_kind) {
        return false;
    }
    // The text stays out of the engine's sources, which only grow.
    let source = Sources::default().add("", decoded.text);
    let is_or_lists = |document: &Node| {
        deploys(document) || document.get("items").is_some_and(|items| items.items().iter().any(deploys))
    };
    source.text().contains("{{-")
        || read(&source, Dialect::Config).map_or(true, |stream| stream.documents.iter().any(is_or_lists))
}

/// Whether a chart's values have the field that every Application needs.
pub(crate) fn names_repository(engine: &Engine, path: &Path) -> bool {
    content(engine, path).is_some_and(|bytes| memmem::find(&bytes, b"repoURL").is_some())
}

fn content(engine: &Engine, path: &Path) -> Option<Vec<u8>> {
    let Ok(kind @ FileKind::File(_)) = engine.files().kind(path) else { return None };
    engine.loader().bytes(&Located { path: path.to_owned(), kind, span: Span::NONE }).ok()
}
