//! A Flux Kustomization.

use std::fmt;

use krustomize_core::{Diagnostic, Id, Result, Sink};
use krustomize_yaml::{Node, Span};

use crate::object::{id_of, is_kind, namespaced_name, new_id};
use crate::spec::{SCHEMA, Spec};
use crate::{FLUX_SYSTEM, GROUP};

/// A Flux Kustomization whose `spec` has been checked.
#[derive(Clone)]
pub struct Kustomization {
    id: Id,
    /// Where it is named.
    pub(crate) span: Span,
    pub(crate) spec: Spec,
    /// The spec as it is written, without its unknown fields.
    pub(crate) written_spec: Node,
    pub(crate) warnings: Vec<Diagnostic>,
    unknown_fields: Vec<String>,
}

impl Kustomization {
    /// Whether `object` is a Flux Kustomization, of any version.
    pub(crate) fn is(object: &Node) -> bool {
        is_kind(object, GROUP, "Kustomization")
    }

    /// Reads `object`, which is in `namespace` unless it says otherwise. A failure holds every error in the spec.
    pub(crate) fn read(object: &Node, namespace: &str) -> Result<Self> {
        let span = object.at(&["metadata", "name"]).unwrap_or(object).span;
        let Some(spec) = object.get("spec") else {
            return Err(Diagnostic::error(span, "this Kustomization has no `spec`"));
        };
        let sink = Sink::default();
        let written_spec = SCHEMA.check(spec, &sink);
        sink.take_errors()?;
        let id = id_of(object, namespace);
        Ok(Self {
            spec: Spec::read(&written_spec, &id.namespace),
            id,
            span,
            written_spec,
            warnings: sink.take(),
            unknown_fields: SCHEMA.unknown_fields(spec, "spec"),
        })
    }

    /// Stands for the Kustomization that applies a cluster's directory, where the tree does not hold it.
    pub(crate) fn nameless() -> Self {
        let written_spec = Node::map([], Span::NONE);
        Self {
            id: new_id("Kustomization", FLUX_SYSTEM, ""),
            span: Span::NONE,
            spec: Spec::read(&written_spec, FLUX_SYSTEM),
            written_spec,
            warnings: Vec::new(),
            unknown_fields: Vec::new(),
        }
    }

    pub(crate) fn is_nameless(&self) -> bool {
        self.id.name.is_empty()
    }

    /// Its kind, namespace and name. Any version may be meant, so the `apiVersion` is empty.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// Its `spec`.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The fields that it sets and Flux 1.9 does not have, each as a path such as `spec.ignore[0].typo`.
    pub fn unknown_fields(&self) -> &[String] {
        &self.unknown_fields
    }

    /// What its `sourceRef` names.
    pub(crate) fn source_id(&self) -> Option<&Id> {
        self.spec.source_ref.as_ref().map(|source| &source.id)
    }

    /// Where a field of the spec is written, or else where the Kustomization is named.
    pub(crate) fn span_of(&self, field: &str) -> Span {
        self.written_spec.get(field).map_or(self.span, |value| value.span)
    }

    /// `failure` with a note on each of its errors that names this Kustomization.
    pub(crate) fn annotate(&self, failure: Diagnostic) -> Diagnostic {
        if self.is_nameless() {
            return failure;
        }
        failure.map(|error| error.with_note(format!("in Kustomization {}", namespaced_name(&self.id))))
    }
}

/// Shows the identity alone, since the spec may hold secret values.
impl fmt::Debug for Kustomization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}
