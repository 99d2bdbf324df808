//! Quoted values and trailing comments, as INI and env files have them.

/// The value in the quotes that `text` starts with, and how many bytes it takes there.
///
/// Single quotes hold their text as it is. In double quotes a backslash stays unless it starts a known escape.
pub(super) fn unquote(text: &str) -> Option<(String, usize)> {
    if let Some(rest) = text.strip_prefix('\'') {
        let (value, _) = rest.split_once('\'')?;
        return Some((value.to_owned(), value.len() + 2));
    }
    let (mut value, mut chars) = (String::new(), text.strip_prefix('"')?.chars());
    loop {
        match chars.next()? {
            '"' => return Some((value, text.len() - chars.as_str().len())),
            '\\' => match chars.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                c @ ('"' | '\\' | '$' | '`') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
}

pub(super) fn single(value: &str) -> String {
    format!("'{value}'")
}

pub(super) fn double(value: &str) -> String {
    let escaped = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r");
    format!("\"{escaped}\"")
}

/// `line` up to the white space before a comment that starts with one of `marks`.
pub(super) fn before_comment<'l>(line: &'l str, marks: &[char]) -> &'l str {
    let comment = line.match_indices(marks).find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    line[..comment.map_or(line.len(), |(at, _)| at)].trim_ascii_end()
}

/// Whether the `rest` of a line holds a comment at most.
pub(super) fn is_spare(rest: &str, marks: &[char]) -> bool {
    let rest = rest.trim_ascii();
    rest.is_empty() || rest.starts_with(marks)
}
