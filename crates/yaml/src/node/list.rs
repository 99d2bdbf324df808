//! A list. Clones share its items, and copy them on the first write.

use std::ops::Deref;

use ecow::EcoVec;

use super::Node;
use crate::Marks;

/// A sequence.
#[derive(Clone, Debug, Default)]
pub struct List {
    items: EcoVec<Node>,
    /// Whether it was written `[like, this]`.
    pub flow: bool,
    pub(crate) marks: Marks,
}

impl List {
    /// Appends an item.
    pub fn push(&mut self, item: Node) {
        self.items.push(item);
    }

    /// Inserts an item before `index`, or last if there are fewer.
    pub fn insert(&mut self, index: usize, item: Node) {
        self.items.insert(index.min(self.len()), item);
    }

    /// Removes the item at `index`.
    pub fn remove(&mut self, index: usize) -> Option<Node> {
        (index < self.len()).then(|| self.items.remove(index))
    }

    /// Keeps the items that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&Node) -> bool) {
        self.items.retain(|item| keep(item));
    }

    /// The items, to change in place.
    #[inline]
    pub fn items_mut(&mut self) -> &mut [Node] {
        self.items.make_mut()
    }
}

impl Deref for List {
    type Target = [Node];

    #[inline]
    fn deref(&self) -> &[Node] {
        &self.items
    }
}

impl FromIterator<Node> for List {
    fn from_iter<I: IntoIterator<Item = Node>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), flow: false, marks: Marks::default() }
    }
}
