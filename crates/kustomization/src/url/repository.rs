//! The URLs of git repositories, and of directories in them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use krustomize_core::credentials::{redact, scrub};
use krustomize_core::path::join;

use super::{Query, strip_prefix};

const GITHUB: &str = "github.com";

/// A git repository at one ref. It is displayed without its credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct Repository {
    url: String,
    shown: String,
    reference: Option<String>,
    submodules: bool,
    timeout: Duration,
}

impl Repository {
    /// The repository that an entry of a kustomization names, if it is such a URL.
    pub fn parse(entry: &str) -> Option<Self> {
        RemoteDirectory::parse(entry).map(|directory| directory.repository)
    }

    /// The URL to give to git, with its credentials. It starts with a letter.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The branch, tag or commit id. Without one, the repository's `HEAD` is meant.
    pub fn reference(&self) -> Option<&str> {
        self.reference.as_deref()
    }

    /// The ref, if it is a full commit id, whose content can never change.
    pub fn commit(&self) -> Option<&str> {
        self.reference().filter(|id| matches!(id.len(), 40 | 64) && id.bytes().all(|b| b.is_ascii_hexdigit()))
    }

    /// Whether submodules are checked out too.
    pub fn submodules(&self) -> bool {
        self.submodules
    }

    /// How long each git command may take.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)?;
        self.reference().map_or(Ok(()), |reference| write!(f, "@{}", reference.escape_debug()))
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Repository({self})")
    }
}

/// A directory in a repository.
#[derive(Debug)]
pub struct RemoteDirectory {
    /// The repository.
    pub repository: Repository,
    /// From the root of the repository, with `.` and `..` resolved. It is empty for the root.
    pub path: PathBuf,
    /// Whether the URL is written as only a repository's would be, though it may start with `https`.
    pub unmistakable: bool,
}

impl RemoteDirectory {
    /// The directory that an entry of a kustomization names, if it is such a URL.
    pub fn parse(entry: &str) -> Option<Self> {
        if !entry.bytes().any(|byte| matches!(byte, b':' | b'@')) && strip_prefix(entry, GITHUB).is_none() {
            return None;
        }
        let (address, query) = Query::split(entry);
        let (host, rest) = split_host(strip_prefix(address, "git::").unwrap_or(address))?;
        let (name, path) = match split_at_marker(rest) {
            Some(marked) => marked,
            None if host == "file://" => (rest, ""),
            None => split_after_two_segments(rest)?,
        };
        if name.is_empty() {
            return None;
        }
        let url = format!("{host}{name}");
        let reference = query.reference();
        let is_marked = rest.contains("//") || rest.contains("_git/") || name.ends_with(".git");
        Some(Self {
            unmistakable: is_marked || reference.is_some() && host == "https://github.com/",
            path: join(Path::new(""), Path::new(path.trim_start_matches('/'))),
            repository: Repository {
                shown: shown(&url, entry),
                url,
                reference,
                submodules: query.submodules(),
                timeout: query.timeout(),
            },
        })
    }
}

/// `url` without the credentials of `entry`, from which it was cut, perhaps in their middle.
fn shown(url: &str, entry: &str) -> String {
    match redact(entry) {
        redacted if redacted.contains("***@") && !redact(url).contains("***@") => {
            scrub(redacted.split('?').next().unwrap_or_default(), entry)
        }
        _ => redact(url).into_owned(),
    }
}

/// The scheme, user and host as git gets them, with the separator that ends them; and the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let schemes = ["ssh://", "https://", "http://", "file://"];
    let with_scheme = schemes.into_iter().find_map(|scheme| Some((scheme, strip_prefix(address, scheme)?)));
    let (scheme, rest) = with_scheme.unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let (user, rest) = split_user(rest);
    let is_github = strip_prefix(rest, GITHUB).is_some_and(|after| after.starts_with(['/', ':']));
    let separators: &[char] = if scheme.is_empty() { &['/', ':'] } else { &['/'] };
    let (host, rest) = rest.split_at(rest.find(separators)? + 1);
    let host = match (is_github, scheme, user) {
        (false, "", "") => return None,
        (false, ..) => format!("{scheme}{user}{host}"),
        (true, "" | "http://" | "https://", "") => format!("https://{GITHUB}/"),
        (true, ..) => format!("{user}{GITHUB}:"),
    };
    Some((host, rest))
}

/// A leading `user@`, if it is a plain name.
fn split_user(text: &str) -> (&str, &str) {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    text.split_at(text.find('@').filter(|&at| is_name(&text[..at])).map_or(0, |at| at + 1))
}

/// The repository's name and the directory, if the URL shows where the one ends.
fn split_at_marker(path: &str) -> Option<(&str, &str)> {
    let azure = || {
        let name = path.find("_git/")? + "_git/".len();
        Some(path.split_at(path[name..].find('/').map_or(path.len(), |length| name + length)))
    };
    azure()
        .or_else(|| path.split_once("//"))
        .or_else(|| Some(path.split_at(path.find(".git")? + ".git".len())))
}

fn split_after_two_segments(path: &str) -> Option<(&str, &str)> {
    let second = path.find('/')? + 1;
    Some(path.split_at(path[second..].find('/').map_or(path.len(), |length| second + length)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is an entry, then the URL and ref that kustomize gives to git, and the directory.
    const FORMS: &str = "\
        https://h.test/o/r | https://h.test/o/r | |
        https://h.test/o/r/a/b?ref=v1 | https://h.test/o/r | v1 | a/b
        https://h.test/o/r///a | https://h.test/o/r | | a
        https://h.test/o/r//./a/../b/ | https://h.test/o/r | | b
        https://h.test/o/g/r.git/a | https://h.test/o/g/r.git | | a
        https://h.test/o/r.git/a//b | https://h.test/o/r.git/a | | b
        https://h.test/o/p/_git/r/a?version=v2&ref= | https://h.test/o/p/_git/r | v2 | a
        https://h.test/o/p/_git/r//a | https://h.test/o/p/_git/r | | a
        GIT::HTTPS://H.test/o/r//a | https://H.test/o/r | | a
        https://u:pw@h.test:8443/o/r//a | https://u:pw@h.test:8443/o/r | | a
        http://GitHub.com/o/r/a | https://github.com/o/r | | a
        https://github.com:443/o/r/a | https://github.com/o/r | | a
        https://u@github.com/o/r/a | u@github.com:o/r | | a
        https://u:pw@github.com/o/r/a | https://u:pw@github.com/o/r | | a
        github.com/o/r/a | https://github.com/o/r | | a
        github.com:o/r/a | https://github.com/o/r | | a
        git@github.com/o/r/a | git@github.com:o/r | | a
        org-1@github.com:o/r.git/a | org-1@github.com:o/r.git | | a
        ssh://github.com/o/r/a | github.com:o/r | | a
        ssh://git@github.com:22/o/r/a | git@github.com:o/r | | a
        ssh://git@h.test:22/o/r/a | ssh://git@h.test:22/o/r | | a
        git@h.test:o/r/a | git@h.test:o/r | | a
        git@h.test:/o/r/a | git@h.test:/o | | r/a
        git@h.test:r.git | git@h.test:r.git | |
        file:///o/r/a | file:///o/r/a | |
        file:///o/r//a | file:///o/r | | a
        file:///o/r//a%2fb?ref=a%2Fb+c | file:///o/r | a/b c | a%2fb
        file:///o/r?ref=a&ref=b | file:///o/r | a |
        file:///o/r?ref=%zz&version=v | file:///o/r | |";

    #[test]
    fn urls_are_split_as_kustomize_splits_them() {
        for form in FORMS.lines() {
            let fields: Vec<&str> = form.split('|').map(str::trim).collect();
            let RemoteDirectory { repository, path, .. } = RemoteDirectory::parse(fields[0]).expect(form);
            let reference = repository.reference().unwrap_or_default();
            assert_eq!(
                [repository.url(), reference, &path.to_string_lossy().replace('\\', "/")],
                fields[1..]
            );
        }
    }

    #[test]
    fn other_entries_are_paths() {
        let entries = "../base h.test/o/r github.com/o github.community/o/r https://h.test/o git@h.test:r \
            a.b@h.test:o/r -u@h.test:o/r gh:o/r git://h.test/o/r ext::sh/a/b file:// /o/r.git é@:";
        for entry in entries.split(' ') {
            assert!(RemoteDirectory::parse(entry).is_none(), "{entry}");
        }
    }

    #[test]
    fn no_form_shows_its_credentials() {
        for entry in [
            "https://me:hunter2@h.test/o/r//a?ref=v1",
            "https://hunter2@github.com/o/r",
            "https://me:hunter2/x/y/z@h.test/o/r",
        ] {
            let shown = format!("{:?}", Repository::parse(entry).unwrap());
            assert!(!shown.contains("hunter2") && shown.contains("/o/r"), "{shown}");
        }
    }
}
