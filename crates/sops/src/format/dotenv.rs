//! Env files. Nothing is trimmed or unquoted, and the one escape is `\n`.

use crate::Cause;
use crate::tree::{Item, Value};

pub(super) fn parse(text: &str) -> Result<Vec<Item>, Cause> {
    let (mut items, mut metadata) = (Vec::new(), Vec::new());
    for (line, number) in text.split('\n').zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        if let Some(comment) = line.trim_start_matches('\u{feff}').strip_prefix('#') {
            items.push(Item::Comment(comment.into()));
            continue;
        }
        let (key, value) = line.split_once('=').ok_or_else(|| Cause::syntax("dotenv", number))?;
        let value = Value::text(&value.replace("\\n", "\n"));
        match key.strip_prefix("sops_") {
            Some(field) => metadata.push(Item::Entry(field.to_owned(), value)),
            None => items.push(Item::Entry(key.to_owned(), value)),
        }
    }
    // It goes first, since a variable may be called `sops` too.
    items.insert(0, Item::Entry("sops".to_owned(), Value::Map(metadata)));
    Ok(items)
}

pub(super) fn print(items: &[Item]) -> Result<Vec<u8>, Cause> {
    let mut out = Vec::new();
    for item in items {
        out.extend(match item {
            Item::Entry(key, value) => {
                let bytes =
                    value.flat().ok_or(Cause::Format("dotenv, which cannot hold its maps or lists"))?;
                let lines: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
                [key.as_bytes(), b"=", &lines.join(&b"\\n"[..]), b"\n"].concat()
            }
            Item::Comment(text) | Item::TrailingComment(text) => [b"#", &text[..], b"\n"].concat(),
        });
    }
    Ok(out)
}
