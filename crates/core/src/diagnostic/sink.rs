//! Collects diagnostics, and makes them fit to be shown.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_yaml::{Sources, Span};

use super::{Diagnostic, Severity};
use crate::Result;

/// Collects the diagnostics of one piece of work, in order.
///
/// Threads cannot share it. Work that runs in parallel takes a sink for each task and joins them in the declared
/// order, so messages come out the same on any number of threads.
#[derive(Debug, Default)]
pub struct Sink(RefCell<Vec<Diagnostic>>);

impl Sink {
    /// Adds a diagnostic.
    pub fn push(&self, diagnostic: Diagnostic) {
        self.0.borrow_mut().push(diagnostic);
    }

    /// Adds diagnostics, in order.
    pub fn extend(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }

    /// Adds the diagnostics of what the entry at `span` brought.
    pub fn adopt(&self, diagnostics: &[Diagnostic], span: Span) {
        if diagnostics.is_empty() {
            return;
        }
        // A base that is included many times would otherwise multiply its diagnostics at each level.
        self.extend(distinct(diagnostics).map(|diagnostic| diagnostic.clone().through(span)));
    }

    /// The value of `result`. An error is collected instead, so that the caller can go on.
    pub fn recover<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// How many diagnostics it holds.
    pub fn count(&self) -> usize {
        self.0.borrow().len()
    }

    /// Those that `test` accepts.
    pub fn find(&self, test: impl Fn(&Diagnostic) -> bool) -> Vec<Diagnostic> {
        self.0.borrow().iter().filter(|diagnostic| test(diagnostic)).cloned().collect()
    }

    /// Drops those that `keep` refuses.
    pub fn retain(&self, keep: impl Fn(&Diagnostic) -> bool) {
        self.0.borrow_mut().retain(keep);
    }

    /// Takes out everything that it holds, for another sink to adopt.
    pub fn take(&self) -> Vec<Diagnostic> {
        self.0.take()
    }

    /// Takes out the errors, if there are any, as one that holds them all.
    pub fn take_errors(&self) -> Result<()> {
        let mut all = self.0.borrow_mut();
        let errors = all.extract_if(.., |diagnostic| diagnostic.severity() == Severity::Error);
        Diagnostic::join(errors).map_or(Ok(()), Err)
    }

    /// Each diagnostic once, placed and masked, so that it can be shown.
    pub fn finish(self, sources: &Arc<Sources>) -> Vec<Diagnostic> {
        distinct(&self.take()).map(|diagnostic| diagnostic.clone().placed(sources)).collect()
    }
}

fn distinct(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    let mut seen = HashSet::default();
    diagnostics.iter().filter(move |diagnostic| seen.insert((diagnostic.span(), diagnostic.message())))
}
