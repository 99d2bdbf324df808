use std::sync::Arc;

use krustomize_applicationset::{Expansion, Inputs, Repositories, expand};
use krustomize_core::Result;
use krustomize_yaml::{Dialect, Node, Source, Sources, Span, read, to_json};

/// The repository `repo`, and the Secrets that are known.
#[derive(Default)]
pub(crate) struct World {
    pub(crate) files: &'static [(&'static str, &'static str)],
    pub(crate) secrets: &'static str,
    pub(crate) sources: Sources,
}

impl Repositories for World {
    fn files(&self, url: &str, _: &str) -> Result<Option<Arc<[String]>>> {
        let mut paths: Vec<_> = self.files.iter().map(|(path, _)| (*path).to_owned()).collect();
        paths.sort();
        Ok((url == "repo").then(|| paths.into()))
    }

    fn read(&self, _: &str, _: &str, path: &str) -> Result<Arc<Source>> {
        Ok(self.sources.add(path, self.files.iter().find(|file| file.0 == path).unwrap().1))
    }
}

impl World {
    pub(crate) fn parse(&self, text: &str) -> Vec<Node> {
        read(&self.sources.add("test.yaml", text), Dialect::Resource).unwrap().documents
    }

    pub(crate) fn expand(&self, set: &str) -> Result<Expansion> {
        let secrets = self.parse(self.secrets);
        expand(&self.parse(set)[0], &Inputs { repositories: self, secrets: &secrets, sources: &self.sources })
    }

    /// The names of the Applications, and then the gaps. Or else the error.
    pub(crate) fn outline(&self, set: &str) -> Vec<String> {
        match self.expand(set) {
            Ok(Expansion { applications, gaps }) => {
                let names =
                    applications.iter().map(|it| it.text_at(&["metadata", "name"]).unwrap().to_owned());
                names.chain(gaps.iter().map(|gap| format!("gap: {}", gap.reason))).collect()
            }
            Err(error) => vec![format!("error: {}", error.message())],
        }
    }

    pub(crate) fn fast(&self, generators: &str, name: &str) -> Vec<String> {
        self.outline(&set("", generators, name))
    }

    pub(crate) fn go(&self, generators: &str, name: &str) -> Vec<String> {
        self.outline(&set("goTemplate: true", generators, name))
    }

    /// The text from `span` to the end of its line.
    pub(crate) fn text_at(&self, span: Span) -> String {
        let (source, offset) = self.sources.resolve(span).unwrap();
        source.text()[offset..].lines().next().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn assert_same(&self, actual: &Node, expected: &str) {
        assert!(*actual == self.parse(expected)[0], "{}", to_json(actual));
    }
}

pub(crate) fn set(settings: &str, generators: &str, name: &str) -> String {
    let (generators, name) = (generators.replace('\n', " "), serde_json::to_string(name).unwrap());
    format!(
        "spec:\n  {settings}\n  generators: [{generators}]\n  template:\n    spec: {{}}\n    metadata:\n      name: {name}\n"
    )
}

/// What a Go template gives with some parameters of every type.
pub(crate) fn render(template: &str) -> String {
    let element = "{s: Web_1, n: 3, big: 12000000, none: '', l: [b, a, b], m: {k: v, in: {x: 1}}}";
    World::default().go(&format!("{{list: {{elements: [{element}]}}}}"), template).join("\n")
}
