//! Puts together what kustomize has, from a tree and its marks.

use foldhash::{HashMap, HashMapExt};
use krustomize_yaml::{Entry, List, Map, Node, Text, Value};

use super::{Differences, Theirs, item_name, key_texts};

impl Differences {
    /// What kustomize has in the place of `node`, if anything. This copies the whole tree, less its marks.
    ///
    /// The marks do not say where a field that only kustomize has stands, so it goes last.
    pub fn their_tree(&self, node: &Node) -> Option<Node> {
        if self.is_absent(node) {
            return None;
        }
        let mut tree = node.clone();
        if let Some((_, Theirs::Value(theirs))) = self.find(node, |theirs| matches!(theirs, Theirs::Value(_)))
        {
            tree.value = self.their_tree(&theirs)?.value;
            if let (Some(theirs), Some(ours)) = (tree.as_scalar_mut(), node.as_scalar()) {
                theirs.link = ours.link;
            }
            return Some(tree);
        }
        tree.marks_mut().set_difference(None);
        match &mut tree.value {
            Value::Scalar(_) => {}
            Value::Map(map) => {
                map.retain(|entry| !self.is_absent(&entry.value));
                for entry in map.entries_mut() {
                    self.make_theirs(&mut entry.value);
                }
                for record in self.records(node) {
                    if let Theirs::Field(key, value) = &record.theirs
                        && let Some(value) = self.their_tree(value)
                    {
                        add_below(map, Entry::new(key.clone(), value.span, value));
                    }
                }
            }
            Value::List(list) => self.make_their_list(list, node),
        }
        Some(tree)
    }

    fn make_theirs(&self, node: &mut Node) {
        if let Some(theirs) = self.their_tree(node) {
            *node = theirs;
        }
    }

    /// `list` is a copy of that in `node`.
    fn make_their_list(&self, list: &mut List, node: &Node) {
        list.retain(|item| !self.is_absent(item));
        for item in list.items_mut() {
            self.make_theirs(item);
        }
        let (mut extras, mut merge_keys) = (Vec::new(), None);
        for record in self.records(node) {
            match &record.theirs {
                Theirs::Order(names) => sort_by_names(list, names),
                Theirs::Item { at, item } => extras.extend(self.their_tree(item).map(|item| (*at, item))),
                Theirs::Collapsed(keys) => merge_keys = Some(keys.clone()),
                _ => {}
            }
        }
        insert_all(list, extras);
        if let Some(keys) = merge_keys {
            collapse(list, &keys);
        }
    }
}

/// Adds a field that only kustomize had. What a later step has written there stays on top.
fn add_below(map: &mut Map, earlier: Entry) {
    let Some(later) = map.get_mut(&earlier.key) else { return map.push(earlier) };
    if let Some(later) = later.as_map_mut() {
        for entry in earlier.value.entries() {
            add_below(later, entry.clone());
        }
    }
}

fn sort_by_names(list: &mut List, names: &[Text]) {
    let ranks: HashMap<&Text, usize> = names.iter().enumerate().rev().map(|(at, name)| (name, at)).collect();
    list.items_mut().sort_by_cached_key(|item| ranks.get(&item_name(item)).copied().unwrap_or(names.len()));
}

fn replace_items(list: &mut List, items: Vec<Node>) {
    let flow = list.flow;
    *list = List::from(items);
    list.flow = flow;
}

/// Gives each of `extras` its place.
fn insert_all(list: &mut List, mut extras: Vec<(usize, Node)>) {
    extras.sort_by_key(|(at, _)| *at);
    let (mut items, mut others) = (Vec::new(), list.iter().cloned());
    for (at, extra) in extras {
        items.extend(others.by_ref().take(at.saturating_sub(items.len())));
        items.push(extra);
    }
    items.extend(others);
    replace_items(list, items);
}

/// Keeps the last of the items that agree in `keys`. It takes the place of the first, unless the list is one
/// whose items stay where they are, which it is once an item has a second key.
fn collapse(list: &mut List, keys: &[Text]) {
    let texts: Vec<_> = list.iter().map(|item| key_texts(item, keys)).collect();
    let in_place = texts.iter().flatten().any(|texts| texts[1..].iter().any(Option::is_some));
    let (mut kept, mut places) = (vec![None; list.len()], HashMap::new());
    for (at, (item, texts)) in list.iter().zip(texts).enumerate() {
        let place = texts.map_or(at, |texts| {
            let place = places.entry(texts).or_insert(at);
            if in_place {
                kept[*place] = None;
                *place = at;
            }
            *place
        });
        kept[place] = Some(item.clone());
    }
    replace_items(list, kept.into_iter().flatten().collect());
}
