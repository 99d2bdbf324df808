//! Where we part from YAML 1.2, or the oracle does. `tests/lenient.rs` has the values that we give.

use granit_parser::ErrorKind as Refusal;
use krustomize_yaml::ErrorKind;

/// Whether `text` may have one of the forms that the two read in different ways.
pub(crate) fn may_differ(text: &str) -> bool {
    let has_flow = text.contains(['[', '{']);
    // kustomize reads `[http:]` as one word, and `[?a]` as a key.
    let ends_in_colon = [":,", ":]", ":}"].iter().any(|end| text.contains(end));
    let opens_with_question = text.match_indices('?').any(|(at, _)| {
        let before = text[..at].trim_end();
        let opens =
            before.ends_with(['[', '{', ',']) || before.rsplit('\n').next().is_some_and(|l| l.contains('#'));
        opens && !text[at + 1..].starts_with([' ', '\t', '\n'])
    });
    // kustomize refuses a byte order mark in the name of an anchor, and the oracle ends the name there.
    let has_mark_in_name =
        text.split([' ', '\t', '\n']).any(|word| word.contains(['&', '*']) && word.contains('\u{feff}'));
    // Among directives the oracle passes over such a mark, and we take it for text.
    let has_mark_near_directive = text.contains('\u{feff}') && text.lines().any(|line| line.starts_with('%'));
    (has_flow && (ends_in_colon || opens_with_question)) || has_mark_in_name || has_mark_near_directive
}

/// Whether we are right to refuse `text`, which the oracle reads.
pub(crate) fn we_may_refuse(error: &ErrorKind, text: &str) -> bool {
    // Kubernetes has no use for a collection as a key.
    let has_anchored_key = error.to_string().contains("only one anchor") && text.contains(['[', '{']);
    // Like kustomize, we ask for a space between an anchor and a bracket.
    let lacks_space = error.to_string().contains("a space after the anchor") && text.contains(['[', '{']);
    matches!(error, ErrorKind::ComplexKey | ErrorKind::Depth)
        || lacks_space
        || has_anchored_key
        || is_refused_by_kustomize(text)
}

/// The oracle is more lenient than YAML 1.2 and kustomize in three ways.
fn is_refused_by_kustomize(text: &str) -> bool {
    text.lines().any(|line| {
        let content = line.trim_start_matches([' ', '-', '?', '\u{feff}']);
        // It lets a tab indent some block collections, and one of those start on the line of an empty key.
        content.starts_with('\t')
            || content.starts_with(':')
            || content.starts_with(['&', '!']) && content.contains(" :")
            || content.starts_with("%TAG") && !has_handle_and_prefix(content)
    })
}

/// The oracle needs no space between the two, and takes a comment for a prefix.
fn has_handle_and_prefix(directive: &str) -> bool {
    let words: Vec<&str> = directive.split_whitespace().collect();
    matches!(words[..], [_, handle, prefix, ..] if handle.ends_with('!') && !prefix.starts_with('#'))
}

/// Whether we are right to read `text`, which the oracle refuses.
pub(crate) fn we_may_accept(refusal: &Refusal, text: &str) -> bool {
    let opens_line = |starts: [char; 2]| text.lines().any(|line| line.trim_start().starts_with(starts));
    match refusal {
        // kustomize reads `"a"#comment` and `[-]`, and `*name: value`.
        Refusal::CommentNotSeparated | Refusal::PlainScalarStartsWithDashFlowIndicator => true,
        // Both others refuse `{a:[b]}`, whose meaning is evident.
        Refusal::FlowMappingValueAdjacentCollection => text.contains(":[") || text.contains(":{"),
        Refusal::UnknownAnchor => text.contains(':'),
        Refusal::UnknownQuotedScalarEscape => text.contains("\\'"),
        // It takes a `|` in the column of its key, and ends a block at a comment or directive that is indented less.
        Refusal::SimpleKeyExpected => opens_line(['|', '>']) || text.contains('*'),
        Refusal::InvalidBlockScalarIndent => opens_line(['#', '%']),
        // It asks for no indentation between brackets or quotes.
        Refusal::InvalidIndentation
        | Refusal::InvalidFlowScalarIndent
        | Refusal::InvalidQuotedScalarIndent
        | Refusal::InvalidColonPlacement
        | Refusal::TabInIndentation
        | Refusal::TabInBlockIndentation
        | Refusal::TabInPlainScalar => text.contains(['[', '{', '"', '\'']),
        // It takes more characters in a tag, and a directive without `...` before it.
        Refusal::InvalidTagTerminator | Refusal::MissingTagUri => true,
        Refusal::MissingDocumentEndBeforeDirective | Refusal::CommentInterceptedScalar => {
            opens_line(['%', '%'])
        }
        // A tag of the author's own only makes a string, so its prefix and its `%` escapes are not checked.
        // Nor is a directive that means nothing here.
        Refusal::InvalidDirectiveName
        | Refusal::InvalidDirectiveTerminator
        | Refusal::InvalidGlobalTagCharacter
        | Refusal::InvalidTagDirectiveTerminator
        | Refusal::MissingYamlVersion => opens_line(['%', '%']) || text.contains("\u{feff}%"),
        Refusal::InvalidTagEscape
        | Refusal::InvalidTagUtf8LeadingByte
        | Refusal::InvalidTagUtf8TrailingByte
        | Refusal::InvalidTagUtf8 => true,
        _ => false,
    }
}
