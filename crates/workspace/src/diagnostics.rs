//! Gathers the diagnostics of many targets.

use foldhash::HashSet;
use krustomize_core::Diagnostic;

/// Every error of each failure on its own, and none of them twice.
///
/// Overlays share their bases, and so their bases' warnings and errors.
pub(crate) fn distinct<'d>(diagnostics: impl IntoIterator<Item = &'d Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::default();
    diagnostics.into_iter().flat_map(Diagnostic::all).filter(|one| seen.insert(one.to_string())).collect()
}
