//! Compares two renderings of a root, a target at a time.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashSet;
use krustomize_build::Object;
use krustomize_core::{Diagnostic, Result};
use krustomize_diff::{Comparison, Report, Settings};
use krustomize_flux::MaskNumbers;
use krustomize_yaml::Node;

use crate::diagnostics::distinct;
use crate::renderer::{Masking, Renderer};
use crate::rendering::{Rendering, Target, TargetState};
use crate::root::Root;

/// The differences of some targets, and the errors of those that could not be compared.
pub struct Diff {
    settings: Settings,
    old_side: OldSide,
    comparisons: Vec<Comparison>,
    failures: Vec<Failure>,
    warnings: Vec<Diagnostic>,
    pub(super) uncompared: BTreeSet<String>,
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
    /// What a report puts before each error.
    prefix: String,
    error: Diagnostic,
}

/// What one side has under a target's name.
enum Side<'r> {
    Objects(Vec<Node>),
    Absent,
    Failed(&'r Diagnostic),
    Unknown,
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

    /// Takes out the comparisons. `advise` gives an error the help that names its [`Diagnostic::setting`].
    pub fn take_report(&mut self, advise: impl Fn(Diagnostic) -> Diagnostic) -> Report {
        let failed = self.failures.iter().map(|Failure { name, prefix, error }| {
            let errors = advise(error.clone()).all();
            Comparison::failed(name, errors.iter().map(|error| format!("{prefix}{}", one_line(error))))
        });
        failed.chain(std::mem::take(&mut self.comparisons)).collect()
    }

    pub(super) fn new(settings: Settings, old_side: OldSide) -> Self {
        Self {
            settings,
            old_side,
            comparisons: Vec::new(),
            failures: Vec::new(),
            warnings: Vec::new(),
            uncompared: BTreeSet::new(),
            renderers: Vec::new(),
        }
    }

    /// Compares the two sides of `root`. A side is `None` if the root does not exist there.
    pub(super) fn compare_root(
        &mut self,
        root: &Root,
        old: Option<&Result<Rendering>>,
        new: Option<&Result<Rendering>>,
    ) {
        match (old.map(Result::as_ref).transpose(), new.map(Result::as_ref).transpose()) {
            (Ok(old), Ok(new)) => self.compare_targets(root, old, new),
            (_, Err(error)) => self.add_failure(root.name(), error),
            (Err(error), _) => self.add_old_failure(root, root.name(), error),
        }
    }

    pub(super) fn compare_targets(&mut self, root: &Root, old: Option<&Rendering>, new: Option<&Rendering>) {
        let [before, after] = [old, new].map(|side| side.map(Rendering::targets).unwrap_or_default());
        let gone = before.iter().filter(|old| after.iter().all(|new| new.name != old.name));
        for target in after.iter().chain(gone) {
            let name = target.full_name();
            let mut sides = match (Side::of(&before, &target.name), Side::of(&after, &target.name)) {
                (_, Side::Failed(error)) => {
                    self.add_failure(&name, error);
                    continue;
                }
                (Side::Failed(error), _) => {
                    self.add_old_failure(root, &name, error);
                    continue;
                }
                (Side::Unknown, _) | (_, Side::Unknown) => continue,
                (old, new) => [old.into_objects(), new.into_objects()],
            };
            if root.is_cluster() {
                MaskNumbers::renumber(sides.iter_mut().flatten().flatten());
            }
            let [old, new] = &sides;
            self.comparisons.push(Comparison::new(name, old.as_deref(), new.as_deref(), self.settings));
        }
        for error in new.map(Rendering::dependency_errors).unwrap_or_default() {
            self.add_failure(root.name(), error);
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

    fn add_failure(&mut self, name: &str, error: &Diagnostic) {
        self.failures.push(Failure { name: name.to_owned(), prefix: String::new(), error: error.clone() });
    }

    fn add_old_failure(&mut self, root: &Root, name: &str, error: &Diagnostic) {
        let when = match &self.old_side {
            OldSide::Directory(directory) => format!("in {}", directory.display()),
            OldSide::Commit(reference) => format!("at `{reference}`"),
        };
        let prefix = match &self.old_side {
            OldSide::Commit(reference) if !root.is_cluster() => format!("at {reference}: "),
            _ => String::new(),
        };
        let error = error.clone().map(|one| one.with_note(format!("this is how the files were {when}")));
        self.failures.push(Failure { name: name.to_owned(), prefix, error });
    }
}

impl<'r> Side<'r> {
    fn of(targets: &[Target<'r>], name: &str) -> Self {
        match targets.iter().find(|target| target.name == name).map(|target| target.state) {
            Some(TargetState::Rendered { objects, .. }) => {
                Self::Objects(objects.iter().map(Object::node).cloned().collect())
            }
            Some(TargetState::Failed(error)) => Self::Failed(error),
            Some(TargetState::Skipped) => Self::Unknown,
            // One that has failed may be what would have made this one.
            None if targets.iter().any(|target| target.error().is_some()) => Self::Unknown,
            None => Self::Absent,
        }
    }

    fn into_objects(self) -> Option<Vec<Node>> {
        if let Self::Objects(objects) = self { Some(objects) } else { None }
    }
}

/// A report is often read without the full messages, so it says which setting is missing.
fn one_line(error: &Diagnostic) -> String {
    match (error.setting(), error.help()) {
        (Some(_), Some(help)) => format!("{error}; {help}"),
        _ => error.to_string(),
    }
}
