//! Selects manifests by the value of a field.

use std::cmp::Ordering;

use krustomize_patch::Pattern;

use crate::manifest::{Manifest, without_comments};
use crate::path::{self, Step};

/// A test of the values at a path.
#[derive(Clone, Debug)]
pub struct Query {
    path: Vec<Step>,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Matches(Pattern),
    Compares { bound: f64, side: Ordering, or_equal: bool },
}

impl Query {
    /// Reads `path.to.field=REGEX`, or a path and a quantity with `<`, `<=`, `>` or `>=` between them.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (path, rest) = path::parse(text)?;
        let (operator, value) = rest.split_at_checked(1).unwrap_or(("=", ""));
        if operator == "=" {
            return Ok(Self { path, test: Test::Matches(path::pattern(value)?) });
        }
        let bound = value.strip_prefix('=').unwrap_or(value);
        let test = Test::Compares {
            bound: quantity(bound)
                .ok_or_else(|| format!("`{bound}` is not a quantity such as 3, 500m or 2Gi"))?,
            side: if operator == "<" { Ordering::Less } else { Ordering::Greater },
            or_equal: value.starts_with('='),
        };
        Ok(Self { path, test })
    }

    /// Whether any value at the path passes.
    pub fn matches(&self, manifest: &Manifest) -> bool {
        path::find(&manifest.node, &self.path).into_iter().any(|found| {
            let text = found.text().map_or_else(|| without_comments(found), ToString::to_string);
            match &self.test {
                Test::Matches(pattern) => pattern.matches(&text),
                &Test::Compares { bound, side, or_equal } => quantity(&text)
                    .and_then(|value| value.partial_cmp(&bound))
                    .is_some_and(|order| order == side || (or_equal && order.is_eq())),
            }
        })
    }
}

/// The value of a Kubernetes quantity.
fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = &text[number.len()..];
    if let Some(power) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|&known| known == suffix) {
        return Some(number.parse::<f64>().ok()? * 1024f64.powi(power as i32 + 1));
    }
    let power =
        ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().position(|&known| known == suffix)?;
    // Read as one number, so that `700m` and `0.7` round alike.
    if suffix.is_empty() {
        text.parse().ok()
    } else {
        format!("{number}e{}", power as i32 * 3 - 9).parse().ok()
    }
}
