//! Reads the YAML documents below a directory, in a file, or in a text.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use krustomize_build::Disk;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Dialect, Node, Scalar, Source, Sources, Span, Style, decode, reprint, sections};
use walkdir::WalkDir;

/// A file of this name makes its directory a package of its own.
pub(crate) const PACKAGE_MARKER: &str = "Krmfile";

/// One object, and where it was read.
pub struct Manifest {
    pub(crate) node: Node,
    /// The text that holds its comments, unless it shares one with others.
    pub(crate) comments: Option<Arc<Source>>,
    /// Its file below the directory that was read. Nothing, if it came from a text.
    pub(crate) file: Option<PathBuf>,
    /// The directory of its package, below the directory that was read.
    pub(crate) package: PathBuf,
    /// Its place in its file.
    index: usize,
}

impl Manifest {
    pub(crate) fn text(&self, keys: &[&str]) -> &str {
        self.node.text_at(keys).unwrap_or_default()
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.node.text_at(&["metadata", "annotations", key])
    }

    pub(crate) fn has_comment_lines(&self) -> bool {
        let mut lines = self.comments.iter().flat_map(|source| source.text().lines());
        lines.any(|line| line.trim_start().starts_with('#'))
    }

    /// Records where it was read, so that the next command of a pipeline knows.
    pub fn annotate(&mut self) {
        let path =
            self.file.as_ref().map(|file| file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        let Some(annotations) = self.node.make_map(&["metadata", "annotations"], Span::NONE) else { return };
        for prefix in ["", "internal."] {
            for (name, value) in [("index", Some(self.index.to_string())), ("path", path.clone())] {
                let Some(mut value) = value.map(Scalar::string) else { continue };
                value.style = Style::Single;
                let key = format!("{prefix}config.kubernetes.io/{name}");
                if path.is_some() || annotations.get(&key).is_none() {
                    annotations.insert(&key, Node::new(value, Span::NONE));
                }
            }
        }
    }

    /// Its YAML, with its comments.
    pub fn to_yaml(&self) -> String {
        self.comments
            .as_ref()
            .map_or_else(|| without_comments(&self.node), |source| reprint(&self.node, source))
    }
}

pub(crate) fn without_comments(node: &Node) -> String {
    let sources = Sources::default();
    // Spans count sources from the start, and `parse` gives each document a later one than this.
    reprint(node, &sources.add("", ""))
}

/// The manifests at or below `root`: those of the top package and then, if `subpackages`, those of each other.
pub fn read(root: &Path, subpackages: bool) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry = entry.map_err(|error| match error.io_error() {
            Some(cause) => unreadable(error.path().unwrap_or(root), cause),
            None => Diagnostic::unplaced(error.to_string()),
        })?;
        let is_yaml = entry.path().extension().is_some_and(|end| end == "yaml" || end == "yml");
        if entry.path().is_dir() || (entry.depth() > 0 && !is_yaml) {
            continue;
        }
        let below = entry.path().strip_prefix(root).ok().filter(|_| entry.depth() > 0);
        let file = below.unwrap_or(entry.file_name().as_ref());
        let mut above = file.ancestors().skip(1);
        let package =
            above.find(|above| root.join(above).join(PACKAGE_MARKER).is_file()).unwrap_or("".as_ref());
        if subpackages || package == "" {
            // A pipe that the user names is worth waiting for.
            let bytes = if entry.depth() == 0 { fs::read(entry.path()) } else { Disk::read(entry.path()) };
            let bytes = bytes.map_err(|error| unreadable(entry.path(), &error))?;
            let found = parse(&entry.path().to_string_lossy(), &bytes)?.into_iter();
            manifests.extend(found.map(|found| Manifest {
                file: Some(file.into()),
                package: package.into(),
                ..found
            }));
        }
    }
    manifests.sort_by(|a, b| a.package.cmp(&b.package));
    Ok(manifests)
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::unplaced(format!("cannot read `{}`: {error}", path.display()))
}

/// The manifests in `bytes`, which messages call `name`. A list stands for its items.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Vec<Manifest>> {
    let sources = Sources::default();
    let text = decode(bytes).map_err(|(kind, _)| Diagnostic::unplaced(format!("{name}: {kind}")))?.text;
    let whole = sources.add(name, text);
    let mut found = Vec::new();
    for section in sections(&whole) {
        // A source of its own keeps a document from taking its neighbours' comments.
        let source = sources.add(name, &whole.text()[section.range()]);
        let stream = krustomize_yaml::read(&source, Dialect::Resource).map_err(|error| {
            let place = sources.locate(whole.span(section.range().start + error.span.offset()));
            let (line, column) = place.map_or((1, 1), |place| (place.line, place.column));
            Diagnostic::unplaced(format!("{name}:{line}:{column}: {}", error.kind))
        })?;
        let alone = stream.documents.len() == 1;
        for document in stream.documents {
            match document.text_at(&["kind"]) {
                Some("List" | "ResourceList") => {
                    found.extend(
                        document
                            .get("items")
                            .into_iter()
                            .flat_map(Node::items)
                            .map(|item| (item.clone(), None)),
                    );
                }
                _ => found.push((document, alone.then(|| source.clone()))),
            }
        }
    }
    let manifest =
        |(index, (node, comments))| Manifest { node, comments, file: None, package: PathBuf::new(), index };
    Ok(found.into_iter().enumerate().map(manifest).collect())
}
