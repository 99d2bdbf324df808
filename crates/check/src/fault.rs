//! What is wrong with one object. No message quotes a value, which may be secret.

use std::fmt::{Display, Write};

use foldhash::HashMap;
use krustomize_core::{Code, Diagnostic, Suggestion, nearest};
use krustomize_yaml::{Node, Span};

use crate::field::Field;
use crate::form::Form;

/// How many faults of one object are told. One with more has some other trouble.
const MAX_FAULTS: usize = 100;

/// How many choices a message lists.
const CHOICES_SHOWN: usize = 12;

pub(crate) struct Fault<'n> {
    pub(crate) code: Code,
    span: Span,
    message: String,
    pub(crate) help: Option<Help>,
    related: Option<(Span, &'static str)>,
    /// The part of the object that it is in.
    anchor: &'n Node,
    verdict: Verdict,
}

/// What the server does with an object that has a fault.
#[derive(Clone, Copy)]
enum Verdict {
    /// What the fault's code says.
    Usual,
    Refused,
    Accepted,
}

/// How to put a fault right.
pub(crate) enum Help {
    Text(String),
    Suggestion(Suggestion),
}

impl Help {
    pub(crate) fn respell(given: &str, meant: &str) -> Self {
        Self::Suggestion(Suggestion::respell(given, meant))
    }
}

impl<T: Into<String>> From<T> for Help {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl<'n> Fault<'n> {
    /// `problem` ends a sentence about `field`.
    pub(crate) fn new(code: Code, field: Field<'n>, problem: impl Display) -> Self {
        Self::saying(code, field, format!("{} {problem}", field.subject()))
    }

    pub(crate) fn saying(code: Code, field: Field<'n>, message: String) -> Self {
        Self {
            code,
            span: field.span(),
            message,
            help: None,
            related: None,
            anchor: field.anchor,
            verdict: Verdict::Usual,
        }
    }

    /// The same, where the server is sure to refuse the object.
    pub(crate) fn refused(self) -> Self {
        Self { verdict: Verdict::Refused, ..self }
    }

    pub(crate) fn at(self, span: Span) -> Self {
        Self { span: span.or(self.span), ..self }
    }

    pub(crate) fn help(self, help: Option<impl Into<Help>>) -> Self {
        Self { help: help.map(Into::into), ..self }
    }

    pub(crate) fn suggest<'k>(self, given: &str, known: impl IntoIterator<Item = &'k str>) -> Self {
        self.help(nearest(given, known).map(|near| Help::respell(given, near)))
    }

    pub(crate) fn related(self, other: Field, label: &'static str) -> Self {
        Self { related: Some((other.span(), label)), ..self }
    }

    /// How many steps below `top` it lies.
    pub(crate) fn depth(&self, top: &Node) -> usize {
        way(top, self.anchor).map_or(0, |steps| steps.len())
    }

    /// With a note that names `object`, and the way to the fault as `explain` takes it.
    pub(crate) fn into_diagnostic(self, object: &Node) -> Diagnostic {
        let mut path = String::new();
        for (key, index, node) in way(object, self.anchor).unwrap_or_default().into_iter().rev() {
            // Writing to a string cannot fail.
            let _ = match (key, node.text_at(&["name"])) {
                (Some(key), _) if key.contains('.') => write!(path, ".[{key}]"),
                (Some(key), _) if path.is_empty() => write!(path, "{key}"),
                (Some(key), _) => write!(path, ".{key}"),
                (None, Some(name)) => write!(path, "[name={name}]"),
                (None, None) => write!(path, "[{index}]"),
            };
        }
        let at = if path.is_empty() { "" } else { ", at " };
        let note = format!("in {}{at}{path}", krustomize_core::Id::of(object));
        let mut diagnostic = Diagnostic::coded(self.code, self.span, self.message).with_note(note);
        if let Some((span, label)) = self.related.filter(|(span, _)| *span != self.span) {
            diagnostic = diagnostic.related(span, label);
        }
        let diagnostic = match self.verdict {
            Verdict::Usual => diagnostic,
            Verdict::Refused => diagnostic.into_error(),
            Verdict::Accepted => diagnostic.into_warning().with_note("the server drops it in silence"),
        };
        match self.help {
            Some(Help::Text(text)) => diagnostic.with_help(text),
            Some(Help::Suggestion(suggestion)) => diagnostic.suggesting(suggestion),
            None => diagnostic,
        }
    }
}

/// The key, position and value of each step from `from` down to `to`, the last one first.
fn way<'n>(from: &'n Node, to: &Node) -> Option<Vec<(Option<&'n str>, usize, &'n Node)>> {
    if std::ptr::eq(from, to) {
        return Some(Vec::new());
    }
    from.children().enumerate().find_map(|(index, child)| {
        let mut steps = way(child, to)?;
        steps.push((from.entries().get(index).map(|entry| entry.key.as_str()), index, child));
        Some(steps)
    })
}

/// The faults of one object, and the words for the commonest.
#[derive(Default)]
pub(crate) struct Faults<'n> {
    pub(crate) list: Vec<Fault<'n>>,
    /// How many were unknown, mistyped or missing fields. Rules across fields would only repeat those.
    pub(crate) misshapen: usize,
}

impl<'n> Faults<'n> {
    pub(crate) fn push(&mut self, fault: Fault<'n>) {
        self.misshapen +=
            usize::from(matches!(fault.code, Code::UnknownField | Code::WrongType | Code::MissingField));
        // A table and a rule may both know that a value is wrong.
        let is_told = |told: &Fault| {
            fault.code == Code::InvalidValue
                && told.code == fault.code
                && std::ptr::eq(told.anchor, fault.anchor)
        };
        if !self.is_full() && !self.list.iter().any(is_told) {
            self.list.push(fault);
        }
    }

    /// Makes warnings of the unknown fields from the fault at `start` on.
    pub(crate) fn accept_unknown_from(&mut self, start: usize) {
        for fault in self.list.iter_mut().skip(start).filter(|fault| fault.code == Code::UnknownField) {
            fault.verdict = Verdict::Accepted;
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.list.len() >= MAX_FAULTS
    }

    pub(crate) fn invalid(&mut self, field: Field<'n>, problem: impl Display) {
        self.push(Fault::new(Code::InvalidValue, field, problem));
    }

    pub(crate) fn conflict(&mut self, field: Field<'n>, problem: impl Display) {
        self.push(Fault::new(Code::FieldConflict, field, problem));
    }

    pub(crate) fn unknown(&mut self, map: Field<'n>, field: Field<'n>, help: Option<impl Into<Help>>) {
        let message = format!("unknown field `{}`", field.key);
        self.push(Fault::saying(Code::UnknownField, map, message).at(field.head).help(help));
    }

    /// `expected` is a type in words.
    pub(crate) fn wrong_type(&mut self, field: Field<'n>, expected: &str, help: Option<&str>) {
        let problem = format!("must be {expected}, not {}", field.anchor.describe());
        self.push(Fault::new(Code::WrongType, field, problem).help(help));
    }

    pub(crate) fn missing(&mut self, map: Field<'n>, key: &str) {
        let written = map.node.and_then(Node::as_map).and_then(|map| map.entry(key));
        let fault = Fault::new(Code::MissingField, map, format!("lacks the required field `{key}`"));
        self.push(fault.at(written.map_or(map.head, |entry| entry.span)));
    }

    /// `map` must have a `key` that is not empty.
    pub(crate) fn require(&mut self, map: Field<'n>, key: &'n str) {
        if !map.get(key).is_filled() && map.node.is_none_or(|node| node.as_map().is_some()) {
            self.missing(map, key);
        }
    }

    /// `field` must be empty or absent. `when` ends the sentence.
    pub(crate) fn forbid(&mut self, field: Field<'n>, when: &str) {
        if field.is_filled() {
            self.conflict(field, format!("cannot be set {when}"));
        }
    }

    pub(crate) fn form(&mut self, field: Field<'n>, form: Form) {
        if field.text().is_some_and(|text| !form.fits(text)) {
            let (name, rule) = form.describe();
            self.push(Fault::new(Code::InvalidValue, field, format!("is not {name}")).help(rule));
        }
    }

    /// The same for the key of `field`.
    pub(crate) fn key_form(&mut self, field: Field<'n>, form: Form) {
        if !form.fits(field.key) && !crate::field::is_deferred(field.key) {
            let (name, rule) = form.describe();
            self.push(
                Fault::new(Code::InvalidValue, field, format!("is not {name}")).at(field.head).help(rule),
            );
        }
    }

    pub(crate) fn choice(&mut self, field: Field<'n>, choices: &[&str]) {
        if let Some(text) = field.text().filter(|text| !choices.contains(text)) {
            self.not_a_choice(field, text, choices);
        }
    }

    pub(crate) fn not_a_choice(&mut self, field: Field<'n>, text: &str, choices: &[&str]) {
        let choices = || choices.iter().copied().filter(|choice| !choice.is_empty());
        let mut shown: Vec<String> =
            choices().take(CHOICES_SHOWN).map(|choice| format!("`{choice}`")).collect();
        shown.extend(choices().nth(CHOICES_SHOWN).map(|_| "...".to_owned()));
        let problem = format!("must be {}{}", if shown.len() > 1 { "one of " } else { "" }, shown.join(", "));
        self.push(Fault::new(Code::InvalidValue, field, problem).suggest(text, choices()));
    }

    pub(crate) fn range(&mut self, field: Field<'n>, least: f64, most: f64) {
        if field.number().is_some_and(|number| number < least || number > most) {
            self.out_of_range(field, least, most);
        }
    }

    pub(crate) fn out_of_range(&mut self, field: Field<'n>, least: f64, most: f64) {
        if most.is_finite() {
            self.invalid(field, format!("must be between {least} and {most}"));
        } else {
            self.invalid(field, format!("must be at least {least}"));
        }
    }

    /// `map` may have only one of `keys`. Returns whether it has any.
    pub(crate) fn at_most_one(&mut self, map: Field<'n>, keys: &[&'n str]) -> bool {
        let is_given =
            |field: &Field| field.is_filled() || field.node.is_some_and(|node| node.as_map().is_some());
        let mut given = keys.iter().map(|key| map.get(key)).filter(is_given);
        let Some(first) = given.next() else { return false };
        if let Some(second) = given.next() {
            let fault =
                Fault::new(Code::FieldConflict, second, format!("cannot be set beside `{}`", first.key));
            self.push(fault.at(second.head).related(first, "this is set too"));
        }
        true
    }

    pub(crate) fn exactly_one(&mut self, map: Field<'n>, keys: &[&'n str]) {
        if !self.at_most_one(map, keys) && map.node.is_none_or(|node| node.as_map().is_some()) {
            self.push(Fault::new(Code::MissingField, map, format!("needs one of `{}`", keys.join("`, `"))));
        }
    }

    /// No two of `fields` may have the same text. `what` names the things that have them.
    pub(crate) fn unique(&mut self, fields: impl Iterator<Item = Field<'n>>, what: &str) {
        self.unique_by(fields.filter_map(|field| Some((field.text()?, field))), |field| {
            format!("two {what} have the same `{}`", field.key)
        });
    }

    pub(crate) fn unique_by<K: Eq + std::hash::Hash>(
        &mut self,
        keyed: impl Iterator<Item = (K, Field<'n>)>,
        message: impl Fn(Field) -> String,
    ) {
        let mut seen = HashMap::default();
        for (key, field) in keyed {
            if let Some(first) = seen.insert(key, field) {
                self.push(
                    Fault::saying(Code::RepeatedItem, field, message(field)).related(first, "the other one"),
                );
            }
        }
    }
}

/// Advice on an unknown field that the map around it knows, or that one of the maps at the keys `homes` does.
pub(crate) fn misindented(is_outer: bool, homes: &[&str]) -> Option<Help> {
    match homes {
        _ if is_outer => Some("it is a field of the map around this one: is it indented too far?".into()),
        [home] => Some(Help::Suggestion(Suggestion::MoveUnder((*home).to_owned()))),
        _ => None,
    }
}
