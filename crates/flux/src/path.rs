//! Paths in a source.

use std::path::{Component, Path, PathBuf};

/// `path` as Flux takes it: from a root that neither `/` nor `..` leads out of.
pub(crate) fn below_root(path: &str) -> PathBuf {
    let mut below = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(name) => below.push(name),
            Component::ParentDir => drop(below.pop()),
            _ => {}
        }
    }
    below
}
