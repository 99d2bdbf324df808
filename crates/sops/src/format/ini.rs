//! INI files, in the layout that sops writes. Each section is a map. A comment comes after the key that it
//! stands above, or first if it stands above the section.

use krustomize_yaml::MAX_EXPANSION;

use crate::Cause;
use crate::tree::{Item, Value};

/// The section of the keys that come before any header.
const DEFAULT: &str = "DEFAULT";

pub(super) fn parse(text: &str) -> Result<Vec<Item>, Cause> {
    let (mut sections, mut name, mut items) = (Vec::new(), DEFAULT, Vec::new());
    let mut comment: Vec<&str> = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some(line) = rest.lines().next().map(str::trim_end) {
        let invalid = || Cause::syntax("INI", text[..text.len() - rest.len()].split('\n').count());
        let mut after = &rest[line.len()..];
        if line.starts_with([';', '#']) {
            comment.push(line);
        } else {
            if let Some(header) = line.strip_prefix('[') {
                sections.push(Item::Entry(name.to_owned(), Value::Map(std::mem::take(&mut items))));
                name = header.rsplit_once(']').ok_or_else(invalid)?.0;
            } else {
                let (key, written) = key(rest).ok_or_else(invalid)?;
                let (value, end) = value(written).ok_or_else(invalid)?;
                items.push(Item::Entry(key.to_owned(), Value::text(value)));
                after = end;
            }
            let joined = std::mem::take(&mut comment).join("\n");
            if let Some(text) = joined.strip_prefix([';', '#']) {
                items.push(Item::Comment(text.trim_start_matches(' ').into()));
            }
        }
        rest = after.trim_start();
    }
    sections.push(Item::Entry(name.to_owned(), Value::Map(items)));
    Ok(sections)
}

/// The quote that `text` starts with, if any, and what follows it.
fn quotes(text: &str) -> Option<(&'static str, &str)> {
    ["\"\"\"", "`"].into_iter().find_map(|quote| Some((quote, text.strip_prefix(quote)?)))
}

/// The key that `text` starts with, and what follows its `=`.
fn key(text: &str) -> Option<(&str, &str)> {
    let (quoted, rest) = match quotes(text) {
        Some((quote, inner)) => inner.split_once(quote).map(|(key, rest)| (Some(key), rest))?,
        None => (None, text),
    };
    let at = rest.find(['=', ':', '\n']).filter(|&at| !rest[at..].starts_with('\n'))?;
    Some((quoted.unwrap_or(&rest[..at]).trim(), rest[at + 1..].trim_start_matches([' ', '\t'])))
}

/// The value that `text` starts with, and what follows it.
fn value(text: &str) -> Option<(&str, &str)> {
    let line_end = |text: &str, from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at);
    if let Some((quote, inner)) = quotes(text) {
        let (lines, rest) = inner.split_at(line_end(inner, inner.find(quote)?));
        return Some((lines.rsplit_once(quote)?.0, rest));
    }
    let (line, rest) = text.split_at(line_end(text, 0));
    let line = line.trim();
    let unquote =
        |quote| line.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote));
    Some((['"', '\''].into_iter().find_map(unquote).unwrap_or(line), rest))
}

pub(super) fn print(documents: &[Vec<Item>]) -> Result<Vec<u8>, Cause> {
    let unfit = || Cause::Format("INI, which holds only sections of plain values");
    let (mut blocks, mut room) = (Vec::new(), MAX_EXPANSION);
    for (at, (name, section)) in documents.iter().flatten().filter_map(Item::entry).enumerate() {
        let Value::Map(items) = section else { return Err(unfit()) };
        let mut out = comment(items.first(), str::trim_end);
        if at > 0 || name != DEFAULT {
            out.extend(format!("[{name}]\n").bytes());
        }
        let width =
            items.iter().filter_map(Item::entry).map(|(key, _)| quote_key(key).len()).max().unwrap_or(0);
        // One long key pads all the others.
        room = room.checked_sub(width.saturating_mul(items.len())).ok_or_else(Cause::too_large)?;
        for (at, item) in items.iter().enumerate() {
            let Some((key, value)) = item.entry() else { continue };
            let key = quote_key(key);
            let value = value.flat().ok_or_else(unfit)?;
            // YAML can have several comments in a row, and sops keeps the last.
            out.extend(comment(
                items[at + 1..].iter().take_while(|item| item.entry().is_none()).last(),
                str::trim,
            ));
            out.extend(format!("{key}{} = ", " ".repeat(width - key.len())).bytes());
            let quote = value_quote(&String::from_utf8_lossy(&value)).as_bytes();
            out.extend([quote, &value, quote, b"\n"].concat());
        }
        if !out.is_empty() {
            blocks.push(out);
        }
    }
    Ok(blocks.join(&b'\n'))
}

/// `tidy` is for the lines that have no marker of their own.
fn comment(item: Option<&Item>, tidy: fn(&str) -> &str) -> Vec<u8> {
    let text = match item {
        Some(Item::Comment(text) | Item::TrailingComment(text)) if !text.is_empty() => text,
        _ => return Vec::new(),
    };
    let line = |line: &[u8]| match line {
        [marker @ (b';' | b'#'), rest @ ..] => [&[*marker, b' '], trim(rest, str::trim), b"\n"].concat(),
        _ => [b"; ", trim(line, tidy), b"\n"].concat(),
    };
    text.split(|&byte| byte == b'\n').flat_map(line).collect()
}

fn trim(line: &[u8], how: fn(&str) -> &str) -> &[u8] {
    str::from_utf8(line).map_or(line.trim_ascii(), |text| how(text).as_bytes())
}

fn quote_key(key: &str) -> String {
    match key {
        _ if key.contains(['"', '=', ':']) => format!("`{key}`"),
        _ if key.contains('`') => format!(r#""""{key}""""#),
        _ => key.to_owned(),
    }
}

fn value_quote(value: &str) -> &'static str {
    match value {
        _ if value.contains(['\n', '`']) => "\"\"\"",
        _ if value.contains([';', '#']) => "`",
        _ if value.trim() != value => "\"",
        _ => "",
    }
}
