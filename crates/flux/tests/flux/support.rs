//! Renders trees that are written inline.

use krustomize_build::{Engine, Memory, Object, Options};
use krustomize_core::{Diagnostic, Severity};
use krustomize_flux::{Cluster, Renderer, Settings, Unit};

/// Files, each after a line `-- path`. The Kustomization under test is `app`, in `ks.yaml`.
pub(crate) struct Tree {
    pub(crate) files: Vec<(String, Vec<u8>)>,
    pub(crate) options: Options,
    pub(crate) settings: Settings,
}

pub(crate) fn tree(text: &str) -> Tree {
    let file = |file: &str| {
        let (path, content) = file.split_once('\n').unwrap_or((file, ""));
        (path.to_owned(), format!("{}\n", content.trim_end_matches('\n')).into_bytes())
    };
    let files = text.split("\n-- ").skip(1).map(file).collect();
    Tree { files, options: Options::default(), settings: Settings::default() }
}

/// A Kustomization of the repository's own source. `spec` starts on its line 7.
pub(crate) fn kustomization(name: &str, path: &str, spec: &str) -> String {
    from_source("{kind: GitRepository, name: flux-system}", name, path, spec)
}

pub(crate) fn from_source(source: &str, name: &str, path: &str, spec: &str) -> String {
    let spec: String = spec.trim_start_matches('\n').lines().map(|line| format!("  {line}\n")).collect();
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: flux-system}}\nspec:\n  sourceRef: {source}\n  path: {path}\n{spec}"
    )
}

pub(crate) fn config_map(name: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}\n")
}

impl Tree {
    pub(crate) fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.to_owned(), content.into()));
        self
    }

    /// Adds the Kustomization `app` for the directory `app`.
    pub(crate) fn spec(self, spec: &str) -> Self {
        self.with("ks.yaml", kustomization("app", "./app", spec))
    }

    pub(crate) fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    pub(crate) fn engine(&self) -> Engine {
        Engine::new(Memory::from_iter(self.files.clone()), self.options.clone())
    }

    pub(crate) fn renderer(&self) -> Renderer {
        Renderer::new(self.engine(), self.settings.clone())
    }

    pub(crate) fn app(&self) -> Run {
        let renderer = self.renderer();
        Run(renderer.find("ks.yaml", "flux-system", "app").and_then(|app| renderer.local(app, "app", false)))
    }

    pub(crate) fn cluster(&self) -> Run {
        Run(self.renderer().cluster("clusters/prod"))
    }
}

fn is_flux(object: &Object) -> bool {
    object.api_version().contains("fluxcd.io")
}

pub(crate) struct Run(pub(crate) Result<Cluster, Diagnostic>);

impl Run {
    #[track_caller]
    pub(crate) fn success(&self) -> &Cluster {
        let cluster = self.0.as_ref().expect("there is something to start from");
        assert!(cluster.errors().is_empty(), "{:?}", cluster.errors());
        cluster
    }

    #[track_caller]
    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object> {
        self.success().units().iter().filter_map(Unit::rendered).flat_map(|rendered| rendered.objects())
    }

    /// The names of the objects, apart from Flux's own.
    #[track_caller]
    pub(crate) fn names(&self) -> String {
        let objects = self.objects().filter(|object| !is_flux(object));
        objects.map(Object::name).collect::<Vec<_>>().join(" ")
    }

    /// The names of the Kustomizations, with `.` for the folder itself.
    #[track_caller]
    pub(crate) fn units(&self) -> String {
        let units = self.success().units().iter();
        units.map(|unit| unit.id.as_ref().map_or(".", |id| &id.name)).collect::<Vec<_>>().join(" ")
    }

    /// What a JSON pointer picks in the object called `name`.
    #[track_caller]
    pub(crate) fn json(&self, name: &str, pointer: &str) -> String {
        let object = self
            .objects()
            .filter(|object| !is_flux(object))
            .find(|object| object.name() == name)
            .expect("the object is rendered");
        let value = serde_json::to_value(object.node()).expect("a node is JSON");
        value.pointer(pointer).map_or("absent".to_owned(), ToString::to_string)
    }

    /// Each warning as `code path:line`, or `code message` if it has no place.
    #[track_caller]
    pub(crate) fn warnings(&self) -> Vec<String> {
        let brief = |warning: &Diagnostic| {
            let code = warning.code().expect("every warning has a code");
            match warning.place() {
                Some(place) => format!("{code} {}:{}", place.path, place.line),
                None => format!("{code} {}", warning.message()),
            }
        };
        self.success()
            .diagnostics()
            .iter()
            .filter(|one| one.severity() == Severity::Warning)
            .map(brief)
            .collect()
    }

    /// Each warning and note as `code: message`.
    #[track_caller]
    pub(crate) fn messages(&self) -> Vec<String> {
        let brief = |one: &Diagnostic| format!("{}: {}", one.code().expect("it has a code"), one.message());
        self.success().diagnostics().iter().map(brief).collect()
    }

    /// Each error on its own.
    pub(crate) fn errors(&self) -> Vec<Diagnostic> {
        let failures = self.0.as_ref().map_or_else(|error| vec![error.clone()], Cluster::errors);
        failures.iter().flat_map(Diagnostic::all).collect()
    }

    /// The only error, in one line.
    #[track_caller]
    pub(crate) fn error(&self) -> String {
        let errors = self.errors();
        assert_eq!(errors.len(), 1, "{errors:?}");
        errors[0].to_string()
    }
}
