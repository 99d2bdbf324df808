//! What some Argo CD Applications deploy.

use std::path::Path;

use krustomize_build::FileKind;
use krustomize_core::{Code, Diagnostic, Result};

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

/// The warnings of `rendering`, and one that names each Application that it lacks.
pub fn warnings(workspace: &Workspace, rendering: &Rendering) -> Vec<Diagnostic> {
    let mut warnings = rendering.diagnostics();
    for (target, reason) in rendering.not_rendered().filter(|(_, reason)| !rendering.allows(reason)) {
        let message = format!("{} is not rendered: {}", target.name, reason.message());
        warnings.push(
            workspace
                .engine()
                .diagnostic(Code::NotRendered, reason.span(), message)
                .needs(reason.setting().cloned()),
        );
    }
    warnings
}
