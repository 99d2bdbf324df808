//! Builds trees that are written inline.

use krustomize_build::{Class, Codes, Diagnostic, Engine, Memory, Options, Severity};

/// A tree of files, each after a line `-- path`. `k` is short for `kustomization.yaml`.
pub(crate) struct Tree {
    pub(crate) files: Memory,
    pub(crate) options: Options,
}

pub(crate) fn tree(text: &str) -> Tree {
    let mut files = Memory::default();
    for file in text.split("\n-- ").skip(1) {
        let (path, content) = file.split_once('\n').unwrap_or((file, ""));
        let path = path
            .strip_suffix('k')
            .filter(|rest| rest.is_empty() || rest.ends_with('/'))
            .map_or(path.to_owned(), |rest| format!("{rest}kustomization.yaml"));
        files.insert(path, format!("{}\n", content.trim_end_matches('\n')));
    }
    Tree { files, options: Options::default() }
}

impl Tree {
    pub(crate) fn lossless(mut self) -> Self {
        self.options.lossless = Codes::of(Class::Quirk);
        self
    }

    pub(crate) fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path, content);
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

    /// The whole message of the error.
    #[track_caller]
    pub(crate) fn error(&self) -> String {
        self.result().expect_err("the build should fail").render(false)
    }
}
