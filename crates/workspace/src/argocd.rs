//! What some Argo CD Applications deploy.

use std::path::Path;

use krustomize_build::FileKind;
use krustomize_core::{Diagnostic, Result};

use crate::find::{candidates, nothing_found};
use crate::rendering::Rendering;
use crate::root::{Root, Tool};
use crate::workspace::Workspace;

/// Renders the Applications in the file `path`, or those at or below that directory.
pub fn render(workspace: &Workspace, path: &Path) -> Result<Vec<Rendering>> {
    let mut roots = match workspace.engine().loader().locate_argument(path)?.kind {
        FileKind::Directory => candidates(workspace.renderer(), path)?,
        _ => vec![Root::new(Tool::ArgoCd, path)],
    };
    roots.retain(|root| root.tool() == Tool::ArgoCd);
    if roots.is_empty() {
        return Err(nothing_found(workspace.renderer(), path, ""));
    }
    roots.iter().map(|root| workspace.render(root)).collect()
}

/// The warnings of `rendering`, and one for each Application that it lacks.
pub fn warnings(rendering: &Rendering) -> Vec<Diagnostic> {
    let skipped = rendering.not_rendered().filter(|(_, reason)| !rendering.allows(reason));
    let named = skipped
        .map(|(target, reason)| reason.clone().with_note(format!("{} is not in the output", target.name)));
    rendering.diagnostics().into_iter().chain(named).collect()
}
