//! What each operator of an expression does to a value.

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Case {
    Upper,
    Lower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Start,
    Finish,
}

/// Whether the operator was doubled: all letters, the longest match, or every match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    First,
    All,
}

/// An operator whose arguments have been expanded.
#[derive(Debug)]
pub(super) enum Operator {
    Value,
    Length,
    Default(String),
    Alternative(String),
    Required(String),
    Case(Case, Reach),
    Slice { offset: String, length: Option<String> },
    Trim { glob: String, end: End, reach: Reach },
    Replace { needle: String, with: String, reach: Reach },
    ReplaceEnd { needle: String, with: Option<String>, end: End },
}

impl Operator {
    pub(super) fn has_default(&self) -> bool {
        matches!(self, Self::Default(_) | Self::Alternative(_) | Self::Required(_))
    }

    /// The arguments that decide which part of the value is kept or replaced, and do not show in the result.
    pub(super) fn selectors(&self) -> Vec<&str> {
        match self {
            Self::Slice { offset, length } => {
                [offset].into_iter().chain(length).map(String::as_str).collect()
            }
            Self::Trim { glob, .. } => vec![glob],
            Self::Replace { needle, .. } | Self::ReplaceEnd { needle, .. } => vec![needle],
            _ => Vec::new(),
        }
    }

    /// How many bytes it would add by repeating an argument, so that a huge result need not be made.
    pub(super) fn growth(&self, value: &str) -> usize {
        match self {
            Self::Replace { needle, with, reach: Reach::All } => {
                value.matches(needle.as_str()).count().saturating_mul(with.len())
            }
            _ => 0,
        }
    }

    /// Flux's result, or nothing where Flux panics.
    pub(super) fn as_flux(&self, value: &str) -> Option<String> {
        Some(match self {
            Self::Default(word) | Self::Alternative(word) | Self::Required(word) if value.is_empty() => {
                word.clone()
            }
            Self::Length => value.len().to_string(),
            Self::Case(case, reach) => change_case(value, *case, *reach),
            Self::Slice { offset, length } => {
                match (offset.parse(), length.as_deref().map(str::parse).transpose()) {
                    (Ok(_), Ok(Some(..0))) => return None,
                    (Ok(offset), Ok(length)) => slice(value, offset, length),
                    _ => value.to_owned(),
                }
            }
            Self::Trim { glob, end, reach } => trim(value, glob, *end, *reach).unwrap_or(value).to_owned(),
            Self::Replace { needle, with, reach: Reach::First } => value.replacen(needle, with, 1),
            Self::Replace { needle, with, reach: Reach::All } => value.replace(needle, with),
            Self::ReplaceEnd { needle, with: Some(with), end } => replace_end(value, needle, with, *end),
            _ => value.to_owned(),
        })
    }

    /// For the operators that Flux gets wrong: a shell's result, or nothing if a shell fails, and how they differ.
    pub(super) fn as_shell(&self, value: &str) -> Option<(Option<String>, &'static str)> {
        Some(match self {
            Self::Alternative(word) => (
                Some(if value.is_empty() { String::new() } else { word.clone() }),
                "Flux takes `:+` for `:-`",
            ),
            Self::Required(_) => ((!value.is_empty()).then(|| value.to_owned()), "Flux takes `:?` for `:-`"),
            Self::Slice { offset, length } => {
                let number = |text: &str| text.trim_matches([' ', '(', ')']).parse().ok();
                let length = length.as_deref().map_or(Some(None), |length| number(length).map(Some))?;
                let why = "Flux ignores an offset or a length that has a space or brackets";
                (Some(slice(value, number(offset)?, length)), why)
            }
            Self::ReplaceEnd { needle, with: None, end } => {
                (Some(replace_end(value, needle, "", *end)), "Flux does not replace an end with nothing")
            }
            _ => return None,
        })
    }
}

fn change_case(value: &str, case: Case, reach: Reach) -> String {
    // Letter for letter, as in Go: `ß` has no single capital, and so stays.
    let change = |letter: char| {
        let changed: Vec<char> = if case == Case::Upper {
            letter.to_uppercase().collect()
        } else {
            letter.to_lowercase().collect()
        };
        if let [single] = changed[..] { single } else { letter }
    };
    value.char_indices().map(|(at, c)| if at == 0 || reach == Reach::All { change(c) } else { c }).collect()
}

/// Counts in bytes. A negative number counts from the end.
fn slice(value: &str, offset: i64, length: Option<i64>) -> String {
    let from = |base: usize, count: i64| {
        let distance = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX);
        if count < 0 {
            value.len().saturating_sub(distance)
        } else {
            base.saturating_add(distance).min(value.len())
        }
    };
    let start = from(0, offset);
    let end = length.map_or(value.len(), |length| from(start, length));
    String::from_utf8_lossy(value.as_bytes().get(start..end).unwrap_or_default()).into_owned()
}

fn replace_end(value: &str, needle: &str, with: &str, end: End) -> String {
    let replaced = match end {
        End::Start => value.strip_prefix(needle).map(|rest| format!("{with}{rest}")),
        End::Finish => value.strip_suffix(needle).map(|rest| format!("{rest}{with}")),
    };
    replaced.unwrap_or_else(|| value.to_owned())
}

/// What is left of `value`, unless the glob is malformed or does not match.
fn trim<'v>(value: &'v str, glob: &str, end: End, reach: Reach) -> Option<&'v str> {
    let pattern = match (end, reach) {
        (End::Start, Reach::First) => format!("(?s)^{}(.*)$", glob_to_regex(glob, ".*?")?),
        (End::Start, Reach::All) => format!("(?s)^{}(.*)$", glob_to_regex(glob, ".*")?),
        (End::Finish, Reach::First) => format!("(?s)^(.*){}$", glob_to_regex(glob, ".*")?),
        (End::Finish, Reach::All) => format!("(?s)^(.*?){}$", glob_to_regex(glob, ".*")?),
    };
    Some(Regex::new(&pattern).ok()?.captures(value)?.get(1)?.as_str())
}

/// A glob library can only test a whole text, and trimming has to know where the match ends.
fn glob_to_regex(glob: &str, star: &str) -> Option<String> {
    let (mut regex, mut chars, mut in_class) = (String::new(), glob.chars(), false);
    while let Some(c) = chars.next() {
        match (c, in_class) {
            ('*', false) => regex.push_str(star),
            ('?', false) => regex.push('.'),
            ('[', false) | (']', true) => {
                in_class = !in_class;
                regex.push(c);
            }
            ('^' | '-', true) => regex.push(c),
            _ => {
                let literal = if c == '\\' { chars.next()? } else { c };
                regex.push_str(&regex::escape(literal.encode_utf8(&mut [0; 4])));
            }
        }
    }
    (!in_class).then_some(regex)
}
