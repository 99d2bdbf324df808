//! Reads `${...}` expressions out of a text, and expands them in the same pass.

use krustomize_yaml::{MAX_EXPANSION, Span};

use super::operator::{Case, End, Operator, Reach};
use crate::Variables;

/// How deeply expressions may nest.
const MAX_NESTING: usize = 100;

/// Why a text could not be substituted. It never quotes a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault}")]
pub struct SubstitutionError {
    pub(super) fault: Fault,
    offset: usize,
}

impl SubstitutionError {
    /// The byte offset of the `${` that is at fault.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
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
    #[error("the value of the variable `{0}` is not UTF-8")]
    NotText(String),
    #[error("expressions nest more than {MAX_NESTING} deep")]
    Depth,
    #[error("substitution adds more than {} MB", MAX_EXPANSION >> 20)]
    Size,
}

/// Something about the expression at an offset.
#[derive(Debug)]
pub(super) enum Event {
    /// It read the variable that was set here.
    Used(Span),
    /// Its variable is unset, and it has no default.
    Unset(String),
    /// A shell would give another result, for this reason.
    Trap(&'static str),
    /// Flux panics on it.
    Repaired,
}

/// What to do about the cases that have more than one answer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Policy {
    /// An unset variable with no default is an error.
    pub(crate) strict: bool,
    /// Give a shell's result where Flux's differs.
    pub(crate) as_shell: bool,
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

pub(super) struct Expander<'a> {
    text: &'a str,
    rest: &'a str,
    variables: &'a Variables,
    policy: Policy,
    /// How many bytes expressions may still produce.
    room: usize,
    pub(super) events: Vec<(usize, Event)>,
}

type Result<T> = std::result::Result<T, SubstitutionError>;

impl<'a> Expander<'a> {
    pub(super) fn new(text: &'a str, variables: &'a Variables, policy: Policy) -> Self {
        Self { text, rest: text, variables, policy, room: MAX_EXPANSION, events: Vec::new() }
    }

    pub(super) fn expand(&mut self) -> Result<String> {
        self.run(Context::Top, 0)
    }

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
                out.push_str(&self.expression(depth + 1)?);
            } else if self.eat("$") || self.eat("\\") {
                out.push_str(&rest[..1]);
            } else {
                return Ok(out);
            }
        }
    }

    fn expression(&mut self, depth: usize) -> Result<String> {
        let offset = self.text.len() - self.rest.len();
        let fail = |fault| SubstitutionError { fault, offset };
        if depth > MAX_NESTING {
            return Err(fail(Fault::Depth));
        }
        self.eat("${");
        let measures = self.eat("#");
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let name;
        (name, self.rest) = self.rest.split_at(end);
        if name.is_empty() {
            return Err(fail(Fault::NoName));
        }
        let operator = if measures { Some(Operator::Length) } else { self.operator(depth)? };
        match (operator, self.eat("}")) {
            (Some(operator), true) => self.evaluate(name, &operator, offset).map_err(fail),
            (_, false) if self.rest.trim().is_empty() => Err(fail(Fault::Unclosed)),
            (Some(_), false) => Err(fail(Fault::Operator)),
            (None, _) => Err(fail(Fault::Argument)),
        }
    }

    /// Reads what follows a name. Its arguments are expanded whether or not they will be used.
    fn operator(&mut self, depth: usize) -> Result<Option<Operator>> {
        const TOKENS: [&str; 18] = [
            ":=", ":-", ":+", ":?", ":", "=", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%",
            "/",
        ];
        let token = TOKENS.into_iter().find(|token| self.eat(token)).unwrap_or_default();
        let reach = if token.len() == 2 { Reach::All } else { Reach::First };
        let end = if token.contains('#') { End::Start } else { End::Finish };
        Ok(match token {
            ":=" | ":-" | "=" => Some(Operator::Default(self.run(Context::Word, depth)?)),
            ":+" => Some(Operator::Alternative(self.run(Context::Word, depth)?)),
            ":?" => Some(Operator::Required(self.run(Context::Word, depth)?)),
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
    ) -> std::result::Result<String, Fault> {
        let variable = self.variables.get(name);
        let mut note = |event| self.events.push((offset, event));
        match variable {
            Some(variable) => note(Event::Used(variable.span)),
            None if operator.has_default() => {}
            None if self.policy.strict => return Err(Fault::Unset(name.to_owned())),
            None => note(Event::Unset(name.to_owned())),
        }
        let text = variable.and_then(|variable| self.variables.text(variable));
        if let (Some(masked), None) = (variable, text) {
            // What is masked is not empty, so no default applies.
            let is_unchanged = match operator {
                Operator::Alternative(_) => !self.policy.as_shell,
                _ => matches!(operator, Operator::Value) || operator.has_default(),
            };
            let operation = (!is_unchanged).then(|| format!("{operator:?}"));
            return Ok(self.variables.stand_in(masked, operation.as_deref()));
        }
        if variable.is_some_and(|variable| !variable.is_text) {
            return Err(Fault::NotText(name.to_owned()));
        }
        let value = text.unwrap_or_default();
        // A mask matches nothing and is no number, so using it as one would pass the value off as unchanged.
        if let Some(mask) = operator.selectors().into_iter().find_map(|text| self.variables.mask_in(text)) {
            return Ok(self.variables.numbered_mask(mask, value, &format!("{operator:?}")));
        }
        if operator.growth(value) > self.room {
            return Err(Fault::Size);
        }
        let flux = operator.as_flux(value);
        let result = match (flux, operator.as_shell(value)) {
            (None, shell) => {
                note(Event::Repaired);
                shell.and_then(|(result, _)| result).unwrap_or_default()
            }
            (Some(_), Some((shell, _))) if self.policy.as_shell => {
                shell.ok_or_else(|| Fault::Unset(name.to_owned()))?
            }
            (Some(flux), shell) => {
                let differs = shell.filter(|(shell, _)| shell.as_ref() != Some(&flux));
                differs.into_iter().for_each(|(_, why)| note(Event::Trap(why)));
                flux
            }
        };
        self.room = self.room.checked_sub(result.len()).ok_or(Fault::Size)?;
        Ok(result)
    }
}
