//! Lists that kustomize has no merge key for, and so replaces.
//!
//! Current Kubernetes, a CRD or an embedded pod template may know keys all the same, and then the list merges.

use krustomize_core::schema::{Field, ListKeys, Strategy};
use krustomize_core::{Cause, Code, Result};
use krustomize_yaml::Node;

use super::keys::Key;
use super::ops::{ListOp, Op};
use super::rivals::drop_displaced;
use super::walk::{Merger, Subject};
use crate::difference::{has_more, unmarked};

impl Merger<'_, '_> {
    /// Patches the list or null `node`.
    pub(super) fn unkeyed(&mut self, node: &mut Node, op: &ListOp, name: &str, schema: &Field) -> Result<()> {
        // An empty list has no item to merge, so it can only mean that the list is to be empty.
        let may_merge = op.replace.is_none() && !op.items.is_empty() && !node.items().is_empty();
        let known = if may_merge { self.effects.list_keys() } else { None };
        let from_crd = known.as_ref().is_some_and(|known| known.from_crd);
        let keyed = known.map(|ListKeys { keys, defaults, .. }| Field {
            child: schema.child,
            strategy: Strategy::Merge,
            keys,
            defaults,
        });
        // A CRD's list is edited as it would be without the CRD, so that one patch suits both builds.
        if op.holds.deletion.is_some() && (keyed.is_none() || from_crd) {
            return self.edit(node, op, name, keyed.as_ref().unwrap_or(schema));
        }
        if let Some(span) = op.holds.directive {
            self.effects.note(Code::Directive, span, format!("the directives in `{name}` are applied"));
        }
        let mut written = op.literal();
        if let (Some(old), Some(new)) = (node.as_list().filter(|old| !old.is_empty()), written.as_list_mut())
        {
            new.flow = old.flow;
        }
        // An item that leaves out a CRD's key cannot be told from the others. Knative's container needs no name.
        let is_nameless = |op: &Op| op.field("image").is_some() && op.field("name").is_none();
        let may_lack_keys = from_crd || (self.subject == Subject::Custom && op.kept().all(is_nameless));
        let has_keys = |keyed: &Field| op.items.iter().all(|item| Key::of_item(item, keyed).is_some());
        if let Some(keyed) = keyed.filter(|keyed| !may_lack_keys || has_keys(keyed)) {
            let was_beyond = std::mem::replace(&mut self.beyond_kustomize, true);
            self.keyed(node, op, name, &keyed)?;
            self.beyond_kustomize = was_beyond;
            if was_beyond || op.holds.deletion.is_some() {
                return Ok(());
            }
            // If the patch repeats all that is in the list, merging and replacing mean the same.
            if has_more(node, &written) {
                *node = unmarked(node).unwrap_or_else(|| node.clone());
                self.effects.differences.compare(node, &written, self.replaced(op));
                drop_displaced(node, name, self.effects.differences);
                if has_more(node, &written) {
                    return Ok(());
                }
            }
        }
        *node = written;
        self.conform(node);
        Ok(())
    }

    fn replaced(&self, op: &ListOp) -> Cause {
        if self.subject == Subject::BuiltIn && !self.schema.has_own_definitions() {
            let reason = "kustomize knows only the merge keys of Kubernetes 1.21, and replaces this list";
            Cause::new(Code::OldSchema, op.span, reason)
                .advice("write out the whole merged list in the patch, or replace the list with a JSON patch")
        } else {
            Cause::new(
                Code::ReplacedList,
                op.span,
                "kustomize replaces this list instead of merging its items",
            )
        }
    }
}
