//! The files that a cluster is rendered from.

use krustomize_deps::{Dependencies, Dependency};

use super::{Cluster, Origin};
use crate::Renderer;
use crate::amend::Resources;

impl Renderer {
    /// A group called `name`, which holds a group of files for each Kustomization of `cluster`.
    pub fn dependencies(&self, name: &str, cluster: &Cluster) -> Dependency {
        let given = Dependencies::of(&self.engine, &self.settings.variable_files);
        let mut parts = given.roots().to_vec();
        for unit in cluster.units() {
            let Some(Origin { kustomization, source, directory }) = &unit.origin else { continue };
            let (mut files, mut watched) = (Vec::new(), source.copied().to_vec());
            match self.amend(kustomization, source, directory) {
                Ok(amended) => {
                    files = Dependencies::of_draft(source.engine(), &amended.draft);
                    if matches!(amended.resources, Resources::Scanned(_)) {
                        watched.push(directory.clone());
                    }
                }
                // Any file that appears in the directory may be the one that was missing.
                Err(_) => watched.push(directory.clone()),
            }
            let (present, absent): (Vec<_>, Vec<_>) = source
                .ignore_files(directory)
                .into_iter()
                .partition(|file| self.engine.files().kind(file).is_ok());
            files.extend_from_slice(Dependencies::of(&self.engine, present).roots());
            watched.extend(absent);
            parts.push(Dependency::group(format!("{name}: {}", unit.name()), files, watched));
        }
        Dependency::group(name, parts, Vec::new())
    }
}
