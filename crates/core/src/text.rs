//! Prints users' text so that it stays text.
//!
//! Whoever opens a pull request chooses its names, keys and paths, and a terminal or a CI runner acts on
//! some of what it is shown. So a report takes two steps: each piece of text goes through [`printable`],
//! and the finished lines through [`without_ci_commands`]. JSON needs only [`escape_json`].
//!
//! ```
//! use krustomize_core::text::{printable, without_ci_commands};
//!
//! assert_eq!(printable("web\n\x1b[2J"), r"web\n\u{1b}[2J");
//! assert_eq!(without_ci_commands("::error::forged"), r"\u{3a}:error::forged");
//! ```

use std::borrow::Cow;
use std::path::Path;

/// What starts a command anywhere in a line, for GitHub Actions, Azure Pipelines and TeamCity.
const INLINE_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Whether `c` would break a line, reverse it, or command a terminal.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with each unprintable character spelt out, as in `\n` or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out.into()
}

/// Like [`printable`], for a line of a file or a log, whose tabs are its layout.
pub fn printable_line(line: &str) -> String {
    line.split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

/// `lines` with one character spelt out wherever a CI runner would see a command. Such a line loses its colours.
pub fn without_ci_commands(lines: &str) -> String {
    let mut out = String::with_capacity(lines.len());
    for line in lines.split_inclusive('\n') {
        // The colours are dropped on the way to a log, so they cannot be counted on to break a command up.
        let plain = without_colours(line);
        // Not every `::` is a command: a hosts file has `::1`.
        let starts_command =
            plain.trim_start().strip_prefix("::").is_some_and(|name| name.starts_with(char::is_alphabetic));
        if !starts_command && !INLINE_COMMANDS.iter().any(|start| plain.contains(start)) {
            out.push_str(line);
            continue;
        }
        let plain = if starts_command { plain.replacen(':', r"\u{3a}", 1) } else { plain.into_owned() };
        out.push_str(&replace_inline_commands(plain, r"\u{23}"));
    }
    out
}

/// The same JSON value, with `\u` escapes for what JSON allows in a string and a terminal or a runner acts on.
pub fn escape_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        // Within strings, all below a space is escaped already. Outside them it is the layout.
        if c > ' ' && is_unprintable(c) {
            out.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            out.push(c);
        }
    }
    replace_inline_commands(out, "\\u0023")
}

/// `path` as text. A byte that is not UTF-8 is written as in `\xe9`, so that two such paths stay apart.
pub fn path_to_string(path: &Path) -> String {
    if let Some(text) = path.to_str() {
        return text.to_owned();
    }
    let mut out = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        out.push_str(chunk.valid());
        out.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    out
}

/// How many bytes of whole characters the two start with, and how many more they end with.
pub fn shared_ends(a: &str, b: &str) -> (usize, usize) {
    fn shared(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let start = shared(a.chars(), b.chars());
    (start, shared(a[start..].chars().rev(), b[start..].chars().rev()))
}

/// Writes `escape` for the second `#` of each command.
fn replace_inline_commands(mut text: String, escape: &str) -> String {
    for start in INLINE_COMMANDS {
        if text.contains(start) {
            text = text.replace(start, &format!("#{escape}{}", &start[2..]));
        }
    }
    text
}

/// Every escape sequence here is one of our colours, and so ends in `m`.
fn without_colours(line: &str) -> Cow<'_, str> {
    let Some((first, rest)) = line.split_once('\x1b') else { return line.into() };
    let texts = rest.split('\x1b').map(|part| part.split_once('m').map_or(part, |(_, text)| text));
    std::iter::once(first).chain(texts).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_acts_is_spelt_out() {
        assert_eq!(printable("é\r\u{85}\u{9b}\u{202e}\\"), r"é\r\u{85}\u{9b}\u{202e}\");
        assert_eq!(printable_line("\ta\x07"), "\ta\\u{7}");
    }

    #[test]
    fn a_command_is_found_behind_spaces_and_colours() {
        assert_eq!(without_ci_commands("a\n\x1b[1m  :\x1b[0m:error::b\n"), "a\n  \\u{3a}:error::b\n");
        assert_eq!(without_ci_commands("a ###[error] ##vso[b"), r"a ##\u{23}[error] #\u{23}vso[b");
        let harmless = "\x1b[1m::1 localhost\x1b[0m\nstd::fs ## a\n";
        assert_eq!(without_ci_commands(harmless), harmless);
    }

    #[test]
    fn json_keeps_its_layout() {
        assert_eq!(escape_json("[\n \"\u{9b}é##[a\"\n]"), "[\n \"\\u009bé#\\u0023[a\"\n]");
    }
}
