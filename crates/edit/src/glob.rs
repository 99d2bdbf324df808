//! kustomize's file patterns: `*`, `?`, `[a-z]`, `[^a-z]` and `\`, none of which matches a `/`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use regex::Regex;

use crate::{Diagnostic, Result};

/// Compiles a pattern for whole paths.
pub(crate) fn compile(pattern: &str) -> Result<Regex> {
    let malformed = || Diagnostic::unplaced(format!("`{pattern}` is not a valid file pattern"));
    let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let mut regex = String::from("^");
    let mut in_class = false;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        regex += &match (c, in_class) {
            ('\\', _) if cfg!(not(windows)) => literal(chars.next().ok_or_else(malformed)?),
            ('*', false) => "[^/]*".to_owned(),
            ('?', false) => "[^/]".to_owned(),
            ('[', false) => {
                in_class = true;
                if chars.next_if_eq(&'^').is_some() { "[^" } else { "[" }.to_owned()
            }
            (']' | '-', true) => {
                in_class = c == '-';
                c.to_string()
            }
            _ => literal(c),
        };
    }
    Regex::new(&(regex + "$")).map_err(|_| malformed())
}

/// The paths in `dir` that match `pattern`, sorted. As in a shell, hidden files match only a pattern
/// whose last part starts with a dot. A path without wildcards comes back as it was spelt.
pub(crate) fn expand(dir: &Path, pattern: &str) -> Result<Vec<String>> {
    if !has_wildcard(pattern) {
        let exists = !pattern.is_empty() && dir.join(pattern).symlink_metadata().is_ok();
        return Ok(exists.then(|| pattern.to_owned()).into_iter().collect());
    }
    let mut found = vec![PathBuf::new()];
    for part in Path::new(pattern).components() {
        let name = part.as_os_str().to_string_lossy();
        if has_wildcard(&name) {
            let wanted = compile(&name)?;
            let matches = |parent: &PathBuf| {
                let names = names_in(&dir.join(parent)).unwrap_or_default();
                names
                    .iter()
                    .filter(|name| wanted.is_match(name))
                    .map(|name| parent.join(name))
                    .collect::<Vec<_>>()
            };
            found = found.iter().flat_map(matches).collect();
        } else if part != Component::CurDir {
            found.iter_mut().for_each(|path| descend(path, part));
        }
    }
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    found.retain(|path| {
        dir.join(path).symlink_metadata().is_ok() && (is_hidden(pattern.as_ref()) || !is_hidden(path))
    });
    Ok(found.iter().map(|path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")).collect())
}

fn descend(path: &mut PathBuf, part: Component) {
    if part == Component::ParentDir && path.file_name().is_some() {
        path.pop();
    } else {
        path.push(part);
    }
}

fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[']) || (cfg!(not(windows)) && pattern.contains('\\'))
}

/// The names in a directory, sorted. Those that are not Unicode cannot stand in YAML, and are left out.
pub(crate) fn names_in(dir: &Path) -> std::io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(dir)? {
        names.extend(entry?.file_name().into_string());
    }
    names.sort_unstable();
    Ok(names)
}
