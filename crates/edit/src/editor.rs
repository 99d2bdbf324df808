//! Opening and saving a kustomization.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use krustomize_build::{Disk, FileSystem};
use krustomize_core::Sink;
use krustomize_formats::{encode_like, rewrite_kustomization};
use krustomize_kustomization::{FILE_NAMES, Kind, Kustomization, Strictness};
use krustomize_yaml::{Dialect, Node, Sources, Span, decode, read};

use crate::directory::{Directory, io_error};
use crate::trial::{MakeEngine, Trial, TrialBuild};
use crate::{Diagnostic, Result, fields};

/// A kustomization that is being edited. Nothing is written before [`save`](Self::save), and after an
/// error the editor should be dropped.
///
/// Where directories can be locked, a second editor of the same one waits for the first to be
/// dropped, so that neither loses the other's change.
#[derive(Debug)]
pub struct Editor {
    pub(crate) dir: Directory,
    pub(crate) file_name: &'static str,
    pub(crate) tree: Node,
    pub(crate) notices: Vec<String>,
    /// The file's bytes, unless it is new.
    bytes: Option<Vec<u8>>,
    text: String,
    _lock: Option<File>,
}

/// A field that holds one string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is its field")]
pub enum Setting {
    Namespace,
    NamePrefix,
    NameSuffix,
}

impl Editor {
    /// Reads the kustomization in `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        let lock = lock(dir);
        Ok(Self { _lock: lock, ..Self::open_in(Disk, dir)? })
    }

    /// The same among other `files`, for a caller that takes the [`text`](Self::text) and does not save it.
    pub fn open_in(files: impl FileSystem + 'static, dir: &Path) -> Result<Self> {
        let dir = Directory::new(files, dir);
        let file_name = match dir.kustomizations()[..] {
            [name] => name,
            [] => {
                let error = Diagnostic::unplaced("there is no kustomization.yaml in this directory");
                return Err(error.with_help("`create` makes one"));
            }
            ref names => {
                return Err(Diagnostic::unplaced(format!(
                    "there are several kustomizations: {}",
                    names.join(", ")
                )));
            }
        };
        let bytes = dir.read(file_name)?;
        let sources = Arc::default();
        let (text, tree) = parse(file_name, &bytes, &sources).map_err(|error| error.placed(&sources))?;
        Ok(Self { dir, file_name, tree, notices: Vec::new(), bytes: Some(bytes), text, _lock: None })
    }

    /// Starts a kustomization for `dir`, which must not have one.
    pub fn create(dir: &Path) -> Result<Self> {
        let lock = lock(dir);
        let dir = Directory::new(Disk, dir);
        if let Some(name) = dir.kustomizations().first() {
            return Err(Diagnostic::unplaced(format!("{name} already exists")).with_help("`edit` changes it"));
        }
        Ok(Self {
            dir,
            file_name: FILE_NAMES[0],
            tree: fields::strings([
                ("apiVersion", Kind::Kustomization.api_version()),
                ("kind", "Kustomization"),
            ]),
            notices: Vec::new(),
            bytes: None,
            text: String::new(),
            _lock: lock,
        })
    }

    /// What the tree says now. Its errors are left for a build to report.
    pub(crate) fn kustomization(&self) -> Kustomization {
        Kustomization::parse(&self.tree, Strictness::Strict, &Sources::default(), &Sink::default())
    }

    /// What the file would build if it were saved now.
    pub(crate) fn build(&self, make_engine: MakeEngine) -> Result<TrialBuild> {
        self.trial(make_engine)?.build()
    }

    pub(crate) fn trial(&self, make_engine: MakeEngine) -> Result<Trial> {
        Trial::new(&self.dir, self.file_name, self.text()?, make_engine)
    }

    /// Sets a field, or removes it if `value` is empty.
    pub fn set(&mut self, setting: Setting, value: &str) -> Result<()> {
        let field = match setting {
            Setting::Namespace => "namespace",
            Setting::NamePrefix => "namePrefix",
            Setting::NameSuffix => "nameSuffix",
        };
        fields::set_text(&mut self.tree, field, value)
    }

    /// What the edits so far have skipped, such as a path that was listed already.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The text that [`save`](Self::save) would write, with LF line ends.
    pub fn text(&self) -> Result<String> {
        rewrite_kustomization(&self.text, &self.tree).ok_or_else(|| {
            Diagnostic::unplaced("this edit cannot be made without disturbing the rest of the file")
                .with_help("make it by hand, or write the part that it changes in ordinary block style")
        })
    }

    /// Writes the file, if its text has changed.
    pub fn save(self) -> Result<()> {
        let text = self.text()?;
        let path = self.dir.path.join(self.file_name);
        let written = match &self.bytes {
            Some(_) if text == self.text => Ok(()),
            Some(old) => krustomize_output::file::save(&path, &encode_like(old, &text)),
            None => krustomize_output::file::create(&path, text.as_bytes()),
        };
        written.map_err(|error| io_error("write", &path, &error))
    }
}

/// The text and its first document, which must be a map if there is one. An error's place is in `sources`.
fn parse(file_name: &str, bytes: &[u8], sources: &Sources) -> Result<(String, Node)> {
    let source = match decode(bytes) {
        Ok(decoded) => sources.add(file_name, decoded.text),
        Err((kind, readable)) => {
            let start = sources.add(file_name, readable);
            // The rest, which cannot be read, may say that it is a Secret.
            start.conceal();
            return Err(kind.at(start.span(start.text().len())).into());
        }
    };
    let first = read(&source, Dialect::Config)?.documents.into_iter().next();
    let tree = first.unwrap_or_else(|| Node::map([], Span::NONE));
    if tree.as_map().is_none() {
        return Err(Diagnostic::expected("a map", &tree));
    }
    Ok((source.text().to_owned(), tree))
}

/// The file itself cannot be locked, since saving replaces it.
fn lock(dir: &Path) -> Option<File> {
    File::open(dir).ok().filter(|dir| dir.lock().is_ok())
}
