//! The regular expressions of selectors and paths. Most are plain names, which need no engine.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Span, Text};
use regex::Regex;
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, Flag, Visitor, visit};

use crate::NameIndex;

/// A compiled expression.
#[derive(Clone, Debug)]
pub struct Pattern(Matcher);

#[derive(Clone, Debug)]
enum Matcher {
    /// All of the text, with `.` for any one character.
    Whole(Text),
    /// Any one of several such names, as in `Deployment|StatefulSet`.
    AnyOf(Vec<Text>),
    /// Some part of the text, literally.
    Part(Text),
    /// The expression, and the text that every match starts with.
    Regex(Box<Regex>, Text),
}

fn is_special(c: char) -> bool {
    matches!(c, '\\' | '.' | '+' | '*' | '?' | '(' | ')' | '|' | '[' | ']' | '{' | '}' | '^' | '$')
}

impl Pattern {
    /// Whether `text` has no operator but `.`.
    pub fn is_name(text: &str) -> bool {
        !text.contains(|c| c != '.' && is_special(c))
    }

    /// An expression that must match a whole text.
    pub fn whole(text: &str, span: Span) -> Result<Self> {
        if Self::is_name(text) {
            return Ok(Self(Matcher::Whole(text.into())));
        }
        let names = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text).split('|');
        if names.clone().all(Self::is_name) {
            return Ok(Self(Matcher::AnyOf(names.map(Text::from).collect())));
        }
        let mut prefix =
            text.split(is_special).next().filter(|_| !text.contains('|')).unwrap_or("").to_owned();
        // A repetition that follows may make the last character optional.
        prefix.pop();
        Ok(Self(Matcher::Regex(compile(text, "^(?:", ")$", span)?, prefix.into())))
    }

    /// An expression that may match anywhere in a text.
    pub fn anywhere(text: &str, span: Span) -> Result<Self> {
        if text.contains(is_special) {
            Self::between("", text, "", span)
        } else {
            Ok(Self(Matcher::Part(text.into())))
        }
    }

    /// The user's expression `text`, with the expressions `before` and `after` joined to it.
    pub fn between(before: &str, text: &str, after: &str, span: Span) -> Result<Self> {
        Ok(Self(Matcher::Regex(compile(text, before, after, span)?, Text::new())))
    }

    /// Whether `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        match &self.0 {
            Matcher::Whole(name) => Self::strip_name(name, text) == Some(""),
            Matcher::AnyOf(names) => names.iter().any(|name| Self::strip_name(name, text) == Some("")),
            Matcher::Part(part) => text.contains(part.as_str()),
            Matcher::Regex(regex, _) => regex.is_match(text),
        }
    }

    /// What follows `name` at the start of `text`, where a `.` in `name` is any character.
    pub fn strip_name<'t>(name: &str, text: &'t str) -> Option<&'t str> {
        // Only a dot can make up for the first difference, and what comes before it needs no decoding.
        let same =
            name.floor_char_boundary(name.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count());
        let mut rest = text[same..].chars();
        name[same..]
            .chars()
            .all(|wanted| rest.next().is_some_and(|c| c == wanted || wanted == '.'))
            .then_some(rest.as_str())
    }

    /// Whether it is made of names alone, so that it has few [candidates](Self::candidates).
    pub fn is_plain(&self) -> bool {
        matches!(self.0, Matcher::Whole(_) | Matcher::AnyOf(_))
    }

    /// The values of the names that may match, or nothing if any may.
    pub fn candidates<'i, V>(&self, names: &'i NameIndex<V>) -> Option<Vec<&'i V>> {
        match &self.0 {
            Matcher::Whole(name) => Some(names.like(name)),
            Matcher::AnyOf(choices) => Some(choices.iter().flat_map(|name| names.like(name)).collect()),
            Matcher::Regex(_, prefix) if !prefix.is_empty() => Some(names.starting_with(prefix).collect()),
            Matcher::Regex(..) | Matcher::Part(_) => None,
        }
    }
}

/// Go's expression `text` as the library writes it. That lacks `\Q…\E`, and has operators that in Go are plain
/// characters: `\<`, `\>`, and in a class `[`, `&&`, `~~` and a `-` after `\w`.
fn from_go(text: &str) -> String {
    let (mut out, mut rest, mut in_class) = (String::new(), text, false);
    while let Some(c) = rest.chars().next() {
        let length = match (c, &rest[c.len_utf8()..]) {
            ('\\', after) if let Some(quoted) = after.strip_prefix('Q') => {
                let (literal, after) = quoted.split_once("\\E").unwrap_or((quoted, ""));
                out.push_str(&regex::escape(literal));
                rest = after;
                continue;
            }
            ('\\', after) if after.starts_with(['<', '>']) => {
                rest = after;
                continue;
            }
            ('\\', after) => 1 + after.ceil_char_boundary(1),
            ('[', after) if !in_class => {
                in_class = true;
                // A `]` that comes first does not close it.
                let opening = ["^]", "]"].into_iter().find(|opening| after.starts_with(opening));
                1 + opening.map_or(0, str::len)
            }
            ('[', after)
                if after.starts_with(':')
                    && let Some(end) = after.find(":]") =>
            {
                end + 3
            }
            (']', _) => {
                in_class = false;
                1
            }
            _ => {
                let follows_class =
                    || ["\\w", "\\d", "\\s", "\\W", "\\D", "\\S"].iter().any(|class| out.ends_with(class));
                if in_class && (matches!(c, '[' | '&' | '~') || (c == '-' && follows_class())) {
                    out.push('\\');
                }
                c.len_utf8()
            }
        };
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out
}

/// Fails on what the library takes and Go does not.
struct BeyondGo;

impl Visitor for BeyondGo {
    type Output = ();
    type Err = &'static str;

    fn finish(self) -> Result<(), Self::Err> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), Self::Err> {
        let flags = match ast {
            Ast::Repetition(repetition) if matches!(*repetition.ast, Ast::Repetition(_)) => {
                return Err("a repetition is repeated");
            }
            Ast::Flags(set) => Some(&set.flags),
            Ast::Group(group) => group.flags(),
            _ => None,
        };
        let is_set = |flag| flags.is_some_and(|flags| flags.flag_state(flag).is_some());
        if [Flag::IgnoreWhitespace, Flag::Unicode, Flag::CRLF].into_iter().any(is_set) {
            return Err("the only flags are `i`, `m`, `s` and `U`");
        }
        Ok(())
    }
}

fn compile(written: &str, before: &str, after: &str, span: Span) -> Result<Box<Regex>> {
    let invalid = |reason: &str| {
        Diagnostic::error(span, format!("`{written}` is neither a name nor a regular expression: {reason}"))
    };
    let text = from_go(written);
    if let Some(reason) = Parser::new().parse(&text).ok().and_then(|ast| visit(&ast, BeyondGo).err()) {
        return Err(invalid(reason));
    }
    Regex::new(&format!("{before}{text}{after}"))
        // In Go a brace that is not part of a repetition is literal, as in `${name}`.
        .or_else(|_| Regex::new(&format!("{before}{}{after}", text.replace('{', "\\{").replace('}', "\\}"))))
        .map(Box::new)
        .map_err(|error| {
            let reason = error.to_string();
            invalid(reason.rsplit("error: ").next().unwrap_or(&reason))
        })
}
