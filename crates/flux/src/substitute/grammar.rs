//! Reads `${...}` expressions out of a text, and expands them in the same pass.

use std::ops::Range;

use krustomize_yaml::{MAX_EXPANSION, Span};

use super::operator::{Case, End, Operator, Reach};
use crate::Variables;

/// How deeply expressions may nest.
const MAX_NESTING: usize = 100;

/// Why a text could not be substituted. It may name a variable, but quotes no variable's value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct SubstitutionError {
    pub(super) kind: ErrorKind,
    offset: usize,
}

impl SubstitutionError {
    /// The byte offset of the `${` that is at fault.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum ErrorKind {
    #[error("this `${{` is not followed by the name of a variable")]
    NoName,
    #[error("this `${{` is never closed")]
    Unclosed,
    #[error("the name in this `${{` is followed by neither `}}` nor an operator that Flux knows")]
    Operator,
    #[error("the operator in this `${{` lacks an argument")]
    Argument,
    #[error("the variable `{0}` is not set")]
    Unset(String),
    #[error("`:?` requires the variable `{0}`, which is unset or empty")]
    Required(String),
    #[error("the value of the variable `{0}` is not UTF-8")]
    NotText(String),
    #[error("expressions nest more than {MAX_NESTING} deep")]
    Depth,
    #[error("substitution adds more than {} MB", MAX_EXPANSION >> 20)]
    Size,
}

/// An expanded text, and what went into it. An offset is that of a `${` in the text as it was written.
#[derive(Default)]
pub(super) struct Expansion {
    pub(super) text: String,
    /// The parts of `text` that expressions gave.
    results: Vec<Range<usize>>,
    /// Those of them that a Secret's value went into.
    secrets: Vec<Range<usize>>,
    /// The same for the expressions inside others.
    inner_secrets: Vec<String>,
    /// Where the first variable that it read was set.
    pub(super) variable: Option<Span>,
    /// Whether a Secret's variable went into it, or would under Flux.
    pub(super) is_secret: bool,
    /// Whether such a variable gave its value, and not a mask.
    pub(super) holds_secret: bool,
    /// Whether a variable had no value, so that a default or nothing took its place.
    pub(super) fell_back: bool,
    /// The variables that are unset and have no default.
    pub(super) unset: Vec<(usize, String)>,
    /// The first expression that Flux expands in another way, and why.
    pub(super) departure: Option<(usize, &'static str)>,
    /// The first expression that Flux panics on.
    pub(super) panic: Option<usize>,
}

impl Expansion {
    pub(super) fn results(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.results.iter().map(|range| &self.text[range.clone()])
    }

    /// What expressions have made of Secrets' values: whole, with the words that it is joined to, and without the
    /// quotes or brackets that YAML will take off.
    pub(super) fn secret_words(&self) -> impl Iterator<Item = &str> {
        let joined = self.secrets.iter().map(|range| {
            let start = self.text[..range.start].trim_end_matches(char::is_alphanumeric).len();
            let rest = self.text[range.end..].trim_start_matches(char::is_alphanumeric);
            &self.text[start..self.text.len() - rest.len()]
        });
        let whole = self.secrets.iter().map(|range| &self.text[range.clone()]);
        let all = whole.chain(joined).chain(self.inner_secrets.iter().map(String::as_str));
        all.flat_map(|text| {
            let is_collection = text.starts_with(['[', '{']);
            let parts =
                text.trim_start_matches("!!str ").split(move |c| is_collection && matches!(c, ',' | ':'));
            parts.map(|part| part.trim_matches([' ', '"', '\'', '[', ']', '{', '}'])).chain([text])
        })
    }

    /// Whether an expression has given a value that starts or ends with a blank.
    pub(super) fn is_padded(&self) -> bool {
        self.results().any(|result| result.trim_matches([' ', '\t']) != result)
    }

    /// The text without its quotes, if it was written as in `${quote}${name}${quote}`.
    pub(super) fn between_quotes(&self) -> Option<&str> {
        let mut results = self.results();
        let quote = results.next().filter(|first| matches!(*first, "\"" | "'"))?;
        results.next_back().filter(|last| *last == quote)?;
        self.text.strip_prefix(quote)?.strip_suffix(quote)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// An unset variable with no default is an error.
    strict: bool,
    /// Give Flux's result where that is wrong, so that a warning can tell it.
    like_flux: bool,
}

impl Rules {
    pub(super) fn ours(strict: bool) -> Self {
        Self { strict, like_flux: false }
    }

    pub(super) fn flux(strict: bool) -> Self {
        Self { strict, like_flux: true }
    }
}

/// What ends a run of text, and which escapes it has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Top,
    /// A default or a pattern to trim.
    Word,
    Offset,
    /// What a replacement looks for.
    Needle,
    Replacement,
}

struct Expander<'a> {
    text: &'a str,
    rest: &'a str,
    variables: &'a Variables,
    rules: Rules,
    /// How many bytes expressions may still produce.
    room: usize,
    expansion: Expansion,
}

type Result<T> = std::result::Result<T, SubstitutionError>;

pub(super) fn expand(text: &str, variables: &Variables, rules: Rules) -> Result<Expansion> {
    let mut expander =
        Expander { text, rest: text, variables, rules, room: MAX_EXPANSION, expansion: Expansion::default() };
    let text = expander.run(Context::Top, 0)?;
    Ok(Expansion { text, ..expander.expansion })
}

impl Expander<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Expands text and expressions, up to what ends `context`.
    fn run(&mut self, context: Context, depth: usize) -> Result<String> {
        let (special, escapes): (&[char], &[&str]) = match context {
            Context::Top => (&['$'], &["$$"]),
            Context::Word => (&['$', '}'], &[]),
            Context::Offset => (&['$', '}', ':'], &[]),
            Context::Needle => (&['$', '\\', '}', '/'], &["$$", r"\/", r"\\"]),
            Context::Replacement => (&['$', '\\', '}'], &["$$", r"\/", r"\\"]),
        };
        let mut out = String::new();
        loop {
            let (plain, rest) = self.rest.split_at(self.rest.find(special).unwrap_or(self.rest.len()));
            out.push_str(plain);
            self.rest = rest;
            if let Some(escape) = escapes.iter().find(|escape| self.eat(escape)) {
                out.push_str(&escape[1..]);
            } else if rest.starts_with("${") {
                let (start, held_secret) = (out.len(), std::mem::take(&mut self.expansion.holds_secret));
                out.push_str(&self.expression(depth + 1)?);
                if context == Context::Top {
                    self.expansion.results.push(start..out.len());
                    self.expansion.secrets.extend(self.expansion.holds_secret.then_some(start..out.len()));
                } else if self.expansion.holds_secret {
                    self.expansion.inner_secrets.push(out[start..].to_owned());
                }
                self.expansion.holds_secret |= held_secret;
            } else if self.eat("$") || self.eat("\\") {
                out.push_str(&rest[..1]);
            } else {
                return Ok(out);
            }
        }
    }

    fn expression(&mut self, depth: usize) -> Result<String> {
        let offset = self.text.len() - self.rest.len();
        let fail = |kind| SubstitutionError { kind, offset };
        if depth > MAX_NESTING {
            return Err(fail(ErrorKind::Depth));
        }
        self.eat("${");
        let measures = self.eat("#");
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let name;
        (name, self.rest) = self.rest.split_at(end);
        if name.is_empty() {
            return Err(fail(ErrorKind::NoName));
        }
        let operator = if measures { Some(Operator::Length) } else { self.operator(name, offset, depth)? };
        match (operator, self.eat("}")) {
            (Some(operator), true) => self.evaluate(name, &operator, offset).map_err(fail),
            (_, false) if self.rest.trim().is_empty() => Err(fail(ErrorKind::Unclosed)),
            (Some(_), false) => Err(fail(ErrorKind::Operator)),
            (None, _) => Err(fail(ErrorKind::Argument)),
        }
    }

    /// Reads what follows `name`, in the expression at `offset`.
    fn operator(&mut self, name: &str, offset: usize, depth: usize) -> Result<Option<Operator>> {
        const TOKENS: [&str; 18] = [
            ":=", ":-", ":+", ":?", ":", "=", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%",
            "/",
        ];
        let token = TOKENS.into_iter().find(|token| self.eat(token)).unwrap_or_default();
        let reach = if token.len() == 2 { Reach::All } else { Reach::First };
        let end = if token.contains('#') { End::Start } else { End::Finish };
        let has_value = self.variables.get(name).is_some_and(|variable| !variable.value.is_empty());
        Ok(match token {
            ":=" | ":-" | "=" if has_value => Some(Operator::Default(self.unused_default(depth)?)),
            ":=" | ":-" | "=" => Some(Operator::Default(self.run(Context::Word, depth)?)),
            ":+" if has_value => Some(Operator::Alternative(self.run(Context::Word, depth)?)),
            ":+" => Some(Operator::Alternative(self.unused_word(offset, depth)?)),
            ":?" => Some(Operator::Required(self.unused_word(offset, depth)?)),
            "^" | "^^" => Some(Operator::Case(Case::Upper, reach)),
            "," | ",," => Some(Operator::Case(Case::Lower, reach)),
            "#" | "##" | "%" | "%%" => {
                self.argument(Context::Word, depth)?.map(|glob| Operator::Trim { glob, end, reach })
            }
            ":" => match (self.argument(Context::Offset, depth)?, self.eat(":")) {
                (Some(offset), true) => self
                    .argument(Context::Word, depth)?
                    .map(|length| Operator::Slice { offset, length: Some(length) }),
                (offset, _) => offset.map(|offset| Operator::Slice { offset, length: None }),
            },
            "/" | "//" => match (self.argument(Context::Needle, depth)?, self.eat("/")) {
                (Some(needle), true) => {
                    Some(Operator::Replace { needle, with: self.run(Context::Replacement, depth)?, reach })
                }
                _ => None,
            },
            "/#" | "/%" => match (self.run(Context::Needle, depth)?, self.eat("/")) {
                (needle, true) => Some(Operator::ReplaceEnd {
                    needle,
                    with: self.argument(Context::Replacement, depth)?,
                    end,
                }),
                _ => None,
            },
            _ => Some(Operator::Value),
        })
    }

    /// Expands a word as Flux does, apart from the rest of the text.
    fn aside(&mut self, strict: bool, depth: usize) -> Result<Expansion> {
        let rules = std::mem::replace(&mut self.rules, Rules::flux(strict));
        let outer = std::mem::take(&mut self.expansion);
        let text = self.run(Context::Word, depth);
        self.rules = rules;
        let inner = std::mem::replace(&mut self.expansion, outer);
        self.expansion.panic = self.expansion.panic.or(inner.panic);
        Ok(Expansion { text: text?, ..inner })
    }

    /// As in Flux, the variables in a default must be set even if it is not needed.
    fn unused_default(&mut self, depth: usize) -> Result<String> {
        let word = self.aside(self.rules.strict, depth)?;
        self.expansion.unset.extend(word.unset);
        Ok(word.text)
    }

    /// A shell does not expand what it will not print, and `${tag:+-${tag}}` relies on that.
    fn unused_word(&mut self, offset: usize, depth: usize) -> Result<String> {
        let word = self.aside(self.rules.strict && self.rules.like_flux, depth)?;
        self.expansion.is_secret |= word.is_secret;
        if !word.unset.is_empty() {
            self.expansion.departure.get_or_insert((offset, "Flux takes `:+` and `:?` for `:-`"));
        }
        Ok(word.text)
    }

    /// Like [`Self::run`], but nothing if nothing was written.
    fn argument(&mut self, context: Context, depth: usize) -> Result<Option<String>> {
        let before = self.rest.len();
        let argument = self.run(context, depth)?;
        Ok((self.rest.len() < before).then_some(argument))
    }

    fn evaluate(
        &mut self,
        name: &str,
        operator: &Operator,
        offset: usize,
    ) -> std::result::Result<String, ErrorKind> {
        let variable = self.variables.get(name);
        match variable {
            Some(variable) => {
                self.expansion.is_secret |= variable.is_secret;
                self.expansion.holds_secret |= variable.is_secret && self.variables.text(variable).is_some();
                if variable.span != Span::NONE {
                    self.expansion.variable.get_or_insert(variable.span);
                }
            }
            None if operator.has_default() => {}
            None if self.rules.strict => return Err(ErrorKind::Unset(name.to_owned())),
            None => {
                self.expansion.unset.push((offset, name.to_owned()));
                self.expansion.fell_back = true;
            }
        }
        let masked = variable.filter(|variable| self.variables.text(variable).is_none());
        let stand_in;
        let text = match (masked, operator) {
            (None, _) => variable.and_then(|variable| self.variables.text(variable)),
            // What is masked is not empty, and these operators ask no more of it.
            (Some(masked), _) if matches!(operator, Operator::Value) || operator.has_default() => {
                stand_in = self.variables.stand_in(masked, None);
                Some(stand_in.as_str())
            }
            (Some(masked), _) => return Ok(self.variables.stand_in(masked, Some(&format!("{operator:?}")))),
        };
        if masked.is_none() && variable.is_some_and(|variable| !variable.is_text) {
            return Err(ErrorKind::NotText(name.to_owned()));
        }
        let value = text.unwrap_or_default();
        // A mask matches nothing and is no number, so using it as one would pass the value off as unchanged.
        if let Some(mask) = operator.selectors().into_iter().find_map(|text| self.variables.mask_in(text)) {
            return Ok(self.variables.numbered_mask(mask, value, &format!("{operator:?}")));
        }
        if operator.growth(value) > self.room {
            return Err(ErrorKind::Size);
        }
        self.expansion.fell_back |= value.is_empty() && matches!(operator, Operator::Default(_));
        let result = match (operator.as_flux(value), operator.as_shell(value)) {
            (None, shell) => {
                self.expansion.panic.get_or_insert(offset);
                shell.and_then(|(result, _)| result).unwrap_or_default()
            }
            (Some(flux), Some((shell, why))) if !self.rules.like_flux && shell.as_ref() != Some(&flux) => {
                self.expansion.departure.get_or_insert((offset, why));
                shell.ok_or_else(|| ErrorKind::Required(name.to_owned()))?
            }
            (Some(flux), _) => flux,
        };
        self.room = self.room.checked_sub(result.len()).ok_or(ErrorKind::Size)?;
        Ok(result)
    }
}
