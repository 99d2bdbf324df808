//! Keeps secret values out of messages, since the API server quotes what it refuses.

use std::collections::HashSet;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use krustomize_yaml::Node;
use serde_json::Value;

use crate::failure::Failure;
use crate::json::Fields;

const MASK: &str = "*****";

/// A value this short is any text's, and masking it would only give it away.
const SHORTEST: usize = 3;

/// From this length a match is no accident, even inside a word.
const TELLING: usize = 6;

/// The secret values that one run has seen.
#[derive(Default)]
pub(crate) struct Redactor {
    values: HashSet<String>,
    /// Each stretch of a variable, in lower case.
    pieces: HashSet<[u8; TELLING]>,
}

impl Redactor {
    /// Learns `value`, and the forms in which a message may quote it.
    pub(crate) fn learn(&mut self, value: &str) {
        let quoted = Value::from(value).to_string();
        let escaped = quoted.trim_matches('"').to_owned();
        // Go's JSON encoder also escapes these.
        let html = escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        let lines = value.lines().map(|line| line.trim().to_owned());
        self.values.extend(lines.chain([escaped, html]).filter(|form| form.len() >= SHORTEST));
        if value.len() >= SHORTEST {
            self.values.insert(BASE64_STANDARD.encode(value));
        }
    }

    /// Learns the values of a Secret.
    pub(crate) fn learn_secret(&mut self, secret: &Value) {
        secret.secret_data().for_each(|(_, bytes)| self.learn(&String::from_utf8_lossy(&bytes)));
        let written = secret.entries("/data").chain(secret.entries("/stringData"));
        written.filter_map(|(_, value)| value.as_str()).for_each(|text| self.learn(text));
    }

    /// Learns the values and keys that the build has marked as secret in an object of any kind.
    pub(crate) fn learn_marked(&mut self, object: &Node) {
        object.any(&mut |node| {
            let keys = node.entries().iter().filter(|entry| entry.value.marks().has_secret_key());
            let value = node.text().filter(|_| node.marks().is_secret());
            keys.map(|entry| &entry.key).chain(value).for_each(|text| self.learn(text));
            false
        });
    }

    /// Learns a Secret of variables. Substitution can cut one up or change its case, so any piece counts.
    pub(crate) fn learn_variables(&mut self, secret: &Value) {
        for (_, bytes) in secret.secret_data() {
            let value = String::from_utf8_lossy(&bytes).replace('\n', "");
            [value.to_uppercase(), value.to_lowercase()].iter().for_each(|form| self.learn(form));
            self.learn(&value);
            self.pieces.extend(value.to_ascii_lowercase().as_bytes().array_windows());
        }
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        self.matches(text).for_each(|range| hidden[range].fill(true));
        let mut redacted = String::new();
        let mut masking = false;
        for (at, character) in text.char_indices() {
            let hide = hidden[at..at + character.len_utf8()].contains(&true);
            match (hide, std::mem::replace(&mut masking, hide)) {
                (false, _) => redacted.push(character),
                (true, false) => redacted.push_str(MASK),
                (true, true) => {}
            }
        }
        redacted
    }

    /// The only way from a failure to its text.
    pub(crate) fn message(&self, failure: &Failure) -> String {
        let parts = [failure.subject.clone(), self.redact(&failure.cause)];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }

    fn matches(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_word = |range: &Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        let whole = self.values.iter().flat_map(|value| text.match_indices(value.as_str()));
        let whole = whole.map(|(at, value)| at..at + value.len());
        let pieces = text.as_bytes().array_windows().enumerate().filter_map(|(at, piece): (_, &[u8; _])| {
            self.pieces.contains(&piece.map(|byte| byte.to_ascii_lowercase())).then_some(at..at + TELLING)
        });
        whole.filter(move |range| range.len() >= TELLING || is_word(range)).chain(pieces)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn knowing(value: &str) -> Redactor {
        let mut redactor = Redactor::default();
        redactor.learn(value);
        redactor
    }

    #[test]
    fn masks_a_value_plain_escaped_and_encoded() {
        let redactor = knowing("p\"ss<word\nsecond line");
        assert_eq!(redactor.redact(r#"got "p\"ss<word\nsecond line"."#), r#"got "*****"."#);
        assert_eq!(redactor.redact(r#"got "p\"ss\u003cword\nsecond line"."#), r#"got "*****"."#);
        assert_eq!(redactor.redact("at `second line`"), "at `*****`");
        assert_eq!(knowing("hunter2").redact("is aHVudGVyMg== é"), "is ***** é");
    }

    #[test]
    fn masks_a_short_value_only_as_a_word() {
        assert_eq!(knowing("app").redact("cannot apply \"app\""), "cannot apply \"*****\"");
    }

    #[test]
    fn masks_what_substitution_makes_of_a_variable() {
        let mut redactor = Redactor::default();
        redactor.learn_variables(&json!({"data": {"token": BASE64_STANDARD.encode("s3cr3t-tökén-value")}}));
        assert_eq!(redactor.redact("bad: x-S3CR3T-Tö!"), "bad: x-*****!");
        assert_eq!(redactor.redact("bad: én-value"), "bad: *****");
    }
}
