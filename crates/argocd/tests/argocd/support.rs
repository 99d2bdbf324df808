use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_argocd::{Renderer, Settings, State, Unit};
use krustomize_build::{Diagnostic, Disk, Engine, Object, Options};
use krustomize_deps::{Dependencies, find_top_level};
use krustomize_helm::{Charts, Helm};
use krustomize_program::Processes;
use tempfile::TempDir;

pub(crate) const URL: &str = "https://git.example.com/shop/gitops.git";

/// A repository, with room beside it for what it must not read.
pub(crate) struct Repository {
    _directory: TempDir,
    pub(crate) root: PathBuf,
    pub(crate) settings: Settings,
}

impl Repository {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap().join("repository");
        std::fs::create_dir(&root).unwrap();
        let repository = Self::at(root, directory);
        for (path, text) in files {
            repository.write(path, text);
        }
        repository
    }

    pub(crate) fn example() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/argocd");
        Self::at(root.canonicalize().unwrap(), tempfile::tempdir().unwrap())
    }

    fn at(root: PathBuf, directory: TempDir) -> Self {
        let mut settings = Settings::default();
        settings.local_sources.push(("git@git.example.com:Shop/gitops".to_owned(), root.clone()));
        Self { _directory: directory, root, settings }
    }

    pub(crate) fn with_helm(mut self) -> Self {
        self.settings.charts = Some(Arc::new(Charts::new(Helm::new(Processes), None)));
        self
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub(crate) fn engine(&self) -> Engine {
        Engine::new(Disk::seen_from(self.root.clone()), Options::default())
    }

    pub(crate) fn renderer(&self) -> Renderer {
        Renderer::new(Arc::new(self.engine()), self.settings.clone())
    }

    pub(crate) fn units(&self, root: &str) -> Vec<Unit> {
        self.renderer().applications(root.as_ref()).unwrap()
    }

    pub(crate) fn roots(&self) -> Vec<String> {
        let top_level = find_top_level(&self.engine(), ".").unwrap();
        let roots = self.renderer().find_roots(".".as_ref(), &top_level).unwrap();
        roots.iter().map(|root| root.display().to_string()).collect()
    }

    /// The finished state of the one Application in `root`.
    pub(crate) fn state(&self) -> State {
        let renderer = self.renderer();
        match renderer.applications("root".as_ref()).unwrap().remove(1).state {
            State::Deferred(deferred) => renderer.finish(&deferred, false),
            state => state,
        }
    }

    /// The same for an Application whose source has these `fields`.
    pub(crate) fn render(&self, fields: &str) -> State {
        self.write("root/web.yaml", &application("web", fields));
        self.state()
    }

    pub(crate) fn depends_on(&self, root: &str, path: &str) -> bool {
        let (engine, renderer) = (self.engine(), self.renderer());
        let mut dependencies = Dependencies::of(&engine, [""; 0]);
        dependencies.add_group(
            renderer.dependencies(root, &renderer.applications(root.as_ref()).unwrap()),
            Vec::new(),
        );
        !dependencies.affected([path]).is_empty()
    }
}

pub(crate) fn application(name: &str, fields: &str) -> String {
    application_with(name, &format!("source: {{repoURL: '{URL}', {fields}}}"))
}

pub(crate) fn application_with(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\n\
         spec:\n  destination: {{name: in-cluster, namespace: shop}}\n  {spec}\n"
    )
}

pub(crate) fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")
}

pub(crate) fn names(units: &[Unit]) -> Vec<&str> {
    units.iter().map(|unit| unit.name.as_str()).collect()
}

#[track_caller]
pub(crate) fn objects(state: &State) -> &[Object] {
    match state {
        State::Rendered { objects, .. } => objects,
        State::Skipped(reason) | State::Failed(reason) => panic!("{}", reason.render(false)),
        State::Deferred(_) => panic!("it is deferred"),
    }
}

#[track_caller]
pub(crate) fn ids(state: &State) -> Vec<String> {
    objects(state).iter().map(|object| object.id().slashed()).collect()
}

#[track_caller]
pub(crate) fn yaml(state: &State) -> String {
    objects(state).iter().map(Object::to_yaml).collect::<Vec<_>>().join("---\n")
}

#[track_caller]
pub(crate) fn failure(state: State) -> Diagnostic {
    let State::Failed(error) = state else { panic!("it has not failed") };
    error
}

#[track_caller]
pub(crate) fn skip(state: State) -> Diagnostic {
    let State::Skipped(reason) = state else { panic!("it is not skipped") };
    assert_eq!(reason.code(), Some(krustomize_build::Code::NotRendered));
    assert_eq!(reason.severity(), krustomize_build::Severity::Warning);
    assert!(reason.place().is_some(), "{reason}");
    reason
}
