//! What is remembered of an object's large maps and lists from one write to the next.
//!
//! Each note holds a clone of the collection that it is about. Trees are copy-on-write, so code that knows nothing
//! of this changes a copy, and the note no longer applies. Code that does know [takes](Indexes::take) the note
//! out, changes the collection in place, and puts it back.

mod lookup;

use krustomize_core::schema::TypeId;
use krustomize_yaml::{Node, Text};

pub(crate) use lookup::{Index, child_count, is_large, selected};

/// How many notes one object keeps. Those that no longer apply would otherwise keep old versions alive.
const KEPT: usize = 16;

/// The notes on one object's collections. A clone has none.
#[derive(Debug, Default)]
pub struct Indexes(Vec<Note>);

impl Clone for Indexes {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Debug)]
struct Note {
    collection: Node,
    index: Index,
    settled: Option<Pass>,
}

/// A walk that kustomize makes over all of an object for each patch. Once it changes nothing, it can be left out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pass {
    /// That of a JSON patch.
    RoundTrip,
    /// That of a merge patch, with all that decides what it does.
    Sweep { ty: Option<TypeId>, keys: Vec<Text>, is_built_in: bool, is_active: bool },
}

impl Indexes {
    /// The place of `key` in the map `node`.
    pub fn position(&mut self, node: &Node, key: &str) -> Option<usize> {
        self.read(node, |index| index.position(node, key))
    }

    /// The places, in order, of the items of `list` whose `field` may be `text`. An empty `field` is the item itself.
    pub fn items_with(&mut self, list: &Node, field: &str, text: &str) -> Vec<usize> {
        self.read(list, |index| index.items_with(list, field, text))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Looks something up in `node`, which stays as it is.
    pub(crate) fn read<T>(&mut self, node: &Node, look_up: impl FnOnce(&mut Index) -> T) -> T {
        if is_large(node) { look_up(&mut self.note(node).index) } else { look_up(&mut Index::default()) }
    }

    /// Lets go of `node`, which is about to change. The caller tells the index how.
    pub(crate) fn take(&mut self, node: &Node) -> Index {
        self.find(node).map(|at| self.0.remove(at).index).unwrap_or_default()
    }

    pub(crate) fn put(&mut self, node: &Node, index: Index) {
        if is_large(node) {
            self.note(node).index = index;
        }
    }

    /// Whether `pass` is known to leave `node` as it is.
    pub(crate) fn is_settled(&self, node: &Node, pass: &Pass) -> bool {
        self.find(node).is_some_and(|at| self.0[at].settled.as_ref() == Some(pass))
    }

    pub(crate) fn settle(&mut self, node: &Node, pass: Pass) {
        self.note(node).settled = Some(pass);
    }

    fn find(&self, node: &Node) -> Option<usize> {
        self.0.iter().position(|note| note.collection.shares(node))
    }

    fn note(&mut self, node: &Node) -> &mut Note {
        let at = self.find(node).unwrap_or_else(|| {
            if self.0.len() == KEPT {
                self.0.remove(0);
            }
            // Most objects have one note at most.
            self.0.reserve_exact(1);
            self.0.push(Note { collection: node.clone(), index: Index::default(), settled: None });
            self.0.len() - 1
        });
        &mut self.0[at]
    }
}
