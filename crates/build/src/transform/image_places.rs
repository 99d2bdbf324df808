//! Finds the fields of a pod's spec that hold an image, at any depth of an object.

use krustomize_yaml::{Node, Text, Value};

/// What has an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Container,
    /// An ephemeral container or a volume. kustomize does not know those, or knows them only at some depths.
    Other,
}

/// One such field.
pub(super) struct Place {
    pub(super) holder: Holder,
    /// The index of each child on the way from the top of the object to the holder.
    path: Vec<usize>,
    /// The keys from there to the image.
    keys: &'static [&'static str],
}

impl Place {
    pub(super) fn get<'n>(&self, object: &'n Node) -> Option<&'n Node> {
        self.path.iter().try_fold(object, |node, &at| node.child(at))?.at(self.keys)
    }

    /// Nothing is copied unless the field is `wanted`.
    pub(super) fn get_mut_if<'n>(
        &self,
        object: &'n mut Node,
        wanted: impl Fn(&Node) -> bool,
    ) -> Option<&'n mut Node> {
        self.get(object).filter(|field| wanted(field))?;
        let holder = self.path.iter().try_fold(object, |node, &at| node.child_mut(at))?;
        self.keys.iter().try_fold(holder, |node, key| node.get_mut(key))
    }
}

pub(super) fn find(object: &Node) -> Vec<Place> {
    let mut search = Search { path: Vec::with_capacity(16), places: Vec::new() };
    search.walk(object, None);
    search.places
}

/// What the items of a list are, and the keys that lead to their image.
type Items = (Holder, &'static [&'static str]);

struct Search {
    path: Vec<usize>,
    places: Vec<Place>,
}

impl Search {
    fn walk(&mut self, node: &Node, items: Option<Items>) {
        match &node.value {
            Value::Scalar(_) => {}
            Value::Map(map) => {
                for (at, entry) in
                    map.iter().enumerate().filter(|(_, entry)| entry.value.as_scalar().is_none())
                {
                    self.path.push(at);
                    self.walk(
                        &entry.value,
                        entry.value.as_list().and_then(|_| items_under(&entry.key, node)),
                    );
                    self.path.pop();
                }
            }
            Value::List(list) => {
                for (at, item) in list.iter().enumerate().filter(|(_, item)| item.as_scalar().is_none()) {
                    self.path.push(at);
                    self.walk(item, None);
                    if let Some((holder, keys)) = items.filter(|(_, keys)| item.at(keys).is_some()) {
                        self.places.push(Place { holder, path: self.path.clone(), keys });
                    }
                    self.path.pop();
                }
            }
        }
    }
}

fn items_under(key: &Text, map: &Node) -> Option<Items> {
    match key.as_str() {
        "containers" | "initContainers" => Some((Holder::Container, &["image"])),
        "ephemeralContainers" => Some((Holder::Other, &["image"])),
        "volumes" if map.get("containers").is_some() => Some((Holder::Other, &["image", "reference"])),
        _ => None,
    }
}
