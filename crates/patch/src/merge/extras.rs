//! `$retainKeys`, `$deleteFromPrimitiveList` and `$setElementOrder`, which act after the merge.

use foldhash::HashSet;
use krustomize_core::Code;
use krustomize_yaml::{List, Map, Node, Text};

use super::edit::Items;
use super::ops::{Extra, MapOp};
use super::walk::Merger;

impl Merger<'_, '_> {
    pub(super) fn extras(&mut self, map: &mut Map, op: &MapOp) {
        for (span, extra) in &op.extras {
            self.effects.note(Code::Directive, *span, "this directive is applied");
            match extra {
                Extra::RetainKeys(keys) => {
                    // What the patch itself sets is wanted, even if the list forgets it.
                    let set = op.fields.iter().map(|field| &field.key);
                    let keys: HashSet<&Text> = keys.iter().chain(set).collect();
                    map.retain(|entry| keys.contains(&entry.key));
                }
                Extra::DeleteFromPrimitiveList(field, values) => {
                    let values: HashSet<&Text> = values.iter().filter_map(Node::text).collect();
                    if let Some(list) = map.get_mut(field).and_then(Node::as_list_mut) {
                        let before = list.len();
                        list.retain(|item| item.text().is_none_or(|text| !values.contains(text)));
                        if list.len() < before {
                            self.effects.deletions.push(*span);
                            continue;
                        }
                    }
                    self.unmatched(*span);
                }
                Extra::SetElementOrder(field, order) => {
                    if let Some(list) = map.get_mut(field).and_then(Node::as_list_mut) {
                        reorder(list, order);
                    }
                }
            }
        }
    }
}

/// Sorts the items that `order` names among the places they hold. The others do not move.
fn reorder(list: &mut List, order: &List) {
    let mut items = Items::new(list);
    let mut places = Vec::new();
    let mut sorted = Vec::new();
    for wanted in order.iter() {
        for at in items.matching(wanted) {
            if let Some(item) = items.nodes[at].take() {
                places.push(at);
                sorted.push(item);
            }
        }
    }
    places.sort_unstable();
    for (at, item) in places.into_iter().zip(sorted) {
        list.items_mut()[at] = item;
    }
}
