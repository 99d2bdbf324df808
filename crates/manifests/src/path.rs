//! The field paths of queries and outlines, such as `spec.containers[name=web].image`.
//!
//! Unlike a replacement's path, a selector needs no dot before it, and gives every item that it matches.

use std::fmt;

use krustomize_patch::Pattern;
use krustomize_yaml::{Node, Span};

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Key(String),
    /// The items whose `field` contains a match. Without a field, the item itself must.
    Select {
        field: String,
        value: String,
        pattern: Pattern,
    },
}

/// Reads the path at the start of `text`, and gives the rest, which starts with `=`, `<` or `>`.
pub(crate) fn parse(text: &str) -> Result<(Vec<Step>, &str), String> {
    let (mut steps, mut key) = (Vec::new(), String::new());
    let mut rest = text;
    loop {
        let (word, after) = rest.split_at(rest.find(['.', '[', '=', '<', '>']).unwrap_or(rest.len()));
        if let Some((word, after)) = word.strip_suffix('\\').zip(after.strip_prefix('.')) {
            key.extend([word, "."]);
            rest = after;
            continue;
        }
        key.push_str(word);
        if !key.is_empty() {
            steps.push(Step::Key(std::mem::take(&mut key)));
        }
        if let Some(after) = after.strip_prefix('.') {
            rest = after;
        } else if let Some(inside) = after.strip_prefix('[') {
            let (selector, after) = split_selector(inside).ok_or("a `[` is not closed")?;
            let (field, value) = selector.split_once('=').ok_or("an item is chosen as `[field=value]`")?;
            steps.push(Step::Select { field: field.into(), value: value.into(), pattern: pattern(value)? });
            rest = after;
        } else if steps.is_empty() {
            return Err("it names no field".into());
        } else {
            return Ok((steps, after));
        }
    }
}

/// Splits at the closing bracket. The expression before it may have brackets of its own.
fn split_selector(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1;
    text.split_once(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0
    })
}

pub(crate) fn pattern(text: &str) -> Result<Pattern, String> {
    Pattern::anywhere(text, Span::NONE).map_err(|error| error.to_string())
}

/// Every value below `node` that `steps` lead to.
pub(crate) fn find<'n>(node: &'n Node, steps: &[Step]) -> Vec<&'n Node> {
    steps.iter().fold(vec![node], |nodes, step| match step {
        Step::Key(key) => nodes.into_iter().filter_map(|node| node.get(key)).collect(),
        Step::Select { .. } => {
            nodes.into_iter().flat_map(Node::items).filter(|item| step.selects(item)).collect()
        }
    })
}

impl Step {
    pub(crate) fn selects(&self, item: &Node) -> bool {
        let Self::Select { field, pattern, .. } = self else { return false };
        let value = if field.is_empty() { Some(item) } else { item.get(field) };
        value.and_then(Node::text).is_some_and(|text| pattern.matches(text))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => f.write_str(key),
            Self::Select { field, value, .. } => write!(f, "[{field}={value}]"),
        }
    }
}
