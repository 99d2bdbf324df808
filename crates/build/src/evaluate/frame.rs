//! What a kustomization inherits from those that led to it.

use std::sync::Arc;

use krustomize_kustomization::{Kind, Word};
use krustomize_yaml::Span;

use crate::generate::Amendment;
use crate::resolve::Resolved;
use crate::resource::{Origin, Resource};

/// A kustomization as one route through the graph comes to it.
pub(super) struct Frame<'r> {
    pub(super) resolved: &'r Resolved,
    /// Its directory's origin. It is set only if the build tracks origins.
    pub(super) origin: Option<Origin>,
    /// The nearest `namespace` on the route, which Helm charts inherit.
    pub(super) namespace: &'r Word,
    /// What changes the charts in and below it, in order: its own amendments, and then those from above.
    pub(super) amendments: Vec<&'r Amendment>,
    /// How many of them are its own. Those of an included component belong to its parent.
    pub(super) own_amendments: usize,
}

impl<'r> Frame<'r> {
    pub(super) fn top(resolved: &'r Resolved) -> Self {
        let kustomization = resolved.kustomization();
        let origin = kustomization.build_metadata.tracks_origins().then(Origin::default);
        let amendments: Vec<_> = resolved.releases.amendments.iter().map(Arc::as_ref).collect();
        Self {
            resolved,
            origin,
            namespace: &kustomization.namespace,
            own_amendments: amendments.len(),
            amendments,
        }
    }

    /// The frame of the kustomization that `entry` names.
    pub(super) fn child(&self, entry: &Word, resolved: &'r Resolved) -> Self {
        let own = &resolved.kustomization().namespace;
        let is_component = resolved.kustomization().kind == Kind::Component;
        let own_amendments = if is_component { &[] } else { &resolved.releases.amendments[..] };
        let from_above = self.amendments.iter().copied().filter(|amendment| resolved.releases.has(amendment));
        Self {
            resolved,
            amendments: own_amendments.iter().map(Arc::as_ref).chain(from_above).collect(),
            own_amendments: own_amendments.len(),
            origin: self.origin.as_ref().map(|origin| origin.join(entry, entry.span)),
            namespace: if own.is_empty() { self.namespace } else { own },
        }
    }

    /// Whether a kustomization above it changes one of its charts, so that its result holds for this route alone.
    pub(super) fn is_amended(&self) -> bool {
        self.amendments.len() > self.own_amendments
    }

    /// The origin of the objects in the file at `path`, which is named at `span`.
    pub(super) fn origin_of_file(&self, path: &str, span: Span) -> Option<Arc<Origin>> {
        self.origin.as_ref().map(|origin| Arc::new(origin.join(path, span)))
    }

    /// The origin of what the kustomization's own fields have the builtin of this `kind` do.
    pub(super) fn origin_of_builtin(&self, kind: &str) -> Option<Arc<Origin>> {
        self.origin
            .as_ref()
            .map(|origin| Arc::new(origin.join(self.resolved.file.name, Span::NONE).builtin(kind)))
    }
}

/// The origin of what the generator or transformer `config` makes or changes.
pub(super) fn origin_of_config(config: &Resource) -> Option<Arc<Origin>> {
    config.origin.as_ref().map(|origin| Arc::new(origin.configured_by(&config.id)))
}
