//! Finds the comments that [`reprint`](crate::reprint) may not put where kustomize does.

use crate::{Source, Span, TokenKind, sections};

/// A longer key is printed on a line of its own, after `?`.
const LONGEST_KEY: usize = 128;

/// Each comment of `source` that neither follows nor stands above a plain `key:` or `-` line.
pub fn odd_comments(source: &Source) -> Vec<(Span, &str)> {
    let text = source.text();
    if !text.contains('#') {
        return Vec::new();
    }
    let tokens = sections(source).into_iter().flat_map(|section| section.tokens().unwrap_or_default());
    let scalars: Vec<_> =
        tokens.filter(|token| matches!(token.kind, TokenKind::Scalar(_))).map(|token| token.range).collect();
    let is_in_scalar = |at: usize| {
        scalars.get(scalars.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
    };
    let (mut odd, mut above, mut start) = (Vec::new(), Vec::new(), 0);
    for line in text.split('\n') {
        let opens_comment =
            |&at: &usize| !is_in_scalar(start + at) && (at == 0 || line[..at].ends_with([' ', '\t']));
        let at = line.match_indices('#').map(|(at, _)| at).find(opens_comment);
        above.extend(at.map(|at| (source.span(start + at), line[at..].trim_end())));
        match line[..at.unwrap_or(line.len())].trim() {
            "" => {}
            content if is_usual(content) => above.clear(),
            _ => odd.append(&mut above),
        }
        start += line.len() + 1;
    }
    odd
}

fn is_usual(line: &str) -> bool {
    let key = line.split_once(": ").map(|(key, _)| key).or(line.strip_suffix(':'));
    let opens_entry = line.starts_with('-') || key.is_some_and(|key| !key.is_empty());
    let ends_in_property = line.rsplit(' ').next().is_some_and(|word| word.starts_with(['&', '!']));
    opens_entry
        && key.is_none_or(|key| key.len() <= LONGEST_KEY)
        && !line.ends_with(['[', '{', ','])
        && !ends_in_property
}
