//! Which line a message may show, and how much of it to underline.
//!
//! The text may not have parsed, so whether it holds a Secret is judged from the text alone, and
//! doubt counts as yes.

use std::ops::Range;

use krustomize_yaml::{Location, Source, sections};

/// How many bytes of a long line are shown on each side of the place.
const CONTEXT: usize = 200;

/// The line at `location` and the token to underline in it, unless it may hold a secret.
pub(super) fn excerpt(location: &Location, secret: bool) -> Option<(&str, Range<usize>)> {
    let Location { source, offset, .. } = location;
    let (text, line) = (source.text(), source.line_at(*offset));
    if has_credentials(location) || (secret || may_be_secret(source, *offset)) && !is_identity(source, &line)
    {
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
    crate::remote::redact(line) != line
}

fn token_length(rest: &str) -> usize {
    if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        return rest[1..].find(quote).map_or(rest.len(), |end| end + 2);
    }
    let ends = [": ", " #", ", ", "}"].into_iter().filter_map(|end| rest.find(end));
    let token = rest[..ends.min().unwrap_or(rest.len())].trim_end().trim_end_matches(':');
    let unopened = token.ends_with(']') && !token.contains('[');
    let length = token.len() - usize::from(unopened);
    length.max(rest.chars().next().map_or(0, char::len_utf8))
}

fn may_be_secret(source: &Source, offset: usize) -> bool {
    let text = source.text();
    let around = sections(source).iter().map(|section| section.range()).rfind(|range| range.start <= offset);
    let document = around.unwrap_or(0..text.len());
    // In a kustomization only some fields can hold values, so the others are shown.
    let is_kustomization =
        source.name().rsplit('/').next().is_some_and(|name| crate::load::KUSTOMIZATION_FILES.contains(&name));
    let range = if is_kustomization { top_level_block(source, offset) } else { document };
    let squeezed: String =
        text[range.clone()].chars().filter(|c| !c.is_whitespace() && !matches!(c, '"' | '\'')).collect();
    let squeezed = squeezed
        .to_ascii_lowercase()
        .replace("kind:secretstore", "kind:")
        .replace("kind:secretproviderclass", "kind:");
    // Data that has lost its `kind`, and an env file that was listed as YAML.
    let is_assignment = text[source.line_at(offset)]
        .split_once('=')
        .is_some_and(|(key, _)| !key.contains(':') && !key.starts_with([' ', '-']));
    let has_data = text[range].lines().any(|line| line.starts_with("data:"));
    if is_assignment || (has_data && !squeezed.contains("kind:")) {
        return true;
    }
    ["kind:secret", "secretgenerator", "stringdata", "path:/data", "literals:"].iter().any(|mark| {
        // A ConfigMap's literals are no secret, but a misspelt `secretGenerator`'s are.
        squeezed.contains(mark) && !(*mark == "literals:" && squeezed.starts_with("configmapgenerator:"))
    })
}

/// The lines from the unindented key above `offset` to the next one.
fn top_level_block(source: &Source, offset: usize) -> Range<usize> {
    let text = source.text();
    let is_key = |start: &usize| {
        let key = text[source.line_at(*start)].split_once(':').map(|(key, _)| key);
        key.is_some_and(|key| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    };
    let keys = || std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).filter(is_key);
    let start = keys().take_while(|&start| start <= offset).last().unwrap_or(0);
    start..keys().find(|&start| start > offset).unwrap_or(text.len())
}

/// Whether the line only says what kind the object is or what it is called, as even a Secret may.
fn is_identity(source: &Source, line: &Range<usize>) -> bool {
    let text = source.text();
    let Some((key, value)) = text[line.clone()].split_once(':') else { return false };
    let simple = value.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-./".contains(&byte));
    let in_metadata = || text[top_level_block(source, line.start)].starts_with("metadata:");
    simple
        && (matches!(key, "apiVersion" | "kind")
            || matches!(key.trim(), "name" | "namespace") && in_metadata())
}
