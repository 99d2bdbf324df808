//! The files that a HelmRelease reads, besides those of the Kustomizations.

use krustomize_deps::{Dependencies, Dependency};

use super::find::HelmRelease;
use crate::Renderer;

impl Renderer {
    /// A group called `name`, which holds the `valuesFiles` of `release` and watches the directories of its chart.
    pub fn release_dependencies(&self, name: &str, release: &HelmRelease) -> Dependency {
        let (present, mut watched): (Vec<_>, Vec<_>) =
            release.consulted.files.iter().cloned().partition(|file| self.engine.files().kind(file).is_ok());
        watched.extend_from_slice(&release.consulted.directories);
        watched.sort();
        watched.dedup();
        Dependency::group(name, Dependencies::of(&self.engine, present).roots().to_vec(), watched)
    }
}
