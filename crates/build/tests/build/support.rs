//! Builds trees that are written inline.

use std::path::Path;
use std::process::Command;

use krustomize_build::{Engine, FileSystem as _, Memory, Options};
use krustomize_core::{Diagnostic, Severity};

/// A tree of files, each after a line `-- path`. `k` is short for `kustomization.yaml`.
pub(crate) struct Tree {
    pub(crate) files: Memory,
    pub(crate) options: Options,
    paths: Vec<String>,
}

pub(crate) fn tree(text: &str) -> Tree {
    let mut tree = Tree { files: Memory::default(), options: Options::default(), paths: Vec::new() };
    for file in text.split("\n-- ").skip(1) {
        let (path, content) = file.split_once('\n').unwrap_or((file, ""));
        let path = path
            .strip_suffix('k')
            .filter(|rest| rest.is_empty() || rest.ends_with('/'))
            .map_or(path.to_owned(), |rest| format!("{rest}kustomization.yaml"));
        tree = tree.with(&path, format!("{}\n", content.trim_end_matches('\n')));
    }
    tree
}

impl Tree {
    pub(crate) fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path, content);
        self.paths.push(path.to_owned());
        self
    }

    pub(crate) fn result(&self) -> Result<(String, Vec<Diagnostic>), Diagnostic> {
        let engine = Engine::new(self.files.clone(), self.options.clone());
        engine.build(".").map(|build| (build.to_yaml(), build.diagnostics().to_vec()))
    }

    #[track_caller]
    pub(crate) fn yaml(&self) -> String {
        self.result().expect("the build should succeed").0
    }

    /// The value at a dotted path of the object of `kind`, as JSON. Numbers are list indexes.
    #[track_caller]
    pub(crate) fn json(&self, kind: &str, path: &str) -> String {
        let engine = Engine::new(self.files.clone(), self.options.clone());
        let build = engine.build(".").expect("the build should succeed");
        let values = build.objects().iter().filter(|object| object.kind() == kind).map(|object| {
            let value = serde_json::to_value(object.node()).expect("a node is JSON");
            let pointer: String =
                path.split('.').filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect();
            value.pointer(&pointer).map_or("absent".to_owned(), ToString::to_string)
        });
        values.collect::<Vec<_>>().join(" ")
    }

    /// Each diagnostic of one severity as `code path:line`.
    #[track_caller]
    pub(crate) fn codes(&self, severity: Severity) -> Vec<String> {
        let diagnostics = self.result().expect("the build should succeed").1;
        let brief = |diagnostic: &Diagnostic| {
            let place = diagnostic.place().expect("every notice has a place");
            format!("{} {}:{}", diagnostic.code().expect("every notice has a code"), place.path, place.line)
        };
        diagnostics.iter().filter(|diagnostic| diagnostic.severity() == severity).map(brief).collect()
    }

    #[track_caller]
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.codes(Severity::Warning)
    }

    /// What the kustomize that `KUSTOMIZE` names prints, or nothing if it fails. Without that variable,
    /// or with options that it lacks, there is no answer.
    pub(crate) fn in_kustomize(&self) -> Option<Option<String>> {
        let program = std::env::var_os("KUSTOMIZE").filter(|_| self.options.crds.is_empty())?;
        let directory = tempfile::tempdir().expect("there is a temporary directory");
        for path in &self.paths {
            let file = directory.path().join(path);
            std::fs::create_dir_all(file.parent().expect("it lies in the directory"))
                .expect("it is writable");
            let content = self.files.open(&Path::new("/").join(path)).expect("the tree has this file");
            let mut copy = std::fs::File::create(file).expect("it is writable");
            std::io::copy(&mut { content }, &mut copy).expect("it is writable");
        }
        let output =
            Command::new(program).arg("build").arg(directory.path()).output().expect("kustomize runs");
        Some(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// The whole message of the error.
    #[track_caller]
    pub(crate) fn error(&self) -> String {
        self.result().expect_err("the build should fail").render(false)
    }
}
