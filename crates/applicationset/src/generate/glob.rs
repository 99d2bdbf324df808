//! The two kinds of pattern in a `git` generator. Neither has `{a,b}`, nor a `**` that differs from `*`.

use regex::Regex;

/// A pattern for directories, as Go matches paths: wildcards stop at `/`.
pub(super) fn directory(pattern: &str) -> Option<Regex> {
    Regex::new(&format!("^{}$", translate(pattern, "[^/]", &['^'])?)).ok()
}

/// A pattern for files, as git takes a pathspec: wildcards cross `/`, and a directory stands for all that is in it.
pub(super) fn pathspec(pattern: &str) -> Option<Regex> {
    let parts: Vec<_> = pattern.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let pattern = if parts.is_empty() { "*".to_owned() } else { parts.join("/") };
    let literal = regex::escape(&pattern);
    let wild = translate(&pattern, ".", &['^', '!']).unwrap_or_else(|| literal.clone());
    Regex::new(&format!("(?s)^(?:{literal}(?:/.*)?|{wild})$")).ok()
}

fn translate(pattern: &str, any: &str, negations: &[char]) -> Option<String> {
    let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let mut regex = String::new();
    let mut chars = pattern.chars().peekable();
    let mut in_class = false;
    while let Some(c) = chars.next() {
        match (c, in_class) {
            ('\\', _) => regex += &literal(chars.next()?),
            ('*', false) => regex.extend([any, "*"]),
            ('?', false) => regex += any,
            ('[', false) => {
                in_class = true;
                regex += if chars.next_if(|c| negations.contains(c)).is_some() { "[^" } else { "[" };
            }
            (']' | '-', true) => {
                in_class = c == '-';
                regex.push(c);
            }
            _ => regex += &literal(c),
        }
    }
    (!in_class).then_some(regex)
}
