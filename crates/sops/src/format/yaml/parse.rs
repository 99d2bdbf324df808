//! Reads YAML, and gives each comment to the collection that sops gives it to.
//!
//! That decides where the comment is printed, and whether it can be decrypted at all.

use std::collections::VecDeque;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use krustomize_yaml::{Dialect, Node, Section, Source, Sources, TokenKind, sections};

use crate::Cause;
use crate::tree::{Item, Value};

pub(in crate::format) fn parse(text: &str) -> Result<Vec<Vec<Item>>, Cause> {
    let source = Sources::default().add("", text);
    let invalid = |error: krustomize_yaml::Error| {
        Cause::syntax(
            "YAML",
            text.bytes().take(error.span.offset()).filter(|&byte| byte == b'\n').count() + 1,
        )
    };
    let mut documents = Vec::new();
    for section in sections(&source) {
        let nodes = section.read(Dialect::Embedded).map_err(invalid)?.documents;
        let mut reader = Reader { source: &source, comments: comments(&source, &section).map_err(invalid)? };
        for node in nodes.iter().filter(|node| node.as_map().is_some()) {
            documents.push(reader.collection(node, Next { offset: section.range().end, column: 0 }, true));
        }
    }
    Ok(documents)
}

struct Comment<'a> {
    offset: usize,
    column: usize,
    /// Whether something else stands before it on its line.
    is_beside: bool,
    /// Whether it is the first below a value, or in an unbroken run with that.
    is_first: bool,
    text: &'a str,
}

/// Only scalars can hold a `#` that starts no comment. sops loses a comment that is alone between braces.
fn comments<'a>(
    source: &'a Source,
    section: &Section,
) -> Result<VecDeque<Comment<'a>>, krustomize_yaml::Error> {
    let (text, range) = (source.text(), section.range());
    let tokens = section.tokens()?;
    let scalars = tokens.windows(2).filter_map(|pair| match (pair[0].kind, pair[1].kind) {
        (TokenKind::Scalar(_), _) => Some(pair[0].range.clone()),
        (TokenKind::Map { flow: true }, TokenKind::End) => Some(pair[0].range.start..pair[1].range.end),
        _ => None,
    });
    let (mut comments, mut start) = (VecDeque::new(), range.start);
    for scalar in scalars.chain(std::iter::once(range.end..range.end)) {
        let mut first_column = None;
        for line in text.get(start..scalar.start).unwrap_or_default().split_inclusive('\n') {
            if let Some((before, comment)) = line.split_once('#') {
                let offset = start + before.len();
                let lead = &text[source.line_at(offset).start..offset];
                let (column, is_beside) = (lead.len(), !lead.trim().is_empty());
                let is_first = !is_beside && *first_column.get_or_insert(column) == column;
                comments.push_back(Comment {
                    offset,
                    column,
                    is_beside,
                    is_first,
                    text: comment.trim_end_matches('\n'),
                });
            }
            start += line.len();
        }
        start = start.max(scalar.end);
    }
    Ok(comments)
}

/// The key or item that comes after a node.
#[derive(Clone, Copy)]
struct Next {
    offset: usize,
    column: usize,
}

struct Reader<'a> {
    source: &'a Source,
    /// Those that no collection has taken yet.
    comments: VecDeque<Comment<'a>>,
}

impl<'s> Reader<'s> {
    fn collection(&mut self, node: &Node, end: Next, is_top: bool) -> Vec<Item> {
        let keys = node.entries().iter().map(|entry| (entry.key.as_str(), entry.span.offset(), &entry.value));
        let members: Vec<_> =
            keys.chain(node.items().iter().map(|item| ("", item.span.offset(), item))).collect();
        let is_map = node.as_map().is_some();
        let is_flow = node.is_flow();
        let column =
            members.first().filter(|_| !is_flow).map_or(0, |&(_, offset, _)| self.column(offset, is_map));
        let mut items = Vec::new();
        for (at, &(key, offset, value)) in members.iter().enumerate() {
            let next = members.get(at + 1).map_or(end, |&(_, offset, _)| Next { offset, column });
            let is_leaf = value.children().next().is_none();
            self.take(&mut items, |one| one.offset < offset && !(one.is_beside && is_leaf));
            let beside = self.comments.pop_front_if(|one| {
                is_leaf && one.is_beside && one.offset - one.column <= value.span.offset()
            });
            if let Some(comment) = beside {
                items.push(Item::TrailingComment(comment.text.into()));
            }
            let value = match value.as_scalar() {
                Some(scalar) => self.binary(value).map_or_else(|| scalar.into(), Value::Text),
                None if value.as_map().is_some() => Value::Map(self.collection(value, next, false)),
                None => Value::List(self.collection(value, next, false)),
            };
            items.push(Item::Entry(key.to_owned(), value));
        }
        if !members.is_empty() {
            // The first comments that are indented beyond what follows go to the innermost collection,
            // whatever their column. Later ones go to the map whose column they have.
            let is_foot =
                |one: &Comment| one.column > end.column && (one.is_first || (is_map && one.column == column));
            self.take(&mut items, |comment| comment.offset < end.offset && (is_top || is_foot(comment)));
        }
        items
    }

    /// The bytes of a scalar that is tagged `!!binary`. The tree has no tags, so it is read off the source.
    fn binary(&self, scalar: &Node) -> Option<Vec<u8>> {
        let before = self.source.text().get(..scalar.span.offset())?;
        before.strip_suffix("!!binary ").or(before.trim_end_matches(' ').strip_suffix("!!binary |\n"))?;
        BASE64_STANDARD.decode(scalar.text()?.as_str().replace('\n', "")).ok()
    }

    fn take(&mut self, items: &mut Vec<Item>, belongs: impl Fn(&Comment) -> bool) {
        while let Some(comment) = self.comments.pop_front_if(|comment| belongs(comment)) {
            items.push(Item::Comment(comment.text.into()));
        }
    }

    /// The column of the key at `offset`, or of the dash before the item there.
    fn column(&self, offset: usize, is_key: bool) -> usize {
        let before = self.source.text().get(..offset).unwrap_or_default();
        let last_line = |text: &'s str| text.rsplit('\n').next().unwrap_or_default();
        if is_key {
            return last_line(before).len();
        }
        // The text of a block scalar starts below its dash.
        last_line(before.trim_end()).split('|').next().and_then(|lead| lead.rfind('-')).unwrap_or(0)
    }
}
