//! An object under construction: its tree, identity and history.

mod annotations;
mod id;
mod index;
mod list;
mod messages;
mod origin;
mod pods;
mod rejects;
mod route;
mod select;
mod trail;
mod unmatched;

use std::sync::Arc;

use ecow::EcoVec;
use krustomize_core::kubernetes::LOCAL_CONFIG;
use krustomize_core::{Cause, Code, Diagnostic, Schema};
use krustomize_patch::{Differences, Indexes, Question};
use krustomize_yaml::{Node, Span, Text};

use crate::step::Revision;
pub use annotations::is_transient;
pub(crate) use annotations::stringified;
pub(crate) use id::{NO_NAMESPACE, Name, ScopedId, effective, fits};
pub(crate) use index::{Clue, Part, Slot};
pub(crate) use list::ResourceList;
pub(crate) use origin::{ORIGIN, Origin, TRANSFORMATIONS};
pub(crate) use pods::{Pods, is_pod, pod_labels};
pub(crate) use rejects::Rejects;
use route::Route;
pub(crate) use trail::Trail;
pub(crate) use unmatched::Upcoming;

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub(crate) node: Node,
    /// Kept in step with `node` by [`Resource::refresh`].
    pub(crate) id: ScopedId,
    pub(crate) state: State,
    /// The vars that take their value from this object.
    pub(crate) vars: EcoVec<Text>,
    /// Set only if the build tracks origins.
    pub(crate) origin: Option<Arc<Origin>>,
    pub(crate) transformations: Trail<Arc<Origin>>,
    pub(crate) forgotten: Forgotten,
    pub(crate) pending: Trail<Pending>,
    pub(crate) route: Route,
    /// What the writes so far have learnt of `node`.
    pub(crate) indexes: Indexes,
    /// Empty unless the build keeps history.
    pub(crate) revisions: Trail<Revision>,
    /// Roughly its bytes if it shared nothing. What steps have overwritten still counts.
    pub(crate) size: usize,
    /// How many steps have asked for what kustomize has in its place.
    pub(crate) replays: usize,
    links: usize,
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

/// The part of an object's state that kustomize has lost along with its annotations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forgotten {
    /// The step that removed or replaced them.
    pub(crate) span: Span,
    pub(crate) history: Trail<Past>,
    pub(crate) needs_hash: bool,
}

impl Forgotten {
    pub(crate) fn cause(&self) -> Cause {
        let reason =
            "kustomize keeps earlier names and the pending hash in annotations, and this clears those";
        Cause::new(Code::LostHistory, self.span, reason)
    }
}

/// An identity that the object had.
#[derive(Clone, Debug)]
pub(crate) struct Past {
    kind: Text,
    name: Text,
    namespace: Text,
}

impl Past {
    fn of(id: &ScopedId) -> Self {
        let is_own = !id.cluster_scoped && !id.namespace.is_empty();
        let namespace = if is_own { id.namespace.clone() } else { id.effective_namespace().into() };
        Self { kind: id.kind.clone(), name: id.name.clone(), namespace }
    }

    fn as_name(&self) -> Name<'_> {
        Name { kind: &self.kind, name: &self.name, namespace: &self.namespace }
    }
}

/// What a step has done to an object that can only be judged once the whole build is known.
#[derive(Debug)]
pub(crate) enum Pending {
    Question(Question),
    /// The namespace at `span` was given, in the place of `before`, to a kind that may have none.
    Namespace {
        span: Span,
        before: Option<Node>,
    },
    /// The labels whose keys are at these places may have gone into its selectors.
    Selected(Arc<[Span]>),
    /// A JSON patch has made kustomize print the keys at these places, which may be gone by the end.
    Printed(Arc<[Span]>),
    /// A repair has left kustomize with more of it, which a later step may have been written for.
    Repaired(Cause),
    /// It was renamed by a step that kustomize keeps no history for.
    Renamed(Past),
    /// The field path at this place has copied a name into it that had yet to get its hash.
    Unhashed(Span, Text),
}

impl State {
    /// Whether kustomize's object would have internal annotations.
    pub(crate) fn is_annotated(&self) -> bool {
        !self.history.is_empty() || self.generated || self.needs_hash || self.from_helm
    }
}

impl Resource {
    /// Whether it has its namespace only from its Helm release.
    pub(crate) fn is_placed_by_release(&self, differences: &Differences) -> bool {
        let cause = || differences.cause(self.node.at(&["metadata", "namespace"])?);
        self.state.from_helm && cause().is_some_and(|cause| cause.code == Code::ChartNamespace)
    }

    pub(crate) fn new(node: Node, schema: &Schema) -> Self {
        let mut resource = Self {
            id: ScopedId::of(&node, schema),
            node,
            state: State::default(),
            vars: EcoVec::new(),
            origin: None,
            transformations: Trail::default(),
            forgotten: Forgotten::default(),
            pending: Trail::default(),
            route: Route::default(),
            indexes: Indexes::default(),
            revisions: Trail::default(),
            size: 0,
            replays: 0,
            links: 0,
        };
        resource.absorb_annotations();
        resource.mark_secret_values();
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
        let name = self.node.at(&["metadata", "name"]).and_then(Node::text);
        if name.is_some_and(|name| *name != self.id.name) && self.past().next() != Some(self.id.current()) {
            self.pending.push(Pending::Renamed(Past::of(&self.id)));
        }
        self.id.refresh(&self.node, schema);
        self.absorb_annotations();
        self.mark_secret_values();
    }

    /// Whatever a step writes into a Secret is secret from then on.
    fn mark_secret_values(&mut self) {
        if self.is_secret() {
            self.node.mark_secrets();
        }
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
            self.state.history.push(Past::of(&self.id));
        }
        self.ensure_annotations();
    }

    /// The identities in kustomize's history, newest first.
    pub(crate) fn past(&self) -> impl Iterator<Item = Name<'_>> + Clone {
        self.state.history.iter().map(Past::as_name)
    }

    /// The identities by which a step can still name it, newest first.
    pub(crate) fn remembered(&self) -> impl Iterator<Item = Name<'_>> + Clone {
        self.past().chain(self.forgotten.history.iter().map(Past::as_name))
    }

    /// The current identity, then the remembered ones.
    pub(crate) fn names(&self) -> impl Iterator<Item = Name<'_>> + Clone {
        std::iter::once(self.id.current()).chain(self.remembered())
    }

    /// Every identity that it has had in the build.
    pub(crate) fn all_names(&self) -> impl Iterator<Item = Name<'_>> + Clone {
        self.names().chain(self.pending.iter().filter_map(|pending| match pending {
            Pending::Renamed(past) => Some(past.as_name()),
            _ => None,
        }))
    }

    pub(crate) fn questions(&self) -> impl Iterator<Item = &Question> {
        self.pending.iter().filter_map(|pending| match pending {
            Pending::Question(question) => Some(question),
            _ => None,
        })
    }

    pub(crate) fn needs_hash(&self) -> bool {
        self.state.needs_hash || self.forgotten.needs_hash
    }

    /// Whether it takes part in the build without being printed.
    pub(crate) fn is_local_config(&self) -> bool {
        self.annotation(LOCAL_CONFIG).is_some_and(|value| value != "false")
    }

    /// How many of the includes that lead to the two objects are the same.
    pub(crate) fn shared_route(&self, other: &Self) -> usize {
        self.route.shared(&other.route)
    }

    /// The first identity in kustomize's history.
    pub(crate) fn original(&self) -> Name<'_> {
        self.past().last().unwrap_or_else(|| self.id.current())
    }

    /// Whether the object is, or was, the one that `id` names.
    pub(crate) fn has_had(&self, id: &ScopedId) -> bool {
        self.id.api_version == id.api_version && self.names().any(|name| name == id.current())
    }

    /// The first of `count` numbers that no link of this object has yet.
    pub(crate) fn reserve_links(&mut self, count: usize) -> usize {
        self.links += count;
        self.links - count
    }

    /// Says which object a diagnostic is about.
    pub(crate) fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.with_note(format!("in {}", self.id))
    }
}
