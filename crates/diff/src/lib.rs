//! Compares two renderings of Kubernetes objects, whatever made them. No I/O.
//!
//! A [`Comparison`] is of one target's objects, before and after. Objects pair by identity and list items
//! by key. A [`Report`] gathers comparisons, works out their risks, and prints them in a [`Format`].
//!
//! ```
//! use krustomize_diff::{Comparison, Detail, Format, Report, Settings};
//! use krustomize_yaml::{Dialect, Sources, read};
//!
//! let objects = |text| read(&Sources::default().add("", text), Dialect::Resource);
//! let old = objects("{kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}")?.documents;
//! let new = objects("{kind: Deployment, metadata: {name: web}, spec: {replicas: 3}}")?.documents;
//! let report = Report::from_iter([Comparison::new("shop", Some(&old), Some(&new), Settings::default())]);
//! assert!(report.render(Format::Markdown, Detail::Full).contains("spec.replicas: 1 → 3"));
//! # Ok::<(), krustomize_yaml::Error>(())
//! ```

mod align;
mod assess;
mod comparison;
mod fields;
mod files;
mod identity;
mod kinds;
mod mask;
mod objects;
mod pattern;
mod pruning;
mod render;
mod risk;
mod shown;

use krustomize_core::Id;

pub use crate::comparison::Comparison;
use crate::comparison::Outcome;
pub use crate::pruning::Pruning;

/// How to compare.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Keep the values of Secrets. Otherwise they are masked before anything is recorded.
    pub show_secrets: bool,
    /// Pair objects that differ in namespace, as those of two environments do.
    pub across_namespaces: bool,
}

/// What became of a target, an object or a field. What is removed sorts first, as it matters most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Removed,
    Added,
    Changed,
}

impl Status {
    fn of<T>(old: Option<T>, new: Option<T>) -> Self {
        match (old, new) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// The form of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Field by field, with ANSI colours.
    Terminal,
    /// The same, for a comment on a pull request.
    Markdown,
    /// A unified diff of each object's YAML, with ANSI colours.
    Unified,
    /// One JSON document.
    Json,
}

/// How much the forms that are for people show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Long values and lists are cut short.
    Short {
        /// What the user calls the setting that shows the rest, for the note at each cut.
        setting: &'static str,
    },
    /// Nothing is cut, and every added and removed object is shown whole.
    Full,
}

impl Detail {
    fn is_full(self) -> bool {
        self == Self::Full
    }
}

/// The comparisons of any number of targets.
#[derive(Debug)]
pub struct Report {
    comparisons: Vec<Comparison>,
    unread: Vec<String>,
    /// What its prose calls a target.
    noun: &'static str,
}

impl FromIterator<Comparison> for Report {
    fn from_iter<I: IntoIterator<Item = Comparison>>(comparisons: I) -> Self {
        let mut comparisons = Vec::from_iter(comparisons);
        let is_plain =
            comparisons.iter().all(|one| one.cluster.is_none() && one.why_not_rendered().is_none());
        comparisons.retain(|one| one.is_change() || one.has_failed() || one.why_not_rendered().is_some());
        comparisons.sort_by_key(|one| (!one.has_failed(), one.status));
        assess::assess(&mut comparisons);
        Self { comparisons, unread: Vec::new(), noun: if is_plain { "kustomization" } else { "target" } }
    }
}

impl Report {
    /// Names the changed manifests that no target reads.
    pub fn with_unread(self, files: Vec<String>) -> Self {
        Self { unread: files, ..self }
    }

    /// Whether anything differs, or may differ in a target that was not rendered or a file that none reads.
    pub fn has_changes(&self) -> bool {
        self.comparisons.iter().any(Comparison::is_change)
            || self.not_rendered().next().is_some()
            || !self.unread.is_empty()
    }

    /// Whether some target failed to render.
    pub fn has_failures(&self) -> bool {
        self.comparisons.iter().any(Comparison::has_failed)
    }

    /// The name of each target that was not rendered, and why.
    fn not_rendered(&self) -> impl Iterator<Item = (&str, &str)> {
        self.comparisons.iter().filter_map(|one| Some((one.name(), one.why_not_rendered()?)))
    }

    fn mended(&self) -> impl Iterator<Item = &str> {
        self.comparisons.iter().filter(|one| one.outcome == Outcome::Mended).map(Comparison::name)
    }

    /// Each object that the change makes invalid, after its target and before the reason.
    fn invalid(&self) -> impl Iterator<Item = (&str, &Id, &str)> {
        let targets = self.comparisons.iter();
        targets.flat_map(|one| one.invalid.iter().map(|(id, reason)| (one.name(), id, reason.as_str())))
    }

    /// The report as text.
    pub fn render(&self, format: Format, detail: Detail) -> String {
        match format {
            Format::Terminal => render::terminal(self, detail),
            Format::Markdown => render::markdown(self, detail),
            Format::Unified => render::unified(self),
            Format::Json => render::json(self),
        }
    }
}
