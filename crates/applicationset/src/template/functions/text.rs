//! Functions on strings and paths.

use gotmpl::Value;

use super::args::{ANY, Answer, Args, Function, list};
use crate::limits::{STEP, check_size};
use crate::names::{normalize, slugify};
use crate::params::{Params, show};

pub(super) const ALL: &[Function] = &[
    ("base", 1, |a| Ok(base(a.text(0)?).into())),
    ("cat", ANY, |a| Ok(strings(a.values).join(" ").into())),
    ("contains", 2, |a| Ok(Value::Bool(a.text(1)?.contains(a.text(0)?)))),
    ("dir", 1, |a| Ok(dir(a.text(0)?).into())),
    ("ext", 1, |a| Ok(extension(a.text(0)?).into())),
    ("hasPrefix", 2, |a| Ok(Value::Bool(a.text(1)?.starts_with(a.text(0)?)))),
    ("hasSuffix", 2, |a| Ok(Value::Bool(a.text(1)?.ends_with(a.text(0)?)))),
    ("indent", 2, |a| Ok(indent(a)?.into())),
    ("join", 2, join),
    ("lower", 1, |a| Ok(a.text(0)?.to_lowercase().into())),
    ("nindent", 2, |a| Ok(format!("\n{}", indent(a)?).into())),
    ("normalize", 1, |a| Ok(normalize(a.text(0)?).into())),
    ("nospace", 1, |a| Ok(a.text(0)?.replace(char::is_whitespace, "").into())),
    ("plural", 3, |a| Ok(a.text(usize::from(a.int(2)? != 1))?.into())),
    ("printf", ANY, |a| Ok(printf(a.values)?.into())),
    ("quote", ANY, quote),
    ("repeat", 2, repeat),
    ("replace", 3, replace),
    ("slugify", ANY, slug),
    ("sortAlpha", 1, sort),
    ("split", 2, |a| numbered(split(a.text(0)?, a.text(1)?, usize::MAX)?)),
    ("splitList", 2, |a| list(split(a.text(0)?, a.text(1)?, usize::MAX)?)),
    ("splitn", 3, |a| numbered(split(a.text(0)?, a.text(2)?, a.int(1)?.try_into().unwrap_or(usize::MAX))?)),
    ("squote", ANY, |a| Ok(words(a, |text| Ok(format!("'{text}'")))?.into())),
    ("substr", 3, substring),
    ("title", 1, |a| Ok(title(a.text(0)?).into())),
    ("toString", 1, |a| Ok(show(a.get(0)?).into())),
    ("toStrings", 1, |a| list(strings_in(a.get(0)?))),
    ("trim", 1, |a| Ok(a.text(0)?.trim().into())),
    ("trimAll", 2, trim_all),
    ("trimall", 2, trim_all),
    ("trimPrefix", 2, |a| Ok(a.text(1)?.strip_prefix(a.text(0)?).unwrap_or(a.text(1)?).into())),
    ("trimSuffix", 2, |a| Ok(a.text(1)?.strip_suffix(a.text(0)?).unwrap_or(a.text(1)?).into())),
    ("trunc", 2, truncate),
    ("upper", 1, |a| Ok(a.text(0)?.to_uppercase().into())),
];

fn strings(values: &[Value]) -> Vec<String> {
    values.iter().filter(|value| !matches!(value, Value::Nil)).map(show).collect()
}

fn strings_in(value: &Value) -> Vec<String> {
    strings(if let Value::List(items) = value { items } else { std::slice::from_ref(value) })
}

fn words(args: Args, wrap: impl Fn(String) -> Answer<String>) -> Answer<String> {
    Ok(strings(args.values).into_iter().map(wrap).collect::<Answer<Vec<_>>>()?.join(" "))
}

fn quote(args: Args) -> Answer {
    Ok(words(args, |text| printf(&["%q".into(), text.into()]))?.into())
}

/// gotmpl's own `printf`, which only a template can reach, after a check that the result has a bounded size.
fn printf(values: &[Value]) -> Answer<String> {
    let format = values.first().and_then(Value::as_str).ok_or("argument 1 must be a string")?;
    let verbs = format.matches('%').count();
    let widths =
        format.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<usize>().ok());
    let width =
        if format.contains('*') { u16::MAX.into() } else { widths.max().unwrap_or(0).min(u16::MAX.into()) };
    let longest = values[1..].iter().map(|value| show(value).len()).max().unwrap_or(0);
    check_size(verbs.saturating_mul(width + longest))?;
    let arguments: String = (0..values.len()).map(|at| format!(" (index . {at})")).collect();
    gotmpl::execute(&format!("{{{{printf{arguments}}}}}"), &values.to_vec().into())
        .map_err(|it| it.to_string())
}

fn join(args: Args) -> Answer {
    let (separator, items) = (args.text(0)?, strings_in(args.get(1)?));
    check_size(separator.len().saturating_mul(items.len()))?;
    Ok(items.join(separator).into())
}

fn sort(args: Args) -> Answer {
    let mut items = strings_in(args.get(0)?);
    items.sort();
    list(items)
}

fn indent(args: Args) -> Answer<String> {
    let (width, text) = (args.count(0)?, args.text(1)?);
    check_size(width.saturating_mul(text.split('\n').count()))?;
    let pad = " ".repeat(width);
    Ok(format!("{pad}{}", text.replace('\n', &format!("\n{pad}"))))
}

fn repeat(args: Args) -> Answer {
    let (count, text) = (args.count(0)?, args.text(1)?);
    check_size(count.saturating_mul(text.len()))?;
    Ok(text.repeat(count).into())
}

fn replace(args: Args) -> Answer {
    let (old, new, text) = (args.text(0)?, args.text(1)?, args.text(2)?);
    check_size(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new).into())
}

fn slug(args: Args) -> Answer {
    let last = args.values.len().saturating_sub(1);
    let limit = if last > 0 { args.count(0)? } else { 50 };
    Ok(slugify(args.text(last)?, limit, last < 2 || args.flag(1)?).into())
}

fn split<'a>(separator: &str, text: &'a str, limit: usize) -> Answer<Vec<&'a str>> {
    check_size(text.matches(separator).count().saturating_mul(STEP))?;
    if !separator.is_empty() {
        return Ok(text.splitn(limit, separator).collect());
    }
    let starts: Vec<_> = text.char_indices().map(|(at, _)| at).take(limit).chain([text.len()]).collect();
    Ok(starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect())
}

fn numbered(parts: Vec<&str>) -> Answer {
    let entries = parts.into_iter().enumerate().map(|(at, part)| (format!("_{at}").into(), part.into()));
    Ok(entries.collect::<Params>().into())
}

fn trim_all(args: Args) -> Answer {
    let cut: std::collections::HashSet<_> = args.text(0)?.chars().collect();
    Ok(args.text(1)?.trim_matches(|c| cut.contains(&c)).into())
}

/// Go counts bytes here, and so can cut a character in two.
fn bytes(text: &str, start: usize, end: usize) -> Answer {
    let part = text.as_bytes().get(start..end).ok_or("the range is outside the string")?;
    Ok(String::from_utf8_lossy(part).into_owned().into())
}

fn substring(args: Args) -> Answer {
    let text = args.text(2)?;
    let end = usize::try_from(args.int(1)?).map_or(text.len(), |end| end.min(text.len()));
    bytes(text, args.int(0)?.try_into().unwrap_or(0), end)
}

fn truncate(args: Args) -> Answer {
    let (count, text) = (args.int(0)?, args.text(1)?);
    let kept = usize::try_from(count.unsigned_abs()).map_or(text.len(), |kept| kept.min(text.len()));
    if count < 0 { bytes(text, text.len() - kept, text.len()) } else { bytes(text, 0, kept) }
}

fn title(text: &str) -> String {
    let (mut out, mut in_word) = (String::new(), false);
    for c in text.chars() {
        if in_word {
            out.push(c)
        } else {
            out.extend(c.to_uppercase())
        }
        in_word = if c.is_ascii() { c.is_alphanumeric() || c == '_' } else { !c.is_whitespace() };
    }
    out
}

fn base(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })
}

fn extension(path: &str) -> &str {
    path.rfind(['.', '/']).map(|at| &path[at..]).filter(|rest| rest.starts_with('.')).unwrap_or("")
}

fn dir(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.rsplit_once('/').map_or("", |(parent, _)| parent).split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    if parts.is_empty() && root.is_empty() { ".".to_owned() } else { format!("{root}{}", parts.join("/")) }
}
