//! Env files as dotenv libraries and shells read them: with `export`, quotes and comments.

use std::ops::Range;

use super::quotes::{before_comment, double, is_spare, single, unquote};
use super::syntax::{Block, Invalid, Pair, Syntax, trimmed};
use crate::text::{line_end, next_line};

const COMMENT: &[char] = &['#'];

pub(super) struct Env;

impl Syntax for Env {
    fn scan(&self, text: &str) -> Result<Vec<Block>, Invalid> {
        let (mut block, mut at) = (Block::default(), 0);
        while at < text.len() {
            let content = trimmed(text, at..line_end(text, at));
            if is_spare(&text[content.clone()], COMMENT) {
                at = next_line(text, at);
            } else {
                let pair = pair(text, at, content)?;
                at = pair.lines.end;
                block.pairs.push(pair);
            }
        }
        Ok(vec![block])
    }

    /// `${NAME}` is left for whoever reads the file. Any other `$` is kept from starting a variable.
    fn spellings(&self, value: &str, old: &str, _: &str) -> Vec<String> {
        let unreferenced = value.replace("${", "");
        let is_plain = unreferenced.chars().all(|c| c.is_alphanumeric() || "_-.,:/@%+=}".contains(c));
        let needs_escapes = unreferenced.contains(['$', '`', '"', '\\']);
        let mut spellings = Vec::new();
        if is_plain && !old.starts_with(['"', '\'']) {
            spellings.push(value.to_owned());
        }
        if (needs_escapes || old.starts_with('\'')) && !value.contains('\n') {
            spellings.push(single(value));
        }
        spellings.push(double(value).replace('`', "\\`").replace('$', "\\$").replace("\\${", "${"));
        spellings.push(double(value));
        spellings
    }
}

/// The pair whose first line starts at `start`, and has this `content`.
fn pair(text: &str, start: usize, content: Range<usize>) -> Result<Pair, Invalid> {
    let line = before_comment(&text[content.clone()], COMMENT);
    let exported = line.strip_prefix("export").is_some_and(|rest| rest.starts_with([' ', '\t']));
    let separator = line.find('=').map(|at| content.start + at);
    let key_start = content.start + if exported { "export".len() } else { 0 };
    let key_range = trimmed(text, key_start..separator.unwrap_or(content.start + line.len()));
    let key = text[key_range.clone()].to_owned();
    if key.is_empty() || !key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        return Err((content.start, "expected `KEY=value`"));
    }
    let (value, value_range) = match separator {
        Some(at) => value(text, at + 1)?,
        None => (String::new(), key_range.end..key_range.end),
    };
    Ok(Pair {
        key,
        value: Some(value),
        lines: start..next_line(text, value_range.end),
        key_range,
        value_range,
    })
}

/// The value that follows the `=` before `after`, and where it is written.
fn value(text: &str, after: usize) -> Result<(String, Range<usize>), Invalid> {
    let plain =
        trimmed(text, after..after + before_comment(&text[after..line_end(text, after)], COMMENT).len());
    if text[plain.clone()].starts_with(['"', '\'']) {
        let (value, length) =
            unquote(&text[plain.start..]).ok_or((plain.start, "this quote is never closed"))?;
        let end = plain.start + length;
        if is_spare(&text[end..line_end(text, end)], COMMENT) {
            return Ok((value, plain.start..end));
        }
    }
    Ok((text[plain.clone()].to_owned(), plain))
}
