//! A copy of a kustomization that holds everything that it names by URL.
//!
//! [`localize`] gathers the files, [`Localized::stage`] writes them aside, and [`verify()`] compares the builds.
//! [`StagedCopy::publish`] then moves the copy into place.

mod copier;
mod files;
mod names;
mod stage;
mod verify;

use std::path::{Path, PathBuf};

use krustomize_build::Engine;
use krustomize_core::{Diagnostic, Result, with_stack};
use krustomize_kustomization::RemoteDirectory;
use krustomize_yaml::Span;

use copier::{Copier, Tree};
use files::Files;
pub use stage::StagedCopy;
pub use verify::{Verification, verify};

/// A kustomization and what it names, with local paths for its URLs. Nothing has been written yet.
pub struct Localized {
    /// What kustomize would call the copy's directory.
    name: String,
    /// The kustomization's directory within the copy.
    target: PathBuf,
    /// The files of the copy.
    files: Vec<LocalizedFile>,
}

/// A file of a [`Localized`] kustomization.
struct LocalizedFile {
    /// Its place within the copy, which it never leaves.
    path: PathBuf,
    /// Its content.
    content: Vec<u8>,
    /// The file that it was made from, unless it was downloaded.
    original: Option<PathBuf>,
}

/// Gathers what the kustomization at `target`, a directory or a URL, needs to build offline.
///
/// The copy stands for the directory `scope`, which no local path may leave. By default that
/// is `target` itself, and for a URL it is always the repository.
pub fn localize(engine: &Engine, target: &Path, scope: Option<&Path>) -> Result<Localized> {
    with_stack(|| localize_top(engine, target, scope)).map_err(|error| error.placed(engine.sources()))
}

fn localize_top(engine: &Engine, target: &Path, scope: Option<&Path>) -> Result<Localized> {
    let loader = engine.loader();
    let top = loader.locate_top(target)?;
    let remote = loader.checkout_root(&top.path).zip(target.to_str().and_then(RemoteDirectory::parse));
    let (scope, name) = match (remote, scope) {
        (Some(_), Some(_)) => {
            return Err(Diagnostic::unplaced("the scope of a URL is always its repository"));
        }
        (Some((root, url)), None) => (root.to_owned(), names::of_remote_copy(&url, Span::NONE)?),
        (None, Some(scope)) => (loader.locate_argument(scope)?.path, names::of_copy(&top.path)),
        (None, None) => (top.path.clone(), names::of_copy(&top.path)),
    };
    let tree = Tree { original: scope, copy: files::ROOT.into() };
    let mut files = Files::default();
    let target = Copier::kustomization(engine, &mut files, &tree, &top, None)?;
    Ok(Localized { name, target: files::within(&target), files: files.finish() })
}
