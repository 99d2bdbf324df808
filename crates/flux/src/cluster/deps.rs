//! The files that a cluster is rendered from.

use std::path::{Path, PathBuf};

use krustomize_deps::{Dependencies, Dependency};

use super::{Cluster, Unit};
use crate::amend::{Listing, amend};
use crate::{Kustomization, Renderer, Source};

/// What a [`Unit`] was rendered from.
#[derive(Debug)]
pub(super) struct Origin {
    pub(super) kustomization: Kustomization,
    pub(super) source: Source,
    pub(super) directory: PathBuf,
}

impl Renderer {
    /// A group called `name`, which holds a group of files for each Kustomization of `cluster`.
    pub fn dependencies(&self, name: &str, cluster: &Cluster) -> Dependency {
        let given = Dependencies::of(&self.engine, &self.settings.variable_files);
        let mut parts = given.roots().to_vec();
        for unit in cluster.units() {
            let Unit { origin: Some(Origin { kustomization, source, directory }), .. } = unit else {
                continue;
            };
            // Without a draft, any file that appears in the directory may be the one that was lacking.
            let amended = amend(kustomization, source, directory, &self.settings.ignore_paths).ok();
            let mut files = amended
                .iter()
                .flat_map(|one| Dependencies::of_draft(&source.engine(), &one.draft))
                .collect::<Vec<_>>();
            let ignore_files = source.ignore_files(directory);
            let (present, absent): (Vec<_>, Vec<_>) =
                ignore_files.into_iter().partition(|file| self.engine.files().kind(file).is_ok());
            files.extend(Dependencies::of(&self.engine, present).roots().iter().cloned());
            let is_scanned = amended.is_none_or(|amended| matches!(amended.listing, Listing::Scanned(_)));
            let watched =
                source.copied().iter().map(PathBuf::as_path).chain(is_scanned.then_some(&**directory));
            let watched = watched.map(Path::to_owned).chain(absent).collect();
            parts.push(Dependency::group(format!("{name}: {}", unit.name()), files, watched));
        }
        Dependency::group(name, parts, Vec::new())
    }
}
