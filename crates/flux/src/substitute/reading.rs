//! What one key or value becomes: what YAML makes of its substituted text, unless that does harm.

use std::borrow::Cow;

use krustomize_core::Schema;
use krustomize_core::schema::Cursor;
use krustomize_yaml::{Dialect, Node, Oddity, Settler, Sources, Span, Style, Type, read, to_yaml};

use super::grammar::{Expansion, Rules, SubstitutionError, expand};
use super::path::{Path, Step};
use crate::Variables;

/// This many levels indent a value beyond the width of a line, so more would not change how it is folded.
const LEVELS_PRINTED: usize = 100;

/// With one of these a variable states its own type.
const TAGS: [&str; 4] = ["!!str ", "!!int ", "!!float ", "!!bool "];

/// Line breaks to Flux's printer and parser, but not to the parser here.
const UNICODE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// The advice where the expression is at fault, and not its value.
const SEPARATE_VARIABLE: &str = "put the whole result in a separate variable";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Key,
    Value,
}

/// What the schemas ask of a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    String,
    /// A string, where null asks for the default and the empty string does not.
    StringOrNull,
    NoString,
    Anything,
}

impl Wanted {
    pub(super) fn at(place: &Cursor, schema: &Schema) -> Self {
        if !schema.wants_string(place) {
            let is_known = schema.expected(place).is_some()
                || schema.has_list(place)
                || schema.takes_int_or_string(place);
            return if is_known { Self::NoString } else { Self::Anything };
        }
        let is_name =
            |key: &str| key.ends_with("ClassName") || matches!(key, "loadBalancerClass" | "timeZone");
        let has_default = place.keys().last().flatten().is_some_and(is_name) || schema.limits_text(place);
        if has_default && place.keys().any(|key| key == Some("spec")) {
            Self::StringOrNull
        } else {
            Self::String
        }
    }
}

/// A key or value that holds an expression.
pub(super) struct Site<'a> {
    written: &'a str,
    /// Whether it was written where a backslash starts an escape.
    has_escapes: bool,
    role: Role,
    /// A document with nothing but this scalar, at the column that it has in the printed object.
    printed: String,
    depth: usize,
}

pub(super) struct Substituted {
    /// For a key, null means that its line has become a comment.
    pub(super) value: Node,
    /// What Flux makes of it, unless Flux fails.
    pub(super) in_flux: Option<Node>,
    pub(super) expansion: Expansion,
    /// How to keep Flux from reading the text as something else.
    pub(super) advice: &'static str,
}

impl<'a> Site<'a> {
    pub(super) fn new(scalar: &'a Node, role: Role, path: &Path) -> Self {
        let written = scalar.text().map_or("", |text| text);
        let has_escapes = scalar.as_scalar().is_some_and(|scalar| scalar.style == Style::Double);
        let mut document = Node::string(written, Span::NONE);
        let mut depth = 0;
        for step in path.steps().iter().rev().take(LEVELS_PRINTED) {
            document = match step {
                Step::Item { .. } => Node::list([document], Span::NONE),
                // Only the key on the value's own line moves it.
                Step::Key(key) | Step::SecretKey(key) if depth == 0 && role == Role::Value => {
                    Node::map([(key.replace("$", "_").as_str(), document)], Span::NONE)
                }
                Step::Key(_) | Step::SecretKey(_) => Node::map([("key", document)], Span::NONE),
            };
            depth += 1;
        }
        Self { written, has_escapes, role, printed: to_yaml(&document), depth }
    }

    /// `wanted` is seldom asked.
    pub(super) fn substitute(
        &self,
        variables: &Variables,
        strict: bool,
        wanted: impl Fn() -> Wanted,
    ) -> Result<Substituted, SubstitutionError> {
        let expansion = expand(self.written, variables, Rules::ours(strict))?;
        if self.role == Role::Key && self.is_plain() && expansion.text.starts_with('#') {
            let comment = Node::null(Span::NONE);
            let in_flux = match expansion.departure {
                None => Some(comment.clone()),
                Some(_) => self.read(variables, Rules::flux(strict)).and_then(|read| self.in_flux(read)),
            };
            return Ok(Substituted { value: comment, in_flux, expansion, advice: SEPARATE_VARIABLE });
        }
        let reading = self.read(variables, Rules::ours(strict));
        let (value, advice) = match &reading {
            Some(reading) if self.is_sound(reading, &expansion, wanted) => {
                (reading.value.clone(), SEPARATE_VARIABLE)
            }
            _ => {
                let is_garbled = reading.as_ref().is_some_and(|reading| reading.is_garbled(&expansion));
                let advice = if is_garbled { SEPARATE_VARIABLE } else { self.how_to_quote(&expansion.text) };
                (Node::string(self.as_text(&expansion), Span::NONE), advice)
            }
        };
        let reading = match expansion.departure {
            None => reading,
            Some(_) => self.read(variables, Rules::flux(strict)),
        };
        Ok(Substituted {
            value,
            in_flux: reading.and_then(|reading| self.in_flux(reading)),
            expansion,
            advice,
        })
    }

    /// The quote, or the `|`, with which Flux prints it.
    fn opening(&self) -> Option<char> {
        to_yaml(&Node::string(self.written, Span::NONE))
            .chars()
            .next()
            .filter(|c| matches!(c, '\'' | '"' | '|'))
    }

    /// Whether Flux prints it without quotes, so that a variable's text can make anything of it.
    fn is_plain(&self) -> bool {
        self.opening().is_none()
    }

    fn how_to_quote(&self, text: &str) -> &'static str {
        match self.opening() {
            Some('"') => "put a backslash before each `\\` and `\"` in the variable's value",
            Some('\'') => "double each `'` in the variable's value",
            Some(_) => "put the whole text in a variable",
            None if text.contains('\'') && text.contains(['"', '\\']) => {
                "start and end the text with `${quote}`, set the variable `quote` to `'`, and double each `'` in the value"
            }
            None if text.contains('\'') => {
                "start and end the text with `${quote}`, and set the variable `quote` to `\"`"
            }
            None => "start and end the text with `${quote}`, and set the variable `quote` to `'`",
        }
    }

    /// Substitutes in the printed text, and parses that.
    fn read(&self, variables: &Variables, rules: Rules) -> Option<Reading> {
        let expansion = expand(&self.printed, variables, rules).ok()?;
        let text = &expansion.text;
        // The printer indents what follows such a break, and a variable's own is not indented.
        let count = |text: &str| text.matches(UNICODE_BREAKS).count();
        if count(text) > count(&self.printed) {
            return None;
        }
        let text = without_indents_after_breaks(text);
        let value = self.parse(&text)?;
        // If more text on the last line changes nothing, that line ends in a comment.
        let has_comment =
            text.contains('#') && self.parse(&format!("{}x\n", text.trim_end())).as_ref() == Some(&value);
        Some(Reading { value, has_comment, expansion })
    }

    /// Reads by YAML 1.1, as Flux does here: `yes` is true.
    fn parse(&self, text: &str) -> Option<Node> {
        // The text may hold secret values, so it is kept out of the sources that messages quote.
        let stream = read(&Sources::default().add("", text), Dialect::Config).ok()?;
        let is_break =
            |span: &Span| text.get(span.offset()..).is_some_and(|rest| rest.starts_with(UNICODE_BREAKS));
        if stream.oddities.iter().any(|(oddity, span)| *oddity == Oddity::BeyondKustomize && !is_break(span))
        {
            return None;
        }
        let [mut node] = stream.documents.try_into().ok()?;
        for _ in 0..self.depth {
            node = match (node.entries(), node.items()) {
                ([entry], _) => entry.value.clone(),
                (_, [item]) => item.clone(),
                _ => return None,
            };
        }
        Settler::default().settle(&mut node).ok()?;
        Some(node)
    }

    /// Whether `reading` has all of the text, and a type that may stand here.
    fn is_sound(&self, reading: &Reading, expansion: &Expansion, wanted: impl Fn() -> Wanted) -> bool {
        let string = reading.value.as_scalar().filter(|scalar| scalar.ty == Type::Str);
        if string.is_some_and(|string| string.text == expansion.text) {
            return true;
        }
        if reading.has_comment {
            // It is a true comment after a value that is plainly meant as no string, as in `3 # for now`.
            return match (reading.value.as_scalar().map(|scalar| scalar.ty), wanted()) {
                _ if self.role == Role::Key => false,
                (Some(Type::Str | Type::Null), _) => false,
                (_, Wanted::NoString) => true,
                (_, Wanted::Anything) => {
                    matches!(expansion.text.split_once(" # "), Some(("true" | "false", _)))
                }
                _ => false,
            };
        }
        let text = expansion.text.trim_start();
        // An anchor, an unknown tag or a block's header is swallowed.
        let is_swallowed =
            text.starts_with(['&', '!', '|', '>']) && !TAGS.iter().any(|tag| text.starts_with(tag));
        if is_swallowed && self.is_plain() {
            return false;
        }
        match string {
            Some(_) if reading.is_garbled(expansion) || self.has_stray_escape(expansion) => false,
            // Quotes and escapes are meant to go, and so is the space around a variable that is empty.
            Some(string) => {
                !(expansion.is_padded() && string.text.split_whitespace().eq(text.split_whitespace()))
            }
            None if self.role == Role::Key => false,
            // A default such as that of `${class:=}` is how a field is left out.
            None if reading.value.is_null() && expansion.fell_back => true,
            None => match wanted() {
                Wanted::String => false,
                Wanted::StringOrNull => reading.value.is_null(),
                Wanted::NoString | Wanted::Anything => true,
            },
        }
    }

    /// Whether a backslash, as in `CORP\tom`, lands between double quotes that only Flux's printer has put there.
    /// A value that has been escaped for them has none but those before a backslash or a quote.
    fn has_stray_escape(&self, expansion: &Expansion) -> bool {
        let is_stray = |result: &str| result.replace("\\\\", "").replace("\\\"", "").contains('\\');
        !self.has_escapes && expansion.results().any(is_stray) && self.opening() == Some('"')
    }

    /// The string that was meant.
    fn as_text<'e>(&self, expansion: &'e Expansion) -> &'e str {
        match expansion.between_quotes() {
            _ if !self.is_plain() => &expansion.text,
            Some(inner) => inner,
            None if expansion.is_padded() => &expansion.text,
            None => expansion.text.trim_ascii(),
        }
    }

    /// A key is read here as a value, and so what only goes for keys is made up for.
    fn in_flux(&self, Reading { value, has_comment, .. }: Reading) -> Option<Node> {
        match (self.role, has_comment) {
            (Role::Value, _) => Some(value),
            // The comment takes the colon with it, which is an error unless it takes the whole line.
            (Role::Key, true) => value.is_null().then_some(value),
            (Role::Key, false) => Some(Node::string(value.text()?.clone(), Span::NONE)),
        }
    }
}

fn without_indents_after_breaks(text: &str) -> Cow<'_, str> {
    if !text.contains(UNICODE_BREAKS) {
        return text.into();
    }
    let mut lines = text.split_inclusive(UNICODE_BREAKS);
    let first = lines.next();
    first.into_iter().chain(lines.map(|line| line.trim_start_matches(' '))).collect()
}

/// What YAML makes of a substituted text.
struct Reading {
    value: Node,
    has_comment: bool,
    /// That of the printed text.
    expansion: Expansion,
}

impl Reading {
    /// Whether printing has changed an expression, as by folding the line inside `${name// /-}`.
    fn is_garbled(&self, meant: &Expansion) -> bool {
        !self
            .expansion
            .results()
            .flat_map(str::split_whitespace)
            .eq(meant.results().flat_map(str::split_whitespace))
    }
}
