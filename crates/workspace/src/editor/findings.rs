//! What `build` and `check` find, by the file and line that have caused it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use krustomize_core::Diagnostic;

use super::file::locate;
use super::position::{Location, Position};
use super::session::Session;
use super::stand_in::cause;

/// All the findings of a session.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// By the real path of the file.
    pub by_file: BTreeMap<PathBuf, Vec<Finding>>,
    /// Those that no file has a place for.
    pub unplaced: Vec<Diagnostic>,
}

/// One diagnostic, however many targets have given it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Where it is.
    pub range: Range<Position>,
    /// What it says.
    pub diagnostic: Diagnostic,
    /// The full names of the targets that have it.
    pub targets: Vec<String>,
    /// It is no fault, but the reason why those targets have not been looked at.
    pub is_unchecked: bool,
    /// Its other places, each with what it is.
    pub related: Vec<(Location, String)>,
}

impl Session {
    /// The findings as of the last [`refresh`](Self::refresh).
    pub fn findings(&self) -> Findings {
        let (report, renderer) = (self.report(), self.workspace().renderer());
        let mut findings = Findings::default();
        let faults = report.findings().into_iter().map(|one| (&one.diagnostic, &one.builds[..], false));
        let unchecked =
            report.unchecked().iter().map(|(name, reason)| (reason, std::slice::from_ref(name), true));
        for (diagnostic, targets, is_unchecked) in faults.chain(unchecked) {
            let Some(Location { path, range }) = cause(renderer, diagnostic) else {
                findings.unplaced.push(diagnostic.clone());
                continue;
            };
            let of_file = findings.by_file.entry(path).or_default();
            let is_same = |known: &&mut Finding| known.is_unchecked && known.range == range;
            if is_unchecked && let Some(known) = of_file.iter_mut().find(is_same) {
                known.targets.extend_from_slice(targets);
                continue;
            }
            let entries =
                diagnostic.chain_locations().map(|entry| (entry, "it is reached through this entry"));
            let related = diagnostic.related_locations().chain(entries);
            let related = related.filter_map(|(at, label)| Some((locate(renderer, &at)?, label.to_owned())));
            let (diagnostic, targets, related) = (diagnostic.clone(), targets.to_vec(), related.collect());
            of_file.push(Finding { range, diagnostic, targets, is_unchecked, related });
        }
        // A target that is rendered with stand-ins too gives its findings twice.
        for finding in findings.by_file.values_mut().flatten() {
            finding.targets.sort();
            finding.targets.dedup();
        }
        findings
    }
}
