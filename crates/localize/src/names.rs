//! The names that kustomize gives to a copy, and to what was fetched into it.

use std::path::{Component, Path, PathBuf};

use krustomize_core::path::join;
use krustomize_core::{Diagnostic, Result};
use krustomize_kustomization::{RemoteDirectory, RemoteFile, Repository};
use krustomize_yaml::Span;

/// Beside each kustomization that has URLs, the directory for what they name.
const FETCHED: &str = "localized-files";

pub(crate) fn of_copy(directory: &Path) -> String {
    directory.file_name().map_or("localized".into(), |name| format!("localized-{}", name.display()))
}

pub(crate) fn of_remote_copy(
    RemoteDirectory { repository, path, .. }: &RemoteDirectory,
    span: Span,
) -> Result<String> {
    let reference = reference(repository, span)?.replace(['/', '\\'], "-");
    Ok(format!("{}-{reference}", of_copy(&without_suffix(repository).join(path))))
}

pub(crate) fn of_file(file: &RemoteFile) -> PathBuf {
    host_and_path(file.url().split('?').next().unwrap_or_default())
}

pub(crate) fn of_checkout(repository: &Repository, span: Span) -> Result<PathBuf> {
    Ok(without_suffix(repository).join(downwards(reference(repository, span)?)))
}

fn reference(repository: &Repository, span: Span) -> Result<&str> {
    repository.reference().ok_or_else(|| {
        Diagnostic::error(span, format!("`{repository}` needs a `ref`, since its copy is named for one"))
            .with_help("end the URL with `?ref=` and a tag, a branch or a commit id")
    })
}

fn without_suffix(repository: &Repository) -> PathBuf {
    let url = repository.url();
    host_and_path(url.strip_suffix(".git").unwrap_or(url))
}

/// The host without its user and port, and then the path.
fn host_and_path(url: &str) -> PathBuf {
    let (authority, path) = match url.split_once("://") {
        Some(("file", path)) => ("file-schemed", path),
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or((url, "")),
    };
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(name, _)| name);
    Path::new(FETCHED).join(downwards(host.trim_matches(['[', ']']))).join(downwards(path))
}

/// `text` as a relative path that cannot climb.
fn downwards(text: &str) -> PathBuf {
    join("/".as_ref(), text.as_ref())
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkout_is_named_for_its_host_path_and_ref() {
        for (url, expected) in [
            ("https://me:pw@h.test:8/o/r.git//a?ref=v1", "h.test/o/r/v1"),
            ("git@h.test:o/r//b?ref=release/1", "h.test/o/r/release/1"),
            ("ssh://git@h.test:22/o/_git/r/b?ref=v1", "h.test/o/_git/r/v1"),
            ("file:///srv/r?ref=v1", "file-schemed/srv/r/v1"),
            ("https://../../../r//a?ref=../../v1", "r/v1"),
        ] {
            let name = of_checkout(&Repository::parse(url).unwrap(), Span::NONE).unwrap();
            assert_eq!(name, Path::new(FETCHED).join(expected));
        }
    }
}
