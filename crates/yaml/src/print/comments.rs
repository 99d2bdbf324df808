//! Finds a node's comments in its source. The tree holds none, since output has none.

use crate::{Node, Source, Span, Style, Value};

/// The comment lines between two pieces of content. An empty line stands for blank lines.
#[derive(Default)]
pub(super) struct Gap<'a> {
    /// The comments that belong to the earlier content.
    pub(super) feet: Vec<Foot<'a>>,
    /// The rest.
    pub(super) head: Vec<&'a str>,
}

pub(super) struct Foot<'a> {
    pub(super) lines: Vec<&'a str>,
    /// The column of the collection that it ends, unless that is the innermost one.
    pub(super) column: Option<usize>,
}

/// What a gap follows.
#[derive(Clone, Copy, Default)]
pub(super) struct Before {
    /// The column of the innermost open collection.
    pub(super) column: usize,
    /// The column of a block scalar's lines, which may look like comments.
    pub(super) block: Option<usize>,
    /// Where a value in quotes or brackets ends. Its lines may look like comments too.
    pub(super) end: Option<usize>,
    /// Whether it is a key or bracket that still awaits its value.
    pub(super) opens: bool,
    /// Where the dash of a blank item is. A comment beside it counts as the gap's first line.
    pub(super) dash: Option<Span>,
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_marker(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The comments above the line at `offset`.
///
/// A comment belongs to the earlier content if it touches it and a blank line follows, or if the
/// next line leaves that content's collection and does not start in the comment's column.
pub(super) fn above(source: &Source, offset: usize, before: Before) -> Gap<'_> {
    let at_end = offset >= source.text().len();
    let end = if at_end { source.text().len() } else { source.line_at(offset).start };
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let is_gap = |line: &&str| line.trim().is_empty() || is_comment(line) || is_marker(line);
    let (earlier, later) = source.text().split_at(end);
    let lines_below = |end| earlier.get(end..).unwrap_or("").lines().count().saturating_sub(1);
    let most = before.end.map_or(usize::MAX, lines_below);
    let mut lines: Vec<&str> = earlier.lines().rev().take(most).take_while(is_gap).collect();
    if let Some(block) = before.block {
        // The first comment that is indented less ends a block scalar, and after that none belongs to it.
        let first =
            lines.iter().rposition(|line| is_comment(line) && indent(line) < block).map_or(0, |at| at + 1);
        let own = lines.iter().skip(first).position(|line| is_comment(line));
        lines.truncate(own.map_or(lines.len(), |own| first + own));
    }
    let at_start = earlier.lines().nth_back(lines.len()).is_none();
    // Only the blank line that parts a file's header from its content is kept.
    let keeps_blank = at_start && !lines.iter().any(|line| is_marker(line));
    lines.reverse();
    lines.retain(|line| !is_marker(line));
    if source.had_crlf {
        // After a comment kustomize counts CRLF as two line breaks.
        lines = lines.into_iter().flat_map(|line| [line, ""]).collect();
    }

    let mut gap = Gap::default();
    let (mut column, mut touches) = (0, !at_start);
    if let Some(dash) = before.dash
        && let Some(comment) = beside(source, dash)
    {
        gap.head.push(comment);
        (column, touches) = (source.line_at(dash.offset()).len() - comment.len(), false);
    }
    let count = lines.len();
    // The end of the text acts as a blank line.
    for (at, line) in lines.into_iter().chain([later.lines().next().unwrap_or("")]).enumerate() {
        let text = line.trim_start();
        let dedented = column < before.column;
        let ends_foot = match text {
            "" => std::mem::take(&mut touches) && (dedented || !before.opens),
            _ => indent(line) < before.column && indent(line) != column,
        };
        if ends_foot && !gap.head.is_empty() {
            let is_cut_short = at_end && !earlier.ends_with('\n');
            let innermost = gap.feet.is_empty() && (is_cut_short || !(text.is_empty() && dedented));
            gap.head.pop_if(|line| line.is_empty());
            gap.feet
                .push(Foot { lines: std::mem::take(&mut gap.head), column: (!innermost).then_some(column) });
        }
        if gap.head.is_empty() {
            column = indent(line);
        }
        // The line of the next content may start inside quotes.
        if (at < count && is_comment(text))
            || (text.is_empty() && gap.head.last().is_some_and(|line| !line.is_empty()))
        {
            gap.head.push(text);
        }
    }
    gap.head.pop_if(|line| line.is_empty() && !keeps_blank);
    gap
}

/// The column at which the lines of a block scalar start.
pub(super) fn block_column(source: &Source, node: &Node) -> Option<usize> {
    let scalar = node.as_scalar().filter(|scalar| !scalar.text.trim_start_matches('\n').is_empty())?;
    let block = matches!(scalar.style, Style::Literal | Style::Folded) && source.holds(node.span);
    block.then(|| indent(&source.text()[source.line_at(node.span.offset())]))
}

/// Where the dash of a block list's item is. It may be some lines above the item.
pub(super) fn dash(source: &Source, item: Span) -> Span {
    let mut end = item.offset();
    while source.holds(item) {
        let start = source.line_at(end).start;
        let code = source.text().get(start..end).and_then(|line| line.split('#').next()).unwrap_or("");
        if let Some(at) = code.rfind("- ").or_else(|| code.strip_suffix('-').map(str::len)) {
            return source.span(start + at);
        }
        let Some(previous) = start.checked_sub(1).filter(|_| code.trim().is_empty()) else { break };
        end = previous;
    }
    item
}

/// The characters of `text` outside quotes. Of a comment only the `#` is given.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut closer, mut previous, mut escaped) = (None, ' ', false);
    text.char_indices().filter(move |&(_, c)| {
        let after = std::mem::replace(&mut previous, c);
        let outside = closer.is_none();
        match (closer, c) {
            _ if std::mem::take(&mut escaped) => {}
            (Some('"'), '\\') => escaped = true,
            (Some(end), _) if c == end => closer = None,
            (None, '"' | '\'') if matches!(after, ' ' | '\n' | '[' | '{' | ',' | '\'') => closer = Some(c),
            (None, '#') if after.is_ascii_whitespace() => closer = Some('\n'),
            (None, '#') => return false,
            _ => {}
        }
        outside
    })
}

/// The comment that ends the line on which `span` starts.
pub(super) fn beside(source: &Source, span: Span) -> Option<&str> {
    let line =
        source.text().get(span.offset()..source.line_at(span.offset()).end).filter(|_| source.holds(span))?;
    unquoted(line).find(|&(_, c)| c == '#').map(|(at, _)| &line[at..])
}

/// Where a flow collection's closing bracket or a quoted scalar's last line is.
pub(super) fn last_line(source: &Source, node: &Node) -> Option<Span> {
    let start = node.span.offset();
    let text = source.text().get(start..).filter(|_| source.holds(node.span))?;
    let (at, _) = match text.chars().next()? {
        '"' | '\'' => unquoted(text).find(|&(_, c)| c != '"' && c != '\'').unwrap_or((text.len(), '\n')),
        '[' | '{' => {
            let mut depth = 0;
            unquoted(text).find(|&(_, c)| {
                depth += i32::from(matches!(c, '[' | '{')) - i32::from(matches!(c, ']' | '}'));
                depth == 0
            })?
        }
        _ => return None,
    };
    Some(source.span(start + at))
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
