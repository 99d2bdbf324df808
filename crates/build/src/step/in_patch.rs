//! Finds the line of a patch that is behind a change, where the new value does not say.

use std::sync::OnceLock;

use foldhash::HashMap;
use krustomize_core::schema::MOST_FIELDS;
use krustomize_patch::{Indexes, pointer_segments};
use krustomize_yaml::{Node, Span, Text};

/// One level of the way to a field, in the tree that a step was given.
pub(crate) enum Segment {
    Key(Text),
    /// An index, and the item's value for the key of its list, if the list has one.
    Item(usize, Option<(&'static str, Node)>),
}

/// The line of a merge patch that deletes the field at `path`, or replaces what holds it.
pub(super) fn in_merge_patch(patch: &Node, path: &[Segment], indexes: &mut Indexes) -> Span {
    let (mut node, mut span) = (patch, patch.span);
    for segment in path {
        let directive = indexes.position(node, "$patch").and_then(|at| node.entries()[at].value.text());
        if directive.is_some_and(|directive| directive == "delete") {
            break;
        }
        let next = match segment {
            Segment::Key(key) => indexes
                .position(node, key)
                .map(|at| &node.entries()[at])
                .map(|entry| (&entry.value, entry.span)),
            Segment::Item(_, Some((key, value))) => {
                let places = indexes.items_with(node, key, value.text().map_or("", Text::as_str));
                let mut items = places.into_iter().map(|at| &node.items()[at]);
                items.find(|item| item.get(key) == Some(value)).map(|item| (item, item.span))
            }
            Segment::Item(_, None) => None,
        };
        let Some(next) = next else { break };
        (node, span) = next;
    }
    let directed = indexes.items_with(node, "$patch", "replace").into_iter();
    let mut directed =
        directed.chain(indexes.items_with(node, "$patch", "delete")).map(|at| &node.items()[at]);
    let node =
        directed.find(|item| item.entries().len() == 1 && item.get("$patch").is_some()).unwrap_or(node);
    let directive = node.entries().iter().take(MOST_FIELDS).position(|entry| entry.key.starts_with('$'));
    directive.or_else(|| indexes.position(node, "$patch")).map_or(span, |at| node.entries()[at].span)
}

/// The operations of a JSON patch as they were written.
pub(crate) struct Operations {
    written: Node,
    by_path: OnceLock<Branch>,
}

/// Whether an operation may take something away, and its number. The greatest is the likeliest.
type Rank = (bool, usize);

/// The operations whose paths start alike.
#[derive(Default)]
struct Branch {
    /// The best whose path ends here, and the best whose path goes on.
    here: Option<Rank>,
    below: Option<Rank>,
    places: HashMap<Text, usize>,
    children: Vec<Branch>,
}

impl Operations {
    pub(crate) fn new(written: Node) -> Self {
        Self { written, by_path: OnceLock::new() }
    }

    pub(super) fn span(&self) -> Span {
        self.written.span
    }

    /// The operation that best fits `path`. Earlier ones may have shifted a list, so an index need not be exact.
    pub(super) fn best_for(&self, path: &[Segment]) -> Option<Span> {
        let root = self.by_path.get_or_init(|| {
            let mut root = Branch::default();
            for (number, operation) in self.written.items().iter().enumerate() {
                let Some(name) = operation.text_at(&["op"]).filter(|name| *name != "test") else { continue };
                let from = operation.text_at(&["from"]).filter(|_| name == "move");
                for parts in operation.text_at(&["path"]).into_iter().chain(from).filter_map(pointer_segments)
                {
                    root.add(&parts, (name != "add", number));
                }
            }
            root
        });
        let (_, _, (_, number)) = root.best(path, 0)?;
        Some(self.written.items()[number].span)
    }
}

impl Branch {
    fn add(&mut self, parts: &[Text], rank: Rank) {
        let mut branch = self;
        for part in parts {
            branch.below = branch.below.max(Some(rank));
            let at = *branch.places.entry(part.clone()).or_insert(branch.children.len());
            if at == branch.children.len() {
                branch.children.push(Self::default());
            }
            branch = &mut branch.children[at];
        }
        branch.here = branch.here.max(Some(rank));
    }

    /// The best operation, by whether it covers all of the field, and by how many segments are `exact`.
    fn best(&self, path: &[Segment], exact: usize) -> Option<(bool, usize, Rank)> {
        /// How many of the last operations on other items of a list are tried.
        const INEXACT: usize = 8;
        let here = self.here.map(|rank| (true, exact, rank));
        let Some((segment, rest)) = path.split_first() else {
            return here.or(self.below.map(|rank| (false, exact, rank)));
        };
        let (spellings, others) = match segment {
            Segment::Key(key) => (vec![key.to_string()], 0),
            Segment::Item(at, key) => {
                let selector =
                    key.as_ref().and_then(|(key, value)| Some(format!("[{key}={}]", value.text()?)));
                (selector.into_iter().chain([at.to_string()]).collect(), INEXACT)
            }
        };
        let named: Vec<usize> =
            spellings.iter().filter_map(|part| self.places.get(part.as_str())).copied().collect();
        let others = (0..self.children.len()).rev().take(others).filter(|at| !named.contains(at));
        let tried = named.iter().map(|&at| (at, exact + 1)).chain(others.map(|at| (at, exact)));
        tried.filter_map(|(at, exact)| self.children[at].best(rest, exact)).chain(here).max()
    }
}
