//! The types of scalars, and the texts that stand for bytes and quantities.

use base64::Engine as _;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use krustomize_yaml::{Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    String,
    /// A string in base64.
    Bytes,
    Boolean,
    Int32,
    Int64,
    Number,
    IntOrString,
    Quantity,
}

impl Primitive {
    pub(crate) fn admits(self, scalar: &Scalar) -> bool {
        let is_text = matches!(scalar.ty, Type::Str | Type::Timestamp);
        let is_number = matches!(scalar.ty, Type::Int | Type::Float);
        let is_whole = || is_number && scalar.text.parse::<f64>().is_ok_and(|number| number.fract() == 0.0);
        match self {
            Self::String | Self::Bytes => is_text,
            Self::Boolean => scalar.ty == Type::Bool,
            Self::Int32 | Self::Int64 => is_whole(),
            Self::Number => is_number,
            Self::IntOrString => is_text || is_whole(),
            Self::Quantity => is_text || is_number,
        }
    }

    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::String | Self::Bytes => "a string",
            Self::Boolean => "a boolean",
            Self::Int32 | Self::Int64 => "an integer",
            Self::Number => "a number",
            Self::IntOrString => "an integer or a string",
            Self::Quantity => "a quantity",
        }
    }

    /// Advice on a scalar of the wrong type, if its quoting is all that is wrong.
    pub(crate) fn requoting(self, scalar: &Scalar) -> Option<&'static str> {
        match scalar.ty {
            Type::Null => None,
            Type::Str if self.admits(&Scalar::plain(scalar.text.clone())) => Some("remove the quotes"),
            Type::Str => (self == Self::Boolean).then_some("write `true` or `false`"),
            _ => (self == Self::String).then_some("put it in quotes"),
        }
    }

    /// Why a value of this type is refused all the same: the end of a sentence about its field, and advice.
    pub(crate) fn flaw(self, text: &str) -> Option<(&'static str, Option<&'static str>)> {
        Some(match self {
            Self::Int32 if text.parse::<i32>().is_err() => ("does not fit in 32 bits", None),
            Self::Int64 if text.parse::<i64>().is_err() => ("does not fit in 64 bits", None),
            Self::Bytes if decode_base64(text).is_none() => ("is not base64", None),
            Self::Quantity if parse_quantity(text).is_none() => (
                "is not a quantity",
                Some("write a number, with a suffix such as `m`, `k`, `M`, `G`, `Mi` or `Gi`"),
            ),
            _ => return None,
        })
    }
}

/// As Go reads it: line breaks and spare bits are ignored, but the padding must be there.
pub(crate) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text.replace(['\r', '\n'], "")).ok()
}

/// A signed decimal, whose digits may all be left out, and then a suffix or an exponent.
pub(crate) fn parse_quantity(text: &str) -> Option<f64> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    fn after_digits(text: &str) -> &str {
        text.trim_start_matches(|c: char| c.is_ascii_digit())
    }
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    let rest = after_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
    let suffix = rest.strip_prefix('.').map_or(rest, after_digits);
    let digits = text.strip_suffix(suffix)?;
    // Parsing rounds once, so `100m` and `0.1` are the same number.
    let scaled = |power: i64| format!("{digits}e{power}").parse().unwrap_or(0.0);
    if let Some((power, _)) = (-9..).step_by(3).zip(DECIMAL).find(|(_, known)| *known == suffix) {
        return Some(scaled(power));
    }
    match (1..).zip(BINARY).find(|(_, known)| *known == suffix) {
        Some((power, _)) => Some(scaled(0) * 1024_f64.powi(power)),
        None => suffix.strip_prefix(['e', 'E'])?.parse().ok().map(scaled),
    }
}
