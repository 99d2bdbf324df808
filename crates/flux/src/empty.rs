//! Tells a build that is meant to be empty from one that has lost its input. Flux prunes everything after both.

use std::path::Path;

use krustomize_build::FileKind;
use krustomize_core::{Code, Diagnostic};

use crate::amend::Listing;
use crate::renderer::Job;
use crate::{Result, Source, stray};

/// Judges a `job` that has given no objects. A warning means that its directory holds no manifests.
///
/// That is no error, since a directory may be empty before anything has been applied from it.
pub(crate) fn judge(job: &Job, listing: &Listing) -> Result<Option<Diagnostic>> {
    let found = match listing {
        Listing::Written => return Ok(None),
        Listing::Absent(span) => {
            let error = Diagnostic::error(*span, "this kustomization has no `resources`, and builds nothing");
            return Err(error.with_help("to build nothing, write `resources: []`"));
        }
        Listing::Scanned(found) => found,
    };
    if !found.iter().all(|path| is_blank(job.source, path)) {
        return Ok(None);
    }
    let cause = match found.is_empty() {
        true => "no `*.yaml` or `*.yml` file that is not ignored",
        false => "its YAML files hold no objects",
    };
    let directory = job.source.engine().display(job.directory);
    let message = format!("`{directory}` builds nothing, as it has no kustomization, and {cause}");
    let warning = Diagnostic::coded(Code::FluxEmpty, job.kustomization.path_span(), message);
    Ok(Some(warning.with_help("to build nothing, add a `kustomization.yaml` with `resources: []`")))
}

/// Whether `path` is a file with nothing to apply. A directory has a kustomization, which speaks for it.
fn is_blank(source: &Source, path: &Path) -> bool {
    let engine = source.engine();
    let objects = || engine.read_objects(&*engine.read_text(path)?);
    !matches!(source.files().kind(path), Ok(FileKind::Directory))
        && objects().is_ok_and(|objects| objects.iter().all(stray::is_kustomization))
}
