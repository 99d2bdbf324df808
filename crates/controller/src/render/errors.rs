//! The errors and warnings of a build, as a status and events have them: one line for each.

use krustomize_core::Diagnostic;
use krustomize_sops::{Cause, Error};

use super::spec_places::SpecPlaces;
use crate::failure::{Failure, Reason, Retry};

pub(crate) enum BuildError {
    /// It may pass with more memory.
    TooLarge(Failure),
    Failed(Failure),
}

impl From<Failure> for BuildError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl BuildError {
    /// The message has every error. The first gives the reason, and says when to try again.
    pub(super) fn new(error: &Error, places: &SpecPlaces) -> Self {
        let errors = match error {
            Error::Several(errors) => errors.as_slice(),
            only => std::slice::from_ref(only),
        };
        let lines: Vec<String> = errors.iter().map(|error| message(error, places)).collect();
        let (reason, retry) = match errors.first() {
            Some(Error::Decryption { cause: Cause::Unsupported { field, .. }, .. }) => {
                (Reason::Unsupported(field.clone()), Retry::AtInterval)
            }
            Some(Error::Decryption { cause: Cause::Unavailable(_), .. }) => {
                (Reason::BuildFailed, Retry::Soon)
            }
            _ => (Reason::BuildFailed, Retry::AtInterval),
        };
        let failure = reason.with_message(lines.join("\n")).retrying(retry);
        let is_over_budget = |error: &Error| matches!(error, Error::Build(error) if error.is_over_budget());
        if errors.iter().any(is_over_budget) { Self::TooLarge(failure) } else { Self::Failed(failure) }
    }
}

fn message(error: &Error, places: &SpecPlaces) -> String {
    match error {
        Error::Build(diagnostic) => describe(diagnostic, places),
        Error::Decryption { cause: Cause::NoKey(_), .. } => {
            format!(
                "{error}; the keys are the Secret's entries named `*.agekey`, `*.asc` and `sops.vault-token`"
            )
        }
        _ => error.to_string(),
    }
}

/// The place, the cause and the advice of each error. An excerpt could show a secret, and would not fit on a line.
pub(super) fn describe(diagnostic: &Diagnostic, places: &SpecPlaces) -> String {
    let line = |one: &Diagnostic| {
        let place = places.name(one).map(|place| format!("{place}: ")).unwrap_or_default();
        let code = one.code().map(|code| format!(" [{code}]")).unwrap_or_default();
        let help = one.help().map(|help| format!("; {help}")).unwrap_or_default();
        format!("{place}{}{code}{help}", one.message())
    };
    diagnostic.all().iter().map(line).collect::<Vec<_>>().join("\n")
}
