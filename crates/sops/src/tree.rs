//! A file as SOPS sees it, whatever its format: ordered, typed, and with comments among the values.

use std::ops::Range;

use krustomize_yaml::{Node, Scalar, Type};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    /// In RFC 3339.
    Time(String),
    /// SOPS does not ask that it be UTF-8.
    Text(Vec<u8>),
    Map(Vec<Item>),
    List(Vec<Item>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    /// A member of a map, or with an empty key, of a list.
    Entry(String, Value),
    /// A comment, without its marker, on a line of its own.
    Comment(Vec<u8>),
    /// A comment that ends the line of the entry after it.
    TrailingComment(Vec<u8>),
}

impl Item {
    pub(crate) fn entry(&self) -> Option<(&str, &Value)> {
        if let Self::Entry(key, value) = self { Some((key, value)) } else { None }
    }
}

impl Value {
    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// The bytes that SOPS encrypts and hashes for a scalar.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Null | Self::Map(_) | Self::List(_) => Vec::new(),
            Self::Bool(true) => "True".into(),
            Self::Bool(false) => "False".into(),
            Self::Int(number) => number.to_string().into(),
            Self::Float(f64::INFINITY) => "+Inf".into(),
            Self::Float(f64::NEG_INFINITY) => "-Inf".into(),
            Self::Float(number) => float(*number, i32::MIN..i32::MAX, 0).into(),
            Self::Time(time) => time.clone().into(),
            Self::Text(bytes) => bytes.clone(),
        }
    }

    /// A scalar as sops spells it in a format that has only strings.
    pub(crate) fn flat(&self) -> Option<Vec<u8>> {
        let text = match self {
            Self::Map(_) | Self::List(_) => return None,
            Self::Text(bytes) => return Some(bytes.clone()),
            Self::Null => "<nil>".to_owned(),
            Self::Float(number) if number.is_finite() => {
                let digits = float(*number, -4..6, 2).replace('e', "E");
                if digits.contains(['.', 'E']) { digits } else { digits + ".0" }
            }
            Self::Time(time) => match time.split_once('.') {
                Some((seconds, rest)) => {
                    [seconds, rest.trim_start_matches(|c: char| c.is_ascii_digit())].concat()
                }
                None => time.clone(),
            },
            Self::Bool(_) | Self::Int(_) | Self::Float(_) => self.shown(),
        };
        Some(text.into())
    }

    /// A scalar as text.
    pub(crate) fn shown(&self) -> String {
        match self {
            Self::Bool(truth) => truth.to_string(),
            _ => String::from_utf8_lossy(&self.bytes()).into_owned(),
        }
    }
}

/// A number in Go's spelling: the fewest digits, with an exponent if that falls outside `positional`.
pub(crate) fn float(number: f64, positional: Range<i32>, exponent_digits: usize) -> String {
    // Between two spellings that are as short and as near, Go takes the even one. So does a precision.
    let even = |shortest: String, spell: &dyn Fn(usize) -> String| {
        let fraction = shortest.split(['.', 'e']).nth(1).filter(|_| shortest.contains('.'));
        fraction
            .map(|digits| spell(digits.len()))
            .filter(|even| even.parse() == Ok(number))
            .unwrap_or(shortest)
    };
    let scientific = even(format!("{number:e}"), &|precision| format!("{number:.precision$e}"));
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse().ok()?))) {
        Some((digits, exponent)) if !positional.contains(&exponent) => {
            format!("{digits}e{exponent:+0width$}", width = exponent_digits + 1)
        }
        _ => even(number.to_string(), &|precision| format!("{number:.precision$}")),
    }
}

/// Numbers are read as sops spells them.
impl From<&Scalar> for Value {
    fn from(Scalar { text, ty, .. }: &Scalar) -> Self {
        let float = || text.replace(".inf", "inf").replace(".nan", "nan").parse().map(Self::Float);
        match ty {
            Type::Null => Self::Null,
            Type::Bool => Self::Bool(text.eq_ignore_ascii_case("true")),
            Type::Int | Type::Float => {
                text.parse().map(Self::Int).or_else(|_| float()).unwrap_or_else(|_| Self::text(text))
            }
            Type::Timestamp => Self::Time(text.to_string()),
            _ => Self::text(text),
        }
    }
}

impl From<&Node> for Value {
    fn from(node: &Node) -> Self {
        let entry = |key: &str, value: &Node| Item::Entry(key.to_owned(), value.into());
        match &node.value {
            krustomize_yaml::Value::Scalar(scalar) => scalar.into(),
            krustomize_yaml::Value::Map(map) => {
                Self::Map(map.iter().map(|one| entry(&one.key, &one.value)).collect())
            }
            krustomize_yaml::Value::List(list) => {
                Self::List(list.iter().map(|item| entry("", item)).collect())
            }
        }
    }
}
