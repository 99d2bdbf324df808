//! Finds the comments that kustomize turns into part of a value. Nothing here changes a result.
//!
//! Its parser gives a comment after an anchor or a tag to the next scalar, which may so come by several. Its printer
//! writes them after the `|` of a text of several lines, where all but the first read back as lines of that text.

use std::ops::Range;

use foldhash::HashMap;

use crate::quoting::block_is_allowed;
use crate::{Scalar, Source, Span, Style, Text, Token, sections};

/// The comments that have gathered at one scalar.
#[derive(Debug)]
pub struct Intrusion<'s> {
    /// The first of them, which follows an anchor or a tag.
    pub span: Span,
    later: Vec<&'s str>,
}

impl Intrusion<'_> {
    /// What kustomize makes of the `scalar` that they have gathered at, unless it prints that on one line.
    pub fn applied_to(&self, scalar: &Scalar) -> Option<Scalar> {
        let is_block = match scalar.style {
            Style::Literal | Style::Folded => true,
            Style::Plain => scalar.text.contains('\n'),
            Style::Single | Style::Double => false,
        };
        if !is_block || !block_is_allowed(&scalar.text) {
            return None;
        }
        let gap = if scalar.style == Style::Folded { " " } else { "\n" };
        let text = Text::from([&self.later.join(gap), gap, &scalar.text].concat());
        Some(Scalar { text, ..scalar.clone() })
    }
}

/// The scalars of `source` that have several comments, by their places. There are none unless its
/// [stream](crate::Stream::has_comment_after_property) says so.
pub fn intrusions(source: &Source) -> HashMap<Span, Intrusion<'_>> {
    let mut found = HashMap::default();
    for section in sections(source) {
        if let (Ok(tokens), Ok(comments)) = (section.tokens(), section.comments()) {
            gather(source, &tokens, comments, &mut found);
        }
    }
    found
}

fn gather<'s>(
    source: &'s Source,
    tokens: &[Token],
    comments: Vec<Range<usize>>,
    found: &mut HashMap<Span, Intrusion<'s>>,
) {
    let (text, mut comments) = (source.text(), comments.into_iter().peekable());
    let (mut previous_end, mut of_key) = (0, Vec::new());
    for Token { range, .. } in tokens.iter().filter(|token| !token.range.is_empty()) {
        let mut gathered = Vec::new();
        while let Some(comment) = comments.next_if(|comment| comment.start < range.start) {
            let before = text.get(source.line_at(comment.start).start.max(previous_end)..comment.start);
            let word = before.and_then(|before| before.split_whitespace().next_back());
            if word.is_some_and(|word| word.starts_with(['&', '!', '|', '>'])) {
                gathered.push(comment);
            }
        }
        previous_end = range.end;
        let after = text[range.end..].trim_start_matches([' ', '\t']);
        if after.starts_with(':') {
            of_key = gathered;
            continue;
        }
        if after.starts_with('#') && !text[range.clone()].ends_with('\n') {
            gathered.extend(comments.next());
        }
        // A value with no comment of its own is printed with those of its key.
        let of_key = std::mem::take(&mut of_key);
        if let [first, later @ ..] = if gathered.is_empty() { &of_key[..] } else { &gathered[..] }
            && !later.is_empty()
        {
            let later = later.iter().map(|comment| &text[comment.clone()]).collect();
            found.insert(source.span(range.start), Intrusion { span: source.span(first.start), later });
        }
    }
}
