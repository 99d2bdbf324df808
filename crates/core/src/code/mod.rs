//! Every way in which krustomize departs from kustomize v5.8.1, as data.
//!
//! A [`Code`] names one row of the table, and its [`Class`] says what happens when a build meets
//! it. Warnings, `check --portable` and the manual's page of differences all come from this table.

mod table;

use std::fmt;
use std::str::FromStr;

use krustomize_yaml::Span;

pub use table::Code;

/// The kustomize release whose output krustomize reproduces.
pub const KUSTOMIZE_VERSION: &str = "v5.8.1";

/// What krustomize does about a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// kustomize fails, or prints something that nobody can rely on. The right result is given in silence.
    Repair,
    /// kustomize loses or corrupts what was written. The right result is given, with a warning.
    Correction,
    /// Both tools agree, but the author probably meant something else.
    Mistake,
    /// Both tools build it, but the API server refuses it. Only `check` looks for these.
    Invalid,
}

impl Class {
    /// The name that JSON messages use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Repair => "repair",
            Self::Correction => "correction",
            Self::Mistake => "mistake",
            Self::Invalid => "invalid",
        }
    }
}

/// Why kustomize has something else.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    /// The correction.
    pub code: Code,
    /// The text that kustomize gets wrong.
    pub span: Span,
    /// What kustomize does there, as a sentence.
    pub reason: &'static str,
    /// How to write it so that both agree, if the code's own advice does not fit.
    pub advice: Option<&'static str>,
}

impl Cause {
    /// A cause with its code's own advice.
    pub fn new(code: Code, span: Span, reason: &'static str) -> Self {
        Self { code, span, reason, advice: None }
    }

    /// The same cause with other advice.
    #[must_use]
    pub fn advice(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }
}

/// A name that is not in the table.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not the code of a difference")]
pub struct UnknownCode(String);

impl FromStr for Code {
    type Err = UnknownCode;

    fn from_str(name: &str) -> Result<Self, UnknownCode> {
        Self::all().find(|code| code.name() == name).ok_or_else(|| UnknownCode(name.to_owned()))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of [`Code`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Codes(u128);

impl Codes {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// Every code of one class.
    pub fn of(class: Class) -> Self {
        Code::all().filter(|code| code.class() == class).collect()
    }

    /// This set and `code`.
    #[must_use]
    pub fn with(self, code: Code) -> Self {
        Self(self.0 | 1 << code as u32)
    }

    /// Whether `code` is in the set.
    pub fn contains(self, code: Code) -> bool {
        self.with(code) == self
    }

    /// The codes, in the table's order.
    pub fn iter(self) -> impl Iterator<Item = Code> {
        Code::all().filter(move |&code| self.contains(code))
    }
}

impl FromIterator<Code> for Codes {
    fn from_iter<I: IntoIterator<Item = Code>>(codes: I) -> Self {
        codes.into_iter().fold(Self::NONE, Self::with)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_found_by_its_name() {
        for code in Code::all() {
            assert_eq!(code.name().parse::<Code>().unwrap(), code);
        }
        assert!("nonsense".parse::<Code>().is_err());
    }

    #[test]
    fn a_set_holds_only_what_was_put_in() {
        for code in Code::all() {
            assert_eq!(Codes::NONE.with(code).iter().collect::<Vec<_>>(), [code]);
        }
    }
}
