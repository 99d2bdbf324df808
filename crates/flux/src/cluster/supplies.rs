//! What a rendered cluster offers to its HelmReleases: sources and values.

use std::fmt;

use super::catalog::Catalog;
use super::member::Scope;
use super::root::Start;
use super::sources::Sources;
use super::vars_file::VariableFiles;
use crate::Renderer;

pub(crate) struct Supplies {
    pub(crate) catalog: Catalog,
    pub(crate) variable_files: VariableFiles,
    start: Start,
    scope: Scope,
}

impl Supplies {
    pub(super) fn new(catalog: Catalog, variable_files: VariableFiles, start: Start, scope: Scope) -> Self {
        Self { catalog, variable_files, start, scope }
    }

    pub(crate) fn sources<'a>(&'a self, renderer: &'a Renderer) -> Sources<'a> {
        Sources::new(renderer, &self.start, self.scope != Scope::Cluster)
    }
}

/// Shows nothing, since it holds Secrets.
impl fmt::Debug for Supplies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supplies").finish_non_exhaustive()
    }
}
