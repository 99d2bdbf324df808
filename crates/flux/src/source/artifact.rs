//! The ExternalArtifact that an ArtifactGenerator copies together.
//!
//! Nothing is copied. Each file is a link to the one that it came from, so messages name the real file.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use globset::{GlobBuilder, GlobMatcher};
use krustomize_build::{Engine, FileKind, FileSystem, Memory};
use krustomize_core::{Diagnostic, Result, Sink};
use krustomize_yaml::{Dialect, Node, Settler, Span, read, to_yaml};

use super::Source;
use crate::object::items;
use crate::path::below_root;
use crate::shape::Shape::{self, Choice, List, Record, Required, Text};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// One of an ArtifactGenerator's `copy` operations.
const COPY: Shape = Record(&[
    ("from", Required(&Text)),
    ("to", Required(&Text)),
    ("exclude", List(&Text)),
    ("strategy", Choice(&["Overwrite", "Merge", "Extract"])),
]);

#[derive(Default)]
pub(super) struct Artifact {
    current_dir: PathBuf,
    /// Every file. Only a merged one has its content here.
    tree: Memory,
    links: HashMap<PathBuf, PathBuf>,
    /// What the links lead to, and the source that holds it.
    originals: HashMap<PathBuf, Source>,
    /// The paths that were copied from.
    pub(super) copied: Vec<PathBuf>,
}

/// Carries out the `copy` operations of `entry`, and returns the files and their root.
pub(super) fn assemble(
    host: &Engine,
    entry: &Node,
    sources: &[(String, Source)],
) -> Result<(Artifact, PathBuf)> {
    let current_dir = host.files().current_dir().unwrap_or_default();
    let name = format!("@{}", entry.text_at(&["name"]).unwrap_or_default());
    let root = current_dir.ancestors().last().unwrap_or(Path::new("/")).join(below_root(&name));
    let mut artifact = Artifact { current_dir, ..Artifact::default() };
    for copy in items(entry, "copy") {
        let sink = Sink::default();
        let copy = COPY.check(copy, &sink);
        sink.take_errors()?;
        artifact.copy(&copy, &root, sources)?;
    }
    Ok((artifact, root))
}

/// The alias that a `copy` operation reads, and the part of its path that holds no pattern.
pub(crate) fn copied_directory(copy: &Node) -> Option<(&str, PathBuf)> {
    let (alias, pattern) = split_alias(copy.text_at(&["from"])?)?;
    Some((alias, fixed_part(pattern)))
}

fn split_alias(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix('@')?;
    Some(rest.split_once('/').unwrap_or((rest, "")))
}

fn fixed_part(pattern: &str) -> PathBuf {
    below_root(pattern).iter().take_while(|part| !part.to_string_lossy().contains(GLOB_CHARACTERS)).collect()
}

fn glob(pattern: &str, span: Span) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| Diagnostic::error(span, error.to_string()))
}

impl Artifact {
    fn copy(&mut self, copy: &Node, root: &Path, sources: &[(String, Source)]) -> Result<()> {
        let field = |name| (copy.text_at(&[name]).and_then(split_alias), copy.get(name).unwrap_or(copy).span);
        let ((from, span), (to, to_span)) = (field("from"), field("to"));
        let Some(("artifact", to)) = to else {
            return Err(Diagnostic::error(to_span, "`to` must start with `@artifact/`"));
        };
        let (alias, pattern) = from.unwrap_or_default();
        let Some((_, source)) = sources.iter().find(|(known, _)| known == alias) else {
            return Err(Diagnostic::error(
                span,
                "`from` must start with `@` and the alias of one of `sources`",
            )
            .suggest(alias, sources.iter().map(|(known, _)| known.as_str())));
        };
        let (fixed, destination) = (source.root().join(fixed_part(pattern)), root.join(below_root(to)));
        self.copied.extend(source.copied().iter().chain([&fixed]).cloned());
        let into_directory =
            to.is_empty() || to.ends_with('/') || matches!(self.kind(&destination), Ok(FileKind::Directory));
        // As with `cp -r`, what is named keeps its name, and what a pattern matches keeps its path below the pattern.
        let is_named = !pattern.contains(GLOB_CHARACTERS) && fixed != source.root();
        let base = if is_named { fixed.parent().unwrap_or(&fixed) } else { &fixed };
        for file in selected(source, copy, pattern, span)? {
            let below = file.strip_prefix(base).unwrap_or(&file);
            let path =
                if file == fixed && !into_directory { destination.clone() } else { destination.join(below) };
            let real = source.files().canonicalize(&file).map_err(|error| {
                Diagnostic::error(span, format!("cannot read `{}`: {error}", source.engine().display(&file)))
            })?;
            if copy.text_at(&["strategy"]) == Some("Merge") && self.kind(&path).is_ok() {
                let merged = self.merged(&path, source, &real)?;
                self.links.remove(&path);
                self.tree.insert(path, merged);
            } else {
                self.tree.insert(&path, "");
                self.links.insert(path, real.clone());
            }
            self.originals.insert(real, source.clone());
        }
        Ok(())
    }

    /// The file at `path` with `over` merged into it, as Helm merges values.
    fn merged(&self, path: &Path, source: &Source, over: &Path) -> Result<String> {
        let under = match self.links.get(path).and_then(|real| self.originals.get_key_value(real)) {
            Some((real, source)) => source.engine().read_text(real)?,
            None => {
                let text = self.tree.open(path).and_then(io::read_to_string).unwrap_or_default();
                source.engine().sources().add(source.engine().display(path), text)
            }
        };
        let mut whole = Node::map([], Span::NONE);
        for text in [under, source.engine().read_text(over)?] {
            if let Some(document) = read(&text, Dialect::Config)?.documents.first() {
                merge(&mut whole, document);
            }
        }
        Settler::default().settle(&mut whole)?;
        Ok(to_yaml(&whole))
    }

    fn holder(&self, path: &Path) -> &dyn FileSystem {
        match self.originals.get(path) {
            Some(source) if self.tree.kind(path).is_err() => source.files(),
            _ => &self.tree,
        }
    }
}

/// The files that a `copy` operation takes from `source`.
fn selected(source: &Source, copy: &Node, pattern: &str, span: Span) -> Result<Vec<PathBuf>> {
    let wanted = glob(&below_root(pattern).to_string_lossy(), span)?;
    let excludes = items(copy, "exclude").iter();
    let excludes: Vec<GlobMatcher> =
        excludes.map(|node| glob(node.text().map_or("", |text| text), node.span)).collect::<Result<_>>()?;
    let fixed = source.root().join(fixed_part(pattern));
    let (mut files, mut matched) = (Vec::new(), false);
    let mut visit = |path: &Path, kind| {
        let from_root = path.strip_prefix(source.root()).unwrap_or(path);
        if kind != FileKind::Directory && from_root.ancestors().any(|above| wanted.is_match(above)) {
            let spellings =
                [Some(from_root), path.strip_prefix(&fixed).ok(), path.file_name().map(Path::new)];
            let is_excluded = |glob: &GlobMatcher| spellings.iter().flatten().any(|path| glob.is_match(path));
            matched = true;
            if !excludes.iter().any(is_excluded) {
                files.push(path.to_owned());
            }
        }
        true
    };
    match source.files().kind(&fixed) {
        Ok(kind @ (FileKind::File(_) | FileKind::Symlink)) => drop(visit(&fixed, kind)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        _ => source.walk(&fixed, span, &mut visit)?,
    }
    // Flux's copy of a source has no links, so one that leads to no file there is simply absent.
    files.retain(|file| {
        let kind = source.files().canonicalize(file).and_then(|real| source.files().kind(&real));
        matches!(kind, Ok(FileKind::File(_)))
    });
    if matched { Ok(files) } else { Err(Diagnostic::error(span, format!("no file matches `{pattern}`"))) }
}

fn merge(under: &mut Node, over: &Node) {
    match (under.as_map_mut(), over.as_map()) {
        (Some(map), Some(entries)) => {
            for entry in entries.iter() {
                merge(map.get_or_insert_with(&entry.key, || Node::null(entry.span)), &entry.value);
            }
        }
        _ => *under = over.clone(),
    }
}

impl FileSystem for Artifact {
    fn current_dir(&self) -> io::Result<PathBuf> {
        Ok(self.current_dir.clone())
    }

    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        if self.links.contains_key(path) { Ok(FileKind::Symlink) } else { self.holder(path).kind(path) }
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.links.get(path).cloned().map_or_else(|| self.holder(path).canonicalize(path), Ok)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let path = self.links.get(path).map_or(path, PathBuf::as_path);
        self.holder(path).open(path)
    }

    fn read_dir(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.tree.read_dir(path)
    }
}
