//! A schema's CEL rules.

use std::collections::HashMap;
use std::sync::Arc;

use krustomize_core::{Code, Diagnostic};
use krustomize_expression::EvalError;
use krustomize_expression::cel::Value as Cel;
use krustomize_yaml::{Node, Span, Type, Value};

use super::schema::{Schema, list, member};
use super::{Gaps, functions};
use crate::fault::{Fault, Faults};
use crate::field::{Field, is_deferred};
use crate::programs::{Programs, RULES};

/// The server's own limit on one rule is a cost of a million, and a step costs at least one.
const MAX_STEPS: usize = 1_000_000;

/// A rule writes a field with one of these names as `__name__`.
const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

pub(super) struct Rules<'r> {
    pub(super) schema: &'r Schema,
    pub(super) programs: &'r Programs,
    pub(super) known_broken: &'r [Span],
}

impl Rules<'_> {
    /// Runs the rules of `part` on `field`.
    pub(super) fn check<'n>(&self, field: Field<'n>, part: &Node, faults: &mut Faults<'n>, gaps: &mut Gaps) {
        let mut unknown = Vec::new();
        let this = convert(field.anchor, Some(part), self.schema, &mut unknown, "self");
        for rule in list(part, RULES) {
            let Some((text, span)) = rule.get("rule").and_then(|one| Some((one.text()?, one.span))) else {
                continue;
            };
            let is_told =
                self.known_broken.contains(&span) || gaps.broken.iter().any(|told| told.span() == span);
            // What the cluster holds now is not known, and neither is a value that is put in later.
            if is_told || text.contains("oldSelf") || unknown.iter().any(|name| text.contains(name)) {
                continue;
            }
            let verdict = self.programs.rule(text).map(|expression| {
                expression.holds(MAX_STEPS, |context| {
                    context.add_variable_from_value("self", this.clone());
                    functions::declare(context)
                })
            });
            match verdict {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => faults.push(broken_rule(field, rule, text)),
                Ok(Err(EvalError::Function(name))) if functions::is_parser(&name) => {
                    faults.push(broken_rule(field, rule, text))
                }
                Ok(Err(EvalError::NoField(key))) if !may_have(part, &key) => {
                    let message = format!("this rule reads `{key}`, which its schema does not have");
                    gaps.broken.push(Diagnostic::coded(Code::BadSchema, span, message));
                }
                Ok(Err(EvalError::NoField(key))) => {
                    let problem = format!("lacks `{key}`, which a rule of its schema reads");
                    faults.push(Fault::new(Code::BrokenRule, field, problem).help(Some(quote(text))));
                }
                Ok(Err(EvalError::Undeclared(name))) => {
                    gaps.unsupported.push(format!("rules that use `{name}`"))
                }
                Ok(Err(EvalError::Other | EvalError::Function(_))) => {
                    gaps.unsupported.push("rules that could not be evaluated".to_owned())
                }
                Ok(Err(error @ EvalError::TooCostly(_))) => {
                    let message = format!("this rule costs too much to check: {error}");
                    gaps.broken.push(Diagnostic::coded(Code::BadSchema, span, message));
                }
                Err(message) => gaps.broken.push(Diagnostic::coded(Code::BadSchema, span, message)),
            }
        }
    }
}

/// Whether `part` allows a field at any depth that a rule would call `name`.
fn may_have(part: &Node, name: &str) -> bool {
    let allows = |part: &Node| {
        let properties = part.get("properties").map_or(&[][..], Node::entries);
        properties.iter().any(|entry| entry.key == name || escape(&entry.key) == name)
            || part.get("additionalProperties").is_some_and(|others| others.as_map().is_some())
            || part.get("$ref").is_some()
    };
    ["apiVersion", "kind", "metadata", "name", "generateName"].contains(&name)
        || part.any(&mut |inner| allows(inner))
}

fn broken_rule<'n>(field: Field<'n>, rule: &Node, text: &str) -> Fault<'n> {
    let steps = rule.text_at(&["fieldPath"]).unwrap_or_default().split('.').skip(1);
    let named = steps.fold(field, |field, key| field.entries().find(|one| one.key == key).unwrap_or(field));
    match rule.text_at(&["message"]).map(str::trim).filter(|message| !message.is_empty()) {
        Some(message) => Fault::new(Code::BrokenRule, named, format!("breaks a rule: {message}")),
        None => Fault::new(Code::BrokenRule, named, "breaks a rule of its schema").help(Some(quote(text))),
    }
}

fn quote(rule: &str) -> String {
    format!("the rule is `{}`", rule.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// `node` as a rule sees it. `unknown` gets the nearest `name` that a rule could use for each value that comes later.
fn convert<'n>(
    node: &'n Node,
    part: Option<&Node>,
    schema: &Schema,
    unknown: &mut Vec<&'n str>,
    name: &'n str,
) -> Cel {
    let part = part.and_then(|part| schema.resolve(part).ok());
    let says = |key| part.and_then(|part| part.text_at(&[key]));
    match &node.value {
        Value::Scalar(scalar) => {
            if is_deferred(&scalar.text) {
                unknown.push(name);
            }
            let number = || scalar.text.parse::<f64>().unwrap_or_default();
            match scalar.ty {
                Type::Null => Cel::Null,
                Type::Bool => Cel::Bool(scalar.text.eq_ignore_ascii_case("true")),
                Type::Int | Type::Float if says("type") == Some("number") => Cel::Float(number()),
                Type::Float if number().fract() != 0.0 => Cel::Float(number()),
                Type::Int | Type::Float => Cel::Int(scalar.text.parse().unwrap_or_else(|_| number() as i64)),
                _ => match says("format") {
                    Some("byte" | "date" | "date-time" | "duration") => functions::opaque(&scalar.text),
                    _ => scalar.text.as_str().into(),
                },
            }
        }
        Value::List(_) => {
            let item = part.and_then(|part| part.get("items"));
            Cel::List(Arc::new(
                node.items().iter().map(|one| convert(one, item, schema, unknown, name)).collect(),
            ))
        }
        Value::Map(_) => {
            let mut fields: HashMap<String, Cel> = HashMap::new();
            for entry in node.entries() {
                let key = entry.key.as_str();
                let is_property = part.is_some_and(|part| part.at(&["properties", key]).is_some());
                if is_property && entry.value.is_null() {
                    continue;
                }
                let spelt = if is_property { escape(key) } else { key.to_owned() };
                let name = if is_property && spelt.contains(key) { key } else { name };
                let value =
                    convert(&entry.value, part.and_then(|part| member(part, key)), schema, unknown, name);
                if is_property && RESERVED.contains(&key) {
                    fields.insert(key.to_owned(), value.clone());
                }
                fields.insert(spelt, value);
            }
            fields.into()
        }
    }
}

/// How a rule spells the name of a field.
fn escape(key: &str) -> String {
    if RESERVED.contains(&key) {
        return format!("__{key}__");
    }
    key.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}
