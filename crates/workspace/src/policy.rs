//! Which diagnostics are shown, and which of them fail a run.

use krustomize_core::{Class, Code, Diagnostic, Severity};

use crate::allow::allowance_for;

/// How much to show besides errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    /// Nothing.
    Quiet,
    /// Warnings.
    #[default]
    Normal,
    /// Warnings, and a note for each repair.
    Verbose,
}

/// What becomes of warnings and notes. The errors of a failed build are always shown.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// Warnings are errors.
    pub strict: bool,
    /// For [`apply`](Self::apply): whatever kustomize would do differently is an error.
    pub portable: bool,
    /// The codes that are never shown. A comment `# krustomize: allow CODE` does the same for one place.
    pub allowed: Vec<Code>,
    /// How much else is shown.
    pub verbosity: Verbosity,
}

impl Policy {
    /// What becomes of one diagnostic: it stays as it is, turns into an error, or is dropped.
    pub fn apply(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        if self.allows(&diagnostic) {
            return None;
        }
        if self.portable
            && let Some(code) = diagnostic.code()
            && matches!(code.class(), Class::Repair | Class::Correction)
        {
            let note = format!("not portable to kustomize: {}", code.symptom());
            return Some(diagnostic.into_error().with_note(note));
        }
        match diagnostic.severity() {
            Severity::Warning if self.strict => Some(diagnostic.into_error()),
            Severity::Warning if self.verbosity == Verbosity::Quiet => None,
            Severity::Note if self.verbosity != Verbosity::Verbose => None,
            _ => Some(diagnostic),
        }
    }

    /// Whether a build that has these diagnostics counts as failed.
    pub fn fails(&self, diagnostics: &[Diagnostic]) -> bool {
        self.strict && diagnostics.iter().any(|one| one.severity() == Severity::Warning && !self.allows(one))
    }

    /// Those of a build's diagnostics to show, warnings first. If the build [`fails`](Self::fails), they are its
    /// warnings as errors.
    pub fn select(&self, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
        let (warnings, notes): (Vec<_>, Vec<_>) = diagnostics
            .iter()
            .flat_map(Diagnostic::all)
            .filter(|one| !self.allows(one))
            .partition(|one| one.severity() == Severity::Warning);
        if self.fails(diagnostics) {
            return warnings.into_iter().map(Diagnostic::into_error).collect();
        }
        match self.verbosity {
            Verbosity::Quiet => Vec::new(),
            Verbosity::Normal => warnings,
            Verbosity::Verbose => [warnings, notes].concat(),
        }
    }

    fn allows(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.code().is_some_and(|code| self.allowed.contains(&code))
            || allowance_for(diagnostic).is_some()
    }
}
