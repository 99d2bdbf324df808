//! The one place that knows the parser library.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::ops::Range;

use granit_parser::{self as granit, Event, Marker, Parser, ScalarStyle, StructureStyle};

use super::tree::{Shape, TreeBuilder};
use super::{Dialect, Stream, Token, TokenKind};
use crate::{Error, ErrorKind, MAX_DEPTH, Source, Style};

/// How many comments that touch their value are forgiven in one document. Each costs a new parse.
const MAX_RETRIES: usize = 32;

enum Failure {
    Scan(granit::ScanError),
    Tree(Error),
}

/// Parses `range` of `source`.
pub(super) fn parse(source: &Source, range: Range<usize>, dialect: Dialect) -> Result<Stream, Error> {
    let base = range.start;
    forgiving(source, range, |text| feed(text, source, base, dialect))
}

/// Lists the tokens in `range` of `source`.
pub(super) fn tokens(source: &Source, range: Range<usize>) -> Result<Vec<Token>, Error> {
    let base = range.start;
    forgiving(source, range, |text| {
        let mut tokens = Vec::new();
        for step in Parser::new_from_str_with_options(text, options()) {
            let (event, place) = step.map_err(Failure::Scan)?;
            let (kind, anchor) = match event {
                Event::Scalar { style, anchor_id, .. } => (TokenKind::Scalar(convert(style)), anchor_id),
                Event::MappingStart { style, anchor_id, .. } => {
                    (TokenKind::Map { flow: style == StructureStyle::Flow }, anchor_id)
                }
                Event::SequenceStart { style, anchor_id, .. } => {
                    (TokenKind::List { flow: style == StructureStyle::Flow }, anchor_id)
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => (TokenKind::End, 0),
                Event::Alias { anchor_id, .. } => (TokenKind::Alias, anchor_id),
                _ => continue,
            };
            let range = base + offset(&place.start)..base + offset(&place.end);
            tokens.push(Token { kind, range, anchor: NonZeroUsize::new(anchor) });
        }
        Ok(tokens)
    })
}

/// Runs `parse` on `range` of `source`, and again after mending what only kustomize's parser allows.
fn forgiving<T>(
    source: &Source,
    range: Range<usize>,
    parse: impl Fn(&str) -> Result<T, Failure>,
) -> Result<T, Error> {
    let base = range.start;
    let mut text = Cow::Borrowed(&source.text()[range]);
    let mut retries = 0..MAX_RETRIES;
    loop {
        let error = match parse(&text) {
            Ok(parsed) => return Ok(parsed),
            Err(Failure::Tree(error)) => return Err(error),
            Err(Failure::Scan(error)) => error,
        };
        let at = text.floor_char_boundary(offset(error.marker()));
        // kustomize takes `"b"#c` for a value and a comment. Blanking the comment keeps all offsets.
        if text[at..].starts_with('#') && retries.next().is_some() {
            let length = text[at..].find('\n').unwrap_or(text.len() - at);
            text.to_mut().replace_range(at..at + length, &" ".repeat(length));
            continue;
        }
        let kind = match error.kind() {
            granit::ErrorKind::RecursionLimitExceeded => ErrorKind::Depth,
            _ => ErrorKind::Syntax(error.info()),
        };
        return Err(kind.at(source.span(base + at)));
    }
}

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or_else(|| marker.index())
}

fn options() -> granit::Options {
    granit::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        bom_inside_document_as_content: true,
        flow_nesting_limit: MAX_DEPTH + 1,
        block_nesting_limit: MAX_DEPTH + 1,
    }
}

fn feed(text: &str, source: &Source, base: usize, dialect: Dialect) -> Result<Stream, Failure> {
    let mut tree = TreeBuilder::new(dialect);
    for step in Parser::new_from_str_with_options(text, options()) {
        let (event, place) = step.map_err(Failure::Scan)?;
        let span = source.span(base + offset(&place.start));
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let style = convert(style);
                // The parser spells an empty value `~`, but here the two differ.
                let blank = style == Style::Plain && value == "~" && place.slice(text) != Some("~");
                let tag = tag.as_deref().map(|tag| tag.core_suffix().unwrap_or_else(|| tag.suffix()));
                tree.scalar(if blank { "" } else { &value }, style, tag, anchor_id, span)
            }
            Event::MappingStart { style, anchor_id, .. } => {
                tree.open(Shape::Map, style == StructureStyle::Flow, anchor_id, span)
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                tree.open(Shape::List, style == StructureStyle::Flow, anchor_id, span)
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => tree.close(),
            Event::Alias { anchor_id, .. } => tree.alias(anchor_id, span),
            _ => Ok(()),
        }
        .map_err(Failure::Tree)?;
    }
    Ok(tree.finish())
}

fn convert(style: ScalarStyle) -> Style {
    match style {
        ScalarStyle::SingleQuoted { .. } => Style::Single,
        ScalarStyle::DoubleQuoted { .. } => Style::Double,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => Style::Plain,
    }
}
