//! A list. Clones share its items, and copy them on the first write.

use std::ops::Deref;

use ecow::EcoVec;

use super::Node;
use crate::Marks;

/// A sequence.
#[derive(Clone, Debug, Default)]
pub struct List {
    items: EcoVec<Node>,
    /// How many places at the front are unused. Merge patches put their items first, and this gives them room.
    room: u16,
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
        /// A shorter list is quick to move along.
        const LONG: usize = 256;
        if index == 0 && self.room == 0 && self.len() > LONG {
            self.room = u16::try_from(self.len()).unwrap_or(u16::MAX);
            let room = std::iter::repeat_n(Node::null(item.span), self.start());
            self.items = room.chain(std::mem::take(&mut self.items)).collect();
        }
        if index == 0 && self.room > 0 {
            self.room -= 1;
            self.items_mut()[0] = item;
        } else {
            self.items.insert(self.start() + index.min(self.len()), item);
        }
    }

    #[inline]
    fn start(&self) -> usize {
        self.room.into()
    }

    /// Removes the item at `index`.
    pub fn remove(&mut self, index: usize) -> Option<Node> {
        (index < self.len()).then(|| self.items.remove(self.start() + index))
    }

    /// Keeps the items that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&Node) -> bool) {
        let mut room = 0..std::mem::take(&mut self.room);
        self.items.retain(|item| room.next().is_none() && keep(item));
    }

    /// The items, to change in place.
    #[inline]
    pub fn items_mut(&mut self) -> &mut [Node] {
        &mut self.items.make_mut()[self.room.into()..]
    }
}

impl Deref for List {
    type Target = [Node];

    #[inline]
    fn deref(&self) -> &[Node] {
        &self.items[self.start()..]
    }
}

/// The items move in one copy, which collecting them would not do.
impl From<Vec<Node>> for List {
    #[inline]
    fn from(items: Vec<Node>) -> Self {
        Self { items: items.into(), ..Self::default() }
    }
}

impl FromIterator<Node> for List {
    fn from_iter<I: IntoIterator<Item = Node>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), room: 0, flow: false, marks: Marks::default() }
    }
}
