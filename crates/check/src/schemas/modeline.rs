//! The comment by which a file tells an editor its schema.

use std::path::Path;

use krustomize_build::Engine;
use krustomize_core::{Id, path};
use krustomize_yaml::{Node, Span};

use super::Address;
use super::catalogue::{is_url, kind_and_version};

const MARK: &str = "yaml-language-server:";

/// A `# yaml-language-server: $schema=` line.
pub(crate) struct Modeline {
    pub(crate) address: Address,
    pub(crate) span: Span,
}

impl Modeline {
    /// The one in the comments above `object`. A file that it names must lie in `repository`.
    pub(crate) fn of(object: &Node, engine: &Engine, repository: &Path) -> Option<Self> {
        let (source, offset) = engine.sources().resolve(object.span)?;
        let above = &source.text()[..source.line_at(offset).start];
        let is_preamble =
            |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.starts_with("---");
        let mut start = above.len();
        let (written, at) = above.split_inclusive('\n').rev().take_while(is_preamble).find_map(|line| {
            start -= line.len();
            let rest = line.split_once(MARK)?.1.trim_start().strip_prefix("$schema=")?;
            Some((rest.split_whitespace().next()?, start + line.len() - rest.len()))
        })?;
        // Such lines are copied with their files, and stay behind when an object's version moves on.
        let id = Id::of(object);
        let named = written.rsplit('/').next().and_then(kind_and_version);
        if named
            .is_some_and(|(kind, version)| !kind.eq_ignore_ascii_case(&id.kind) || version != id.version())
        {
            return None;
        }
        let address = if is_url(written) {
            Address::Url(written.to_owned())
        } else {
            // The name of a chart's output or of a remote file is no path.
            let file = path::join(&engine.files().current_dir().ok()?, source.name().as_ref());
            engine.files().kind(&file).ok()?;
            let path = path::join(file.parent()?, written.trim_start_matches("file://").as_ref());
            Address::File { path, bound: Some(repository.to_owned()) }
        };
        Some(Self { address, span: source.span(at) })
    }
}
