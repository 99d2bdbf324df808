//! The state of one pass over a section, and what block and flow collections share.

use std::ops::Range;

use super::cursor::{Cursor, Result};
use super::leaf::{Anchor, Leaf};
use super::properties::{Names, Properties};
use super::stream::{Dialect, Oddity};
use super::token::{Token, TokenKind};
use super::tree::{OpenMap, TreeBuilder};
use crate::search::{Chunk, find_rare};
use crate::{ErrorKind, MAX_DEPTH, Node, Source, Span, Text, Value};

/// The stack is checked once in this many levels, each of which takes some 20 kB in a debug build.
const LEVELS_PER_CHECK: usize = 16;
const STACK_PER_CHECK: usize = 512 << 10;

/// Reads YAML by recursive descent. Each byte is passed once, and no token is made unless it is asked for.
pub(super) struct Scanner<'a> {
    pub(super) cursor: Cursor<'a>,
    pub(super) tree: TreeBuilder,
    pub(super) names: Names<'a>,
    /// Where a scalar is put together, if it is not one run of the text.
    pub(super) buffer: String,
    /// The tokens so far, if the caller wants them.
    pub(super) tokens: Option<Vec<Token>>,
    /// Whether kustomize reads this text as JSON, which has more escapes than its YAML.
    is_json_patch: bool,
    /// How many collections are open.
    pub(super) depth: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(source: &'a Source, range: Range<usize>, dialect: Dialect) -> Self {
        let mut cursor = Cursor::new(source, range);
        cursor.is_config = dialect == Dialect::Config;
        Self {
            // A list of replacements starts alike, but has no `op`.
            is_json_patch: cursor.is_config
                && cursor.rest().trim_start().starts_with('[')
                && cursor.rest().contains("\"op\""),
            cursor,
            tree: TreeBuilder::new(dialect),
            names: Names::default(),
            buffer: String::new(),
            tokens: None,
            depth: 0,
        }
    }

    /// Looks at every character outside printable ASCII, so that the grammar need not.
    pub(super) fn check_characters(&mut self) -> Result<()> {
        let (text, mut at, mut has_old_break) = (self.cursor.text, self.cursor.at, false);
        loop {
            at = find_rare(text.as_bytes(), at, Chunk::unprintable_in_a_line);
            let Some(c) = text[at..].chars().next() else { return Ok(()) };
            match c {
                // kustomize takes these for line breaks.
                '\u{85}' | '\u{2028}' | '\u{2029}' if !has_old_break => {
                    has_old_break = true;
                    self.tree.add_oddity(Oddity::BeyondKustomize, self.cursor.span(at));
                }
                '\t' | '\u{85}' => {}
                '\0'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => {
                    let message =
                        format!("U+{:04X} can only be written as an escape in double quotes", u32::from(c));
                    self.tree.report(*self.cursor.invalid(at, &message))?;
                }
                _ => {}
            }
            at += c.len_utf8();
        }
    }

    /// Adds the anchor or tag at the cursor to `properties`.
    pub(super) fn property(&mut self, properties: &mut Properties, in_flow: bool) -> Result<()> {
        *properties = properties.and(self.names.property(&mut self.cursor, in_flow)?, &self.cursor)?;
        Ok(())
    }

    pub(super) fn quoted(&mut self) -> Result<Leaf> {
        let quoted = self.cursor.quoted(&mut self.buffer)?;
        if quoted.has_odd_escape && !self.is_json_patch {
            self.tree.add_oddity(Oddity::BeyondKustomize, self.cursor.span(quoted.leaf.range.start));
        }
        Ok(quoted.leaf)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, leaf: Leaf, properties: Properties) -> Result<Node> {
        let span = self.note_leaf(&leaf, properties);
        self.tree.value(leaf, properties, span, self.depth)
    }

    /// A value that is left out.
    pub(super) fn blank(&mut self, at: usize, properties: Properties) -> Result<Node> {
        self.value(Leaf::blank(at), properties)
    }

    #[inline(always)]
    pub(super) fn key(
        &mut self,
        map: &mut OpenMap,
        leaf: Leaf,
        properties: Properties,
    ) -> Result<(Text, Span)> {
        let span = self.note_leaf(&leaf, properties);
        self.tree.key(map, leaf, properties, span, self.depth)
    }

    #[inline(always)]
    fn note_leaf(&mut self, leaf: &Leaf, properties: Properties) -> Span {
        if self.tokens.is_some() {
            let kind = if leaf.alias.is_some() { TokenKind::Alias } else { TokenKind::Scalar(leaf.style) };
            self.note(kind, leaf.range.clone(), leaf.alias.or(properties.anchor));
        }
        self.cursor.span(leaf.range.start)
    }

    #[cold]
    fn note(&mut self, kind: TokenKind, range: Range<usize>, anchor: Option<Anchor>) {
        if let Some(tokens) = &mut self.tokens {
            tokens.push(Token { kind, range, anchor });
        }
    }

    /// A collection, whose content `scan` reads. `opening` is its bracket, or else empty at its start.
    #[inline(always)]
    pub(super) fn collection(
        &mut self,
        kind: TokenKind,
        opening: Range<usize>,
        properties: Properties,
        scan: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Node> {
        if self.depth >= MAX_DEPTH {
            return Err(self.cursor.error(opening.start, ErrorKind::Depth));
        }
        if self.tokens.is_some() {
            self.note(kind, opening.clone(), properties.anchor);
        }
        self.depth += 1;
        let value = match self.depth % LEVELS_PER_CHECK {
            0 => stacker::maybe_grow(STACK_PER_CHECK, 8 * STACK_PER_CHECK, || scan(self)),
            _ => scan(self),
        };
        self.depth -= 1;
        let node = Node::new(value?, self.cursor.span(opening.start));
        if let Some(last) = self.tokens.as_ref().and_then(|tokens| tokens.last()) {
            let end = if opening.is_empty() { last.range.end } else { self.cursor.at };
            self.note(TokenKind::End, end - opening.len()..end, None);
        }
        self.tree.define(properties.anchor, &node);
        Ok(node)
    }
}
