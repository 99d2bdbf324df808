//! The patterns and CEL rules of schemas. Definitions repeat the same few many times, so each is parsed once.

use std::sync::Arc;

use krustomize_core::Code;
use krustomize_expression::{Expression, SyntaxError};

use crate::fault::{Fault, Faults};
use crate::field::Field;
use crate::memo::Memo;
use crate::pattern::Pattern;

pub(crate) const RULES: &str = "x-kubernetes-validations";

/// Each error is a whole message.
#[derive(Default)]
pub(crate) struct Programs {
    patterns: Memo<Result<Arc<Pattern>, String>>,
    rule_syntax: Memo<Result<(), String>>,
    rules: Memo<Result<Arc<Expression>, String>>,
}

impl Programs {
    pub(crate) fn pattern(&self, text: &str) -> Result<Arc<Pattern>, String> {
        self.patterns.get_or_init(text, || {
            Pattern::parse(text).map(Arc::new).map_err(|why| format!("this pattern does not parse: {why}"))
        })
    }

    pub(crate) fn rule(&self, text: &str) -> Result<Arc<Expression>, String> {
        self.rule_syntax(text)?;
        self.rules.get_or_init(text, || Expression::parse(text).map(Arc::new).map_err(does_not_parse))
    }

    fn rule_syntax(&self, text: &str) -> Result<(), String> {
        self.rule_syntax.get_or_init(text, || Expression::check_syntax(text).map_err(does_not_parse))
    }

    /// The server refuses a CustomResourceDefinition unless what each `schema` of it holds parses.
    pub(crate) fn check_syntax<'n>(&self, schema: Field<'n>, faults: &mut Faults<'n>) {
        let pattern = schema.get("pattern");
        if let Some(Err(message)) = pattern.text().map(|text| self.pattern(text)) {
            faults.push(Fault::saying(Code::BadSchema, pattern, message).refused());
        }
        for rule in schema.get(RULES).each("rule") {
            if let Some(Err(message)) = rule.text().map(|text| self.rule_syntax(text)) {
                faults.push(Fault::saying(Code::BadSchema, rule, message).refused());
            }
        }
    }
}

fn does_not_parse(error: SyntaxError) -> String {
    format!("this rule does not parse: {error}")
}
