//! Finds the anchors and tags of a source. The tree holds none, since output has none.

use foldhash::HashMap;

use crate::{Source, Span, Token, TokenKind, sections};

/// What has an anchor or a tag.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Bearer {
    Key(Span),
    /// The value of the key here, even if it has been overwritten since.
    ValueOf(Span),
    /// An item of a list, or a whole document.
    Item(Span),
}

/// The anchor and the tag, in that order, of each bearer that has either.
pub(super) fn of(source: &Source) -> HashMap<Bearer, Vec<&str>> {
    let mut found = HashMap::default();
    if !source.text().contains(['&', '!']) {
        return found;
    }
    for section in sections(source) {
        let (mut open, mut end) = (Vec::new(), section.range().start);
        for Token { kind, range, .. } in section.tokens().unwrap_or_default() {
            let gap = source.text().get(end..range.start).unwrap_or_default();
            end = end.max(range.end);
            if kind == TokenKind::End {
                open.pop();
                continue;
            }
            let span = source.span(range.start);
            let bearer = match open.last_mut() {
                Some(Open::Map(key)) => {
                    key.take().map(Bearer::ValueOf).unwrap_or_else(|| Bearer::Key(*key.insert(span)))
                }
                Some(Open::List) | None => Bearer::Item(span),
            };
            let words = in_gap(gap);
            if !words.is_empty() {
                found.insert(bearer, words);
            }
            match kind {
                TokenKind::Map { .. } => open.push(Open::Map(None)),
                TokenKind::List { .. } => open.push(Open::List),
                _ => {}
            }
        }
    }
    found
}

enum Open {
    /// With the key whose value comes next, if one does.
    Map(Option<Span>),
    List,
}

/// Between two tokens there are only indicators, comments, directives, and the properties of the second.
fn in_gap(gap: &str) -> Vec<&str> {
    let lines = gap.lines().filter(|line| !line.starts_with('%'));
    let words = lines.flat_map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')));
    let mut found: Vec<&str> = words
        .map(|word| word.trim_start_matches([',', ':']))
        .filter(|word| word.starts_with(['&', '!']))
        .collect();
    found.sort_by_key(|word| word.starts_with('!'));
    found
}
