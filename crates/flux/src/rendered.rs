//! The result of rendering one Kustomization.

use krustomize_build::{History, Object};
use krustomize_core::Diagnostic;
use krustomize_yaml::Span;

use crate::Variables;

/// The objects of a Kustomization, and what there is to say about them.
#[derive(Clone, Debug)]
pub struct Rendered {
    pub(crate) objects: Vec<Object>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) histories: Vec<History>,
    pub(crate) is_empty_by_accident: bool,
    /// They are kept only along with the histories.
    pub(crate) variables: Option<Box<Variables>>,
}

impl Rendered {
    /// The objects, in the order in which they were read unless the file has `sortOptions`.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// Whether there are no objects because the directory has neither a kustomization nor a manifest.
    ///
    /// Nothing then says that an empty result is meant, as `resources: []` would, so it is no reason to prune.
    pub fn is_empty_by_accident(&self) -> bool {
        self.is_empty_by_accident
    }

    /// The warnings, and a note for each repair.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Adds a warning or a note, from a caller that had a part in the rendering.
    pub fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// What happened to each object, if the engine [keeps history](krustomize_build::Options::history).
    pub fn histories(&self) -> &[History] {
        &self.histories
    }

    /// Where the variable `name` is set, if the engine keeps history. A Secret's is placed where the Secret is named.
    pub fn variable(&self, name: &str) -> Option<Span> {
        Some(self.variables.as_ref()?.get(name)?.span)
    }
}
