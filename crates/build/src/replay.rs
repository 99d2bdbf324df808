//! Keeps an object's marks true under the steps that go by what they find in it.
//!
//! Once kustomize has another list, an index or a merge key in a patch may pick another item there, and so make
//! or undo a difference far from the first. No step tries to foresee that. It is run again, on the object that the
//! marks describe, and the marks are brought in line with what comes of it.

use krustomize_core::{Cause, Code, Diagnostic, Result};
use krustomize_kustomization::Selector;
use krustomize_patch::Effects;
use krustomize_yaml::{Node, Span};

use crate::context::Context;
use crate::resource::{Forgotten, Resource};

/// A replay costs as much as the whole object. So that many steps on a large one stay linear, only its first few
/// are replayed, and after those its marks just move with their nodes.
const LARGE_OBJECT: usize = 64 << 10;
const REPLAYS_OF_LARGE_OBJECT: usize = 64;

/// What kustomize has in the place of an object, and the first reason why that is another.
pub(crate) struct TheirObject {
    pub(crate) node: Node,
    pub(crate) cause: Cause,
}

/// The note for the step at `span`, which fails in kustomize for an earlier `cause`.
pub(crate) fn needs_correction(span: Span, cause: Cause) -> Diagnostic {
    Diagnostic::coded(Code::NeedsCorrection, span.or(cause.span), "kustomize does not find what this needs")
        .related(cause.span, "from here on the object differs from kustomize's")
        .with_note(cause.reason)
}

impl Context<'_> {
    /// Notes it if kustomize fails at `span`, since `is_it` holds only through names that it has forgotten.
    pub(crate) fn note_forgotten_name(
        self,
        resource: &Resource,
        span: Span,
        is_it: impl Fn(&Resource) -> bool,
    ) {
        if !resource.forgotten.history.is_empty() && !is_it(&forgetful(resource)) {
            self.report(needs_correction(span, resource.forgotten.cause()));
        }
    }

    /// Nothing, if kustomize has the same object.
    pub(crate) fn their_object(self, resource: &mut Resource) -> Option<TheirObject> {
        resource.replays += 1;
        if self.differences().is_empty()
            || (resource.size > LARGE_OBJECT && resource.replays > REPLAYS_OF_LARGE_OBJECT)
        {
            return None;
        }
        let cause = self.differences().first_cause(&resource.node)?;
        Some(TheirObject { node: self.differences().their_tree(&resource.node)?, cause })
    }

    /// Why kustomize's answer to `question` about `resource` is not the same as ours, if it is not. It may have
    /// forgotten the object's earlier names, or have other labels.
    pub(crate) fn why_answer_differs(
        self,
        resource: &mut Resource,
        question: impl Fn(&Resource) -> bool,
    ) -> Option<Cause> {
        let object = self.their_object(resource);
        if object.is_none() && resource.forgotten.history.is_empty() {
            return None;
        }
        let ours = question(resource);
        let mut theirs = forgetful(resource);
        let mut cause = resource.forgotten.cause();
        if let Some(object) = object {
            if question(&theirs) == ours {
                let metadata = resource.node.get("metadata");
                cause = metadata
                    .and_then(|metadata| self.differences().first_cause(metadata))
                    .unwrap_or(object.cause);
            }
            theirs.node = object.node;
            theirs.id.refresh(&theirs.node, self.schema());
        }
        (question(&theirs) != ours).then_some(cause)
    }

    /// Why kustomize does not apply a patch with this `target` to `resource`, if it does not.
    pub(crate) fn missed_as_target(
        self,
        resource: &mut Resource,
        target: Option<&Selector>,
    ) -> Option<Cause> {
        let target = target?;
        self.why_answer_differs(resource, |resource| {
            resource.is_patch_target(target) && resource.has_selected_metadata(target).unwrap_or(false)
        })
    }

    /// Like [`edit`](Self::edit), but `change` is also run on what kustomize has, if that is another object.
    pub(crate) fn edit_and_replay<T>(
        self,
        resource: &mut Resource,
        change: impl Fn(&mut Node, &mut Effects) -> Result<T>,
    ) -> Result<T> {
        let Some(TheirObject { node: mut theirs, cause }) = self.their_object(resource) else {
            return self.edit(resource, change);
        };
        let mut aside = self.effects_of(resource);
        self.edit(resource, |object, effects| {
            let value = change(object, effects)?;
            if let Err(error) = change(&mut theirs, &mut aside) {
                effects.diagnostics.push(needs_correction(error.span(), cause));
            } else if theirs.extent().is_ok() {
                effects.spread(object);
                aside.spread(&mut theirs);
                if let Some(theirs) = self.differences().their_tree(&theirs) {
                    self.differences().reconcile(object, &theirs, cause);
                }
            }
            Ok(value)
        })
    }
}

/// `resource` without the names that kustomize has forgotten.
fn forgetful(resource: &Resource) -> Resource {
    let mut theirs = resource.clone();
    theirs.forgotten = Forgotten::default();
    theirs
}
