//! The name that the binary was called by. A link named `kustomize` makes it stand in for kustomize.

use std::path::Path;

pub(crate) const OURS: &str = "krustomize";

/// The program's name as the user typed it, without its directory or `.exe`.
pub(crate) fn invoked() -> String {
    let program = std::env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_name().and_then(|name| name.to_str()).unwrap_or(OURS);
    name.strip_suffix(".exe").unwrap_or(name).to_owned()
}

/// Whether the caller takes this for kustomize. Installers add the version, as in `kustomize-v5.8.1`.
pub(crate) fn is_kustomize() -> bool {
    invoked().starts_with("kustomize")
}
