//! Names the everyday causes of syntax errors, which a parser only sees the effects of.

use std::ops::Range;

use crate::{Error, ErrorKind, Source};

/// Replaces `error` with a plainer one, if the `section` that it lies in shows a known cause.
pub(super) fn name_cause(error: Error, source: &Source, section: Range<usize>) -> Error {
    if !matches!(error.kind, ErrorKind::Syntax(_) | ErrorKind::ComplexKey | ErrorKind::RepeatedKey { .. }) {
        return error;
    }
    let failed = source.line_at(error.span.offset());
    // A parser may notice a mistake one line late, or one line early.
    let near = source.line_at(failed.start.saturating_sub(1)).start..=failed.end + 1;
    let mut start = section.start;
    for line in source.text()[section].split('\n') {
        if let Some((kind, column)) = cause(line, near.contains(&start), start == failed.start) {
            return kind.at(source.span(start + column));
        }
        start += line.len() + 1;
    }
    error
}

fn cause(line: &str, near: bool, failed: bool) -> Option<(ErrorKind, usize)> {
    let content = line.trim_start_matches(' ');
    let indent = line.len() - content.len();
    if content.starts_with("```") && (indent == 0 || near) {
        Some((ErrorKind::CodeFence, indent))
    } else if content.starts_with("//") && near {
        Some((ErrorKind::SlashComment, indent))
    } else if let Some(at) = line.find(":\u{a0}").filter(|_| near) {
        Some((ErrorKind::NoBreakAfterKey, at + 1))
    } else if line.starts_with("<<<<<<< ") {
        Some((ErrorKind::ConflictMarker, 0))
    } else if content.starts_with(['\u{a0}', '\u{202f}', '\u{2007}']) && (indent == 0 || near) {
        Some((ErrorKind::NoBreakIndent, indent))
    } else if content.starts_with('\t') && near && !content.trim().is_empty() {
        Some((ErrorKind::TabIndent, indent))
    } else {
        let at = line.find("{{")?;
        let opens_value = at == indent || line[..at].ends_with(": ") || line[..at].ends_with("- ");
        (opens_value && (failed || near && at == indent)).then_some((ErrorKind::Template, at))
    }
}
