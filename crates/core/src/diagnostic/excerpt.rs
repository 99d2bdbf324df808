//! Which line a message may show, and how much of it to underline.

use std::ops::Range;

use krustomize_yaml::Location;

/// How many bytes of a long line are shown on each side of the place.
const CONTEXT: usize = 200;

/// The line at `location` and the token to underline in it, unless it may hold a secret.
pub(super) fn excerpt(location: &Location) -> Option<(&str, Range<usize>)> {
    let Location { source, offset, .. } = location;
    let (text, line) = (source.text(), source.line_at(*offset));
    if has_credentials(location) || !location.may_show() {
        return None;
    }
    let start = text.ceil_char_boundary(offset.saturating_sub(CONTEXT)).max(line.start);
    let end = text.floor_char_boundary(offset + CONTEXT).min(line.end);
    let at = offset - start;
    Some((&text[start..end], at..at + token_length(&text[*offset..end])))
}

/// Whether the line at `location` has a URL with credentials.
pub(super) fn has_credentials(Location { source, offset, .. }: &Location) -> bool {
    let line = &source.text()[source.line_at(*offset)];
    crate::credentials::redact(line) != line
}

/// How many bytes the key or value has that `rest` starts with. `rest` ends with its line.
pub fn token_length(rest: &str) -> usize {
    if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        return rest[1..].find(quote).map_or(rest.len(), |end| end + 2);
    }
    let ends = [": ", " #", ", ", "}"].into_iter().filter_map(|end| rest.find(end));
    let token = rest[..ends.min().unwrap_or(rest.len())].trim_end().trim_end_matches(':');
    let unopened = token.ends_with(']') && !token.contains('[');
    let length = token.len() - usize::from(unopened);
    length.max(rest.chars().next().map_or(0, char::len_utf8))
}
