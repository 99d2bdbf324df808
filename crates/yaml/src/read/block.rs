//! Documents, and the collections that indentation shapes.
//!
//! Whatever reads a node here leaves the cursor after the indentation of the next line that has content.

use super::cursor::{Column, OUTSIDE, Result};
use super::leaf::Leaf;
use super::properties::Properties;
use super::scanner::Scanner;
use super::stream::Dialect;
use super::token::TokenKind;
use super::tree::OpenMap;
use crate::{Entry, Error, ErrorKind, Node, Style};

const MISALIGNED: &str = "this line's indentation matches no key or item above it";

/// What a node follows.
#[derive(Clone, Copy, PartialEq)]
enum After {
    /// `key:` or `---`. A collection cannot start on that line.
    Key,
    /// A dash, or the start of the text. A list in the same column is not a part of the node.
    Dash,
    /// The `?` or `:` that starts a line of a map.
    Indicator,
}

impl Scanner<'_> {
    /// Reads every document into the stream.
    pub(super) fn documents(&mut self) -> Result<()> {
        self.check_characters()?;
        self.cursor.enter_line(self.cursor.at);
        while !self.cursor.is_at_end() {
            let start = self.cursor.at;
            if let Err(error) = self.document() {
                self.recover(*error, start, OUTSIDE)?;
            }
        }
        Ok(())
    }

    fn document(&mut self) -> Result<()> {
        const BYTE_ORDER_MARK: &str = "\u{feff}";
        let cursor = &mut self.cursor;
        while cursor.indent == 0 && cursor.rest().starts_with(BYTE_ORDER_MARK) {
            cursor.enter_line(cursor.at + BYTE_ORDER_MARK.len());
        }
        // kustomize cuts a file of objects at each `---`, and so parts a directive from its document.
        if cursor.is_at_directive() && (!cursor.is_config || cursor.rest().starts_with("%YAML 1.2")) {
            cursor.odd.get_or_insert(cursor.at);
        }
        self.names.directives(cursor)?;
        let node = if cursor.is_at_end() {
            return Ok(());
        } else if !cursor.is_at_marker() {
            self.block_node(OUTSIDE, After::Dash)?
        } else if cursor.peek() == b'-' {
            (cursor.at, cursor.indent) = (cursor.at + "---".len(), 0);
            self.block_node(OUTSIDE, After::Key)?
        } else {
            cursor.at += "...".len();
            return self.end_line("only a comment can follow `...`");
        };
        if !node.is_null() {
            self.tree.stream.documents.push(node);
        }
        if self.cursor.indent != OUTSIDE && !self.cursor.is_at_directive() {
            return Err(self.cursor.invalid(self.cursor.at, "this line belongs to no map or list above it"));
        }
        Ok(())
    }

    /// Keeps `error` if the caller wants to go on, and then goes to the next line that is not indented
    /// beyond `column`. What failed began at `start`.
    #[cold]
    fn recover(&mut self, error: Error, start: usize, column: Column) -> Result<()> {
        self.cursor.at = error.span.offset().max(start);
        self.tree.report(error)?;
        loop {
            self.cursor.enter_line(self.cursor.line_end(self.cursor.at) + 1);
            if self.cursor.indent <= column {
                return Ok(());
            }
        }
    }

    /// Like [`block_node`](Self::block_node), with shortcuts for what usually follows a key or a dash.
    #[inline(always)]
    fn child(&mut self, parent: Column, after: After) -> Result<Node> {
        let key = match after {
            After::Dash => self.cursor.usual_key_beside(),
            _ => self.cursor.usual_key_below(parent),
        };
        let none = Properties::default();
        if let Some(key) = key {
            return self.block_map(self.cursor.column(key.range.start), none, Some((key, none)));
        }
        match self.cursor.usual_scalar(parent) {
            Some(leaf) => self.value(leaf, none),
            None => self.block_node(parent, after),
        }
    }

    /// The node that follows the cursor, in a collection at column `parent`.
    fn block_node(&mut self, parent: Column, after: After) -> Result<Node> {
        let mut blank = self.cursor.at - usize::from(after != After::Dash);
        let mut follows_tab = self.cursor.skip_blanks();
        let mut follows_key = after == After::Key;
        // Those on the line of a map's first key belong to that key, and those above it to the map.
        let (mut above, mut beside) = (Properties::default(), Properties::default());
        let mut start = self.cursor.at;
        loop {
            match self.cursor.peek() {
                b'\n' | b'#' => {
                    above = above.and(std::mem::take(&mut beside), &self.cursor)?;
                    self.cursor.next_line();
                    if self.cursor.indent <= parent {
                        return self.unindented_node(parent, after, above, blank);
                    }
                    (follows_tab, follows_key) = (self.cursor.skip_blanks(), false);
                    start = self.cursor.at;
                }
                b'&' | b'!' => {
                    self.property(&mut beside, false)?;
                    blank = self.cursor.at;
                    self.cursor.skip_blanks();
                    self.tree.stream.has_comment_after_property |= self.cursor.peek() == b'#';
                }
                _ => break,
            }
        }
        let column = self.cursor.column(start);
        let may_open = !follows_key && !follows_tab;
        match self.cursor.peek() {
            b'-' if may_open && beside.is_empty() && self.cursor.is_at(b'-') => {
                return self.block_list(column, parent, above);
            }
            b'?' if may_open && beside.is_empty() && self.cursor.is_at(b'?') => {
                return self.block_map(column, above, None);
            }
            b'|' | b'>' => return self.block_scalar(parent, above.and(beside, &self.cursor)?),
            b'[' | b'{' => return self.flow_in_block(parent, above.and(beside, &self.cursor)?),
            _ => {}
        }
        let mut leaf = self.leaf()?;
        if self.cursor.is_at(b':') && self.cursor.line <= start {
            return match (follows_key, follows_tab) {
                (true, _) => Err(self
                    .cursor
                    .invalid(self.cursor.at, "a value that has `: ` in it, or ends in `:`, needs quotes")),
                (_, true) => Err(self.cursor.error(start - 1, ErrorKind::TabIndent)),
                _ => self.block_map(column, above, Some((leaf, beside))),
            };
        }
        let properties = above.and(beside, &self.cursor)?;
        if leaf.is_plain() {
            self.cursor.finish_plain(&mut leaf, parent, &mut self.buffer)?;
        } else {
            self.end_leaf(&leaf)?;
        }
        self.value(leaf, properties)
    }

    /// The node of a key or dash whose next line is indented no further. Unless that line goes on with
    /// it, it is left out at `blank`.
    fn unindented_node(
        &mut self,
        parent: Column,
        after: After,
        properties: Properties,
        blank: usize,
    ) -> Result<Node> {
        match self.cursor.peek() {
            _ if self.cursor.indent < parent => self.blank(blank, properties),
            b'-' if after != After::Dash && self.cursor.is_at(b'-') => {
                self.block_list(parent, parent, properties)
            }
            // YAML 1.2 would have it indented, but kustomize does not.
            b'|' | b'>' => self.block_scalar(parent, properties),
            _ => self.blank(blank, properties),
        }
    }

    fn block_scalar(&mut self, parent: Column, properties: Properties) -> Result<Node> {
        let leaf = self.cursor.block_scalar(parent, &mut self.buffer)?;
        self.value(leaf, properties)
    }

    fn flow_in_block(&mut self, parent: Column, properties: Properties) -> Result<Node> {
        let node = self.flow_collection(parent, properties)?;
        if !self.cursor.ends_line() && self.cursor.is_at(b':') {
            return Err(ErrorKind::ComplexKey.at(node.span).into());
        }
        self.end_line("text follows the closing bracket, so the whole value may need quotes")?;
        Ok(node)
    }

    /// An alias, a quoted scalar or the first line of a plain one, and the blanks after it.
    #[inline(always)]
    fn leaf(&mut self) -> Result<Leaf> {
        let leaf = match self.cursor.peek() {
            b'"' | b'\'' => self.quoted()?,
            b'*' => self.names.alias(&mut self.cursor)?,
            _ => {
                self.cursor.check_plain_start()?;
                return Ok(self.cursor.plain_line());
            }
        };
        self.cursor.skip_blanks();
        Ok(leaf)
    }

    /// Goes to the line after an alias or a quoted scalar.
    fn end_leaf(&mut self, leaf: &Leaf) -> Result<()> {
        if self.cursor.line > leaf.range.start && !self.cursor.ends_line() {
            // It has most likely run on to the quote that opens a later value.
            return Err(self
                .cursor
                .invalid(leaf.range.start, "this quote is not closed where its value ends"));
        }
        self.end_line(match leaf.style {
            Style::Plain => "text follows the alias, so the whole value may need quotes",
            _ => "text follows the closing quote",
        })
    }

    /// Goes to the next line, or fails with `message` if this one has more content.
    #[inline]
    fn end_line(&mut self, message: &str) -> Result<()> {
        if !self.cursor.ends_line() {
            return Err(self.cursor.invalid(self.cursor.at, message));
        }
        self.cursor.next_line();
        Ok(())
    }

    /// The list whose first dash comes next.
    fn block_list(&mut self, column: Column, parent: Column, properties: Properties) -> Result<Node> {
        let start = self.cursor.at;
        self.collection(TokenKind::List { flow: false }, start..start, properties, |this| {
            let first = this.tree.items.len();
            // The first dash may follow another on its line.
            this.cursor.indent = column;
            while this.cursor.indent >= column {
                let (start, is_aligned) = (this.cursor.at, this.cursor.indent == column);
                let item = if is_aligned && this.cursor.is_at(b'-') {
                    this.cursor.at += 1;
                    this.child(column, After::Dash)
                } else if (is_aligned && column == parent) || this.cursor.is_at_directive() {
                    break;
                } else {
                    let message = if is_aligned { "expected `- `, like the items above" } else { MISALIGNED };
                    Err(this.cursor.invalid(start, message))
                };
                match item {
                    Ok(item) => this.tree.items.push(item),
                    Err(error) => this.recover(*error, start, column)?,
                }
            }
            Ok(this.tree.close_list(first, false).into())
        })
    }

    /// The map that starts at `column`. Its `first` key has been read, unless a `?` comes next.
    fn block_map(
        &mut self,
        column: Column,
        properties: Properties,
        first: Option<(Leaf, Properties)>,
    ) -> Result<Node> {
        let start = self.cursor.line + column.cast_unsigned();
        self.collection(TokenKind::Map { flow: false }, start..start, properties, |this| {
            let mut map = this.tree.open_map();
            let entry = match first {
                Some((key, properties)) => this.entry(&mut map, column, key, properties),
                None => this.explicit_entry(&mut map, column),
            };
            if let Err(error) = entry {
                this.recover(*error, start, column)?;
            }
            while this.cursor.indent >= column && !this.cursor.is_at_directive() {
                let start = this.cursor.at;
                if let Err(error) = this.next_entry(&mut map, column) {
                    this.recover(*error, start, column)?;
                }
            }
            Ok(this.tree.close_map(map, false, this.depth)?.into())
        })
    }

    /// The entry that starts the current line.
    #[inline(always)]
    fn next_entry(&mut self, map: &mut OpenMap, column: Column) -> Result<()> {
        if self.cursor.indent == column
            && let Some(key) = self.cursor.usual_key(self.cursor.at)
        {
            return self.entry(map, column, key, Properties::default());
        }
        self.unusual_entry(map, column)
    }

    #[inline(never)]
    fn unusual_entry(&mut self, map: &mut OpenMap, column: Column) -> Result<()> {
        if self.cursor.indent == column && self.cursor.is_at(b'?') {
            return self.explicit_entry(map, column);
        }
        let (start, properties) = (self.cursor.at, self.before_key(column)?);
        let key = self.leaf()?;
        if !self.cursor.is_at(b':') || self.cursor.line > start {
            return Err(self.cursor.invalid(start, "expected `key: value`, with a space after the colon"));
        }
        self.entry(map, column, key, properties)
    }

    /// Fails unless a key can start this line, and reads its anchor and tag.
    fn before_key(&mut self, column: Column) -> Result<Properties> {
        let (start, mut properties) = (self.cursor.at, Properties::default());
        if self.cursor.peek() == b'\t' {
            return Err(self.cursor.error(start, ErrorKind::TabIndent));
        } else if self.cursor.indent > column {
            return Err(self.cursor.invalid(start, MISALIGNED));
        } else if self.cursor.is_at(b'-') {
            return Err(self.cursor.invalid(start, "expected a key like those above, not a list item"));
        }
        while matches!(self.cursor.peek(), b'&' | b'!') {
            self.property(&mut properties, false)?;
            self.cursor.skip_blanks();
        }
        match self.cursor.peek() {
            b'[' | b'{' => Err(self.cursor.error(self.cursor.at, ErrorKind::ComplexKey)),
            _ => Ok(properties),
        }
    }

    /// The entry of `key`, whose colon comes next. The key stays even if its value is in error.
    #[inline(always)]
    fn entry(&mut self, map: &mut OpenMap, column: Column, key: Leaf, properties: Properties) -> Result<()> {
        let (key, span) = self.key(map, key, properties)?;
        let colon = self.cursor.at;
        self.cursor.at += 1;
        let value = match self.child(column, After::Key) {
            Ok(value) => value,
            Err(error) => {
                self.recover(*error, colon, column)?;
                self.blank(colon, Properties::default())?
            }
        };
        self.tree.entries.push(Entry { key, span, value });
        Ok(())
    }

    /// An entry that is written `? key`, with any `: value` on a later line.
    #[cold]
    fn explicit_entry(&mut self, map: &mut OpenMap, column: Column) -> Result<()> {
        self.cursor.at += 1;
        let key = self.as_written(|this| this.block_node(column, After::Indicator))?;
        let (key, span) = self.tree.key_of(map, key)?;
        let value = if self.cursor.indent == column && self.cursor.is_at(b':') {
            self.cursor.at += 1;
            self.block_node(column, After::Indicator)?
        } else {
            self.blank(self.cursor.at, Properties::default())?
        };
        self.tree.entries.push(Entry { key, span, value });
        Ok(())
    }

    /// Reads a key as if it were a value, except that `yes` stays what it is in every dialect.
    fn as_written(&mut self, scan: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Node> {
        let dialect = self.tree.dialect;
        if dialect == Dialect::Config {
            self.tree.dialect = Dialect::Resource;
        }
        let node = scan(self);
        self.tree.dialect = dialect;
        node
    }
}
