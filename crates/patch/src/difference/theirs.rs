//! Puts together what kustomize has, from a tree and its marks.

use foldhash::{HashMap, HashSet};
use krustomize_yaml::{Entry, List, Node, Text, Value};

use super::{Differences, Theirs, item_name, key_texts};

impl Differences {
    /// What kustomize has in the place of `node`, if anything. This copies the whole tree.
    ///
    /// The marks do not say where a field or an item that only kustomize has stands, so it goes last.
    pub fn their_tree(&self, node: &Node) -> Option<Node> {
        if let Some((_, Theirs::Value(theirs))) = self.find(node, |theirs| matches!(theirs, Theirs::Value(_)))
        {
            return Some(Node::new(theirs.value, node.span));
        }
        if self.is_still_absent(node) {
            return None;
        }
        let mut tree = node.clone();
        match &mut tree.value {
            Value::Scalar(_) => {}
            Value::Map(map) => {
                map.retain(|entry| !self.is_still_absent(&entry.value));
                for entry in map.entries_mut() {
                    self.make_theirs(&mut entry.value);
                }
            }
            Value::List(list) => {
                list.retain(|item| !self.is_still_absent(item));
                for item in list.items_mut() {
                    self.make_theirs(item);
                }
            }
        }
        for record in self.records(node) {
            match (&record.theirs, &mut tree.value) {
                (Theirs::Field(key, value), Value::Map(map)) if map.get(key).is_none() => {
                    map.push(Entry::new(key.clone(), value.span, value.clone()));
                }
                (Theirs::Item(item), Value::List(list)) if !list.contains(item) => list.push(item.clone()),
                (Theirs::Order(names), Value::List(list)) => sort_by_names(list, names),
                (Theirs::Collapsed { keys, .. }, Value::List(list)) => collapse(list, keys),
                _ => {}
            }
        }
        Some(tree)
    }

    fn make_theirs(&self, node: &mut Node) {
        if let Some(theirs) = self.their_tree(node) {
            *node = theirs;
        }
    }
}

fn sort_by_names(list: &mut List, names: &[Text]) {
    let ranks: HashMap<&Text, usize> = names.iter().enumerate().rev().map(|(at, name)| (name, at)).collect();
    list.items_mut().sort_by_cached_key(|item| ranks.get(&item_name(item)).copied().unwrap_or(names.len()));
}

/// Keeps one of the items that agree in `keys`.
fn collapse(list: &mut List, keys: &[Text]) {
    let (all, mut seen) = (list.clone(), HashSet::default());
    let mut is_first = all.iter().map(|item| key_texts(item, keys).is_none_or(|texts| seen.insert(texts)));
    list.retain(|_| is_first.next().unwrap_or(true));
}
