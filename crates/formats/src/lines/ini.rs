//! INI has no standard. This reads what Python, PHP, git and MySQL have in common, and each one's usual extras.

use std::ops::Range;

use super::quotes::{before_comment, double, is_spare, single, unquote};
use super::syntax::{Block, Invalid, Pair, Syntax, trimmed};
use crate::text::{line_end, next_line};

const COMMENT: &[char] = &[';', '#'];

pub(super) struct Ini;

impl Syntax for Ini {
    fn scan(&self, text: &str) -> Result<Vec<Block>, Invalid> {
        let (mut blocks, mut block, mut at) = (Vec::new(), Block::default(), 0);
        while at < text.len() {
            let (content, mut lines) = (trimmed(text, at..line_end(text, at)), at..next_line(text, at));
            let line = &text[content.clone()];
            if let Some(header) = line.strip_prefix('[') {
                let mut ends = header.match_indices(']').map(|(end, _)| end);
                let end = ends.find(|end| is_spare(&header[end + 1..], COMMENT));
                let name =
                    header[..end.ok_or((content.start, "this header does not end in `]`"))?].trim_ascii();
                let next = Block { name: name.to_owned(), header: lines.clone(), pairs: Vec::new() };
                blocks.push(std::mem::replace(&mut block, next));
            } else if !is_spare(line, COMMENT) {
                let pair = pair(text, content, lines)?;
                lines = pair.lines.clone();
                block.pairs.push(pair);
            }
            at = lines.end;
        }
        blocks.push(block);
        Ok(blocks)
    }

    fn separator(&self) -> &'static str {
        " = "
    }

    fn spellings(&self, value: &str, old: &str, indent: &str) -> Vec<String> {
        let like_old = match old.chars().next() {
            Some('"') => Some(double(value)),
            Some('\'') => Some(single(value)),
            _ => None,
        };
        like_old.into_iter().chain([value.replace('\n', &format!("\n{indent}    ")), double(value)]).collect()
    }
}

/// The pair whose first line is `lines`, and has this `content`.
fn pair(text: &str, content: Range<usize>, lines: Range<usize>) -> Result<Pair, Invalid> {
    let uncommented = before_comment(&text[content.clone()], COMMENT);
    // A key may have a colon, as in `Logging:Level = 1`, and a value an `=`.
    let separator = [uncommented.find('='), uncommented.find(": ")].into_iter().flatten().min();
    let separator = separator.or_else(|| uncommented.find(':')).map(|at| content.start + at);
    let key_range = trimmed(text, content.start..separator.unwrap_or(content.start + uncommented.len()));
    if key_range.is_empty() {
        return Err((content.start, "this line has no key"));
    }
    let (key, value_range) = (text[key_range.clone()].to_owned(), key_range.end..key_range.end);
    let mut pair = Pair { key, value: None, lines, key_range, value_range };
    let Some(after) = separator.map(|at| at + 1) else { return Ok(pair) };

    let end = line_end(text, after);
    let start = trimmed(text, after..end).start;
    if let Some((value, length)) = unquote(&text[start..end])
        && is_spare(&text[start + length..end], COMMENT)
    {
        return Ok(Pair { value: Some(value), value_range: start..start + length, ..pair });
    }
    let value_end = after + before_comment(&text[after..end], COMMENT).len();
    pair.value_range = if start == end { end..end } else { start.min(value_end)..value_end };
    let mut value = text[pair.value_range.clone()].to_owned();
    let (indent, starts_below) = (content.start - pair.lines.start, value.is_empty());
    while let Some(more) = continuation(text, pair.lines.end, indent, starts_below) {
        value.extend(["\n", &text[more.clone()]]);
        (pair.value_range.end, pair.lines.end) = (more.end, next_line(text, more.end));
    }
    Ok(Pair { value: Some(value), ..pair })
}

/// The text of the line at `at`, if it goes on with the value of a key that has this `indent`.
///
/// Keys are often indented unevenly, so a line with an `=` is a pair of its own unless the value `starts_below`.
fn continuation(text: &str, at: usize, indent: usize, starts_below: bool) -> Option<Range<usize>> {
    let content = trimmed(text, at..line_end(text, at));
    let line = before_comment(&text[content.clone()], COMMENT);
    let is_own = is_spare(line, COMMENT) || line.starts_with('[') || (line.contains('=') && !starts_below);
    (content.start - at > indent && !is_own).then_some(content.start..content.start + line.len())
}
