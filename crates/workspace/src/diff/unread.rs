//! Which changed files look as if they were meant for a cluster.

use std::path::Path;

use krustomize_build::Engine;
use krustomize_kustomization::FILE_NAMES;

use crate::config::FILE_NAME;

/// Whether the file at `path`, which exists, is a manifest or goes into one.
///
/// It errs on the side of yes, since a file that is passed over could turn a change into "No changes".
pub(super) fn is_manifest(engine: &Engine, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_data = matches!(extension, "yaml" | "yml" | "json");
    if name == FILE_NAME
        || FILE_NAMES.iter().any(|known| known.eq_ignore_ascii_case(&name))
        || matches!(extension, "jsonnet" | "libsonnet")
        || (is_data && name.contains("values"))
    {
        return true;
    }
    let is_chart = |directory: &Path| engine.files().kind(&directory.join("Chart.yaml")).is_ok();
    if extension != "md" && path.ancestors().skip(1).any(is_chart) {
        return true;
    }
    let has_kind = |text: &str| text.contains("apiVersion") && text.contains("kind");
    is_data && engine.read_text(path).ok().is_none_or(|source| has_kind(source.text()))
}
