//! The default template language: `{{ key }}` is replaced if there is such a string, and stays otherwise.

use gotmpl::Value;

use crate::limits::{self, Work};

pub(super) fn render(text: &str, data: &Value, work: &Work) -> Result<String, String> {
    // Argo CD only takes a text for a template if one of its lines has both marks.
    let has_tag = |line: &str| line.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"));
    if !text.lines().any(has_tag) {
        return Ok(text.to_owned());
    }
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{{") {
        let (tag, after) = after.split_once("}}").ok_or("this template has a `{{` without a `}}`")?;
        out += before;
        match data.field(tag.trim()).and_then(Value::as_str) {
            Some(value) if !tag.trim().is_empty() => out += value,
            _ => out.extend(["{{", tag, "}}"]),
        }
        limits::check_size(out.len())?;
        rest = after;
    }
    work.charge(out.len())?;
    Ok(out + rest)
}
