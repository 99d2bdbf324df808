//! Which roots the directories that a user names stand for.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use krustomize_build::FileKind;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Span;

use crate::renderer::Renderer;
use crate::root::{Root, Tool};

/// The roots at or below `paths`, and an error for each path that has none. A mistyped path in CI would
/// otherwise pass for ever.
pub(crate) fn roots_to_check(renderer: &Renderer, paths: &[PathBuf]) -> Result<(Vec<Root>, Vec<Diagnostic>)> {
    if renderer.tool() != Tool::Kustomize {
        return Ok((clusters(renderer, paths)?, Vec::new()));
    }
    let (mut roots, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        match kustomizations_to_check(renderer, path) {
            Ok(found) => roots.extend(found),
            Err(error) => errors.push(error),
        }
    }
    let mut seen = HashSet::default();
    roots.retain(|root| match renderer.engine().loader().locate_argument(root.directory()) {
        Ok(real) => seen.insert(real.path),
        Err(_) => true,
    });
    Ok((roots, errors))
}

fn kustomizations_to_check(renderer: &Renderer, path: &Path) -> Result<Vec<Root>> {
    let error = |problem| Diagnostic::unplaced(format!("`{}` {problem}", path.display()));
    if matches!(kind(renderer, path), Some(FileKind::File(_))) {
        return Err(error("is a file, not a directory")
            .with_help("give the directory of a kustomization, or one above it"));
    }
    let found = renderer.find_roots(path)?;
    if found.is_empty() {
        return Err(error("has no kustomization to build")
            .with_help("a component is checked through the overlays that use it"));
    }
    Ok(found)
}

/// The roots at or below `directories`. Unless `always_search`, one that has a kustomization stands for just that.
pub(crate) fn roots_to_list(
    renderer: &Renderer,
    directories: &[PathBuf],
    always_search: bool,
) -> Result<Vec<Root>> {
    if renderer.tool() != Tool::Kustomize {
        return clusters(renderer, directories);
    }
    let mut roots = Vec::new();
    for directory in directories {
        if has_kustomization(renderer, directory)? && !always_search {
            roots.push(Root::new(Tool::Kustomize, directory));
            continue;
        }
        let found = renderer.find_roots(directory)?;
        if found.is_empty() {
            let message = format!("there is no kustomization in or below `{}`", directory.display());
            return Err(Diagnostic::unplaced(message));
        }
        roots.extend(found);
    }
    let mut seen = HashSet::default();
    roots.retain(|root| seen.insert(root.directory().to_owned()));
    Ok(roots)
}

/// A broken kustomization counts too.
fn has_kustomization(renderer: &Renderer, directory: &Path) -> Result<bool> {
    match renderer.engine().draft(directory, Span::NONE) {
        Ok(draft) => Ok(draft.document.is_some()),
        Err(_) if kind(renderer, directory) == Some(FileKind::Directory) => Ok(true),
        Err(error) => Err(error),
    }
}

fn clusters(renderer: &Renderer, directories: &[PathBuf]) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for directory in directories {
        roots.extend(renderer.find_roots(directory)?);
    }
    let mut seen = HashSet::default();
    roots.retain(|root| seen.insert(root.name().to_owned()));
    Ok(roots)
}

fn kind(renderer: &Renderer, path: &Path) -> Option<FileKind> {
    Some(renderer.engine().loader().locate_argument(path).ok()?.kind)
}
