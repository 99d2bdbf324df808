//! Reads the codes of `--allow` and `KRUSTOMIZE_ALLOW`.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};

/// Lets the items of a list have spaces around them, or be empty, as they often are in a variable.
#[derive(Clone)]
pub(crate) struct Padded<P>(pub(crate) P);

impl<P: TypedValueParser> TypedValueParser for Padded<P> {
    type Value = Option<P::Value>;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        item: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        match item.to_string_lossy().trim() {
            "" => Ok(None),
            item => self.0.parse_ref(command, arg, item.as_ref()).map(Some),
        }
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}
