//! Editing a list that has no merge key. A patch asks for this by deleting something in the list.

use foldhash::HashMap;
use krustomize_core::schema::Field;
use krustomize_core::{Code, Result};
use krustomize_yaml::{Node, Text, Value};

use super::ops::{FieldOp, Item, ListOp, MapOp, Op};
use super::walk::{Merger, set_items};
use crate::error::ambiguous;

/// Whether `node` has everything that `wanted` has. Scalars compare as text, as merge keys do.
pub(super) fn has_all(node: &Node, wanted: &Node) -> bool {
    match &wanted.value {
        Value::Map(fields) => {
            let has = |key: &str, wanted: &Node| {
                node.get(key).map_or(wanted.is_null(), |value| has_all(value, wanted))
            };
            node.as_map().is_some() && fields.iter().all(|field| has(&field.key, &field.value))
        }
        Value::Scalar(_) if wanted.text().is_some() && node.text() == wanted.text() => true,
        _ => node == wanted,
    }
}

/// A list's items, with an index on each field that items are looked up by.
pub(super) struct Items {
    /// Nothing for an item that was deleted.
    pub(super) nodes: Vec<Option<Node>>,
    /// By field (`None` for the item itself), then by text. Entries may be stale.
    indexes: HashMap<Option<Text>, HashMap<Text, Vec<usize>>>,
}

impl Items {
    pub(super) fn new(items: &[Node]) -> Self {
        Self { nodes: items.iter().cloned().map(Some).collect(), indexes: HashMap::default() }
    }

    /// The places of the items that have all of `wanted`.
    pub(super) fn matching(&mut self, wanted: &Node) -> Vec<usize> {
        let fields = wanted.entries().iter().map(|field| (Some(field.key.clone()), &field.value));
        let textual = |(field, value): (_, &Node)| {
            Some((field, value.as_scalar().filter(|scalar| is_textual(scalar))?.text.clone()))
        };
        let probes: Vec<(Option<Text>, Text)> = fields.chain([(None, wanted)]).filter_map(textual).collect();
        for (field, _) in &probes {
            self.indexes.entry(field.clone()).or_insert_with(|| {
                let mut index = HashMap::default();
                for (at, node) in self.nodes.iter().enumerate() {
                    enter(&mut index, field, node, at);
                }
                index
            });
        }
        let places = |(field, text): &(_, Text)| {
            self.indexes.get(field).and_then(|index| index.get(text)).map_or(&[][..], Vec::as_slice)
        };
        let matches = |at: &usize| self.nodes[*at].as_ref().is_some_and(|node| has_all(node, wanted));
        match probes.iter().map(places).min_by_key(|places| places.len()) {
            Some(fewest) => fewest.iter().copied().filter(matches).collect(),
            None => (0..self.nodes.len()).filter(matches).collect(),
        }
    }

    /// Brings the indexes up to date with the item at `at`.
    fn changed(&mut self, at: usize) {
        for (field, index) in &mut self.indexes {
            enter(index, field, &self.nodes[at], at);
        }
    }
}

/// Whether an equal scalar must have the same text, so that an index by text finds it.
fn is_textual(scalar: &krustomize_yaml::Scalar) -> bool {
    matches!(scalar.ty, krustomize_yaml::Type::Str | krustomize_yaml::Type::Int)
}

fn enter(index: &mut HashMap<Text, Vec<usize>>, field: &Option<Text>, node: &Option<Node>, at: usize) {
    let value = node.as_ref().and_then(|node| field.as_ref().map_or(Some(node), |field| node.get(field)));
    if let Some(text) = value.and_then(Node::text) {
        let places = index.entry(text.clone()).or_default();
        if let Err(slot) = places.binary_search(&at) {
            places.insert(slot, at);
        }
    }
}

impl Merger<'_, '_> {
    /// Edits the list or null `node`. Items that the patch does not name keep their content and order.
    pub(super) fn edit(&mut self, node: &mut Node, op: &ListOp, name: &str, schema: &Field) -> Result<()> {
        let span = op.holds.deletion.unwrap_or(op.span);
        self.effects.note(Code::ListEdit, span, format!("`{name}` has no merge key, and is edited"));
        let mut items = Items::new(node.items());
        let mut named: Vec<Text> = Vec::new();
        // Deletes go first, so that deleting and adding one name replaces the item.
        for item in &op.items {
            let Item::Delete(fields) = item else { continue };
            let places = items.matching(fields);
            for &at in &places {
                items.nodes[at] = None;
            }
            if places.is_empty() {
                self.unmatched(fields.span)
            } else {
                self.effects.deletions.push(fields.span)
            }
            named.extend(fields.entries().iter().map(|field| field.key.clone()));
        }
        named.sort_unstable();
        named.dedup();
        // New items wait apart, so that the patch's items cannot merge into each other.
        let mut added = Vec::new();
        for item in op.kept() {
            if let Some(new) = self.edit_item(&mut items, item, name, schema, &named)? {
                added.push(new);
            }
        }
        let items: Vec<Node> = items.nodes.into_iter().flatten().chain(added).collect();
        if !(node.is_null() && items.is_empty()) {
            set_items(node, items, op);
        }
        Ok(())
    }

    /// Merges `op` into the item that it means. If there is none it is returned as a new item.
    fn edit_item(
        &mut self,
        items: &mut Items,
        op: &Op,
        list: &str,
        schema: &Field,
        named: &[Text],
    ) -> Result<Option<Node>> {
        let Op::Map(map) = op else {
            return Ok(op.literal().filter(|item| items.matching(item).is_empty()));
        };
        let wanted = identity(map, &schema.keys, named);
        let is_idle = |field: &FieldOp| field.op.only_deletes() || wanted.get(&field.key).is_some();
        let only_deletes = map.holds.deletion.is_some() && map.fields.iter().all(is_idle);
        // An item that names nothing is new, unless it deletes something: then any item may be the one.
        let anonymous = wanted.entries().is_empty();
        let is_new = anonymous && map.holds.deletion.is_none();
        let places = if is_new { Vec::new() } else { items.matching(&wanted) };
        match places.len() {
            0 if only_deletes => self.unmatched(map.span),
            0 => return self.new_item(op, schema),
            count if count > 1 && !(anonymous && only_deletes) => {
                let spans = places.iter().filter_map(|&at| Some(items.nodes[at].as_ref()?.span));
                return Err(ambiguous(
                    map.span,
                    format!("this item matches {count} items of `{list}`"),
                    spans,
                )
                .with_code(Code::ListEdit)
                .with_help("pick the item by index or field in a JSON patch instead"));
            }
            _ => self.effects.deletions.push(map.span),
        }
        for at in places {
            if let Some(node) = &mut items.nodes[at] {
                self.item(node, map, schema.child)?;
            }
            items.changed(at);
        }
        Ok(None)
    }
}

/// The fields of a patch item that say which of the object's items it means.
fn identity(item: &MapOp, schema_keys: &[Text], named: &[Text]) -> Node {
    let pick = |wanted: &dyn Fn(&FieldOp) -> bool| -> Vec<(&str, Node)> {
        let fields = item.fields.iter().filter(|field| wanted(field) && !matches!(field.op, Op::Null(_)));
        fields.filter_map(|field| Some((field.key.as_str(), field.op.literal()?))).collect()
    };
    let choices = [
        pick(&|field| schema_keys.contains(&field.key)),
        Some(pick(&|field| named.contains(&field.key)))
            .filter(|fields| fields.len() == named.len())
            .unwrap_or_default(),
        pick(&|field| field.key == "name"),
        pick(&|field| field.op.text().is_some()),
        // With no scalar to go by, an item that deletes is known by the rest of its fields.
        pick(&|field| item.holds.deletion.is_some() && field.op.holds().deletion.is_none()),
    ];
    Node::map(choices.into_iter().find(|fields| !fields.is_empty()).unwrap_or_default(), item.span)
}
