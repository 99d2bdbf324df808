//! The comments that a function has added to an object.

use std::collections::HashSet;
use std::sync::Arc;

use krustomize_yaml::{Dialect, Node, Source, Sources, read, reprint};

/// `object` of a function's `output` read again from a text of its own, if that has all the comments
/// of the `old` object and more. Where a function drops the user's comments, those are the ones to keep.
pub(crate) fn with_new_comments(
    object: &Node,
    output: &Source,
    old: Option<(&Node, &Source)>,
    sources: &Sources,
) -> Option<(Node, Arc<Source>)> {
    let text = own_text(object, output).filter(|text| text.contains('#'))?;
    let source = sources.add(output.name(), text);
    // Like all that a function prints, it may hold what the function has decrypted.
    source.conceal();
    let node =
        read(&source, Dialect::Resource).ok()?.documents.into_iter().next().filter(|node| node == object)?;
    let (before, after) =
        (old.map(|(node, source)| comments(node, source)).unwrap_or_default(), comments(&node, &source));
    (after.len() > before.len() && after.is_superset(&before)).then_some((node, source))
}

/// Only the printer can tell a comment from a `#` in a value, so the object is printed with and without them.
fn comments(object: &Node, source: &Source) -> HashSet<String> {
    let (commented, bare) = (reprint(object, source), reprint(object, &Sources::default().add("", "")));
    let bare: HashSet<&str> = bare.lines().collect();
    let lines = commented.lines().filter(|line| !bare.contains(line));
    lines.filter_map(|line| line.rfind('#').map(|at| line[at..].to_owned())).collect()
}

/// The lines of `object`, which is a document or an item of a list, with the comments above it and without its dash.
fn own_text(object: &Node, output: &Source) -> Option<String> {
    let (text, offset) = (output.text(), object.span.offset());
    let first = output.line_at(offset);
    let column = offset - first.start;
    let indent = |line: &str| line.len() - line.trim_start().len();

    let mut above = Vec::new();
    let mut has_dash = column == 0 || text.get(first.start..offset)?.contains('-');
    for line in text[..first.start].lines().rev() {
        let content = line.trim_start();
        match content.strip_prefix('-').filter(|_| !has_dash) {
            Some(comment) => {
                has_dash = true;
                above.push(comment.trim_start());
            }
            // Above the dash, one that is indented as far as the fields belongs to the item before.
            None if content.starts_with('#') && (!has_dash || column == 0 || indent(line) < column) => {
                above.push(content)
            }
            None => break,
        }
    }
    let is_inside =
        |line: &&str| !line.starts_with("---") && (line.trim().is_empty() || indent(line) >= column);
    let below =
        text[first.end..].lines().skip(1).take_while(is_inside).map(|line| line.get(column..).unwrap_or(""));
    let lines = above
        .into_iter()
        .rev()
        .filter(|line| !line.is_empty())
        .chain([&text[offset..first.end]])
        .chain(below);
    Some(lines.flat_map(|line| [line, "\n"]).collect())
}
