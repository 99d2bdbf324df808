//! Opening and saving a kustomization.

use std::fs::File;
use std::path::{Path, PathBuf};

use krustomize_build::Disk;
use krustomize_yaml::{Node, decode};

use crate::{Diagnostic, Result, fields, file, text, trial};

pub(crate) const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub(crate) const API_VERSION: &str = "kustomize.config.k8s.io/v1beta1";
pub(crate) const COMPONENT_API_VERSION: &str = "kustomize.config.k8s.io/v1alpha1";

/// A kustomization that is being edited. Nothing is written before [`save`](Self::save), and after an
/// error the editor should be dropped.
///
/// Where directories can be locked, a second editor of the same one waits for the first to be
/// dropped, so that neither loses the other's change.
#[derive(Debug)]
pub struct Editor {
    pub(crate) dir: PathBuf,
    pub(crate) path: PathBuf,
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
        let path = match files_in(dir)[..] {
            [name] => dir.join(name),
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
        let bytes = Disk::read(&path).map_err(|error| file::failure("read", &path, &error))?;
        let (text, tree) = parse(&bytes).ok_or_else(|| trial::diagnose(&path, &bytes))?;
        Ok(Self {
            dir: dir.to_owned(),
            path,
            tree,
            notices: Vec::new(),
            bytes: Some(bytes),
            text,
            _lock: lock,
        })
    }

    /// Starts a kustomization for `dir`, which must not have one.
    pub fn create(dir: &Path) -> Result<Self> {
        let lock = lock(dir);
        if let Some(name) = files_in(dir).first() {
            return Err(Diagnostic::unplaced(format!("{name} already exists")).with_help("`edit` changes it"));
        }
        let path = dir.join(FILE_NAMES[0]);
        let tree = fields::strings([("apiVersion", API_VERSION), ("kind", "Kustomization")]);
        Ok(Self {
            dir: dir.to_owned(),
            path,
            tree,
            notices: Vec::new(),
            bytes: None,
            text: String::new(),
            _lock: lock,
        })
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
        text::rewrite(&self.text, &self.tree).ok_or_else(|| {
            Diagnostic::unplaced("this edit cannot be made without disturbing the rest of the file")
                .with_help("make it by hand, or write the part that it changes in ordinary block style")
        })
    }

    /// Writes the file, if its text has changed.
    pub fn save(self) -> Result<()> {
        let text = self.text()?;
        let written = match &self.bytes {
            Some(_) if text == self.text => Ok(()),
            Some(old) => krustomize_output::file::save(&self.path, &file::encode_like(old, &text)),
            None => krustomize_output::file::create(&self.path, text.as_bytes()),
        };
        written.map_err(|error| file::failure("write", &self.path, &error))
    }
}

/// The text and its first document, which must be a map if there is one.
fn parse(bytes: &[u8]) -> Option<(String, Node)> {
    let text = decode(bytes).ok()?.text;
    let tree = text::documents_of(&text)?.swap_remove(0);
    tree.as_map().is_some().then_some((text, tree))
}

fn files_in(dir: &Path) -> Vec<&'static str> {
    FILE_NAMES.into_iter().filter(|name| dir.join(name).exists()).collect()
}

/// The file itself cannot be locked, since saving replaces it.
fn lock(dir: &Path) -> Option<File> {
    File::open(dir).ok().filter(|dir| dir.lock().is_ok())
}
