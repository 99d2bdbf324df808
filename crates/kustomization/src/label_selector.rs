//! Kubernetes' label selectors: `app=web,tier in (a,b),!canary`.

use std::borrow::Cow;

use krustomize_core::{Diagnostic, Result};

use crate::Word;

/// A `labelSelector` or an `annotationSelector`. The default selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Requirement {
    text: String,
    key: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Test {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    pub(crate) fn parse(text: &Word) -> Result<Self> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let requirements = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        let parsed =
            requirements.map(|requirement| parse_requirement(requirement.trim())).collect::<Result<_, _>>();
        parsed
            .map(Self)
            .map_err(|problem| Diagnostic::error(text.span, format!("invalid selector: {problem}")))
    }

    /// Whether it asks for nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The keys that must be there, each with the values that it may have, or none if that is open.
    pub fn required(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().filter_map(|Requirement { key, test, .. }| match test {
            Test::In(values) => Some((key.as_str(), &values[..])),
            Test::Exists | Test::Above(_) | Test::Below(_) => Some((key.as_str(), &[][..])),
            Test::Absent | Test::NotIn(_) => None,
        })
    }

    /// The first requirement that does not hold, as it was written.
    pub fn unmet<'v>(&self, value_of: impl Fn(&str) -> Option<Cow<'v, str>>) -> Option<&str> {
        let holds = |Requirement { key, test, .. }: &Requirement| {
            let value = value_of(key);
            let among =
                |values: &[String]| value.as_ref().is_some_and(|value| values.iter().any(|one| one == value));
            let number = || value.as_ref()?.parse::<i64>().ok();
            match test {
                Test::Exists => value.is_some(),
                Test::Absent => value.is_none(),
                Test::In(values) => among(values),
                Test::NotIn(values) => !among(values),
                Test::Above(bound) => number().is_some_and(|number| number > *bound),
                Test::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        };
        self.0.iter().find(|requirement| !holds(requirement)).map(|requirement| requirement.text.as_str())
    }
}

fn parse_requirement(text: &str) -> Result<Requirement, String> {
    if let Some(rest) = text.strip_prefix('!') {
        return Ok(Requirement { text: text.to_owned(), key: key(rest.trim())?, test: Test::Absent });
    }
    let (name, rest) =
        text.split_at(text.find(|c: char| c.is_whitespace() || "=!<>()".contains(c)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let number =
        |text: &str| text.trim().parse().map_err(|_| format!("`{}` is not a whole number", text.trim()));
    let test = if rest.is_empty() {
        Test::Exists
    } else if let Some(rest) = rest.strip_prefix("==").or_else(|| rest.strip_prefix('=')) {
        Test::In(vec![value(rest)?])
    } else if let Some(rest) = rest.strip_prefix("!=") {
        Test::NotIn(vec![value(rest)?])
    } else if let Some(rest) = rest.strip_prefix("in") {
        Test::In(set(rest)?)
    } else if let Some(rest) = rest.strip_prefix("notin") {
        Test::NotIn(set(rest)?)
    } else if let Some(rest) = rest.strip_prefix('>') {
        Test::Above(number(rest)?)
    } else if let Some(rest) = rest.strip_prefix('<') {
        Test::Below(number(rest)?)
    } else {
        return Err(format!("expected `=`, `!=`, `in` or `notin` after `{name}`"));
    };
    Ok(Requirement { text: text.to_owned(), key: key(name)?, test })
}

fn set(text: &str) -> Result<Vec<String>, String> {
    let inner = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    inner.ok_or("a set of values goes in parentheses")?.split(',').map(value).collect()
}

fn is_name(text: &str, longest: usize) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(alphanumeric)
        && text.ends_with(alphanumeric)
        && text.chars().all(|c| alphanumeric(c) || matches!(c, '-' | '_' | '.'))
}

fn key(text: &str) -> Result<String, String> {
    let valid = match text.split_once('/') {
        Some((prefix, name)) => is_name(prefix, 253) && is_name(name, 63),
        None => is_name(text, 63),
    };
    if valid { Ok(text.to_owned()) } else { Err(format!("`{text}` is not a valid label key")) }
}

fn value(text: &str) -> Result<String, String> {
    match text.trim() {
        text if text.is_empty() || is_name(text, 63) => Ok(text.to_owned()),
        text => Err(format!("`{text}` is not a valid label value")),
    }
}
