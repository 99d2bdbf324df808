//! Functions on regular expressions.

use gotmpl::Value;
use regex::{Regex, RegexBuilder};

use super::args::{Answer, Args, Function, list};
use crate::limits::check_size;

/// What compiling an expression counts as.
const COST: usize = 4 << 10;

pub(super) const ALL: &[Function] = &[
    ("regexFind", 2, |a| Ok(compile(a)?.find(a.text(1)?).map_or("", |found| found.as_str()).into())),
    ("regexFindAll", 3, |a| list(compile(a)?.find_iter(a.text(1)?).take(limit(a)?).map(|it| it.as_str()))),
    ("regexMatch", 2, |a| Ok(Value::Bool(compile(a)?.is_match(a.text(1)?)))),
    ("regexQuoteMeta", 1, quote),
    ("regexReplaceAll", 3, |a| replace(a, a.text(2)?)),
    ("regexReplaceAllLiteral", 3, |a| replace(a, &a.text(2)?.replace('$', "$$"))),
    ("regexSplit", 3, |a| list(compile(a)?.splitn(a.text(1)?, limit(a)?))),
];

fn limit(args: Args) -> Answer<usize> {
    Ok(args.int(2)?.try_into().unwrap_or(usize::MAX))
}

/// Compiles the first argument. Go's `\d`, `\s`, `\w` and `\b` know only ASCII.
fn compile(args: Args) -> Answer<Regex> {
    args.work.charge(COST)?;
    let (mut pattern, mut chars) = (String::new(), args.text(0)?.chars());
    while let Some(c) = chars.next() {
        match if c == '\\' { chars.next() } else { None } {
            None => pattern.push(c),
            Some('d') => pattern += "[0-9]",
            Some('D') => pattern += "[^0-9]",
            Some('s') => pattern += r"[\t\n\f\r ]",
            Some('S') => pattern += r"[^\t\n\f\r ]",
            Some('w') => pattern += "[0-9A-Za-z_]",
            Some('W') => pattern += "[^0-9A-Za-z_]",
            Some('b') => pattern += r"(?-u:\b)",
            Some(plain @ ('<' | '>')) => pattern.push(plain),
            Some(other) => pattern.extend(['\\', other]),
        }
    }
    let regex = RegexBuilder::new(&pattern).size_limit(1 << 20).build();
    regex.map_err(|_| "the regular expression is not valid, or is too large".to_owned())
}

fn replace(args: Args, replacement: &str) -> Answer {
    let (regex, text) = (compile(args)?, args.text(1)?);
    // The matches do not overlap, so each `$1` copies the text once at most.
    let copies = replacement.matches('$').count().saturating_mul(text.len());
    check_size(regex.find_iter(text).count().saturating_mul(replacement.len()).saturating_add(copies))?;
    Ok(regex.replace_all(text, replacement).into_owned().into())
}

fn quote(args: Args) -> Answer {
    let mut out = String::new();
    for c in args.text(0)?.chars() {
        if r"\.+*?()|[]{}^$".contains(c) {
            out.push('\\');
        }
        out.push(c);
    }
    Ok(out.into())
}
