//! Where an object or a transformer came from, as `buildMetadata` reports it.

use std::path::Path;

use krustomize_core::Id;
use krustomize_core::credentials::without_credentials;
use krustomize_core::path::join;
use krustomize_kustomization::{BUILTIN, RemoteDirectory};
use krustomize_yaml::{Node, Scalar, Sources, Span, Text, Type, reprint};

pub(crate) const ORIGIN: &str = "config.kubernetes.io/origin";
pub(crate) const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    /// From the top kustomization, or from the root of a remote repository.
    pub(crate) path: Text,
    pub(crate) repo: Text,
    pub(crate) reference: Text,
    /// For a generator or transformer, its `apiVersion`, kind, name and namespace. `path` is then its file.
    configured_by: Option<[Text; 4]>,
    /// The entry whose URL has credentials, which kustomize would repeat here.
    pub(crate) login: Option<Span>,
}

impl Origin {
    /// The origin of `entry`, which this directory's kustomization names.
    pub(crate) fn join(&self, entry: &str, span: Span) -> Self {
        if let Some(RemoteDirectory { repository, path, .. }) = RemoteDirectory::parse(entry) {
            // kustomize's placeholder for the clone's directory shows if nothing follows it.
            let path = if path.as_os_str().is_empty() { "notCloned".as_ref() } else { path.as_path() };
            let public = without_credentials(repository.url());
            return Self {
                login: public.as_ref().map(|_| span),
                path: path.to_string_lossy().replace('\\', "/").into(),
                repo: public.as_deref().unwrap_or(repository.url()).into(),
                reference: repository.reference().unwrap_or_default().into(),
                ..self.clone()
            };
        }
        let public = without_credentials(entry);
        let entry = public.as_deref().unwrap_or(entry).trim_start_matches('/');
        let path = join(Path::new(self.path.as_str()), Path::new(entry));
        let login = public.is_some().then_some(span).or(self.login);
        Self { path: path.to_string_lossy().replace('\\', "/").into(), login, ..self.clone() }
    }

    /// The origin of what the config `id` in this file makes or changes.
    pub(crate) fn configured_by(&self, id: &Id) -> Self {
        let by = [&id.api_version, &id.kind, &id.name, &id.namespace].map(Text::clone);
        Self { configured_by: Some(by), ..self.clone() }
    }

    /// The origin of what a field of this kustomization file makes or changes.
    pub(crate) fn builtin(&self, kind: &str) -> Self {
        self.configured_by(&Id { api_version: BUILTIN.into(), kind: kind.into(), ..Id::default() })
    }

    pub(crate) fn to_node(&self) -> Node {
        fn texts<'a>(fields: impl IntoIterator<Item = (&'a str, &'a Text)>) -> Vec<(&'a str, Node)> {
            let given = fields.into_iter().filter(|(_, text)| !text.is_empty());
            given.map(|(key, text)| (key, Node::string(text.clone(), Span::NONE))).collect()
        }
        let (repo, reference) = (("repo", &self.repo), ("ref", &self.reference));
        let Some(by) = &self.configured_by else {
            return Node::map(texts([("path", &self.path), repo, reference]), Span::NONE);
        };
        let mut fields = texts([repo, reference, ("configuredIn", &self.path)]);
        let by = texts(["apiVersion", "kind", "name", "namespace"].into_iter().zip(by));
        fields.push(("configuredBy", Node::map(by, Span::NONE)));
        Node::map(fields, Span::NONE)
    }

    /// The annotation value that holds `records` as YAML.
    pub(crate) fn annotation(records: &Node) -> Node {
        Node::new(Scalar::new(reprint(records, &Sources::default().add("", "")), Type::Str), Span::NONE)
    }
}
