//! Env files. A line is split at its first `=`, and nothing is trimmed or unquoted after that.

use krustomize_compat::Code;
use krustomize_yaml::{Source, Span};

use crate::Diagnostic;

/// kustomize stops reading at a line that is longer than this.
const LONGEST_LINE: usize = 64 << 10;

/// Each key and value, and where its line starts.
pub(super) fn pairs<'s>(source: &'s Source, notices: &mut Vec<Diagnostic>) -> Vec<(&'s str, &'s str, Span)> {
    let mut pairs = Vec::new();
    let mut end = 0;
    for whole in source.text().split('\n') {
        end += whole.len() + 1;
        let line = whole.trim_start();
        let span = source.span(end - 1 - line.len());
        if whole.len() >= LONGEST_LINE {
            notices.push(Diagnostic::coded(
                Code::WholeInput,
                span,
                "kustomize stops reading at this long line",
            ));
        }
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(what) = shell_habit(key, value).or_else(|| no_assignment(line, key)) {
            notices.push(Diagnostic::coded(Code::EnvLiteral, span, what));
        }
        if !key.is_empty() {
            pairs.push((key, value, span));
        }
    }
    pairs
}

/// What a shell would take for syntax in the line `key=value` of an env file, but here is data.
pub fn shell_habit(key: &str, value: &str) -> Option<&'static str> {
    if key.starts_with("export ") || key.starts_with("export\t") {
        Some("`export` becomes part of the key")
    } else if super::data::unquote(value.trim()) != value.trim() {
        Some("the quotes become part of the value")
    } else if value.contains(" #") || value.contains("\t#") {
        Some("the comment becomes part of the value")
    } else {
        None
    }
}

/// What becomes of a line that is no `KEY=value`, such as the rest of a value that has several lines.
fn no_assignment(line: &str, key: &str) -> Option<&'static str> {
    let is_key = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    if key.is_empty() {
        Some("this line has no key, and is ignored")
    } else if !line.contains('=') {
        Some("this line has no `=`, so all of it becomes a key with an empty value")
    } else if !is_key {
        Some(
            "the text before `=` becomes a key, though Kubernetes allows only letters, digits, `-`, `.` and `_`",
        )
    } else {
        None
    }
}
