//! How large a tree is, and the limits on that.

use super::{Node, Value};
use crate::search::count;
use crate::{ErrorKind, MAX_DEPTH, MAX_EXPANSION};

/// The weight of a node that has no text.
const PER_NODE: usize = 32;

impl Node {
    /// The size of the tree once shared parts are written out. Fails as soon as a limit is passed.
    pub fn extent(&self) -> Result<Extent, ErrorKind> {
        fn walk(node: &Node, depth: usize, total: &mut Extent) -> Result<(), ErrorKind> {
            total.weight += node.own_weight() + node.own_lines() * deep_indent(depth);
            total.lines += node.own_lines();
            total.depth = total.depth.max(depth);
            total.check()?;
            node.children().try_for_each(|child| walk(child, depth + 1, total))
        }
        let mut total = Extent::default();
        walk(self, 0, &mut total).map(|()| total)
    }

    /// Roughly the bytes that the tree takes in memory, if it shares nothing.
    pub fn weight(&self) -> usize {
        self.own_weight() + self.children().map(Self::weight).sum::<usize>()
    }

    /// How many lines this node may be printed on, apart from its children. A text can break at any space.
    fn own_lines(&self) -> usize {
        1 + self.as_scalar().map_or(0, |scalar| count(scalar.text.as_bytes(), *b" \n"))
    }

    /// What this node adds to [`Extent::weight`] at `depth`, apart from its children.
    #[inline]
    pub(crate) fn weight_at(&self, depth: usize) -> usize {
        match deep_indent(depth) {
            0 => self.own_weight(),
            indent => self.own_weight() + self.own_lines() * indent,
        }
    }

    /// The same for a collection, apart from its keys too.
    #[inline]
    pub(crate) fn bare_weight(depth: usize) -> usize {
        PER_NODE + deep_indent(depth)
    }

    /// What this node adds to [`Extent::weight`], apart from its children and its indentation.
    #[inline]
    fn own_weight(&self) -> usize {
        match &self.value {
            Value::Scalar(scalar) => PER_NODE + scalar.text.len(),
            Value::List(_) => PER_NODE,
            Value::Map(map) => PER_NODE + map.iter().map(|entry| entry.key.len()).sum::<usize>(),
        }
    }
}

/// The indentation of a line at `depth`, beyond what the weight of its node already covers.
#[inline]
fn deep_indent(depth: usize) -> usize {
    const COVERED: usize = 16;
    2 * depth.saturating_sub(COVERED)
}

/// How large a tree is.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Extent {
    /// Roughly the bytes it would take if nothing were shared, in memory or printed.
    pub weight: usize,
    /// How many lines it may be printed on. Each is indented further if the tree is put further down.
    lines: usize,
    /// How many collections its deepest node lies in.
    pub depth: usize,
}

impl Extent {
    /// Counts a copy of `other` that is put `depth` levels down.
    pub fn add(&mut self, other: Self, depth: usize) -> Result<(), ErrorKind> {
        self.weight += other.weight + other.lines * deep_indent(depth);
        self.lines += other.lines;
        self.depth = self.depth.max(depth + other.depth);
        self.check()
    }

    fn check(self) -> Result<(), ErrorKind> {
        if self.depth > MAX_DEPTH {
            return Err(ErrorKind::Depth);
        }
        if self.weight > MAX_EXPANSION {
            return Err(ErrorKind::Expansion);
        }
        Ok(())
    }
}
