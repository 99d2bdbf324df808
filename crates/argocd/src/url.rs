//! The URLs of git repositories.

use krustomize_build::Repository;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// What all the URLs of one repository have in common: its host and its path.
///
/// The port is left out, since a server's SSH and HTTPS URLs differ in it.
pub(crate) fn repository_key(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once([':', '/']).unwrap_or((&url, "")),
    };
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let host = match host.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => host,
    };
    let path = path.trim_matches('/');
    format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path))
}

/// The repository to fetch, unless `url` names one on this machine, or none.
pub(crate) fn fetchable(url: &str, revision: &str) -> Option<Repository> {
    // The `//` keeps a path of more than two segments from being taken for a directory in the repository.
    let mut entry = format!("{}//", url.trim().trim_end_matches('/'));
    if !matches!(revision, "" | "HEAD") {
        entry = format!("{entry}?ref={}", utf8_percent_encode(revision, NON_ALPHANUMERIC));
    }
    Repository::parse(&entry)
        .filter(|repository| !url.contains('?') && !repository.url().starts_with("file:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_one_key() {
        for url in [
            "https://h.test/o/r",
            "https://user:token@H.test/O/r.git/",
            "ssh://git@h.test:2222/o/r.git",
            "git@h.test:o/r.git",
            "h.test/o/r",
        ] {
            assert_eq!(repository_key(url), "h.test/o/r", "{url}");
        }
    }

    #[test]
    fn only_other_machines_are_fetched_from() {
        let repository = fetchable("https://h.test/a/b/c/", "release/1&2").unwrap();
        assert_eq!((repository.url(), repository.reference()), ("https://h.test/a/b/c", Some("release/1&2")));
        assert_eq!(fetchable("git@h.test:a/b.git", "HEAD").unwrap().reference(), None);
        for url in ["file:///a/b", "FILE:///a/b", "git::file:///a/b", "/a/b", "../a", ""] {
            assert!(fetchable(url, "").is_none(), "{url}");
        }
    }
}
