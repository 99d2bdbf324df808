//! Compares two renderings of Kubernetes objects, whatever made them. No I/O.
//!
//! A [`Comparison`] is of one kustomization's objects, before and after. Objects pair by identity and
//! list items by key. A [`Report`] gathers comparisons and prints them in a [`Format`].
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
mod fields;
mod identity;
mod mask;
mod objects;
mod render;

use krustomize_yaml::Node;

use crate::objects::ObjectDiff;

/// How to compare.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Keep the values of Secrets. Otherwise they are masked before anything is recorded.
    pub show_secrets: bool,
    /// Pair objects that differ in namespace, as those of two environments do.
    pub across_namespaces: bool,
}

/// What became of a kustomization, an object or a field. What is removed sorts first, as it matters most.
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

/// The differences between two renderings of one kustomization.
#[derive(Debug)]
pub struct Comparison {
    name: String,
    status: Status,
    objects: Vec<ObjectDiff>,
    errors: Vec<String>,
}

impl Comparison {
    /// Compares finished objects. A side is `None` if the kustomization does not exist there.
    pub fn new(
        name: impl Into<String>,
        old: Option<&[Node]>,
        new: Option<&[Node]>,
        settings: Settings,
    ) -> Self {
        let objects = objects::compare(old.unwrap_or_default(), new.unwrap_or_default(), settings);
        Self { name: name.into(), status: Status::of(old, new), objects, errors: Vec::new() }
    }

    /// A kustomization that could not be rendered, so that a report does not pass it off as unchanged.
    pub fn failed(name: impl Into<String>, errors: impl IntoIterator<Item: Into<String>>) -> Self {
        let errors = errors.into_iter().map(Into::into).collect();
        Self { name: name.into(), status: Status::Changed, objects: Vec::new(), errors }
    }

    fn has_failed(&self) -> bool {
        !self.errors.is_empty()
    }

    fn is_change(&self) -> bool {
        self.status != Status::Changed || !self.objects.is_empty()
    }

    /// The objects to speak of: not those that only follow a new hash, which its object names.
    fn listed(&self) -> impl Iterator<Item = &ObjectDiff> {
        self.objects.iter().filter(|object| !object.only_follows())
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

/// The comparisons of any number of kustomizations.
#[derive(Debug)]
pub struct Report(Vec<Comparison>);

impl FromIterator<Comparison> for Report {
    fn from_iter<I: IntoIterator<Item = Comparison>>(comparisons: I) -> Self {
        let mut notable: Vec<_> =
            comparisons.into_iter().filter(|one| one.is_change() || one.has_failed()).collect();
        notable.sort_by_key(|one| (!one.has_failed(), one.status));
        Self(notable)
    }
}

impl Report {
    /// Whether anything differs.
    pub fn has_changes(&self) -> bool {
        self.0.iter().any(Comparison::is_change)
    }

    /// Whether some kustomization could not be compared.
    pub fn has_failures(&self) -> bool {
        self.0.iter().any(Comparison::has_failed)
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
