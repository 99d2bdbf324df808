//! The charts that a build reads only because a kustomization gives an included release another `version`.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_build::{FileKind, Located};
use krustomize_kustomization::{HelmChart, Kind, Kustomization};
use krustomize_yaml::Span;

use crate::scan::Scan;
use crate::{Dependencies, Dependency, DependencyKind};

impl Dependencies<'_> {
    /// Adds them to each kustomization that asks for them.
    pub(crate) fn add_amended_charts(&mut self) {
        let of_directory = |directory: &PathBuf| {
            let file = self.engine.loader().kustomization(&located(directory)).ok()?;
            // A component amends the charts of whichever kustomization includes it.
            let below = || match file.kustomization.kind {
                Kind::Component => self.directories(),
                Kind::Kustomization => self.directories_from(directory),
            };
            let charts = self.amended_charts(&file.kustomization, below);
            (!charts.is_empty()).then(|| (directory.clone(), charts))
        };
        let found: Vec<_> = self.kustomizations.keys().filter_map(of_directory).collect();
        for (directory, charts) in found {
            self.kustomizations.entry(directory).or_default().extend(charts);
        }
    }

    /// The versions that `kustomization` asks for, of the charts in the directories `below` it.
    pub(crate) fn amended_charts<'d>(
        &self,
        kustomization: &Kustomization,
        below: impl FnOnce() -> Vec<&'d Path>,
    ) -> Vec<Dependency> {
        let amendments: Vec<&HelmChart> =
            kustomization.amendments.iter().filter(|amendment| !amendment.version.is_empty()).collect();
        let mut found = Vec::new();
        for directory in if amendments.is_empty() { Vec::new() } else { below() } {
            let Ok(file) = self.engine.loader().kustomization(&located(directory)) else { continue };
            for (amendment, chart) in amendments
                .iter()
                .flat_map(|amendment| file.kustomization.charts.iter().map(move |chart| (amendment, chart)))
            {
                if chart.release_name.text == amendment.release_name.text {
                    let mut chart = chart.clone();
                    (chart.version, chart.name.span) = (amendment.version.clone(), amendment.version.span);
                    found.extend(Scan::chart_in(self.engine, directory, &chart));
                }
            }
        }
        found
    }

    /// Those of all the kustomizations, in order.
    pub(crate) fn directories(&self) -> Vec<&Path> {
        let mut all: Vec<&Path> = self.kustomizations.keys().map(PathBuf::as_path).collect();
        all.sort_unstable();
        all
    }

    /// `top`, and those of all that it includes.
    fn directories_from<'d>(&'d self, top: &'d Path) -> Vec<&'d Path> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![top], HashSet::default());
        while let Some(directory) = pending.pop() {
            if seen.insert(directory) {
                found.push(directory);
                let named = self.kustomizations.get(directory).into_iter().flatten();
                let included = named.filter(|one| one.kind == DependencyKind::Kustomization);
                pending.extend(included.map(|one| one.path.as_path()));
            }
        }
        found
    }
}

fn located(directory: &Path) -> Located {
    Located { path: directory.to_owned(), kind: FileKind::Directory, span: Span::NONE }
}
