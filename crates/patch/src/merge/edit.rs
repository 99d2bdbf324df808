//! Editing a list that has no merge key. A patch asks for this by deleting something in the list.

use foldhash::HashMap;
use krustomize_compat::Code;
use krustomize_yaml::{Node, Text, Value};

use super::ops::{Item, ListOp, Op};
use super::walk::{Merger, set_items};
use crate::Error;
use crate::schema::Field;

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
        let field = wanted.entries().iter().find(|field| field.value.as_scalar().is_some_and(is_textual));
        let probe = match field {
            Some(field) => field.value.text().map(|text| (Some(field.key.clone()), text)),
            None => wanted.as_scalar().filter(|scalar| is_textual(scalar)).map(|scalar| (None, &scalar.text)),
        };
        let nodes = &self.nodes;
        let matches = |at: &usize| nodes[*at].as_ref().is_some_and(|node| has_all(node, wanted));
        let Some((field, text)) = probe else { return (0..nodes.len()).filter(matches).collect() };
        let index = self.indexes.entry(field).or_insert_with_key(|field| {
            let mut index = HashMap::default();
            nodes.iter().enumerate().for_each(|(at, node)| enter(&mut index, field, node, at));
            index
        });
        index.get(text).into_iter().flatten().copied().filter(matches).collect()
    }

    /// Brings the indexes up to date with the item at `at`.
    fn changed(&mut self, at: usize) {
        self.indexes.iter_mut().for_each(|(field, index)| enter(index, field, &self.nodes[at], at));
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
    pub(super) fn edit(
        &mut self,
        node: &mut Node,
        op: &ListOp,
        name: &str,
        schema: &Field,
    ) -> Result<(), Error> {
        let span = op.holds.deletion.unwrap_or(op.span);
        self.effects.note(Code::ListEdit, span, format!("`{name}` has no merge key, and is edited"));
        let mut items = Items::new(node.items());
        let mut named: Vec<Text> = Vec::new();
        // Deletes go first, so that deleting and adding one name replaces the item.
        for item in &op.items {
            let Item::Delete(fields) = item else { continue };
            let places = items.matching(fields);
            places.iter().for_each(|&at| items.nodes[at] = None);
            if places.is_empty() {
                self.unmatched(fields.span)
            } else {
                self.effects.deletions.push(fields.span)
            }
            named.extend(fields.entries().iter().map(|field| field.key.clone()));
        }
        named.sort_unstable();
        named.dedup();
        for item in op.kept() {
            self.edit_item(&mut items, item, name, schema, &named)?;
        }
        let items: Vec<Node> = items.nodes.into_iter().flatten().collect();
        if !(node.is_null() && items.is_empty()) {
            set_items(node, items, op);
        }
        Ok(())
    }

    fn edit_item(
        &mut self,
        items: &mut Items,
        op: &Op,
        list: &str,
        schema: &Field,
        named: &[Text],
    ) -> Result<(), Error> {
        let places =
            identity(op, &schema.keys, named).map_or_else(Vec::new, |wanted| items.matching(&wanted));
        match (&places[..], op) {
            ([], _) => {
                items.nodes.push(self.new_item(op, schema)?);
                items.changed(items.nodes.len() - 1);
            }
            (&[at], Op::Map(op)) => {
                if let Some(node) = &mut items.nodes[at] {
                    self.map(node, op, schema.child)?;
                }
                items.changed(at);
            }
            (_, Op::Map(_)) => {
                let message = format!("this item matches {} items of `{list}`", places.len());
                let spans = places.iter().filter_map(|&at| Some(items.nodes[at].as_ref()?.span));
                return Err(Error::ambiguous(op.span(), message, spans)
                    .help("pick the item by index or field in a JSON patch instead"));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The part of a patch item that says which of the object's items it means.
fn identity(op: &Op, schema_keys: &[Text], named: &[Text]) -> Option<Node> {
    let Op::Map(map) = op else { return op.literal() };
    let pick = |keys: &[Text]| -> Vec<(&str, Node)> {
        let fields =
            map.fields.iter().filter(|field| keys.contains(&field.key) && !matches!(field.op, Op::Null(_)));
        fields.filter_map(|field| Some((field.key.as_str(), field.op.literal()?))).collect()
    };
    let scalars: Vec<Text> =
        map.fields.iter().filter(|field| field.op.text().is_some()).map(|field| field.key.clone()).collect();
    let choices = [schema_keys, named, &["name".into()], &scalars];
    choices.into_iter().map(pick).find(|fields| !fields.is_empty()).map(|fields| Node::map(fields, map.span))
}
