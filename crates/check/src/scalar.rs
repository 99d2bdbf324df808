//! Whether a scalar fits its type. No message quotes the value, which may be secret.

use base64::Engine as _;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use krustomize_core::nearest;
use krustomize_yaml::{Scalar, Text, Type};

use crate::schema::Primitive;

/// How many choices a message lists.
const CHOICES_SHOWN: usize = 12;

/// Why a value of the right type is refused: the end of a sentence about its field, and advice.
pub(crate) struct Flaw {
    pub(crate) problem: String,
    pub(crate) help: Option<String>,
}

pub(crate) fn has_type(scalar: &Scalar, primitive: Primitive) -> bool {
    let is_text = matches!(scalar.ty, Type::Str | Type::Timestamp);
    let is_number = matches!(scalar.ty, Type::Int | Type::Float);
    let is_whole = is_number && scalar.text.parse::<f64>().is_ok_and(|number| number.fract() == 0.0);
    match primitive {
        Primitive::String | Primitive::Bytes => is_text,
        Primitive::Boolean => scalar.ty == Type::Bool,
        Primitive::Int32 | Primitive::Int64 => is_whole,
        Primitive::Number => is_number,
        Primitive::IntOrString => is_text || is_whole,
        Primitive::Quantity => is_text || is_number,
    }
}

/// Advice on a scalar of the wrong type, if its quoting is all that is wrong.
pub(crate) fn requoting(scalar: &Scalar, primitive: Primitive) -> Option<&'static str> {
    if scalar.ty != Type::Str {
        return (primitive == Primitive::String).then_some("put it in quotes");
    }
    if has_type(&Scalar::plain(scalar.text.clone()), primitive) {
        return Some("remove the quotes");
    }
    (primitive == Primitive::Boolean).then_some("write `true` or `false`")
}

pub(crate) fn flaw(text: &str, primitive: Primitive, choices: &[Text]) -> Option<Flaw> {
    let (problem, help) = match primitive {
        Primitive::Int32 if text.parse::<i32>().is_err() => ("does not fit in 32 bits", None),
        Primitive::Int64 if text.parse::<i64>().is_err() => ("does not fit in 64 bits", None),
        Primitive::Bytes if !is_base64(text) => ("is not base64", None),
        Primitive::Quantity if !is_quantity(text) => (
            "is not a quantity",
            Some("write a number, with a suffix such as `m`, `k`, `M`, `G`, `Mi` or `Gi`"),
        ),
        _ if choices.is_empty() || choices.iter().any(|choice| choice == text) => return None,
        _ => return Some(not_a_choice(text, choices)),
    };
    Some(Flaw { problem: problem.to_owned(), help: help.map(str::to_owned) })
}

fn not_a_choice(text: &str, choices: &[Text]) -> Flaw {
    let choices = || choices.iter().map(Text::as_str).filter(|choice| !choice.is_empty());
    let mut shown: Vec<String> = choices().take(CHOICES_SHOWN).map(|choice| format!("`{choice}`")).collect();
    shown.extend(choices().nth(CHOICES_SHOWN).map(|_| "...".to_owned()));
    Flaw {
        problem: format!("must be {}{}", if shown.len() > 1 { "one of " } else { "" }, shown.join(", ")),
        help: nearest(text, choices()).map(|near| format!("did you mean `{near}`?")),
    }
}

/// Whether the real value comes later: from Flux's `${var}`, from decrypting with SOPS, or for a mask from a Secret.
pub(crate) fn is_deferred(text: &str) -> bool {
    text.split_once("${").is_some_and(|(_, rest)| rest.contains('}'))
        || text.starts_with("ENC[")
        || ["**SOPS**", "**SECRET**"].iter().any(|mask| text.contains(mask))
}

/// As Go reads it: line breaks and spare bits are ignored, but the padding must be there.
fn is_base64(text: &str) -> bool {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text.replace(['\r', '\n'], "")).is_ok()
}

/// A signed decimal, whose digits may all be left out, and then a suffix or an exponent.
fn is_quantity(text: &str) -> bool {
    const SUFFIXES: [&str; 16] =
        ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    fn after_digits(text: &str) -> &str {
        text.trim_start_matches(|c: char| c.is_ascii_digit())
    }
    let text = text.trim();
    let rest = after_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
    let suffix = rest.strip_prefix('.').map_or(rest, after_digits);
    let is_exponent = suffix.strip_prefix(['e', 'E']).is_some_and(|power| power.parse::<i64>().is_ok());
    !text.is_empty() && (SUFFIXES.contains(&suffix) || is_exponent)
}
