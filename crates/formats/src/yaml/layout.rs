//! Where each part of a document is in its text.

use std::num::NonZeroUsize;
use std::ops::Range;

use krustomize_yaml::{Style, Token, TokenKind};

use crate::text::{column, line_end, line_start, skip_trivia};

pub(super) type Anchor = NonZeroUsize;

/// A value as it is written.
pub(super) struct Written {
    /// Its text, without anchor or tag. A block collection starts at the end of its parent's line.
    pub range: Range<usize>,
    /// The anchor that it defines.
    pub anchor: Option<Anchor>,
    pub form: Form,
}

pub(super) enum Form {
    Scalar(Style),
    Alias(Anchor),
    Collection(Collection),
    /// A missing value, or a pair without braces in a flow list. These are only ever replaced whole.
    Bare,
}

pub(super) struct Collection {
    pub is_map: bool,
    pub flow: bool,
    pub members: Vec<Member>,
}

/// An entry of a map or an item of a list.
pub(super) struct Member {
    /// Its text. In a block this runs to the end of the line, and over comments indented below it.
    pub range: Range<usize>,
    pub key: Option<Range<usize>>,
    /// Where the `key:` or `-` ends.
    pub head_end: usize,
    pub value: Written,
}

impl Written {
    pub(super) fn members(&self) -> &[Member] {
        if let Form::Collection(collection) = &self.form { &collection.members } else { &[] }
    }

    pub(super) fn is_block_collection(&self) -> bool {
        matches!(&self.form, Form::Collection(collection) if !collection.flow)
    }

    /// This value and all below it, in the order of the text.
    pub(super) fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.members().iter().rev().map(|member| &member.value));
            Some(next)
        })
    }
}

/// Lays out the documents among `tokens` that are maps or lists, as far as it can.
pub(super) fn lay_out(text: &str, tokens: &[Token]) -> Vec<Written> {
    let (mut reader, mut roots) = (Reader { text, tokens: tokens.iter() }, Vec::new());
    while let Some(first) = reader.tokens.as_slice().first() {
        if !matches!(first.kind, TokenKind::Map { .. } | TokenKind::List { .. }) {
            reader.tokens.next();
            continue;
        }
        let Some(root) = reader.value(line_start(text, first.range.start), false) else { break };
        roots.push(root);
    }
    roots
}

/// The parser gives the bounds of scalars and brackets. Dashes, colons and headers are found in the
/// gaps between them, which hold nothing else but white space, comments, anchors and tags.
struct Reader<'a> {
    text: &'a str,
    tokens: std::slice::Iter<'a, Token>,
}

impl Reader<'_> {
    /// Reads the value that follows `from`.
    fn value(&mut self, from: usize, in_flow: bool) -> Option<Written> {
        let token = self.tokens.next()?;
        let after_properties = self.skip_properties(from, token.range.start, in_flow);
        let (range, form) = match token.kind {
            TokenKind::Alias => {
                let form = Form::Alias(token.anchor?);
                return Some(Written { range: token.range.clone(), anchor: None, form });
            }
            TokenKind::Scalar(Style::Plain) if token.range.is_empty() => {
                (after_properties..after_properties, Form::Bare)
            }
            TokenKind::Scalar(style @ (Style::Literal | Style::Folded)) => {
                (self.block_scalar(skip_trivia(self.text, after_properties), token)?, Form::Scalar(style))
            }
            TokenKind::Scalar(style) => (token.range.clone(), Form::Scalar(style)),
            TokenKind::Map { flow } => self.collection(token, after_properties, true, flow)?,
            TokenKind::List { flow } => self.collection(token, after_properties, false, flow)?,
            _ => return None,
        };
        (from <= range.start && range.start <= range.end).then_some(Written {
            range,
            anchor: token.anchor,
            form,
        })
    }

    /// The end of the anchor and tag that are between `at` and `limit`.
    fn skip_properties(&self, mut at: usize, limit: usize, in_flow: bool) -> usize {
        loop {
            let next = skip_trivia(self.text, at);
            let rest = &self.text[next..];
            if next >= limit || !rest.starts_with(['&', '!']) {
                return at;
            }
            let ends = |c: char| c.is_ascii_whitespace() || (in_flow && ",[]{}".contains(c));
            at = next + rest.find(ends).unwrap_or(rest.len());
        }
    }

    /// From the header to the last line of content. Empty lines after that count only under `|+`.
    fn block_scalar(&self, header: usize, token: &Token) -> Option<Range<usize>> {
        let whole = self.text.get(header..token.range.end)?;
        let keeps = whole.split_ascii_whitespace().next()?.contains('+');
        // The token starts after the indentation. Spaces beyond that are content, even on their own.
        let indent = column(self.text, token.range.start);
        let is_spare = |line: &&str| line.trim_ascii().is_empty() && line.len() <= indent;
        let spare = whole.rsplit('\n').take_while(is_spare).take(if keeps { 1 } else { usize::MAX });
        Some(header..token.range.end - spare.map(|line| line.len() + 1).sum::<usize>())
    }

    fn collection(
        &mut self,
        open: &Token,
        from: usize,
        is_map: bool,
        flow: bool,
    ) -> Option<(Range<usize>, Form)> {
        let mut members = Vec::new();
        let mut at = if flow { open.range.end } else { from };
        while self.tokens.as_slice().first()?.kind != TokenKind::End {
            let member = self.member(at, is_map, flow)?;
            at = member.range.end;
            members.push(member);
        }
        let close = self.tokens.next()?;
        let range = match (flow, open.range.is_empty()) {
            (true, true) => return Some((open.range.start..at, Form::Bare)),
            (true, false) => open.range.start..close.range.end,
            (false, _) if members.first()?.range.start < line_end(self.text, from) => from..at,
            (false, _) => line_end(self.text, from)..at,
        };
        Some((range, Form::Collection(Collection { is_map, flow, members })))
    }

    fn member(&mut self, from: usize, is_map: bool, flow: bool) -> Option<Member> {
        let mut start = skip_trivia(self.text, from);
        if flow && self.text[start..].starts_with(',') {
            start = skip_trivia(self.text, start + 1);
        }
        let key = if is_map { Some(self.value(start, flow)?.range) } else { None };
        let head_end = match &key {
            Some(key) => {
                let colon = skip_trivia(self.text, key.end);
                if self.text[colon..].starts_with(':') { colon + 1 } else { key.end }
            }
            None if flow => start,
            None => self.text[start..].starts_with('-').then_some(start + 1)?,
        };
        let value = self.value(head_end, flow)?;
        let end =
            if flow { value.range.end } else { self.block_end(value.range.end, column(self.text, start)) };
        Some(Member { range: start..end, key, head_end, value })
    }

    /// The end of the line at `at`, or of the comments after it that are indented beyond `column`.
    fn block_end(&self, at: usize, column: usize) -> usize {
        let end = line_end(self.text, at);
        let belongs = |line: &&str| {
            let content = line.trim_ascii_start();
            content.starts_with('#') && line.len() - content.len() > column
        };
        let below = self.text[end..].split('\n').skip(1).take_while(belongs);
        end + below.map(|line| line.len() + 1).sum::<usize>()
    }
}
