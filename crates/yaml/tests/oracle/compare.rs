//! Reads a text with our scanner and with granit-parser, which follows YAML 1.2, and compares the two.
//! The fuzzer uses this file too.

use std::ops::Range;

use granit_parser::{self as granit, Event, Parser, ScalarStyle, StructureStyle};
use krustomize_yaml::{
    Dialect, Entry, ErrorKind, Node, Section, Source, Sources, Style, TokenKind, Value, sections,
};

use crate::known;

/// Stands for the end of a collection among the texts of a document.
const END: &str = "<end>";

/// What the oracle makes of a section.
#[derive(Default)]
struct Reading {
    /// The kind and anchor of each token, and its bounds unless the two may place it differently.
    tokens: Vec<(TokenKind, usize, Option<Range<usize>>)>,
    /// The keys and scalars inside collections, or else the document itself.
    documents: Vec<Vec<String>>,
}

/// Fails with the first difference that is not a known one, and otherwise says whether there is a known one.
pub(crate) fn compare(text: &str) -> Result<bool, String> {
    let (source, mut differs) = (Sources::default().add("test.yaml", text), false);
    for section in sections(&source) {
        let text = &source.text()[section.range()];
        check_recovery(&section)?;
        differs |= match compare_section(&source, &section) {
            Ok(differs) => differs,
            Err(_) if known::may_differ(text) => true,
            Err(difference) => return Err(format!("{text:?}: {difference}")),
        };
    }
    Ok(differs)
}

/// Reading past errors must find one just when reading fails.
fn check_recovery(section: &Section) -> Result<(), String> {
    for dialect in [Dialect::Resource, Dialect::Config] {
        let (_, errors) = section.read_past_errors(dialect);
        if errors.is_empty() != section.read(dialect).is_ok() {
            return Err(format!("reading past errors finds {errors:?}"));
        }
    }
    Ok(())
}

fn compare_section(source: &Source, section: &Section) -> Result<bool, String> {
    let text = &source.text()[section.range()];
    let (ours, theirs) = match (section.tokens(), oracle(source, section.range())) {
        (Ok(ours), Ok(theirs)) => (ours, theirs),
        (Err(_), Err(_)) => return Ok(false),
        (Err(error), Ok(_)) if known::we_may_refuse(&error.kind, text) => return Ok(true),
        (Err(error), Ok(_)) => return Err(format!("only we refuse it: {error}")),
        (Ok(_), Err(error)) if known::we_may_accept(error.kind(), text) => return Ok(true),
        (Ok(_), Err(error)) => return Err(format!("only the oracle refuses it: {:?}", error.kind())),
    };
    let is_same = ours.len() == theirs.tokens.len()
        && ours.iter().zip(&theirs.tokens).all(|(ours, (kind, anchor, range))| {
            ours.kind == *kind
                && ours.anchor.map_or(0, usize::from) == *anchor
                && range.as_ref().is_none_or(|range| *range == ours.range)
        });
    if !is_same {
        return Err(format!("tokens {ours:?}, but the oracle has {:?}", theirs.tokens));
    }
    match section.read(Dialect::Embedded) {
        Ok(stream) => {
            let ours: Vec<_> = stream.documents.iter().map(texts).collect();
            if ours != theirs.documents {
                return Err(format!("values {ours:?}, but the oracle has {:?}", theirs.documents));
            }
            Ok(false)
        }
        // The oracle does not look at keys, and the cause may have been put in plainer words.
        Err(error) if !matches!(error.kind, ErrorKind::Syntax(_)) => Ok(false),
        Err(error) => Err(format!("it has tokens, but no tree: {error}")),
    }
}

fn texts(node: &Node) -> Vec<String> {
    match &node.value {
        Value::Scalar(scalar) => vec![scalar.text.to_string()],
        Value::List(list) => list.iter().flat_map(texts).chain([END.to_owned()]).collect(),
        Value::Map(map) => {
            let entry = |entry: &Entry| [vec![entry.key.to_string()], texts(&entry.value)].concat();
            map.iter().flat_map(entry).chain([END.to_owned()]).collect()
        }
    }
}

fn oracle(source: &Source, section: Range<usize>) -> Result<Reading, granit::ScanError> {
    let (base, text) = (section.start, &source.text()[section]);
    // These are the ways of kustomize's parser that the library has options for, and limits that we do not have.
    let options = granit::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        bom_inside_document_as_content: true,
        flow_nesting_limit: 2000,
        block_nesting_limit: 2000,
        max_directive_bytes: usize::MAX,
        max_reserved_directive_params: usize::MAX,
    };
    let (mut reading, mut texts, mut depth) = (Reading::default(), Vec::new(), 0);
    for step in Parser::new_from_str_with_options(text, options) {
        let (event, place) = step?;
        let offset = |marker: &granit::Marker| base + marker.byte_offset().unwrap_or(marker.index());
        let range = offset(&place.start)..offset(&place.end);
        let mut is_null = false;
        let token = match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let style = style_of(style);
                // It spells an empty value `~`.
                let is_blank =
                    style == Style::Plain && place.slice(text) != Some("~") && matches!(&*value, "~" | "");
                is_null = style == Style::Plain && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                texts.push(if is_blank { String::new() } else { value.into_owned() });
                let is_placed = !is_blank && !matches!(style, Style::Literal | Style::Folded);
                (TokenKind::Scalar(style), anchor_id, is_placed.then_some(range))
            }
            Event::Alias { anchor_id, .. } => {
                texts.push(place.slice(text).unwrap_or_default().to_owned());
                (TokenKind::Alias, anchor_id, Some(range))
            }
            Event::MappingStart { style, anchor_id, .. } => {
                (TokenKind::Map { flow: style == StructureStyle::Flow }, anchor_id, None)
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                (TokenKind::List { flow: style == StructureStyle::Flow }, anchor_id, None)
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => (TokenKind::End, 0, None),
            _ => continue,
        };
        match token.0 {
            TokenKind::Map { .. } | TokenKind::List { .. } => depth += 1,
            TokenKind::End => {
                depth -= 1;
                texts.push(END.to_owned());
            }
            _ => {}
        }
        reading.tokens.push(token);
        if depth == 0 {
            let document = std::mem::take(&mut texts);
            if !is_null {
                reading.documents.push(document);
            }
        }
    }
    Ok(reading)
}

fn style_of(style: ScalarStyle) -> Style {
    match style {
        ScalarStyle::SingleQuoted { .. } => Style::Single,
        ScalarStyle::DoubleQuoted { .. } => Style::Double,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => Style::Plain,
    }
}
