//! What a unit is rendered from.
//!
//! Few callers ask, so rendering only notes where to look.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::{Draft, Engine};
use krustomize_deps::{Dependencies, Dependency};
use krustomize_yaml::Span;

use crate::checkout::Checkout;

/// The paths of the user's own repositories that a unit depends on.
#[derive(Clone, Default)]
pub(crate) struct Reads {
    /// The directories that its sources name.
    pub(crate) directories: Vec<PathBuf>,
    files: Vec<PathBuf>,
    watched: Vec<PathBuf>,
    drafts: Vec<(Arc<Checkout>, Draft)>,
    charts: Vec<(Arc<Checkout>, PathBuf)>,
}

impl Reads {
    pub(crate) fn file(&mut self, checkout: &Checkout, path: &Path) {
        if checkout.is_local {
            self.files.push(path.to_owned());
        }
    }

    /// Notes that a new file at or below `path` would matter.
    pub(crate) fn watch(&mut self, checkout: &Checkout, path: &Path) {
        if checkout.is_local && path.starts_with(&checkout.root) {
            self.watched.push(path.to_owned());
        }
    }

    pub(crate) fn draft(&mut self, checkout: &Arc<Checkout>, draft: &Draft) {
        if checkout.is_local {
            self.drafts.push((Arc::clone(checkout), draft.clone()));
        }
    }

    pub(crate) fn chart(&mut self, checkout: &Arc<Checkout>, directory: &Path) {
        if checkout.is_local && self.charts.iter().all(|(_, known)| known != directory) {
            self.watch(checkout, directory);
            self.charts.push((Arc::clone(checkout), directory.to_owned()));
        }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.watched.extend(other.watched);
        self.drafts.extend(other.drafts);
        self.charts.extend(other.charts);
    }

    pub(crate) fn group(&self, name: String, host: &Engine) -> Dependency {
        let mut files = self.files.clone();
        for (checkout, directory) in &self.charts {
            files.extend(checkout.walk(directory, usize::MAX, Span::NONE).unwrap_or_default());
        }
        files.sort();
        files.dedup();
        let mut parts = Dependencies::of(host, files).roots().to_vec();
        for (checkout, draft) in &self.drafts {
            parts.extend(Dependencies::of_draft(&checkout.engine, draft));
        }
        Dependency::group(name, parts, self.watched.clone())
    }
}
