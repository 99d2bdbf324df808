//! Reads a CustomResourceDefinition, of `v1` or of `v1beta1`.

use krustomize_yaml::Node;

use crate::Scope;

/// A view of a CustomResourceDefinition. Its schemas stay trees, which are read only where there is a question.
#[derive(Clone, Copy, Debug)]
pub struct Crd<'n> {
    /// The API group of the kind that it defines.
    pub group: &'n str,
    /// The kind that it defines.
    pub kind: &'n str,
    spec: &'n Node,
}

/// One version of a [`Crd`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CrdVersion<'n> {
    /// Its name, such as `v1`.
    pub name: &'n str,
    /// Its `openAPIV3Schema`.
    pub schema: Option<&'n Node>,
    /// Whether it says `served: true`.
    pub is_served: bool,
    /// Whether `status` is a subresource.
    pub has_status: bool,
}

impl<'n> Crd<'n> {
    /// The `kind` of a CustomResourceDefinition itself.
    pub const KIND: &'static str = "CustomResourceDefinition";

    /// Gives nothing if `object` is of another kind, or does not say what it defines.
    pub fn read(object: &'n Node) -> Option<Self> {
        if object.text_at(&["kind"]) != Some(Self::KIND) {
            return None;
        }
        let spec = object.get("spec")?;
        Some(Self { group: spec.text_at(&["group"])?, kind: spec.text_at(&["names", "kind"])?, spec })
    }

    /// Whether its objects live in namespaces.
    pub fn scope(self) -> Scope {
        if self.spec.text_at(&["scope"]) == Some("Cluster") { Scope::Cluster } else { Scope::Namespaced }
    }

    /// Its versions, in order. That of the old field `version` comes last.
    pub fn versions(self) -> impl Iterator<Item = CrdVersion<'n>> {
        let shared = self.spec.at(&["validation", "openAPIV3Schema"]);
        let listed = self.spec.get("versions").into_iter().flat_map(Node::items).filter_map(move |version| {
            Some(CrdVersion {
                name: version.text_at(&["name"])?,
                schema: version.at(&["schema", "openAPIV3Schema"]).or(shared),
                is_served: version.text_at(&["served"]) == Some("true"),
                has_status: version.at(&["subresources", "status"]).is_some(),
            })
        });
        let single = self.spec.text_at(&["version"]);
        listed.chain(single.map(|name| CrdVersion {
            name,
            schema: shared,
            is_served: false,
            has_status: false,
        }))
    }

    /// Whether `other` says the same about the same kind, whatever else it holds.
    pub fn defines_same(self, other: Self) -> bool {
        let says_same = |(ours, theirs): (CrdVersion, CrdVersion)| {
            let is_shared = ours.schema.zip(theirs.schema).is_some_and(|(ours, theirs)| ours.shares(theirs));
            ours.name == theirs.name && (is_shared || ours.schema == theirs.schema)
        };
        (self.group, self.kind, self.scope()) == (other.group, other.kind, other.scope())
            && self.versions().count() == other.versions().count()
            && self.versions().zip(other.versions()).all(says_same)
    }
}
