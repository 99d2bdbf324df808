//! Checks that the blocks of a Go template are closed.
//!
//! Go refuses a template in which they are not. gotmpl closes them at the end of the text, and drops all that
//! follows a stray `end` or `else`.

/// gotmpl recurses for each `else if`, and puts no limit on that as it parses.
const MAX_BRANCHES: usize = 200;

struct Block<'a> {
    keyword: &'a str,
    takes_else: bool,
    /// How many `else` actions there have been, here and in the blocks around it.
    branches: usize,
}

pub(super) fn check(mut text: &str) -> Result<(), String> {
    let mut open: Vec<Block> = Vec::new();
    while let Some((_, rest)) = text.split_once("{{") {
        // The parser has its own words for an action without an end.
        let Some((action, rest)) = split_action(rest) else { return Ok(()) };
        text = rest;
        let mut words = action.split(|c: char| !c.is_alphanumeric() && c != '_');
        match words.next().unwrap_or_default() {
            keyword @ ("if" | "range" | "with" | "define" | "block") => open.push(Block {
                keyword,
                takes_else: !matches!(keyword, "define" | "block"),
                branches: open.last().map_or(0, |outer| outer.branches),
            }),
            "else" => {
                let block =
                    open.last_mut().filter(|block| block.takes_else).ok_or("an `else` is out of place")?;
                block.takes_else = words.any(|word| !word.is_empty());
                block.branches += 1;
                if block.branches > MAX_BRANCHES {
                    return Err(format!(
                        "it has more than {MAX_BRANCHES} branches in a row, which is the limit"
                    ));
                }
            }
            "end" => {
                open.pop().ok_or("an `end` has nothing to close")?;
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |block| Err(format!("`{}` has no `end`", block.keyword)))
}

/// Splits what follows a `{{` into the action, from its first word, and what follows its `}}`.
fn split_action(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('-').unwrap_or(text).trim_start();
    if let Some(comment) = text.strip_prefix("/*") {
        return Some(("", comment.split_once("*/")?.1));
    }
    let mut quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (None, '}') if text[at..].starts_with("}}") => return Some((&text[..at], &text[at + 2..])),
            (None, '"' | '\'' | '`') => quote = Some(c),
            (Some('"' | '\''), '\\') => drop(chars.next()),
            (Some(opening), _) if opening == c => quote = None,
            _ => {}
        }
    }
    None
}
