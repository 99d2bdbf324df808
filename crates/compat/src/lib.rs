//! Every way in which krustomize departs from kustomize v5.8.1, as data.
//!
//! A [`Code`] names one row of the table, and its [`Class`] says what happens when a build meets
//! it. Warnings, `--lossless` and the manual's page of differences all come from this table.

mod table;

use std::fmt;
use std::str::FromStr;

pub use table::Code;

/// The kustomize release whose output krustomize reproduces.
pub const KUSTOMIZE_VERSION: &str = "v5.8.1";

/// What krustomize does about a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// kustomize fails or prints nonsense, so the right result is always given.
    Repair,
    /// Clusters run kustomize's result, so it is kept, with a warning, unless asked otherwise.
    Quirk,
    /// Both tools agree, but the author probably meant something else.
    Mistake,
    /// Both tools build it, but the API server refuses it. Only `check` looks for these.
    Invalid,
}

/// A name that is not in the table.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not the code of a difference")]
pub struct UnknownCode(String);

/// A name that is not a quirk's.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{}` is not a quirk; choose from {}",
    .0,
    Codes::of(Class::Quirk).iter().map(Code::name).collect::<Vec<_>>().join(", ")
)]
pub struct UnknownQuirk(String);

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
pub struct Codes(u64);

impl Codes {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// Every code of one class.
    pub fn of(class: Class) -> Self {
        Code::all().filter(|code| code.class() == class).collect()
    }

    /// Reads a choice of quirks to mend: `all`, `none`, a word for yes or no, or names with commas between.
    pub fn parse_quirks(text: &str) -> Result<Self, UnknownQuirk> {
        let quirks = Self::of(Class::Quirk);
        let quirk = |name: &str| {
            name.trim()
                .parse()
                .ok()
                .filter(|&code| quirks.contains(code))
                .ok_or_else(|| UnknownQuirk(name.into()))
        };
        match text {
            "all" | "1" | "true" | "on" | "yes" | "enabled" => Ok(quirks),
            "" | "none" | "0" | "false" | "off" | "no" | "disabled" => Ok(Self::NONE),
            list => list.split(',').map(quirk).collect(),
        }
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
