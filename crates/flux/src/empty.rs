//! Tells a build that is meant to be empty from one that has lost its input. Flux prunes everything after both.

use std::path::Path;

use krustomize_build::FileKind;
use krustomize_core::{Code, Diagnostic, Result};
use krustomize_yaml::Span;

use crate::amend::Resources;
use crate::{Source, stray};

/// Checks a build of `directory`, named at `span`, that has given no objects. A warning means that the directory
/// holds no manifests.
///
/// That is no error, since a directory may be empty before anything has been applied from it.
pub(crate) fn check(
    source: &Source,
    directory: &Path,
    span: Span,
    resources: &Resources,
) -> Result<Option<Diagnostic>> {
    let found = match resources {
        Resources::Written => return Ok(None),
        Resources::Absent(span) => {
            let error = Diagnostic::error(*span, "this kustomization has no `resources`, and builds nothing");
            return Err(error.with_help("to build nothing, write `resources: []`"));
        }
        Resources::Scanned(found) => found,
    };
    if !found.iter().all(|path| is_blank(source, path)) {
        return Ok(None);
    }
    let cause = if found.is_empty() {
        "no `*.yaml` or `*.yml` file that is not ignored"
    } else {
        "its YAML files hold no objects"
    };
    let directory = source.engine().display(directory);
    let message = format!("`{directory}` builds nothing, as it has no kustomization, and {cause}");
    let warning = Diagnostic::coded(Code::FluxEmpty, span, message);
    Ok(Some(warning.with_help("to build nothing, add a `kustomization.yaml` with `resources: []`")))
}

/// Whether `path` is a file with nothing to apply. A directory has a kustomization, which speaks for it.
fn is_blank(source: &Source, path: &Path) -> bool {
    let engine = source.engine();
    let objects = || engine.read_objects(&*engine.read_text(path)?);
    !matches!(source.files().kind(path), Ok(FileKind::Directory))
        && objects().is_ok_and(|objects| objects.iter().all(stray::is_kustomization))
}
