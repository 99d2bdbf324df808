//! Post-build substitution.
//!
//! Flux prints an object, substitutes in the text and parses it again, and the result depends on
//! that: quotes are gone by then, and a value can become a list. So the same is done here, and the
//! spans are then carried over from the old tree to the new.

mod grammar;
mod operator;
mod sites;

use krustomize_build::{Code, Diagnostic};
use krustomize_yaml::{Dialect, Entry, Map, Node, Settler, Sources, Span, Style, Type, Value, read, to_yaml};

use crate::{GROUP, Result, Variables, mask};
pub use grammar::SubstitutionError;
use grammar::{Event, Expander, Fault, Policy};
use sites::Sites;

const ESCAPE_HELP: &str = "to keep it as it is, write `$${`, or annotate the object \
    `kustomize.toolkit.fluxcd.io/substitute: disabled`";

/// Expands the `${...}` expressions of `text` as Flux does.
///
/// If `strict` holds, an unset variable with no default is an error, and otherwise it is empty.
pub fn substitute(text: &str, variables: &Variables, strict: bool) -> Result<String, SubstitutionError> {
    Expander::new(text, variables, Policy { strict, as_shell: false })
        .expand()
        .map(|text| mask::reveal(&text))
}

/// Substitutes in the objects of one Kustomization.
pub(crate) struct Substituter<'a> {
    pub(crate) variables: &'a Variables,
    pub(crate) strict: bool,
    pub(crate) sources: &'a Sources,
}

impl Substituter<'_> {
    fn policy(&self) -> Policy {
        Policy { strict: self.strict, as_shell: false }
    }

    pub(crate) fn apply(&self, object: &mut Node, notices: &mut Vec<Diagnostic>) -> Result<()> {
        if is_exempt(object) || !has_expression(object) {
            return Ok(());
        }
        let is_secret = object.text_at(&["kind"]) == Some("Secret");
        let mut own = Vec::new();
        *object = self.rewrite(object, &mut own).map_err(|error| error.secret(is_secret))?;
        notices.extend(own.into_iter().map(|notice| notice.secret(is_secret)));
        Ok(())
    }

    fn rewrite(&self, object: &Node, notices: &mut Vec<Diagnostic>) -> Result<Node> {
        let text = to_yaml(object);
        let printed =
            parse(&text).ok_or_else(|| Diagnostic::error(object.span, "this object cannot be printed"))?;
        let (ordered, mut sites) = Sites::new(object, &printed, &text);
        let mut expander = Expander::new(&text, self.variables, self.policy());
        let expanded = expander.expand().map_err(|error| {
            let diagnostic = Diagnostic::error(sites.place(error.offset(), self.sources), error.to_string());
            match &error.fault {
                Fault::Unset(name) => self.advise(diagnostic, name),
                Fault::NotText(_) | Fault::Depth | Fault::Size => diagnostic,
                _ => diagnostic.with_help(ESCAPE_HELP),
            }
        })?;
        for (offset, event) in expander.events {
            let coded =
                |code, message: &str| Diagnostic::coded(code, sites.place(offset, self.sources), message);
            match event {
                Event::Used(variable) => sites.credit(offset, variable),
                Event::Unset(name) => {
                    let message = format!("the variable `{name}` is not set, so it counts as empty");
                    notices.push(self.advise(coded(Code::FluxUnset, &message), &name));
                }
                Event::Trap(why) => notices.push(coded(Code::FluxExpansion, why)),
                Event::Repaired => notices.push(coded(Code::NoCrash, "Flux panics on a negative length")),
            }
        }
        let new = parse(&expanded).ok_or_else(|| self.blame(object, &sites))?;
        Ok(self.graft(&ordered, &new, &sites, notices))
    }

    fn advise(&self, diagnostic: Diagnostic, name: &str) -> Diagnostic {
        let help =
            format!("set it, give it a default with `${{{name}:=...}}`, or write `$${{{name}}}` to keep it");
        diagnostic.with_help(help).suggest(name, self.variables.names())
    }

    fn expand(&self, text: &str) -> Option<String> {
        Expander::new(text, self.variables, self.policy()).expand().ok()
    }

    /// Finds the value that makes the object invalid, by trying each on its own.
    fn blame(&self, object: &Node, sites: &Sites) -> Diagnostic {
        let breaks = |text: &str| {
            let alone = to_yaml(&Node::map([("key", Node::string(text, Span::NONE))], Span::NONE));
            self.expand(&alone).is_some_and(|expanded| parse(&expanded).is_none())
        };
        let site = sites.iter().find(|site| breaks(&site.text));
        let error = Diagnostic::error(
            site.map_or(object.span, |site| site.span),
            "this is no longer valid YAML once its variables are substituted",
        );
        let error = error.with_help(
            "Flux substitutes in the printed text, which has lost its quotes: put the quotes in the variable",
        );
        match site.and_then(|site| site.variable) {
            Some(variable) => error.related(variable, "the variable is set here"),
            None => error,
        }
    }

    /// `new` with the spans of `old`, whose keys are in the same order. What changed is placed at its variable.
    fn graft(&self, old: &Node, new: &Node, sites: &Sites, notices: &mut Vec<Diagnostic>) -> Node {
        match (&old.value, &new.value) {
            (Value::Map(olds), Value::Map(news)) => {
                let entries = news.iter().enumerate().map(|(at, new)| {
                    // Two keys may have become one, and then only the names can pair the entries.
                    match if olds.len() == news.len() { Some(&olds[at]) } else { olds.entry(&new.key) } {
                        Some(old) => Entry::new(
                            mask::reveal(&new.key),
                            old.span,
                            self.graft(&old.value, &new.value, sites, notices),
                        ),
                        None => Entry::new(mask::reveal(&new.key), old.span, placed_at(&new.value, old.span)),
                    }
                });
                Node::new(entries.collect::<Map>(), old.span)
            }
            (Value::List(olds), Value::List(news)) if olds.len() == news.len() => {
                let items =
                    olds.iter().zip(news.iter()).map(|(old, new)| self.graft(old, new, sites, notices));
                Node::list(items, old.span)
            }
            _ if old == new => old.clone(),
            _ => {
                let span = sites.variable_of(old).unwrap_or(old.span);
                self.keep_quotes(old, new, span, notices).unwrap_or_else(|| placed_at(new, span))
            }
        }
    }

    /// The string that a quoted value should have become, if it did not and that is to be mended.
    fn keep_quotes(&self, old: &Node, new: &Node, span: Span, notices: &mut Vec<Diagnostic>) -> Option<Node> {
        let quoted =
            old.as_scalar().filter(|scalar| matches!(scalar.style, Style::Single | Style::Double))?;
        if new.as_scalar().is_some_and(|scalar| scalar.ty == Type::Str) {
            return None;
        }
        let message =
            format!("this becomes {}, since Flux drops the quotes before it substitutes", new.describe());
        let help =
            "for a string, write `${quote}${name}${quote}` and set `quote` to `\"`; else remove the quotes";
        notices.push(Diagnostic::coded(Code::FluxRetyped, old.span, message).with_help(help));
        None
    }
}

fn is_exempt(object: &Node) -> bool {
    let key = format!("{GROUP}/substitute");
    ["labels", "annotations"]
        .iter()
        .any(|field| object.text_at(&["metadata", field, &key]) == Some("disabled"))
}

fn is_expression(text: &str) -> bool {
    text.contains('$') && (text.contains("${") || text.contains("$$"))
}

fn has_expression(object: &Node) -> bool {
    object.any(&mut |node| {
        node.text().is_some_and(|text| is_expression(text))
            || node.entries().iter().any(|entry| is_expression(&entry.key))
    })
}

/// Reads one object as Flux does here, by YAML 1.1: `yes` is true. Its spans are offsets in `text`.
///
/// The text may hold secret values, so it is kept out of the sources that messages quote.
fn parse(text: &str) -> Option<Node> {
    let source = Sources::default().add("", text);
    let [mut object] = read(&source, Dialect::Config).ok()?.documents.try_into().ok()?;
    Settler::default().settle(&mut object).ok()?;
    Some(object)
}

/// `node` with every part of it at `span`.
fn placed_at(node: &Node, span: Span) -> Node {
    match &node.value {
        Value::Scalar(scalar) if mask::is_in(&scalar.text) => Node::string(mask::reveal(&scalar.text), span),
        Value::Scalar(scalar) => Node::new(scalar.clone(), span),
        Value::List(items) => Node::list(items.iter().map(|item| placed_at(item, span)), span),
        Value::Map(entries) => {
            let entry =
                |entry: &Entry| Entry::new(mask::reveal(&entry.key), span, placed_at(&entry.value, span));
            Node::new(entries.iter().map(entry).collect::<Map>(), span)
        }
    }
}
