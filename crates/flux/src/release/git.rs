//! Fetches a GitRepository that no directory holds.

use krustomize_build::Repository;
use krustomize_core::credentials::scrub;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Node, Span};

use super::spec::{is_set, text};
use crate::{Renderer, Source};

/// The files of the GitRepository with `spec`. A failure is put down to `span`.
pub(super) fn fetch(renderer: &Renderer, spec: &Node, span: Span) -> Result<Source> {
    let repository = repository(spec).map_err(|why| Diagnostic::error(span, why))?;
    let failed = |why: &str| {
        let why = scrub(why.lines().next().unwrap_or_default(), repository.url());
        Diagnostic::error(span, format!("`{repository}` cannot be fetched: {why}"))
    };
    let remote = renderer.engine.remote().ok_or_else(|| failed("remote access is turned off"))?;
    let root = remote.checkout(&repository).map_err(|error| failed(&error.reason).needs(error.setting))?;
    renderer.source(root)
}

fn repository(spec: &Node) -> Result<Repository, &'static str> {
    let url = text(spec, "url").unwrap_or_default().trim_end_matches('/');
    let field = |name| text(spec.get("ref")?, name);
    let exact = field("commit").or(field("name"));
    if exact.is_none() && field("semver").is_some() {
        return Err("its GitRepository picks a tag by a range");
    }
    let reference = exact.or(field("tag")).or(field("branch")).unwrap_or("master");
    if reference.starts_with('-') {
        return Err("the `ref` of its GitRepository starts with `-`");
    }
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let reference: String = reference.bytes().map(escape).collect();
    let entry = format!("{url}//?ref={reference}&submodules={}", is_set(spec, &["recurseSubmodules"]));
    let is_accepted = ["https://", "http://", "ssh://"].iter().any(|scheme| url.starts_with(scheme));
    let repository = Repository::parse(&entry).filter(|_| is_accepted && !url.contains('?'));
    repository.ok_or("its GitRepository has no HTTP or SSH address")
}
