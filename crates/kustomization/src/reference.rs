//! The files, directories and URLs that a kustomization or a builtin's config names.

use crate::{HelmChart, Word};

/// Something that is named, and the field that names it.
#[derive(Clone, Debug)]
pub struct Reference<'k> {
    /// The top-level field, such as `patches`.
    pub field: &'static str,
    /// What is named. Its paths start from the kustomization's directory.
    pub named: Named<'k>,
}

/// What a [`Reference`] names.
#[derive(Clone, Debug)]
pub enum Named<'k> {
    /// A file of objects, or the directory of another kustomization. Either may be a URL.
    Include(&'k Word),
    /// The same for the configs of generators, transformers or validators, or else those configs as text.
    Configs(&'k Word),
    /// A file, or its URL.
    File(Word),
    /// A file of a Secret's values. If the `entry` is a literal in the wrong list, the `path` is a secret.
    SecretFile {
        /// The entry as it is written, perhaps with a key.
        entry: &'k Word,
        /// The path in it.
        path: Word,
    },
    /// A chart, and the files of its values. Neither need exist until the chart has been pulled.
    Chart(&'k HelmChart),
}

impl Named<'_> {
    /// Its path or URL, if it can only be one file.
    pub fn file(&self) -> Option<&Word> {
        match self {
            Self::File(path) | Self::SecretFile { path, .. } => Some(path),
            Self::Include(_) | Self::Configs(_) | Self::Chart(_) => None,
        }
    }
}

impl Reference<'_> {
    pub(crate) fn file(field: &'static str, path: &Word) -> Self {
        Self { field, named: Named::File(path.clone()) }
    }
}

impl HelmChart {
    pub(crate) fn reference(&self) -> Reference<'_> {
        let field = if self.is_old_form { "helmChartInflationGenerator" } else { "helmCharts" };
        Reference { field, named: Named::Chart(self) }
    }
}
