//! Mends the marks of a tree, given what kustomize really has in its place.

use foldhash::HashMap;
use krustomize_core::Cause;
use krustomize_yaml::{Node, Text, Value};

use super::{Differences, Theirs, unmarked};

impl Differences {
    /// Makes the marks of `ours` say that kustomize has `theirs`, which has none itself.
    ///
    /// The marks that are right stay. A new one takes the cause of the nearest old one, or else `cause`.
    pub fn reconcile(&self, ours: &mut Node, theirs: &Node, cause: Cause) {
        let cause = match self.first_cause(ours) {
            None if ours == theirs => return,
            nearest => nearest.unwrap_or(cause),
        };
        let is_replaced = self.find(ours, |theirs| matches!(theirs, Theirs::Value(_))).is_some();
        match (&ours.value, &theirs.value) {
            (Value::Scalar(scalar), Value::Scalar(their_scalar)) => {
                *ours = self.scalar(scalar.clone(), Some(their_scalar.clone()), ours.span, cause);
            }
            (Value::Map(_), Value::Map(_)) if !is_replaced => self.reconcile_maps(ours, theirs, cause),
            (Value::List(_), Value::List(their_list)) if self.are_side_by_side(ours, their_list) => {
                let items = ours.as_list_mut().into_iter().flat_map(|list| list.items_mut());
                for (item, their_item) in items.zip(their_list.iter()) {
                    self.reconcile(item, their_item, cause);
                }
            }
            // Marks that cancel out, as for an item that kustomize both lacks and has, would still be reported.
            _ if ours != theirs && self.their_tree(ours).as_ref() == Some(theirs) => {}
            _ => {
                *ours = unmarked(ours).unwrap_or_else(|| ours.clone());
                self.compare(ours, theirs, cause);
            }
        }
    }

    /// Whether each item of `list` stands where `theirs` has its counterpart.
    fn are_side_by_side(&self, list: &Node, theirs: &[Node]) -> bool {
        self.cause(list).is_none()
            && list.items().len() == theirs.len()
            && !list.items().iter().any(|item| self.is_absent(item))
    }

    fn reconcile_maps(&self, ours: &mut Node, theirs: &Node, cause: Cause) {
        let causes: HashMap<Text, Cause> = self.extra_fields(ours).collect();
        ours.marks_mut().set_difference(None);
        let (Some(map), Some(their_map)) = (ours.as_map_mut(), theirs.as_map()) else { return };
        let places = their_map.positions(map.iter().map(|entry| entry.key.as_str()));
        let mut is_shared = vec![false; their_map.len()];
        for (entry, place) in map.entries_mut().iter_mut().zip(places) {
            match place {
                Some(at) => {
                    is_shared[at] = true;
                    self.reconcile(&mut entry.value, &their_map[at].value, cause);
                }
                None if self.is_absent(&entry.value) => {}
                None => self.mark_absent(&mut entry.value, cause),
            }
        }
        for (entry, is_shared) in their_map.iter().zip(is_shared) {
            if !is_shared {
                let cause = causes.get(&entry.key).copied().unwrap_or(cause);
                self.mark(ours, cause, Theirs::Field(entry.key.clone(), entry.value.clone()));
            }
        }
    }
}
