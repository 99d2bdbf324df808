//! kustomize's file patterns, which are those of Go's `filepath.Match`: `*`, `?`, `[a-z]`, `[^a-z]` and `\`.
//!
//! They are translated to regular expressions. `globset` does not fit: its `?` and `[…]` match one byte, not one
//! character, so that `caf?.yaml` would miss `café.yaml`.

use std::iter::Peekable;
use std::path::{MAIN_SEPARATOR, Path, PathBuf, is_separator};
use std::str::Chars;

use krustomize_core::path::join;
use regex::Regex;

use crate::directory::Directory;
use crate::{Diagnostic, Result};

/// On Windows a backslash separates directories instead.
const BACKSLASH_ESCAPES: bool = cfg!(not(windows));

/// Compiles a pattern for whole paths. Neither `*` nor `?` matches a `/`.
pub(crate) fn compile(pattern: &str) -> Result<Regex> {
    let regex = translate(pattern).and_then(|regex| Regex::new(&regex).ok());
    regex.ok_or_else(|| Diagnostic::unplaced(format!("`{pattern}` is not a valid file pattern")))
}

fn translate(pattern: &str) -> Option<String> {
    let mut regex = String::from("^");
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' => regex += "[^/]*",
            '?' => regex += "[^/]",
            '[' => regex += &translate_class(&mut chars)?,
            '\\' if BACKSLASH_ESCAPES => regex += &literal(chars.next()?),
            _ => regex += &literal(c),
        }
    }
    Some(regex + "$")
}

/// Reads what follows a `[`, up to and including the `]`.
fn translate_class(chars: &mut Peekable<Chars>) -> Option<String> {
    let negation = if chars.next_if_eq(&'^').is_some() { "^" } else { "" };
    let mut ranges = String::new();
    loop {
        let low = class_char(chars)?;
        let high = if chars.next_if_eq(&'-').is_some() { class_char(chars)? } else { low };
        // A reversed range is valid, and matches nothing.
        ranges +=
            &if low <= high { format!("{}-{}", literal(low), literal(high)) } else { r"[^\s\S]".to_owned() };
        if chars.next_if_eq(&']').is_some() {
            return Some(format!("[{negation}{ranges}]"));
        }
    }
}

fn class_char(chars: &mut Peekable<Chars>) -> Option<char> {
    match chars.next()? {
        '-' | ']' => None,
        '\\' if BACKSLASH_ESCAPES => chars.next(),
        c => Some(c),
    }
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

/// The paths in `dir` that match `pattern`, sorted. As in a shell, hidden files match only a pattern
/// whose last part starts with a dot. A path without wildcards comes back as it was spelt.
pub(crate) fn expand(dir: &Directory, pattern: &str) -> Result<Vec<String>> {
    if !has_wildcard(pattern) {
        let exists = !pattern.is_empty() && dir.kind(pattern).is_some();
        return Ok(if exists { vec![pattern.to_owned()] } else { Vec::new() });
    }
    // The last part of such a pattern is empty, and no name is.
    if pattern.ends_with(is_separator) {
        return Ok(Vec::new());
    }
    let mut found = vec![PathBuf::new()];
    for part in Path::new(pattern) {
        let text = part.to_string_lossy();
        found = if has_wildcard(&text) {
            matching_children(dir, &found, &compile(&text)?)
        } else {
            found.iter().map(|parent| join(parent, part.as_ref())).collect()
        };
    }
    found.retain(|path| dir.kind(path).is_some() && (is_hidden(pattern.as_ref()) || !is_hidden(path)));
    Ok(found.iter().map(|path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/")).collect())
}

/// A parent that cannot be listed has no matches.
fn matching_children(dir: &Directory, parents: &[PathBuf], wanted: &Regex) -> Vec<PathBuf> {
    let mut children = Vec::new();
    for parent in parents {
        for name in dir.subdirectory(parent).names().unwrap_or_default() {
            if wanted.is_match(&name) {
                children.push(parent.join(name));
            }
        }
    }
    children
}

fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[']) || (BACKSLASH_ESCAPES && pattern.contains('\\'))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The expected results are those of kustomize's `edit add resource`.
#[cfg(all(test, unix))]
mod tests {
    use krustomize_build::Memory;

    use super::*;

    fn matches(pattern: &str) -> Result<String> {
        let names = ["a", "b", "z", "é", "!", "-", "]", "*", "{a,b}", "sub/c", "sub/deep/d"];
        let dir = Directory::new(Memory::from_iter(names.map(|name| (name, ""))), Path::new("/"));
        expand(&dir, pattern).map(|paths| paths.join(" "))
    }

    #[test]
    fn patterns_have_the_syntax_of_go() {
        for (pattern, expected) in [
            ("?", "! * - ] a b z é"),
            ("??", ""),
            ("[à-ü]", "é"),
            ("[^a-z]", "! * - ] é"),
            ("[!a]", "! a"),
            (r"[\]a]", "] a"),
            (r"[a\-z]", "- a z"),
            ("[z-a]", ""),
            ("[z-ab]", "b"),
            ("[^z-a]", "! * - ] a b z é"),
            ("[[:alpha:]]", ""),
            (r"\*", "*"),
            ("{a,b}*", "{a,b}"),
            ("**/?", "sub/c"),
            ("sub/**", "sub/c sub/deep"),
            ("*/", ""),
        ] {
            assert_eq!(matches(pattern).unwrap(), expected, "{pattern}");
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["[a", "[]", "[^]", "[]a]", "[a-]", "[-a]", "[a-b-z]", r"a\"] {
            assert!(matches(pattern).is_err(), "{pattern}");
        }
    }
}
