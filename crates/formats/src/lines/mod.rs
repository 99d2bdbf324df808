//! The formats that have a pair on each line: INI, properties and env files.
//!
//! Of a key that is repeated the last counts and is changed, and all are removed.

mod env;
mod ini;
mod properties;
mod quotes;
mod syntax;
mod write;

use foldhash::HashMap;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Entry, Map, Node, Source};

use crate::format::Format;
use crate::text::with_last_line_ended;
use syntax::{Pair, Syntax};

fn syntax_of(format: Format, text: &str) -> Box<dyn Syntax> {
    match format {
        Format::Ini => Box::new(ini::Ini),
        Format::Env => Box::new(env::Env),
        _ => Box::new(properties::Properties { is_ascii: text.is_ascii() }),
    }
}

/// The pairs before the first header, and then a map for each section.
pub(crate) fn read(source: &Source, format: Format) -> Result<Node> {
    let invalid = |at, cause| Diagnostic::error(source.span(at), format!("invalid {format} file: {cause}"));
    let blocks =
        syntax_of(format, source.text()).scan(source.text()).map_err(|(at, cause)| invalid(at, cause))?;
    let sections = syntax::sections(&blocks);
    let mut root = map_of(sections[0].pairs(), source);
    let names = sections[1..].iter().map(|section| section.name);
    if let Some(at) = root.positions(names).into_iter().flatten().next() {
        return Err(invalid(root[at].span.offset(), "a section has the name of this key"));
    }
    for section in &sections[1..] {
        let span = source.span(section.blocks[0].header.start);
        root.push(Entry::new(section.name, span, Node::new(map_of(section.pairs(), source), span)));
    }
    Ok(Node::new(root, source.span(0)))
}

fn map_of<'p>(pairs: impl Iterator<Item = &'p Pair>, source: &Source) -> Map {
    let (mut map, mut places) = (Map::default(), HashMap::default());
    for Pair { key, value, key_range, value_range, .. } in pairs {
        let span = source.span(value_range.start);
        let value = value.as_ref().map_or(Node::null(span), |text| Node::string(text.as_str(), span));
        let entry = Entry::new(key.as_str(), source.span(key_range.start), value);
        match *places.entry(key).or_insert(map.len()) {
            at if at < map.len() => map.entries_mut()[at] = entry,
            _ => map.push(entry),
        }
    }
    map
}

/// Fails if `format` is one of these, and has no way to write a map or a list of `tree`.
pub(crate) fn check_shape(tree: &Node, format: Format) -> Result<()> {
    let help = match format {
        Format::Ini => "a path names a section and then a key",
        Format::Properties | Format::Env => "a path names the whole key in one part, such as `log.level`",
        Format::Yaml | Format::Json | Format::Toml => return Ok(()),
    };
    let mut values = tree.children().flat_map(|child| match child.as_map() {
        Some(_) if format == Format::Ini => child.children().collect(),
        _ => vec![child],
    });
    match values.find(|value| value.as_scalar().is_none()) {
        Some(value) => {
            let message = format!("a value in {format} files is text, and cannot be {}", value.describe());
            Err(Diagnostic::error(value.span, message).with_help(help))
        }
        None => Ok(()),
    }
}

pub(crate) fn rewrite(text: &str, format: Format, wanted: &Node) -> Option<String> {
    with_last_line_ended(text, |text| write::rewrite(text, &*syntax_of(format, text), wanted))
}
