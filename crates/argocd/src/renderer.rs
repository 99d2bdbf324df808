//! The entry point.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use krustomize_build::Engine;
use krustomize_core::{Result, with_stack};
use krustomize_deps::Dependency;

use crate::deferred::Deferred;
use crate::settings::Settings;
use crate::unit::{State, Unit};
use crate::{survey, walk};

/// Renders Applications.
pub struct Renderer {
    engine: Arc<Engine>,
    settings: Settings,
}

impl Renderer {
    /// A renderer that reads `engine`'s files, fetches through its remote, and builds with its options.
    pub fn new(engine: Arc<Engine>, settings: Settings) -> Self {
        Self { engine, settings }
    }

    /// The directories at or below `directory` that Applications start from, in order. Each starts with `directory`.
    ///
    /// Such a root is one of the kustomizations `top_level` that reads an Application or an ApplicationSet, a
    /// directory of loose files with those, or a chart whose templates make them. One that another root's
    /// Applications deploy is left out. Nothing is fetched and Helm is not run, so that goes unseen if only a
    /// chart makes those Applications.
    pub fn find_roots(&self, directory: &Path, top_level: &[PathBuf]) -> Result<Vec<PathBuf>> {
        self.placing(|| survey::find_roots(&self.engine, &self.settings, directory, top_level))
    }

    /// The objects of `directory`, which may be one file, and then every Application that they lead to.
    ///
    /// The root's own unit is left out if an Application deploys all of it. This fails only if `directory`
    /// cannot be found: any other error is the [`State`] of a unit.
    pub fn applications(&self, directory: &Path) -> Result<Vec<Unit>> {
        self.placing(|| {
            let root = self.engine.loader().locate_argument(directory)?;
            Ok(walk::walk(&self.engine, &self.settings, &root))
        })
    }

    /// Renders the charts of `deferred`. With `fresh`, Helm runs even if its answer is known.
    ///
    /// The state is never [`State::Deferred`].
    pub fn finish(&self, deferred: &Deferred, fresh: bool) -> State {
        with_stack(|| State::finished(deferred, &self.engine, self.settings.charts.as_deref(), fresh))
    }

    /// A group called `name`, which holds a group of files for each of `units`.
    ///
    /// The files that an ApplicationSet's generators read count for the unit that holds the set.
    pub fn dependencies(&self, name: &str, units: &[Unit]) -> Dependency {
        let group = |unit: &Unit| unit.reads.group(format!("{name}: {}", unit.name), &self.engine);
        Dependency::group(name, self.engine.loader().map(units, group), Vec::new())
    }

    fn placing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        with_stack(work).map_err(|error| error.placed(self.engine.sources()))
    }
}
