//! Edits to files in a temporary directory.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod commands;
mod files;
mod fix;
mod layouts;
mod text;

use std::fs;

use krustomize_edit::{Diagnostic, Editor, Metadata, PathList, Setting};
use tempfile::TempDir;

type Edit<'a> = &'a dyn Fn(&mut Editor) -> Result<(), Diagnostic>;

/// A directory with a kustomization and other files.
struct Project(TempDir);

impl Project {
    fn new(kustomization: impl AsRef<[u8]>) -> Self {
        Self(TempDir::new().unwrap()).with("kustomization.yaml", kustomization)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.directory().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// It lies in a directory of its own, since overlays are looked for beside it.
    fn directory(&self) -> std::path::PathBuf {
        self.0.path().join("app")
    }

    fn path(&self) -> std::path::PathBuf {
        self.directory().join("kustomization.yaml")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    /// Saves an edit, and returns its notices.
    fn edit(&self, edit: Edit) -> Result<Vec<String>, Diagnostic> {
        let mut editor = Editor::open(&self.directory())?;
        edit(&mut editor)?;
        let notices = editor.notices().to_vec();
        editor.save().map(|()| notices)
    }

    /// The message of an edit that must fail, and leave the file alone.
    #[track_caller]
    fn refusal(&self, edit: Edit) -> String {
        let before = fs::read(self.path()).unwrap();
        let error = self.edit(edit).unwrap_err();
        assert_eq!(fs::read(self.path()).unwrap(), before);
        error.to_string()
    }
}

#[track_caller]
fn check(before: &str, edit: Edit, after: &str) {
    let project = Project::new(before);
    project.edit(edit).unwrap();
    assert_eq!(project.text(), after);
}

fn all<T: std::str::FromStr<Err: std::fmt::Debug>>(operands: &str) -> Vec<T> {
    operands.split(' ').map(|operand| operand.parse().unwrap()).collect()
}

fn image(operands: &str) -> impl Fn(&mut Editor) -> Result<(), Diagnostic> {
    |editor| editor.set_images(&all(operands))
}

fn namespace(value: &str) -> impl Fn(&mut Editor) -> Result<(), Diagnostic> {
    |editor| editor.set(Setting::Namespace, value)
}

fn label(operands: &str) -> impl Fn(&mut Editor) -> Result<(), Diagnostic> {
    |editor| editor.add_pairs(Metadata::CommonLabels, &all(operands), true)
}

fn unlabel(keys: &str) -> impl Fn(&mut Editor) -> Result<(), Diagnostic> {
    |editor| editor.remove_labels(&all(keys), true)
}

fn add(paths: &str) -> impl Fn(&mut Editor) -> Result<(), Diagnostic> {
    |editor| editor.add_paths(PathList::Resources, &all(paths))
}

fn remove(patterns: &str) -> impl Fn(&mut Editor) -> Result<(), Diagnostic> {
    |editor| editor.remove_matches(PathList::Resources, &all(patterns))
}
