//! Boolean flags in kustomize's form.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};

/// Lets a flag be written as kustomize's can: `--flag`, `--flag=true` or `--flag=false`.
pub(crate) trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        self.action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("BOOL")
            .value_parser(BoolishValueParser::new())
            .default_value("false")
            .default_missing_value("true")
            .hide_default_value(true)
            .hide_possible_values(true)
    }
}
