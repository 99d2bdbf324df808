//! Renders trees of fixtures.

use std::path::Path;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_build::{Budget, Engine, Memory, Options};
use krustomize_core::Severity;
use krustomize_flux::{Rendered, Renderer, Settings, Variables};
use krustomize_sops::{Error, Keys, Vault, render};
use krustomize_yaml::Node;

pub(crate) fn fixture(path: &str) -> Vec<u8> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    std::fs::read(fixtures.join(path)).expect("the fixture exists")
}

pub(crate) fn text(path: &str) -> String {
    String::from_utf8(fixture(path)).expect("the fixture is text")
}

/// The keys whose files are named by `letters`.
pub(crate) fn keys(letters: &str) -> Keys {
    let mut keys = Keys::default();
    for name in letters.chars().map(|letter| format!("{letter}.agekey")) {
        keys.add_age(&name, text(&name)).expect("the key is valid");
    }
    keys
}

pub(crate) fn recipient(letter: char) -> String {
    let file = text(&format!("{letter}.agekey"));
    file.lines().find_map(|line| line.strip_prefix("# public key: ")).expect("the file says it").to_owned()
}

/// The files of the directory `repo/app`, and how to render them.
pub(crate) struct App {
    files: Memory,
    pub(crate) keys: Keys,
    /// Further fields of the spec, in flow style.
    pub(crate) spec: &'static str,
    pub(crate) budget: Budget,
}

pub(crate) fn app(kustomization: &str) -> App {
    App { files: Memory::default(), keys: keys("a"), spec: "", budget: Budget::default() }
        .with("kustomization.yaml", kustomization)
}

/// A Secret that is generated from the file `name`.
pub(crate) fn generated(name: &str, content: impl Into<Vec<u8>>) -> App {
    app(&format!("secretGenerator: [{{name: s, files: [{name}]}}]")).with(name, content)
}

impl App {
    pub(crate) fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(format!("repo/app/{path}"), content);
        self
    }

    pub(crate) fn encrypted(self, name: &str) -> Self {
        self.with(name, fixture(&format!("encrypted/{name}")))
    }

    pub(crate) fn keys(self, letters: &str) -> Self {
        Self { keys: keys(letters), ..self }
    }

    pub(crate) fn vault(mut self, vault: Vault) -> Self {
        self.keys.set_vault(vault);
        self
    }

    pub(crate) fn render(&mut self) -> Result<Rendered, Error> {
        let mut options = Options::default();
        options.budget = self.budget.clone();
        let renderer = Renderer::new(Engine::new(self.files.clone(), options), Settings::default());
        let text = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: app}}\nspec: {{path: app, {}}}",
            self.spec
        );
        let kustomization = renderer.parse("app.yaml", &text).expect("the Kustomization is valid");
        render(&renderer, &kustomization, Path::new("repo"), &Variables::default(), &self.keys)
    }

    #[track_caller]
    pub(crate) fn objects(&mut self) -> Vec<Node> {
        self.render().expect("it renders").objects().iter().map(|object| object.node().clone()).collect()
    }

    #[track_caller]
    pub(crate) fn warnings(&mut self) -> Vec<String> {
        let rendered = self.render().expect("it renders");
        let warnings = rendered.diagnostics().iter().filter(|one| one.severity() == Severity::Warning);
        warnings.map(|warning| warning.message().to_owned()).collect()
    }

    /// What the first object's `data` holds under `key`.
    #[track_caller]
    pub(crate) fn data(&mut self, key: &str) -> Vec<u8> {
        let encoded = self.objects()[0].text_at(&["data", key]).expect("the key is there").replace('\n', "");
        BASE64_STANDARD.decode(encoded).expect("it is base64")
    }

    #[track_caller]
    pub(crate) fn name(&mut self) -> String {
        self.render().expect("it renders").objects()[0].name().to_owned()
    }

    #[track_caller]
    pub(crate) fn error(&mut self) -> Error {
        let error = self.render().expect_err("it fails");
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error:?}");
        error
    }
}
