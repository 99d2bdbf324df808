//! Resolves and names paths.

use std::path::{Component, Path, PathBuf};

use krustomize_build::FileSystem;
use krustomize_core::text::path_to_string;

/// The absolute `path`, with its links resolved as far as it exists.
pub fn resolve(files: &dyn FileSystem, path: &Path) -> PathBuf {
    for above in path.ancestors() {
        if let (Ok(real), Ok(rest)) = (files.canonicalize(above), path.strip_prefix(above)) {
            return real.components().chain(rest.components()).collect();
        }
    }
    path.to_owned()
}

/// A directory as the user would write it, without a leading `./`.
pub(crate) fn display_name(directory: &Path) -> String {
    let name: PathBuf = directory.components().filter(|part| *part != Component::CurDir).collect();
    if name.as_os_str().is_empty() { ".".to_owned() } else { path_to_string(&name) }
}
