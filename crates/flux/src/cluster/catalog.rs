//! The objects of a cluster that rendering needs: variables, sources and generated artifacts.

use foldhash::{HashMap, HashSet};
use krustomize_core::Id;
use krustomize_yaml::Node;

use crate::FLUX_SYSTEM;
use crate::object::{group, id_of, is_kind, new_id, referenced_id};

#[derive(Clone, Default)]
pub(crate) struct Catalog {
    /// ConfigMaps, Secrets and sources. The first with an identity wins.
    objects: HashMap<Id, Node>,
    /// For each ExternalArtifact, its entry in an ArtifactGenerator and that generator's sources by alias.
    artifacts: HashMap<Id, (Node, Vec<(String, Id)>)>,
    /// The Secrets that another controller will make.
    promised: HashSet<Id>,
}

impl Catalog {
    pub(crate) fn add(&mut self, object: &Node) {
        match (group(object), object.text_at(&["kind"]).unwrap_or_default()) {
            ("", "ConfigMap" | "Secret") => {
                self.objects.entry(id_of(object, "")).or_insert(object.clone());
            }
            ("source.toolkit.fluxcd.io", _) => {
                self.objects.entry(id_of(object, FLUX_SYSTEM)).or_insert(object.clone());
            }
            ("external-secrets.io", "ExternalSecret") | ("bitnami.com", "SealedSecret") => {
                let Id { namespace, name, .. } = id_of(object, FLUX_SYSTEM);
                let name = object.text_at(&["spec", "target", "name"]).unwrap_or(&name);
                self.promised.insert(new_id("Secret", &namespace, name));
            }
            _ => {
                for (id, entry, sources) in generated_artifacts(object) {
                    self.artifacts.entry(id).or_insert((entry.clone(), sources));
                }
            }
        }
    }

    /// A ConfigMap or Secret that names no namespace stands for that of any namespace.
    pub(crate) fn get(&self, id: &Id) -> Option<&Node> {
        self.objects.get(id).or_else(|| self.objects.get(&new_id(&id.kind, "", &id.name)))
    }

    pub(super) fn artifact(&self, id: &Id) -> Option<&(Node, Vec<(String, Id)>)> {
        self.artifacts.get(id)
    }

    pub(crate) fn is_promised(&self, id: &Id) -> bool {
        self.promised.contains(id)
    }
}

/// If `object` is an ArtifactGenerator: each artifact, its entry, and the generator's sources by alias.
pub(super) fn generated_artifacts(object: &Node) -> impl Iterator<Item = (Id, &Node, Vec<(String, Id)>)> {
    let is_generator = is_kind(object, "source.extensions.fluxcd.io", "ArtifactGenerator");
    let items =
        move |field| object.at(&["spec", field]).filter(|_| is_generator).map_or(&[][..], Node::items);
    items("artifacts").iter().map(move |entry| {
        let namespace = id_of(object, FLUX_SYSTEM).namespace;
        let source = |source: &Node| {
            (source.text_at(&["alias"]).unwrap_or_default().to_owned(), referenced_id(source, "", &namespace))
        };
        (
            referenced_id(entry, "ExternalArtifact", &namespace),
            entry,
            items("sources").iter().map(source).collect(),
        )
    })
}
