//! Where each node of a source starts and ends.

use std::ops::Range;

use foldhash::HashMap;

use crate::{Node, Source, Span, TokenKind, sections};

/// The bounds of the nodes of one source, even if it has errors.
///
/// A [`Span`] holds only a start, since an end would make every tree a quarter larger. The scanner
/// gives both, and they are kept here for the few files that need them.
#[derive(Debug)]
pub struct Ranges<'a> {
    source: &'a Source,
    /// The end of each scalar and alias, by its start.
    scalars: HashMap<usize, usize>,
    /// The same for collections. A map starts where its first key does.
    collections: HashMap<usize, usize>,
}

impl<'a> Ranges<'a> {
    /// Scans `source` again.
    pub fn of(source: &'a Source) -> Self {
        let mut ranges = Self { source, scalars: HashMap::default(), collections: HashMap::default() };
        for section in sections(source) {
            let mut open = Vec::new();
            for token in section.tokens_past_errors() {
                let Range { start, end } = token.range;
                match token.kind {
                    TokenKind::Map { .. } | TokenKind::List { .. } => open.push(start),
                    TokenKind::End => ranges.collections.extend(open.pop().map(|start| (start, end))),
                    _ => ranges.scalars.extend([(start, end)]),
                }
            }
        }
        ranges
    }

    /// The bytes that wrote `node`, without its anchor and tag, if it was read from this source.
    pub fn node(&self, node: &Node) -> Option<Range<usize>> {
        self.find(node.span, if node.as_scalar().is_some() { &self.scalars } else { &self.collections })
    }

    /// The same for the scalar that starts at `offset`.
    pub fn scalar_at(&self, offset: usize) -> Option<Range<usize>> {
        self.find(self.source.span(offset), &self.scalars)
    }

    fn find(&self, span: Span, ends: &HashMap<usize, usize>) -> Option<Range<usize>> {
        let end = ends.get(&span.offset()).filter(|_| self.source.holds(span))?;
        Some(span.offset()..*end)
    }
}
