//! The one place that drives the parser library.

use std::num::NonZeroUsize;
use std::ops::Range;

use granit_parser::{self as granit, Event, Marker, Parser, ScalarStyle, StructureStyle};

use super::cursor::Cursor;
use super::mend::Mended;
use super::tree::{Shape, TreeBuilder};
use super::{Dialect, Oddity, Stream, Token, TokenKind, old_forms};
use crate::{Error, ErrorKind, MAX_DEPTH, Source, Style};

/// Each mend costs a new parse, so a document gets as many as fit in this many bytes, within bounds.
const MEND_BUDGET: usize = 8 << 20;
const MENDS: (usize, usize) = (32, 1024);

enum Failure {
    Scan(granit::ScanError),
    Tree(Error),
    /// A plain scalar that ends in a colon inside `[]` or `{}`, where YAML 1.2 sees a key.
    Colon(Range<usize>),
}

/// Parses `range` of `source`.
pub(super) fn parse(source: &Source, range: Range<usize>, dialect: Dialect) -> Result<Stream, Error> {
    let base = range.start;
    parse_with_mending(source, range, |text| build_tree(text, source, base, dialect))
}

/// Lists the tokens in `range` of `source`.
pub(super) fn tokens(source: &Source, range: Range<usize>) -> Result<Vec<Token>, Error> {
    let base = range.start;
    parse_with_mending(source, range, |text| {
        let mut tokens = Vec::new();
        for step in parser(text.text()) {
            let (event, place) = step.map_err(Failure::Scan)?;
            check_colon(&event, &place, text.text())?;
            let (kind, anchor) = match event {
                Event::Scalar { style, anchor_id, .. } => (TokenKind::Scalar(style_of(style)), anchor_id),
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
            let range = base + text.original_offset(offset(&place.start))
                ..base + text.original_offset(offset(&place.end));
            tokens.push(Token { kind, range, anchor: NonZeroUsize::new(anchor) });
        }
        Ok(tokens)
    })
}

/// Runs `parse` on `range` of `source`, and again after mending what only kustomize's parser allows.
fn parse_with_mending<T>(
    source: &Source,
    range: Range<usize>,
    parse: impl Fn(&Mended) -> Result<T, Failure>,
) -> Result<T, Error> {
    let base = range.start;
    let mut mends = 0..(MEND_BUDGET / range.len().max(1)).clamp(MENDS.0, MENDS.1);
    let mut text = Mended::new(&source.text()[range]);
    loop {
        let may_mend = mends.next().is_some();
        let error = match parse(&text) {
            Ok(parsed) => return Ok(parsed),
            Err(Failure::Tree(error)) => return Err(error),
            Err(Failure::Scan(error)) => error,
            Err(Failure::Colon(scalar)) if may_mend => {
                text.quote(scalar);
                continue;
            }
            Err(Failure::Colon(scalar)) => {
                let kind = ErrorKind::Syntax("a value that ends in `:` needs quotes".into());
                return Err(kind.at(source.span(base + text.original_offset(scalar.start))));
            }
        };
        let at = text.text().floor_char_boundary(offset(error.marker()));
        if may_mend && text.mend(at, ends_in_flow) {
            continue;
        }
        let kind = match error.kind() {
            granit::ErrorKind::RecursionLimitExceeded => ErrorKind::Depth,
            _ => ErrorKind::Syntax(error.info()),
        };
        return Err(kind.at(source.span(base + text.original_offset(at))));
    }
}

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or_else(|| marker.index())
}

/// Whether `text` breaks off inside `[]` or `{}`.
fn ends_in_flow(text: &str) -> bool {
    let error = parser(text).find_map(Result::err);
    error.is_some_and(|error| matches!(error.kind(), granit::ErrorKind::UnclosedFlowCollection { .. }))
}

fn parser(text: &str) -> Parser<'_, granit::StrInput<'_>> {
    Parser::new_from_str_with_options(text, options())
}

pub(super) fn options() -> granit::Options {
    granit::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        bom_inside_document_as_content: true,
        flow_nesting_limit: MAX_DEPTH + 1,
        block_nesting_limit: MAX_DEPTH + 1,
    }
}

#[inline]
fn check_colon(event: &Event, place: &granit::Span, text: &str) -> Result<(), Failure> {
    let (start, end) = (offset(&place.start), offset(&place.end));
    match (text.as_bytes().get(end..), event) {
        (Some([b':', b',' | b']' | b'}', ..]), Event::Scalar { value, style, .. })
            if style_of(*style) == Style::Plain && place.slice(text) == Some(value) =>
        {
            Err(Failure::Colon(start..end + 1))
        }
        _ => Ok(()),
    }
}

fn build_tree(mended: &Mended, source: &Source, base: usize, dialect: Dialect) -> Result<Stream, Failure> {
    let text = mended.text();
    let mut tree = TreeBuilder::new(dialect);
    // It is the one text that kustomize reads as JSON.
    let is_json_patch = dialect == Dialect::Config && text.trim_start().starts_with('[');
    let mut has_properties = false;
    // While this is the cursor's only use, the compiler inlines much of the parser here.
    let mut parser = Parser::with_options(Cursor::new(text), options());
    // An event is large, so it is looked at where the parser has put it.
    while let Some(step) = &parser.next_event() {
        let (event, place) = step.as_ref().map_err(|error| Failure::Scan(error.clone()))?;
        check_colon(event, place, text)?;
        let span = source.span(base + mended.original_offset(offset(&place.start)));
        match *event {
            Event::Scalar { ref value, style, anchor_id, ref tag, .. } => {
                let style = style_of(style);
                if style == Style::Double
                    && !is_json_patch
                    && place.slice(text).is_some_and(old_forms::has_odd_escape)
                {
                    tree.add_oddity(Oddity::BeyondKustomize, span);
                }
                // The parser spells an empty value `~`, but here the two differ.
                let blank = style == Style::Plain && value == "~" && place.slice(text) != Some("~");
                // A lone `!` changes nothing, and a tag of the author's own makes a string.
                let tag = tag.as_deref().filter(|tag| tag.suffix() != "!").map(type_name);
                has_properties |= anchor_id != 0 || tag.is_some();
                // In an annotation or a generator's data, kustomize leaves it undecoded.
                if tag == Some("binary") {
                    tree.add_oddity(Oddity::BeyondKustomize, span);
                }
                tree.scalar(if blank { "" } else { value }, style, tag, anchor_id, span)
            }
            Event::MappingStart { style, anchor_id, .. } => {
                tree.open(Shape::Map, style == StructureStyle::Flow, anchor_id, span)
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                tree.open(Shape::List, style == StructureStyle::Flow, anchor_id, span)
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => tree.close(),
            Event::Alias { .. } if dialect == Dialect::Embedded => {
                tree.scalar(place.slice(text).unwrap_or(""), Style::Plain, None, 0, span)
            }
            Event::Alias { anchor_id, .. } => tree.alias(anchor_id, span),
            _ => Ok(()),
        }
        .map_err(Failure::Tree)?;
    }
    let mut old_form = old_forms::old_line_break(text);
    if old_form.is_none() && has_properties {
        old_form = old_forms::odd_property(text);
    }
    if let Some(at) = old_form {
        tree.add_oddity(Oddity::BeyondKustomize, source.span(base + mended.original_offset(at)));
    }
    let mut stream = tree.finish();
    // Of the documents between two `---` lines, kustomize reads only the first.
    if let (Dialect::Resource, Some(second)) = (dialect, stream.documents.get(1)) {
        stream.oddities.push((Oddity::BeyondKustomize, second.span));
    }
    Ok(stream)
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

fn type_name(tag: &granit::Tag) -> &str {
    tag.core_suffix().unwrap_or(if tag.handle() == "tag:yaml.org,2002:" { tag.suffix() } else { "str" })
}
