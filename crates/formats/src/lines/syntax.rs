//! What the formats have in common: pairs, in blocks under headers.

use std::ops::Range;

use foldhash::HashMap;

pub(super) struct Pair {
    pub(super) key: String,
    /// Nothing for a key that stands alone, where that is not the same as an empty value.
    pub(super) value: Option<String>,
    /// Its whole lines.
    pub(super) lines: Range<usize>,
    pub(super) key_range: Range<usize>,
    /// The value as it is written, with its quotes and without a comment.
    pub(super) value_range: Range<usize>,
}

/// A header and the pairs below it. The first block of a text has no header.
#[derive(Default)]
pub(super) struct Block {
    pub(super) name: String,
    /// The header's whole line.
    pub(super) header: Range<usize>,
    pub(super) pairs: Vec<Pair>,
}

/// Where a text is wrong, and why. The cause quotes nothing of it.
pub(super) type Invalid = (usize, &'static str);

pub(super) trait Syntax {
    /// The blocks of `text`, of which there is at least one.
    fn scan(&self, text: &str) -> Result<Vec<Block>, Invalid>;

    /// What goes between a key and its value, in a file that shows no example.
    fn separator(&self) -> &'static str {
        "="
    }

    fn key(&self, key: &str) -> String {
        key.to_owned()
    }

    /// The ways to write `value` in the place of the `old` text, the best first. Not all need read back rightly.
    fn spellings(&self, value: &str, old: &str, indent: &str) -> Vec<String>;
}

/// The blocks that have one name.
pub(super) struct Section<'b> {
    pub(super) name: &'b str,
    pub(super) blocks: Vec<&'b Block>,
}

impl<'b> Section<'b> {
    pub(super) fn pairs(&self) -> impl DoubleEndedIterator<Item = &'b Pair> {
        self.blocks.iter().flat_map(|block| &block.pairs)
    }
}

/// In order. The first is the block that has no header.
pub(super) fn sections(blocks: &[Block]) -> Vec<Section<'_>> {
    let (mut sections, mut places) = (Vec::new(), HashMap::default());
    for block in blocks {
        let at = *places.entry((&block.name, block.header.is_empty())).or_insert(sections.len());
        if at == sections.len() {
            sections.push(Section { name: &block.name, blocks: Vec::new() });
        }
        sections[at].blocks.push(block);
    }
    sections
}

/// The part of `range` that is left once the white space at its ends is gone.
pub(super) fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_ascii_start().len();
    start..start + text[range].trim_ascii().len()
}
