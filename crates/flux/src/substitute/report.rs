//! The messages about one key or value.
//!
//! If its text is secret, they quote no part of it. What looks like a variable's name may be a piece of a
//! password, so they name the object, the field and the position instead.

use std::cell::OnceCell;
use std::sync::Arc;

use krustomize_core::{Cause, Code, Diagnostic, Sink};
use krustomize_yaml::{MASK, Node, Source, Sources, Span, to_json};

use super::grammar::{ErrorKind, Expansion, SubstitutionError};
use super::path::Path;
use super::reading::Substituted;
use crate::{Variables, mask, sops};

const ESCAPE_HELP: &str = "to keep it as it is, write `$${`, or annotate the object \
    `kustomize.toolkit.fluxcd.io/substitute: disabled`";

const SECRET_UNSET_HELP: &str = "set it, or if it is not a variable, write `$${` or annotate the object \
    `kustomize.toolkit.fluxcd.io/substitute: disabled`";

/// How many warnings get a "did you mean". Each is a search of all variables.
const SUGGESTIONS: usize = 20;

/// How many characters of a value a message shows.
const SHOWN: usize = 60;

pub(super) struct Reporter<'a> {
    written: &'a str,
    span: Span,
    path: &'a Path,
    /// If what is written may be secret, the object to name in its place.
    secret_in: Option<&'a Node>,
    variables: &'a Variables,
    sources: &'a Sources,
    embedded: OnceCell<Arc<Source>>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(
        written: &'a str,
        span: Span,
        path: &'a Path,
        secret_in: Option<&'a Node>,
        variables: &'a Variables,
        sources: &'a Sources,
    ) -> Self {
        Self { written, span, path, secret_in, variables, sources, embedded: OnceCell::new() }
    }

    pub(super) fn error(&self, error: &SubstitutionError) -> Diagnostic {
        if self.is_secret() {
            return self.secret_error(error);
        }
        let (span, message) = (self.place(error.offset()), error.to_string());
        match &error.kind {
            ErrorKind::Unset(name) => {
                advise(Diagnostic::error(span, message), name).suggest(name, self.variables.names())
            }
            ErrorKind::Required(name) => Diagnostic::coded(Code::FluxExpansion, span, message)
                .into_error()
                .with_note("Flux takes `:?` for `:-`, and so prints the text after it")
                .with_help("set it, or write `:-` if that text is a default")
                .suggest(name, self.variables.names().into_iter().filter(|known| known != name)),
            ErrorKind::NotText(_) | ErrorKind::Depth | ErrorKind::Size => Diagnostic::error(span, message),
            _ => Diagnostic::error(span, message).with_help(ESCAPE_HELP),
        }
    }

    fn secret_error(&self, error: &SubstitutionError) -> Diagnostic {
        let (span, at) = (self.place(error.offset()), self.position(error.offset()));
        let plain = |message: String| Diagnostic::error(span, message);
        match &error.kind {
            ErrorKind::Unset(_) => {
                plain(format!("the variable {at} is not set")).with_help(SECRET_UNSET_HELP)
            }
            ErrorKind::Required(_) => {
                let message = format!("the variable {at} is required, but is unset or empty");
                Diagnostic::coded(Code::FluxExpansion, span, message)
                    .into_error()
                    .with_help(SECRET_UNSET_HELP)
            }
            ErrorKind::NotText(_) => plain(format!("the value of the variable {at} is not UTF-8")),
            ErrorKind::Depth | ErrorKind::Size => plain(format!("{error}, {at}")),
            ErrorKind::NoName | ErrorKind::Unclosed | ErrorKind::Operator | ErrorKind::Argument => {
                plain(format!("the expression {at} is malformed")).with_help(ESCAPE_HELP)
            }
        }
    }

    /// Warns of each variable that is unset and has no default.
    pub(super) fn warn_of_unset(&self, expansion: &Expansion, sink: &Sink) {
        for (offset, name) in &expansion.unset {
            let span = self.place(*offset);
            let warning = |variable: &str| {
                let message = format!("the variable {variable} is not set, so it counts as empty");
                Diagnostic::coded(Code::FluxUnset, span, message)
            };
            if self.is_secret() {
                sink.push(warning(&self.position(*offset)).with_help(SECRET_UNSET_HELP));
            } else {
                let known = if sink.count() < SUGGESTIONS { self.variables.names() } else { Vec::new() };
                sink.push(advise(warning(&format!("`{name}`")), name).suggest(name, known));
            }
        }
    }

    /// A note if Flux fails here, and a warning if it prints something else.
    pub(super) fn difference(
        &self,
        Substituted { value, in_flux, expansion, advice }: &Substituted,
    ) -> Option<Diagnostic> {
        let advice = expansion.departure.and(Code::FluxExpansion.advice()).unwrap_or(advice);
        let help = || format!("for the same result in Flux, {advice}");
        let diagnostic = match (expansion.panic, in_flux) {
            (Some(offset), _) if self.is_secret() => {
                let message = format!("Flux panics on an expression at {}", self.field());
                Diagnostic::coded(Code::NoCrash, self.place(offset), message)
            }
            (Some(offset), _) => {
                Diagnostic::coded(Code::NoCrash, self.place(offset), "Flux panics on a negative length")
            }
            (None, None) => {
                let message = format!("Flux fails to substitute at {}", self.field());
                Diagnostic::coded(Code::FluxFailure, self.span, message).with_help(help())
            }
            (None, Some(theirs)) if theirs == value => return None,
            (None, Some(theirs)) => {
                let cause = match expansion.departure {
                    Some((offset, _)) if self.is_secret() => {
                        let why = "Flux does not expand this as a shell does";
                        Cause::new(Code::FluxExpansion, self.place(offset), why)
                    }
                    Some((offset, why)) => Cause::new(Code::FluxExpansion, self.place(offset), why),
                    None => {
                        let why = "Flux drops the quotes, substitutes, and reads the result as YAML";
                        Cause::new(Code::FluxRetyped, self.span, why)
                    }
                };
                let message = self.instead(theirs, value, expansion.is_secret);
                Diagnostic::correction(cause, message).with_help(help())
            }
        };
        Some(diagnostic)
    }

    fn instead(&self, theirs: &Node, ours: &Node, has_secret_variable: bool) -> String {
        let (field, texts) = (self.field(), [theirs, ours].map(to_json));
        if !self.is_secret() && !has_secret_variable && !texts.iter().any(|text| mask::is_in(text)) {
            let [theirs, ours] = excerpts_at_difference(&texts);
            return format!("Flux prints `{theirs}` instead of `{ours}` at {field}");
        }
        match (theirs.describe(), ours.describe()) {
            (theirs, ours) if theirs == ours => format!("Flux prints another value at {field}"),
            (theirs, ours) => format!("Flux prints {theirs} instead of {ours} at {field}"),
        }
    }

    fn is_secret(&self) -> bool {
        self.secret_in.is_some()
    }

    fn field(&self) -> String {
        match self.secret_in {
            Some(object) => format!("`{:#}` in {}", self.path, public_name(object)),
            None => format!("`{}`", self.path),
        }
    }

    /// Stands for the expression at `offset` of a secret text.
    fn position(&self, offset: usize) -> String {
        format!("at byte {} of {}", offset + 1, self.field())
    }

    /// Where the `${` at `offset` was written.
    fn place(&self, offset: usize) -> Span {
        let exact = || {
            let span = self.embedded.get_or_init(|| self.sources.embed(self.span, self.written)).span(offset);
            // A generator or a transformer may have made the text, and then it is not written at its span.
            let (file, found) = self.sources.resolve(span)?;
            let opening = self.written.get(offset..self.written.ceil_char_boundary(offset + 3))?;
            file.text()[found..].starts_with(opening).then_some(span)
        };
        exact().unwrap_or(self.span)
    }
}

fn advise(diagnostic: Diagnostic, name: &str) -> Diagnostic {
    let help =
        format!("set it, give it a default with `${{{name}:=...}}`, or write `$${{{name}}}` to keep it");
    diagnostic.with_help(help)
}

/// `Kind/namespace/name`, with `***` for a part that is secret or encrypted.
fn public_name(object: &Node) -> String {
    let parts = [&["kind"][..], &["metadata", "namespace"], &["metadata", "name"]].map(|keys| {
        let node = object.at(keys)?;
        let text = node.text().filter(|text| !text.is_empty())?;
        Some(if node.marks().is_secret() || sops::is_encrypted(text) { MASK } else { text.as_str() })
    });
    parts.into_iter().flatten().collect::<Vec<_>>().join("/")
}

/// A short piece of each text, from shortly before the first place where they differ.
fn excerpts_at_difference(texts: &[String; 2]) -> [String; 2] {
    let same = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if same < SHOWN * 2 / 3 { 0 } else { same - SHOWN / 3 };
    texts.each_ref().map(|text| {
        let mut rest = text.chars().skip(skipped);
        let shown: String = rest.by_ref().take(SHOWN).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{shown}{}", dots(skipped > 0), dots(rest.next().is_some()))
    })
}
