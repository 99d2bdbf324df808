//! The rare forms that kustomize's reader, which follows YAML 1.1, takes for something else.

/// The offset of the first raw U+0085, U+2028 or U+2029, which YAML 1.1 takes for line breaks.
pub(super) fn old_line_break(text: &str) -> Option<usize> {
    let is_break =
        |&at: &usize| text.get(at..).is_some_and(|rest| rest.starts_with(['\u{85}', '\u{2028}', '\u{2029}']));
    memchr::memchr2_iter(0xc2, 0xe2, text.as_bytes()).find(is_break)
}

/// The offset of the first anchor with `:` or `?`, or tag with `,` or `[`. The two versions end those
/// names at different characters.
pub(super) fn odd_property(text: &str) -> Option<usize> {
    memchr::memchr2_iter(b'&', b'!', text.as_bytes()).find(|&at| {
        let before = text[..at].trim_end_matches(' ');
        let opens_value =
            before.ends_with(['[', '{', ',']) || (before.len() < at && before.ends_with([':', '-']));
        let word = text[at..].split(char::is_whitespace).next().unwrap_or_default();
        opens_value && word.contains(if word.starts_with('&') { [':', '?'] } else { [',', '['] })
    })
}

/// Whether a quoted scalar has `\/` or half of a surrogate pair, which YAML 1.1 lacks, or U+0085, which
/// kustomize prints as a space.
pub(super) fn has_odd_escape(written: &str) -> bool {
    let mut rest = written;
    while let Some((_, escape)) = rest.split_once('\\') {
        let is_surrogate =
            matches!(escape.as_bytes(), [b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..]);
        if is_surrogate || ["/", "N", "x85", "u0085"].iter().any(|odd| escape.starts_with(odd)) {
            return true;
        }
        rest = escape.get(1..).unwrap_or(escape);
    }
    false
}
