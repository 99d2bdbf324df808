//! Collections between `[]` or `{}`. As in kustomize, their lines may have any indentation.

use super::cursor::{Column, OUTSIDE, Result};
use super::leaf::Leaf;
use super::properties::Properties;
use super::scanner::Scanner;
use super::token::TokenKind;
use super::tree::OpenMap;
use crate::{Entry, Error, ErrorKind, Node, Value};

/// How many lines after a bracket are searched for a sign that it was meant to be closed.
const NEARBY_LINES: usize = 100;

/// What is read before it is known whether a `:` follows.
enum Member {
    Leaf(Leaf, Properties),
    Collection(Node),
}

impl Scanner<'_> {
    /// The collection whose bracket comes next, in a block collection at column `parent`.
    pub(super) fn flow_collection(&mut self, parent: Column, properties: Properties) -> Result<Node> {
        let (start, is_map) = (self.cursor.at, self.cursor.peek() == b'{');
        let kind = if is_map { TokenKind::Map { flow: true } } else { TokenKind::List { flow: true } };
        let (entries, items) = (self.tree.entries.len(), self.tree.items.len());
        let tokens = self.tokens.as_ref().map_or(0, Vec::len);
        self.cursor.at += 1;
        let scan = |this: &mut Self| if is_map { this.flow_map(parent) } else { this.flow_list(parent) };
        self.collection(kind, start..start + 1, properties, scan).map_err(|error| {
            self.tree.entries.truncate(entries);
            self.tree.items.truncate(items);
            if let Some(all) = &mut self.tokens {
                all.truncate(tokens);
            }
            self.blame_bracket(error, start, parent)
        })
    }

    /// An error on or after a line that belongs to the block around the collection means that a bracket is missing.
    #[cold]
    fn blame_bracket(&self, error: Box<Error>, bracket: usize, parent: Column) -> Box<Error> {
        let cursor = &self.cursor;
        if !matches!(error.kind, ErrorKind::Syntax(_)) || error.span.offset() < cursor.at {
            return error;
        }
        let is_of_block = |line: &str| {
            let content = line.trim_start_matches(' ');
            (line.len() - content.len()).cast_signed() <= parent && content.starts_with(char::is_alphanumeric)
        };
        let has_left = cursor.indent == OUTSIDE
            || (cursor.indent <= parent && cursor.line > bracket)
            || cursor.text[bracket..cursor.line.max(bracket)]
                .lines()
                .skip(1)
                .take(NEARBY_LINES)
                .any(is_of_block);
        if !has_left {
            return error;
        }
        cursor.invalid(bracket, &format!("this `{}` is never closed", char::from(cursor.byte(bracket))))
    }

    fn flow_list(&mut self, parent: Column) -> Result<Value> {
        let start = self.tree.items.len();
        while !self.passes_bracket(b']')? {
            let item = self.flow_item(parent)?;
            self.tree.items.push(item);
            self.pass_comma(b']')?;
        }
        Ok(self.tree.close_list(start, true).into())
    }

    fn flow_map(&mut self, parent: Column) -> Result<Value> {
        let mut map = self.tree.open_map();
        while !self.passes_bracket(b'}')? {
            let key = self.flow_key(parent)?;
            self.flow_entry(&mut map, key, parent)?;
            self.pass_comma(b'}')?;
        }
        Ok(self.tree.close_map(map, true, self.depth)?.into())
    }

    /// An item, which may be a map of one entry without braces.
    fn flow_item(&mut self, parent: Column) -> Result<Node> {
        let (start, is_explicit) = (self.cursor.at, self.is_at_explicit_key());
        let first = self.flow_key(parent)?;
        if !is_explicit && (self.cursor.peek() != b':' || self.cursor.line > start) {
            return self.flow_value(first);
        }
        self.collection(TokenKind::Map { flow: true }, start..start, Properties::default(), |this| {
            let mut map = this.tree.open_map();
            this.flow_entry(&mut map, first, parent)?;
            Ok(this.tree.close_map(map, true, this.depth)?.into())
        })
    }

    fn flow_key(&mut self, parent: Column) -> Result<Member> {
        if self.is_at_explicit_key() {
            self.cursor.at += 1;
        } else if self.cursor.peek() == b',' {
            self.cursor.check_plain_start()?;
        }
        self.flow_member(parent)
    }

    /// kustomize needs no space after the `?`.
    fn is_at_explicit_key(&self) -> bool {
        self.cursor.peek() == b'?' && !matches!(self.cursor.byte(self.cursor.at + 1), b',' | b']' | b'}')
    }

    fn flow_entry(&mut self, map: &mut OpenMap, key: Member, parent: Column) -> Result<()> {
        let (key, span) = match key {
            Member::Leaf(leaf, properties) => self.key(map, leaf, properties)?,
            Member::Collection(node) => self.tree.key_of(map, node)?,
        };
        let value = if self.cursor.peek() == b':' {
            let colon = self.cursor.at;
            self.cursor.at += 1;
            match self.flow_member(parent)? {
                Member::Leaf(leaf, none) if leaf.range.is_empty() && none.is_empty() => {
                    self.blank(colon, none)?
                }
                value => self.flow_value(value)?,
            }
        } else {
            self.blank(self.cursor.at, Properties::default())?
        };
        self.tree.entries.push(Entry { key, span, value });
        Ok(())
    }

    fn flow_value(&mut self, member: Member) -> Result<Node> {
        match member {
            Member::Leaf(leaf, properties) => self.value(leaf, properties),
            Member::Collection(node) => Ok(node),
        }
    }

    /// A key or a value, which may be left out. The space around it is passed too.
    fn flow_member(&mut self, parent: Column) -> Result<Member> {
        let mut properties = Properties::default();
        let leaf = loop {
            self.skip_flow_space()?;
            let cursor = &mut self.cursor;
            break match cursor.peek() {
                b'&' | b'!' => {
                    self.property(&mut properties, true)?;
                    continue;
                }
                b'[' | b'{' => {
                    let node = self.flow_collection(parent, properties)?;
                    self.skip_flow_space()?;
                    return Ok(Member::Collection(node));
                }
                b'"' | b'\'' => self.quoted()?,
                b'*' => self.names.alias(cursor)?,
                b',' | b']' | b'}' => Leaf::blank(cursor.at),
                b':' if b" \t\n,[]{}".contains(&cursor.byte(cursor.at + 1)) => Leaf::blank(cursor.at),
                _ => {
                    cursor.check_plain_start()?;
                    cursor.plain_in_flow(&mut self.buffer)
                }
            };
        };
        self.skip_flow_space()?;
        Ok(Member::Leaf(leaf, properties))
    }

    #[inline]
    fn skip_flow_space(&mut self) -> Result<()> {
        self.cursor.skip_space();
        if self.cursor.indent == OUTSIDE {
            return Err(self.cursor.invalid(self.cursor.at, "the document ends between brackets"));
        }
        Ok(())
    }

    /// Passes `bracket` if it comes next.
    fn passes_bracket(&mut self, bracket: u8) -> Result<bool> {
        self.skip_flow_space()?;
        let found = self.cursor.peek() == bracket;
        self.cursor.at += usize::from(found);
        Ok(found)
    }

    /// Passes the comma after a member, which the last one before `bracket` may lack.
    fn pass_comma(&mut self, bracket: u8) -> Result<()> {
        match self.cursor.peek() {
            b',' => self.cursor.at += 1,
            next if next == bracket => {}
            _ => {
                let message = format!("expected `,` or `{}`", char::from(bracket));
                return Err(self.cursor.invalid(self.cursor.at, &message));
            }
        }
        Ok(())
    }
}
