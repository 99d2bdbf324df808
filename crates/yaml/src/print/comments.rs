//! Finds the comments around a node in its source. The tree holds none, since output has none.

use crate::{Node, Source, Span, Style, Value};

/// The comment lines between two pieces of content.
#[derive(Default)]
pub(super) struct Gap<'a> {
    /// Those that touch the earlier content and not the later, and their column.
    pub(super) foot: (Vec<&'a str>, usize),
    /// The rest. An empty line stands for blank lines between or after them.
    pub(super) head: Vec<&'a str>,
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The comments above the line at `offset`. Lines at or past column `block` belong to a block scalar.
pub(super) fn above(source: &Source, offset: usize, block: Option<usize>) -> Gap<'_> {
    let end = if offset >= source.text().len() { source.text().len() } else { source.line_at(offset).start };
    let is_gap = |line: &&str| {
        line.trim().is_empty()
            || (line.trim().starts_with('#') && block.is_none_or(|block| indent(line) < block))
    };
    let before = &source.text()[..end];
    let mut lines: Vec<&str> = before.lines().rev().take_while(is_gap).collect();
    let at_start = before.lines().nth_back(lines.len()).is_none_or(|line| line.trim() == "---");
    lines.reverse();
    let column = lines.first().map_or(0, |line| indent(line));
    let mut head: Vec<&str> = lines.iter().map(|line| line.trim_start()).collect();
    head.dedup_by(|a, b| a.is_empty() && b.is_empty());
    let foot_length =
        head.iter().position(|line| line.is_empty()).or((end == source.text().len()).then_some(head.len()));
    let foot = head.drain(..foot_length.filter(|_| !at_start).unwrap_or(0)).collect();
    if head.first() == Some(&"") {
        head.remove(0);
    }
    Gap { foot: (foot, column), head }
}

/// The column at which the lines of a block scalar start.
pub(super) fn block_column(source: &Source, node: &Node) -> Option<usize> {
    let block = matches!(node.as_scalar()?.style, Style::Literal | Style::Folded) && source.holds(node.span);
    block.then(|| indent(&source.text()[source.line_at(node.span.offset())]))
}

/// The comment that ends the line on which `span` starts.
pub(super) fn beside(source: &Source, span: Span) -> Option<&str> {
    let line =
        source.text().get(span.offset()..source.line_at(span.offset()).end).filter(|_| source.holds(span))?;
    let mut quote = None;
    let mut previous = ' ';
    let mut chars = line.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some('"'), '\\') => drop(chars.next()),
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') if matches!(previous, ' ' | '[' | '{' | ',' | '\'') => quote = Some(c),
            (None, '#') if matches!(previous, ' ' | '\t') => return Some(&line[at..]),
            _ => {}
        }
        previous = c;
    }
    None
}

/// Whether `node` is written on lines of its own, below its key.
pub(super) fn is_block_collection(node: &Node) -> bool {
    match &node.value {
        Value::Map(map) => !map.flow && !map.is_empty(),
        Value::List(list) => !list.flow && !list.is_empty(),
        Value::Scalar(_) => false,
    }
}

impl Source {
    /// The comment, with its `#`, that ends the line on which `span` starts.
    pub fn comment_beside(&self, span: Span) -> Option<&str> {
        beside(self, span)
    }
}
