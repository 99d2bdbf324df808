//! Env files. A line is split at its first `=`, and nothing is trimmed or unquoted after that.

use krustomize_core::{Code, Diagnostic, Sink};
use krustomize_yaml::{Source, Span, is_key_name};

/// kustomize stops reading at a line that is longer than this.
const LONGEST_LINE: usize = 64 << 10;

pub(super) struct Pair<'s> {
    pub(super) key: &'s str,
    pub(super) value: &'s str,
    /// Where its line starts.
    pub(super) span: Span,
    /// Whether the key may be a piece of a value.
    pub(super) is_fragment: bool,
}

impl Pair<'_> {
    /// Whether the value may go on in the next line.
    fn is_open(&self) -> bool {
        self.value.contains("-----BEGIN") || (self.is_fragment && !self.key.contains("-----END"))
    }
}

/// Whether the key of `key=value` is no name, or a text in base64 whose padding has cut it.
pub(super) fn is_fragment(key: &str, value: &str) -> bool {
    !is_key_name(key) || value == "=" || (value.is_empty() && key.len() % 4 == 3 && has_both_cases(key))
}

fn has_both_cases(text: &str) -> bool {
    text.contains(char::is_uppercase) && text.contains(char::is_lowercase)
}

pub(super) fn pairs<'s>(source: &'s Source, sink: &Sink) -> Vec<Pair<'s>> {
    let mut pairs: Vec<Pair> = Vec::new();
    let (mut end, mut open_quote) = (0, None);
    for whole in source.text().split('\n') {
        end += whole.len() + 1;
        let line = whole.trim_start();
        let span = source.span(end - 1 - line.len());
        if whole.len() >= LONGEST_LINE {
            sink.push(Diagnostic::coded(Code::WholeInput, span, "kustomize stops reading at this long line"));
        }
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(what) = shell_habit(key, value).or_else(|| no_assignment(line, key)) {
            let help = "write `KEY=value` and nothing else, or list a value of several lines under `files`";
            sink.push(Diagnostic::coded(Code::EnvLiteral, span, what).with_help(help));
        }
        if !key.is_empty() {
            let ends_a_value = pairs.last().is_some_and(Pair::is_open)
                && value.trim_end().trim_matches(['=', '"', '\'']).is_empty();
            let is_fragment =
                open_quote.is_some() || !line.contains('=') || ends_a_value || is_fragment(key, value);
            open_quote = match open_quote {
                Some(quote) => Some(quote).filter(|&quote| !line.trim_end().ends_with(quote)),
                None => ['"', '\'']
                    .into_iter()
                    .find(|&quote| value.strip_prefix(quote).is_some_and(|rest| !rest.contains(quote))),
            };
            pairs.push(Pair { key, value, span, is_fragment });
        }
    }
    pairs
}

/// What a shell would take for syntax in the line `key=value` of an env file, but here is data.
pub fn shell_habit(key: &str, value: &str) -> Option<&'static str> {
    if key.starts_with("export ") || key.starts_with("export\t") {
        Some("`export` becomes part of the key")
    } else if is_quoted(value.trim()) {
        Some("the quotes become part of the value")
    } else if value.contains(" #") || value.contains("\t#") {
        Some("the comment becomes part of the value")
    } else {
        None
    }
}

/// Whether all of `value` is in one pair of quotes, which `"a" or "b"` is not.
fn is_quoted(value: &str) -> bool {
    let inner = unquote(value);
    inner != value && !inner.replace("\\\"", "").contains(&value[..1])
}

/// What becomes of a line that is no `KEY=value`, such as the rest of a value that has several lines.
fn no_assignment(line: &str, key: &str) -> Option<&'static str> {
    if key.is_empty() {
        Some("this line has no key, and is ignored")
    } else if !line.contains('=') {
        Some("this line has no `=`, so all of it becomes a key with an empty value")
    } else if !is_key_name(key) {
        Some(
            "the text before `=` becomes a key, though Kubernetes allows only letters, digits, `-`, `.` and `_`",
        )
    } else {
        None
    }
}

/// `value` without one matching pair of quotes around it.
pub(super) fn unquote(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
