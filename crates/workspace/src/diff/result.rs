//! What a comparison has found.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashSet;
use krustomize_core::Diagnostic;
use krustomize_diff::{Comparison, Report, Settings};
use krustomize_flux::MaskNumbers;

use crate::diagnostics::distinct;
use crate::find::Found;
use crate::renderer::{Masking, Renderer};
use crate::rendering::Rendering;

/// The differences of some targets, and what could not be compared.
pub struct Diff {
    pub(super) settings: Settings,
    pub(super) old_side: OldSide,
    pub(super) comparisons: Vec<Comparison>,
    failures: Vec<Failure>,
    /// The targets that the change reaches and that cannot be rendered here, each with the reason.
    pub(super) not_rendered: Vec<(String, Diagnostic)>,
    /// The targets that have no objects on either side, and that the change does not reach.
    pub(super) passed_over: Vec<(String, Diagnostic)>,
    warnings: Vec<Diagnostic>,
    pub(super) found: Found,
    pub(super) uncompared: BTreeSet<String>,
    pub(super) unread: Vec<String>,
    /// Freed with the rest, which a program that is about to end can skip.
    pub(super) renderers: Vec<Renderer>,
}

/// Where the old files come from.
pub(super) enum OldSide {
    Directory(PathBuf),
    Commit(String),
}

struct Failure {
    name: String,
    error: Diagnostic,
}

/// How both sides must be rendered. They have to share the result, since it numbers their masks.
pub(super) fn masking(settings: Settings) -> Masking {
    // A mask would hide that an encrypted value has changed.
    Masking {
        keep_encrypted: true,
        mask_variables: !settings.show_secrets,
        numbers: Some(MaskNumbers::default()),
    }
}

impl Diff {
    /// The warnings, each given once. Those that a commit or an old cluster already had are left out.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        distinct(&self.warnings)
    }

    /// The files that targets read and that git does not track, such as an ignored `.env`. They have no old
    /// version, so both sides were given the same one.
    pub fn uncompared(&self) -> impl ExactSizeIterator<Item = &str> {
        self.uncompared.iter().map(String::as_str)
    }

    /// Every error of every target that could not be compared, each given once.
    pub fn errors(&self) -> Vec<Diagnostic> {
        distinct(self.failures.iter().map(|failure| &failure.error))
    }

    /// The roots that were found, whether the change reaches them or not.
    pub fn found(&self) -> &Found {
        &self.found
    }

    /// The targets that cannot be rendered on either side, each with the reason. The change does not reach them.
    pub fn passed_over(&self) -> &[(String, Diagnostic)] {
        &self.passed_over
    }

    /// Takes out the comparisons. `advise` gives an error the help that names its [`Diagnostic::setting`].
    pub fn take_report(&mut self, advise: impl Fn(Diagnostic) -> Diagnostic) -> Report {
        let failed = self.failures.iter().map(|Failure { name, error }| {
            let errors = advise(error.clone()).all();
            Comparison::failed(name, errors.iter().map(one_line))
        });
        let not_rendered = (self.not_rendered.iter())
            .map(|(name, reason)| Comparison::not_rendered(name, one_line(&advise(reason.clone()))));
        let report: Report =
            failed.chain(not_rendered).chain(std::mem::take(&mut self.comparisons)).collect();
        report.with_unread(std::mem::take(&mut self.unread))
    }

    pub(super) fn new(settings: Settings, old_side: OldSide) -> Self {
        Self {
            settings,
            old_side,
            comparisons: Vec::new(),
            failures: Vec::new(),
            not_rendered: Vec::new(),
            passed_over: Vec::new(),
            warnings: Vec::new(),
            found: Found::default(),
            unread: Vec::new(),
            uncompared: BTreeSet::new(),
            renderers: Vec::new(),
        }
    }

    pub(super) fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Diagnostic>) {
        self.warnings.extend(warnings);
    }

    /// Adds the warnings that `new` has and `old` lacks. The others would bury those that the change brings.
    pub(super) fn add_new_warnings<'r>(
        &mut self,
        old: impl IntoIterator<Item = &'r Rendering>,
        new: impl IntoIterator<Item = &'r Rendering>,
    ) {
        // Lines shift, so a warning is known by its file.
        let key =
            |warning: &Diagnostic| (warning.message().to_owned(), warning.place().map(|place| place.path));
        let known: HashSet<_> =
            old.into_iter().flat_map(Rendering::diagnostics).map(|one| key(&one)).collect();
        let warnings = new.into_iter().flat_map(Rendering::diagnostics);
        self.add_warnings(warnings.filter(|warning| !known.contains(&key(warning))));
    }

    pub(super) fn add_failure(&mut self, name: &str, error: &Diagnostic) {
        self.failures.push(Failure { name: name.to_owned(), error: error.clone() });
    }

    /// For a target that fails on the old side alone. A change that mends a commit has done nothing wrong.
    pub(super) fn add_old_failure(&mut self, name: &str, error: &Diagnostic, is_removed: bool) {
        match &self.old_side {
            OldSide::Directory(directory) => {
                let note = format!("this is how the files were in {}", directory.display());
                self.add_failure(name, &error.clone().map(|one| one.with_note(&note)));
            }
            OldSide::Commit(reference) if is_removed => {
                let reason =
                    Diagnostic::unplaced(format!("it is removed, and did not build at `{reference}`"));
                self.not_rendered.push((name.to_owned(), reason));
            }
            OldSide::Commit(_) => self.comparisons.push(Comparison::mended(name)),
        }
    }
}

/// A report is often read without the full messages, so it says which setting is missing.
fn one_line(error: &Diagnostic) -> String {
    match (error.setting(), error.help()) {
        (Some(_), Some(help)) => format!("{error}; {help}"),
        _ => error.to_string(),
    }
}
