//! Scalars: their text, type and quoting.

use std::num::NonZeroU16;

use crate::number::{self, Number};
use crate::timestamp::Timestamp;
use crate::{Marks, Text};

/// What a scalar means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are YAML's own types")]
pub enum Type {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Str,
}

impl Type {
    /// The type that `text` has when it is written unquoted in a resource.
    #[inline]
    pub fn of(text: &str) -> Self {
        match text.as_bytes().first() {
            None => Self::Null,
            Some(b'0'..=b'9' | b'+' | b'-' | b'.') => Self::of_numeric(text),
            Some(b'~' | b'n' | b'N' | b't' | b'T' | b'f' | b'F') if text.len() <= 5 => match text {
                "~" | "null" | "Null" | "NULL" => Self::Null,
                "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Bool,
                _ => Self::Str,
            },
            Some(_) => Self::Str,
        }
    }

    fn of_numeric(text: &str) -> Self {
        if number::is_simple_int(text) {
            return Self::Int;
        }
        // A quantity, such as `100m` or `128Mi`.
        if text.ends_with(['m', 'i', 's']) {
            return Self::Str;
        }
        match number::parse(text) {
            Some(Number::Int(_)) => Self::Int,
            Some(Number::Float(_)) => Self::Float,
            None if Timestamp::parse(text).is_some() => Self::Timestamp,
            None => Self::Str,
        }
    }

    /// Whether this is a number or a boolean.
    pub fn is_number_or_bool(self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Float)
    }

    /// Whether this is printed as a string, as a date is.
    pub fn is_string(self) -> bool {
        matches!(self, Self::Str | Self::Timestamp)
    }

    /// The type in words, for messages.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Int | Self::Float => "a number",
            Self::Timestamp | Self::Str => "a string",
        }
    }
}

/// The `parts` as one text. This is quicker than formatting them.
pub fn concat(parts: &[&str]) -> Text {
    parts.concat().into()
}

/// Whether `text` starts with a letter, and is no boolean or null in any case or version of YAML. Nearly every key
/// and value is such a word, and so a string to every reader.
#[inline(always)]
pub(crate) fn is_word(text: &Text) -> bool {
    /// By their length. The spaces are what lower case makes of the padding.
    const KEYWORDS: [[[u8; 8]; 2]; 6] = [
        [*b"        ", *b"        "],
        [*b"y       ", *b"n       "],
        [*b"on      ", *b"no      "],
        [*b"yes     ", *b"off     "],
        [*b"true    ", *b"null    "],
        [*b"false   ", *b"false   "],
    ];
    let Some(bytes) = text.padded() else { return text.as_bytes()[0].is_ascii_alphabetic() };
    let lower = u128::from_le_bytes(bytes) as u64 | u64::from_le_bytes([0x20; 8]);
    let [one, other] = KEYWORDS[text.len().min(KEYWORDS.len() - 1)].map(u64::from_le_bytes);
    bytes[0].is_ascii_alphabetic() & (lower != one) & (lower != other)
}

/// The booleans that YAML 1.1 has beyond `true` and `false`.
pub fn old_bool(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Whether a YAML 1.1 reader would take unquoted `text` for something other than a string.
#[inline]
pub(crate) fn is_ambiguous(text: &str) -> bool {
    Type::of(text) != Type::Str || (text.len() <= 3 && old_bool(text).is_some())
}

/// How a scalar was written. kustomize keeps this when it overwrites the value, which can change
/// the new value's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "these are YAML's own styles")]
pub enum Style {
    Plain,
    Single,
    Double,
    Literal,
    Folded,
}

/// Marks the labels or annotations of one object that one step has added together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(NonZeroU16);

impl Link {
    const OURS_ALONE: u16 = 1 << 15;

    /// The link with this number, unless it is too large. kustomize holds those places as one shared value,
    /// apart from the ones that it does not write, for which `in_kustomize` is false.
    pub fn new(number: usize, in_kustomize: bool) -> Option<Self> {
        let number =
            u16::try_from(number.checked_add(1)?).ok().filter(|&number| number < Self::OURS_ALONE)?;
        NonZeroU16::new(number | if in_kustomize { 0 } else { Self::OURS_ALONE }).map(Self)
    }

    /// What the places of one label have in common.
    pub fn number(self) -> u16 {
        self.0.get() & !Self::OURS_ALONE
    }

    /// The same link, for a place that kustomize does not write.
    pub fn ours_alone(self) -> Self {
        Self(self.0 | Self::OURS_ALONE)
    }

    /// Whether kustomize changes this place along with the others.
    pub fn is_in_kustomize(self) -> bool {
        self.0.get() & Self::OURS_ALONE == 0
    }
}

/// A leaf of the tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scalar {
    /// The text, as the source spells it: `0x1F`, `~`, or nothing for a bare `key:`.
    pub text: Text,
    /// What the text means.
    pub ty: Type,
    /// How it was quoted.
    pub style: Style,
    /// Which other scalars were added with this one.
    pub link: Option<Link>,
    /// What else it carries.
    pub marks: Marks,
}

impl Scalar {
    /// An unquoted scalar of a given type.
    #[inline]
    pub fn new(text: impl Into<Text>, ty: Type) -> Self {
        Self { text: text.into(), ty, style: Style::Plain, link: None, marks: Marks::default() }
    }

    /// A scalar that takes its type from its text.
    pub fn plain(text: impl Into<Text>) -> Self {
        let text = text.into();
        let ty = Type::of(&text);
        Self::new(text, ty)
    }

    /// A scalar that takes its type from its text, and in kustomize from its next text too.
    pub fn untyped(text: impl Into<Text>) -> Self {
        let mut scalar = Self::plain(text);
        scalar.marks.set_untyped(true);
        scalar
    }

    /// A string, quoted if it could be taken for something else.
    pub fn string(text: impl Into<Text>) -> Self {
        let mut scalar = Self::new(text, Type::Str);
        if scalar.needs_quotes() {
            scalar.style = Style::Double;
        }
        scalar
    }

    /// Whether this is an unquoted string that YAML 1.1 would read as another type.
    #[inline]
    pub fn needs_quotes(&self) -> bool {
        self.ty == Type::Str
            && !self.is_quoted()
            && !is_word(&self.text)
            && !self.text.is_empty()
            && is_ambiguous(&self.text)
            && Type::of(&self.text) != Type::Timestamp
    }

    /// Whether the style alone makes this a string.
    #[inline]
    pub fn is_quoted(&self) -> bool {
        self.style != Style::Plain
    }

    /// Whether this is a number that the output spells in another way, as it does `1.10` and `0123`.
    pub fn is_respelt_number(&self) -> bool {
        matches!(self.ty, Type::Int | Type::Float)
            && !number::is_simple_int(&self.text)
            && number::canonical(&self.text).is_none_or(|spelt| spelt != self.text)
    }

    /// Whether the two have one meaning, however they are spelt.
    pub fn same_value(&self, other: &Self) -> bool {
        use Type::{Bool, Float, Int, Null, Str, Timestamp};
        match (self.ty, other.ty) {
            (Null, Null) => true,
            (Bool, Bool) => self.text.eq_ignore_ascii_case(&other.text),
            (Int | Float, Int | Float) => {
                self.text == other.text || number::canonical(&self.text) == number::canonical(&other.text)
            }
            (Str | Timestamp, Str | Timestamp) => self.text == other.text,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_is_ambiguous() {
        for keyword in ["y", "n", "on", "no", "yes", "off", "true", "null", "false", "", "~", "1", ".inf"] {
            for text in [keyword.to_owned(), keyword.to_uppercase()] {
                assert!(!is_word(&text.into()), "{keyword}");
            }
        }
        for word in ["a", "name", "type", "falsey", "nulls", "Deployment", "longer than fifteen bytes"] {
            assert!(is_word(&word.into()) && !is_ambiguous(word), "{word}");
        }
    }
}
