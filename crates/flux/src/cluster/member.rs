//! The Kustomizations that a walk has found.

use krustomize_core::{Code, Diagnostic, Id, Result};
use krustomize_yaml::{Node, Span};

use crate::Kustomization;
use crate::object::namespaced_name;

/// How much of a cluster is in view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Single,
    /// One Kustomization and all that it leads to. What it refers to may lie elsewhere.
    Branch,
    Cluster,
}

/// A Kustomization of the cluster.
pub(super) struct Member {
    pub(super) id: Id,
    pub(super) kustomization: Result<Kustomization>,
    /// The member that renders it. The first has none.
    pub(super) parent: Option<usize>,
    /// How many members lie above it.
    pub(super) depth: usize,
    /// Where another member renders it too, with a different spec.
    duplicate: Option<Span>,
}

impl Member {
    pub(super) fn new(
        id: Id,
        kustomization: Result<Kustomization>,
        parent: Option<usize>,
        depth: usize,
    ) -> Self {
        Self { id, kustomization, parent, depth, duplicate: None }
    }

    pub(super) fn patches_and_images(&self) -> Vec<&Node> {
        self.kustomization.iter().flat_map(|one| one.spec.patches.iter().chain(&one.spec.images)).collect()
    }

    /// Takes note of another definition with the same name.
    pub(super) fn add_duplicate(&mut self, other: Result<Kustomization>) {
        if let (Ok(own), Ok(other)) = (&self.kustomization, other)
            && own.written_spec != other.written_spec
        {
            self.duplicate.get_or_insert(other.span);
        }
    }

    pub(super) fn duplicate_warning(&self) -> Option<Diagnostic> {
        let message =
            format!("{} is defined twice, and this definition is not rendered", namespaced_name(&self.id));
        let warning = Diagnostic::coded(Code::IgnoredText, self.duplicate?, message);
        Some(warning.related(self.kustomization.as_ref().ok()?.span, "this one is"))
    }
}
