//! An object under construction: its tree, identity and history.

mod annotations;
mod id;
mod label_selector;
mod list;
mod origin;
mod selector;
mod trail;

use std::sync::Arc;

use ecow::EcoVec;
use krustomize_patch::{MergePatch, Schema, Witness};
use krustomize_yaml::{Link, Node, Span, Text};

use crate::Diagnostic;
use crate::history::Revision;
pub(crate) use annotations::{is_transient, stringified};
pub(crate) use id::{Gvk, Id, NO_NAMESPACE, Name, effective, fits, split_api_version};
pub(crate) use list::{ResourceList, Slot};
pub(crate) use origin::Origin;
pub(crate) use selector::Selector;
pub use selector::Target;
pub(crate) use trail::Trail;

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub(crate) node: Node,
    /// Kept in step with `node` by [`Resource::refresh`].
    pub(crate) id: Id,
    pub(crate) state: State,
    /// The vars that take their value from this object.
    pub(crate) vars: EcoVec<Text>,
    /// Set only if the build tracks origins.
    pub(crate) origin: Option<Arc<Origin>>,
    pub(crate) transformations: Trail<Arc<Origin>>,
    pub(crate) doubts: Trail<Doubt>,
    /// Empty unless the build keeps history.
    pub(crate) revisions: Trail<Revision>,
    links: u32,
}

/// What kustomize keeps in annotations under `internal.config.kubernetes.io/`.
#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub(crate) history: Trail<Past>,
    pub(crate) prefixes: Trail<Text>,
    pub(crate) suffixes: Trail<Text>,
    pub(crate) needs_hash: bool,
    /// Helm has placed the object, so `namespace` leaves it alone.
    pub(crate) from_helm: bool,
    /// Whether a generator made it.
    pub(crate) generated: bool,
}

/// An identity that the object had.
#[derive(Debug)]
pub(crate) struct Past {
    kind: Text,
    name: Text,
    namespace: Text,
}

impl Past {
    fn as_name(&self) -> Name<'_> {
        Name { kind: &self.kind, name: &self.name, namespace: &self.namespace }
    }
}

/// A quirk that was kept. It is worth a warning only if it still shows in the finished object.
#[derive(Debug)]
pub(crate) enum Doubt {
    Quirk(Diagnostic, Witness),
    /// A patch replaced these lists. The CRD that gives them keys may not have been read yet.
    ReplacedLists {
        before: Node,
        patch: Arc<MergePatch>,
        lists: Vec<Span>,
    },
    /// The `namespace` at this span was given to a kind of unknown scope.
    Namespaced(Span),
}

impl State {
    /// Whether kustomize's object would have internal annotations.
    pub(crate) fn is_annotated(&self) -> bool {
        !self.history.is_empty() || self.generated || self.needs_hash || self.from_helm
    }
}

impl Resource {
    pub(crate) const CRD: &str = "CustomResourceDefinition";

    pub(crate) fn new(node: Node, schema: &Schema) -> Self {
        let mut resource = Self {
            id: Id::of(&node, schema),
            node,
            state: State::default(),
            vars: EcoVec::new(),
            origin: None,
            transformations: Trail::default(),
            doubts: Trail::default(),
            revisions: Trail::default(),
            links: 0,
        };
        resource.absorb_annotations();
        resource
    }

    pub(crate) fn with_origin(mut self, origin: Option<Arc<Origin>>) -> Self {
        if origin.is_some() {
            self.ensure_annotations();
        }
        Self { origin, ..self }
    }

    /// Catches up with a change to the tree.
    pub(crate) fn refresh(&mut self, schema: &Schema) {
        self.id.refresh(&self.node, schema);
        self.absorb_annotations();
    }

    /// Where the object was defined.
    pub(crate) fn span(&self) -> Span {
        self.node.span
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.id.kind == "Secret"
    }

    /// Whether it is a hook that Helm 4 has sent to its post-renderer, along with the release.
    pub(crate) fn is_post_rendered_hook(&self) -> bool {
        let has = |name| self.node.text_at(&["metadata", "annotations", name]).is_some();
        has("helm.sh/hook") && has("postrenderer.helm.sh/postrender-filename")
    }

    /// Adds the current identity to the history, so that references to it follow a rename.
    pub(crate) fn remember_id(&mut self) {
        if self.past().next() != Some(self.id.current()) {
            let namespace = match self.id.effective_namespace() {
                own if own == self.id.namespace => self.id.namespace.clone(),
                other => other.into(),
            };
            self.state.history.push(Past {
                kind: self.id.kind.clone(),
                name: self.id.name.clone(),
                namespace,
            });
        }
        self.ensure_annotations();
    }

    /// The identities in the history, newest first.
    pub(crate) fn past(&self) -> impl Iterator<Item = Name<'_>> + Clone {
        self.state.history.iter().map(Past::as_name)
    }

    /// The current identity, then the past ones.
    pub(crate) fn names(&self) -> impl Iterator<Item = Name<'_>> + Clone {
        std::iter::once(self.id.current()).chain(self.past())
    }

    pub(crate) fn original(&self) -> Name<'_> {
        self.past().last().unwrap_or_else(|| self.id.current())
    }

    /// Whether the object is, or was, the one that `id` names.
    pub(crate) fn has_had(&self, id: &Id) -> bool {
        self.id.api_version == id.api_version && self.names().any(|name| name == id.current())
    }

    /// The first of `count` links that no scalar of this object has yet.
    pub(crate) fn reserve_links(&mut self, count: usize) -> Link {
        let first = Link::MIN.saturating_add(self.links);
        self.links = self.links.saturating_add(u32::try_from(count).unwrap_or(u32::MAX));
        first
    }

    /// Says which object a diagnostic is about.
    pub(crate) fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.with_note(format!("in {}", self.id)).secret(self.is_secret())
    }
}
