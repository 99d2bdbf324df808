//! Paths as text. Nothing here looks at a file.

use std::path::{Component, Path, PathBuf};

/// `path` from `base`, with `.` and `..` resolved as text. kustomize does this before it follows links.
pub fn join(base: &Path, path: &Path) -> PathBuf {
    let mut joined = PathBuf::with_capacity(base.as_os_str().len() + path.as_os_str().len() + 1);
    joined.push(base);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() || joined.has_root() => drop(joined.pop()),
            other => joined.push(other),
        }
    }
    joined
}

/// Whether `path` is `directory`, or lies in it. Mostly their bytes show it, sooner than their components.
pub fn is_within(path: &Path, directory: &Path) -> bool {
    let [bytes, start] = [path, directory].map(|path| path.as_os_str().as_encoded_bytes());
    if let Some([] | [b'/', ..]) = bytes.strip_prefix(start) {
        return true;
    }
    // On Windows, `c:` and `C:` are one drive.
    let are_other_names = cfg!(unix)
        && bytes
            .iter()
            .zip(start)
            .find(|(a, b)| a != b)
            .is_some_and(|(a, b)| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
    !are_other_names && path.starts_with(directory)
}

/// `path` as seen from the directory `base`. Both are absolute.
pub fn relative(base: &Path, path: &Path) -> PathBuf {
    if let (Some(base), Some(path)) = (base.to_str(), path.to_str())
        && let Some(rest) = path.strip_prefix(base).and_then(|rest| rest.strip_prefix('/'))
        && rest.starts_with(char::is_alphanumeric)
        && rest.ends_with(char::is_alphanumeric)
    {
        // Most files lie below it, which their text shows sooner than their components.
        return rest.into();
    }
    let found = base
        .ancestors()
        .enumerate()
        .find_map(|(up, ancestor)| Some((up, ancestor, path.strip_prefix(ancestor).ok()?)));
    match found {
        Some((0, _, rest)) if rest.as_os_str().is_empty() => ".".into(),
        Some((0, _, rest)) => rest.into(),
        // Climbing all the way to the root helps nobody.
        Some((up, shared, rest)) if shared.parent().is_some() => {
            std::iter::repeat_n("..".as_ref(), up).chain(rest).collect()
        }
        _ => path.into(),
    }
}
