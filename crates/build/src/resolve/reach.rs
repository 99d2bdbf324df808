//! Which kustomizations an edit reaches.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use krustomize_core::path::is_within;
use krustomize_core::with_stack;

use super::graph::{Include, Resolved};

/// It rests on the load restrictor: a kustomization reads only the files in and below its own directory.
pub(crate) struct Reach<'a> {
    /// Real paths.
    edited: &'a [PathBuf],
    known: HashMap<PathBuf, bool>,
}

impl<'a> Reach<'a> {
    pub(crate) fn new(edited: &'a [PathBuf]) -> Self {
        Self { edited, known: HashMap::default() }
    }

    /// One that has errors counts too, since an entry that has failed is not in the graph.
    pub(crate) fn includes(&mut self, resolved: &Resolved) -> bool {
        if let Some(&known) = self.known.get(&resolved.directory) {
            return known;
        }
        let is_reached = resolved.summary.has_errors
            || self.edited.iter().any(|file| is_within(file, &resolved.directory))
            || with_stack(|| {
                resolved.includes().filter_map(Include::kustomization).any(|child| self.includes(child))
            });
        self.known.insert(resolved.directory.clone(), is_reached);
        is_reached
    }

    /// Whether the kustomization in `directory` has been looked at, and is not reached.
    pub(crate) fn spares(&self, directory: &Path) -> bool {
        self.known.get(directory) == Some(&false)
    }
}
