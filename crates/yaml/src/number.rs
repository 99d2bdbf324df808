//! Numbers as kustomize reads and writes them.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    /// Fits an `i64` or a `u64`.
    Int(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn to_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// Whether `text` is a small integer that is already spelt as it will be printed.
#[inline]
pub(crate) fn is_simple_int(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'] => true,
        [b'1'..=b'9', rest @ ..] => rest.len() < 18 && rest.iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

pub(crate) fn parse(text: &str) -> Option<Number> {
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => return Some(Number::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => return Some(Number::Float(f64::NEG_INFINITY)),
        ".nan" | ".NaN" | ".NAN" => return Some(Number::Float(f64::NAN)),
        _ => {}
    }
    let numeric =
        |b: u8| b.is_ascii_hexdigit() || matches!(b, b'+' | b'-' | b'.' | b'_' | b'x' | b'X' | b'o' | b'O');
    if !text.bytes().all(numeric) || (text.starts_with('.') && !underscores_separate_digits(text)) {
        return None;
    }
    let text = if text.contains('_') { Cow::Owned(text.replace('_', "")) } else { Cow::Borrowed(text) };
    // Rust's float syntax is YAML's, except for `inf` and `nan`, which the test above has excluded.
    let float = || text.parse().ok().filter(|value: &f64| value.is_finite()).map(Number::Float);
    parse_int(&text).map(Number::Int).or_else(float)
}

fn underscores_separate_digits(text: &str) -> bool {
    let digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    text.match_indices('_').all(|(at, _)| digit(at.wrapping_sub(1)) && digit(at + 1))
}

fn parse_int(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    // Only a number without a sign may use the 64th bit.
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

/// The number as the output spells it. Infinity and NaN have no spelling.
pub(crate) fn canonical(text: &str) -> Option<String> {
    match parse(text)? {
        Number::Int(value) => Some(value.to_string()),
        Number::Float(value) if !value.is_finite() => None,
        Number::Float(value) => {
            let whole = (value.abs() < 1e21).then(|| parse_int(&value.to_string())).flatten();
            Some(whole.map_or_else(|| general(value), |whole| whole.to_string()))
        }
    }
}

/// How a whole number is spelt after a JSON patch, if not in digits: `1e+06`, or `-0`.
///
/// That shows only where the text is copied into a string.
pub(crate) fn via_float(text: &str) -> Option<String> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let value = parse(text)?.to_float();
    let is_negative_zero = value == 0.0 && value.is_sign_negative();
    (is_negative_zero || (1e6..EXACT).contains(&value.abs())).then(|| general(value))
}

/// The number as Go's JSON encoder spells it.
pub(crate) fn json(text: &str) -> Option<String> {
    match parse(text)? {
        Number::Int(value) => Some(value.to_string()),
        Number::Float(value) => value.is_finite().then(|| shortest(value, -6..21, 1)),
    }
}

/// The float as Go's `%g` spells it.
pub(crate) fn general(value: f64) -> String {
    shortest(value, -4..6, 2)
}

/// The shortest digits that read back, with an exponent if it falls outside `positional`.
fn shortest(value: f64, positional: std::ops::Range<i32>, exponent_digits: usize) -> String {
    let scientific = format!("{value:e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    if positional.contains(&exponent) {
        return value.to_string();
    }
    format!("{mantissa}e{exponent:+0width$}", width = exponent_digits + 1)
}

/// Whether YAML 1.1 reads `text` as a base 60 number, such as `1:30`.
pub(crate) fn is_base_60(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    let sixtieth = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    digits(first) && digits(fraction) && rest.split(':').all(sixtieth)
}
