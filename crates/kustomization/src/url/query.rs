//! The settings in a URL's query.

use std::time::Duration;

use percent_encoding::percent_decode_str;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(27);

/// Long enough to mean "never", and short enough to add to any clock.
const LONGEST_TIMEOUT_SECONDS: f64 = 1e9;

#[derive(Clone, Copy)]
pub(super) struct Query<'a>(&'a str);

impl<'a> Query<'a> {
    /// What comes before the query of `url`, and the query.
    pub(super) fn split(url: &'a str) -> (&'a str, Self) {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        // One malformed pair makes kustomize ignore them all.
        let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        let sound = !query.contains(';') && query.split('%').skip(1).all(is_escape);
        (address, Self(if sound { query } else { "" }))
    }

    fn get(self, name: &str) -> Option<String> {
        let value = self.0.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
        let value = percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned();
        Some(value).filter(|value| !value.is_empty())
    }

    pub(super) fn reference(self) -> Option<String> {
        self.get("ref").or_else(|| self.get("version"))
    }

    pub(super) fn submodules(self) -> bool {
        !matches!(self.get("submodules").as_deref(), Some("0" | "f" | "F" | "false" | "False" | "FALSE"))
    }

    pub(super) fn timeout(self) -> Duration {
        let read = |text: String| text.parse::<u32>().ok().map(f64::from).or_else(|| seconds(&text));
        let given = self.get("timeout").and_then(read).filter(|&seconds| seconds > 0.0);
        given.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT_SECONDS)))
    }
}

/// Reads a duration such as `1m30s`.
fn seconds(mut text: &str) -> Option<f64> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0.0;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        let scale = match unit {
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            "ms" => 1e-3,
            "us" | "µs" => 1e-6,
            "ns" => 1e-9,
            _ => return None,
        };
        total += number.parse::<f64>().ok()? * scale;
        text = rest;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_is_seconds_or_a_duration_or_else_the_default() {
        let cases = [("61", 61_000), ("1m30s", 90_000), ("1.5s", 1500), ("250ms", 250)];
        let unread = ["0", "-5", "soon", "5x", "1.5", "1..s", ""].map(|text| (text, 27_000));
        for (text, milliseconds) in cases.into_iter().chain(unread) {
            assert_eq!(Query(&format!("timeout={text}")).timeout().as_millis(), milliseconds, "{text}");
        }
        assert_eq!(Query(&format!("timeout={}h", "9".repeat(400))).timeout().as_secs(), 1_000_000_000);
    }
}
