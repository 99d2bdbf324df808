//! CEL expressions over objects.

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use krustomize_expression::EvalError;
use krustomize_expression::cel;
use serde_json::Value;

use crate::blocking;
use crate::failure::{Reason, Result};

const MAX_STEPS: usize = 100_000;

#[derive(Clone)]
pub(crate) struct Expression(Arc<krustomize_expression::Expression>);

impl Expression {
    /// Compiles `text`, which is the value of `field`.
    pub(crate) async fn compile(field: &str, text: &str) -> Result<Self> {
        let text = text.to_owned();
        let invalid = |error| {
            Reason::InvalidCELExpression.about(format!("`{field}` is not valid CEL"), error).stalled()
        };
        let parsed = blocking(move || krustomize_expression::Expression::parse(&text)).await;
        parsed.map(|parsed| Self(Arc::new(parsed))).map_err(invalid)
    }

    /// Evaluates it with each field of `variables` as a variable. A slow one must not hold up the lease.
    pub(crate) async fn holds(&self, variables: &Value) -> Result<bool, EvalError> {
        let (expression, variables) = (Arc::clone(&self.0), variables.clone());
        let evaluate = move || {
            expression.holds(MAX_STEPS, |context| {
                for (name, value) in variables.as_object().into_iter().flatten() {
                    context.add_variable_from_value(name, convert(value));
                }
                Ok(())
            })
        };
        blocking(evaluate).await
    }
}

/// Through serde a count would become a `uint`, to which no `int` can be added.
fn convert(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(convert).collect::<Vec<_>>().into(),
        Value::Object(map) => {
            map.iter().map(|(key, value)| (key.clone(), convert(value))).collect::<HashMap<_, _>>().into()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    async fn holds(text: &str) -> Result<bool, EvalError> {
        let object = json!({"spec": {"size": 2, "key": "hunter2"}, "status": {"ready": 1, "conditions": [
            {"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False"}]}});
        Expression::compile("current", text).await.expect("valid").holds(&object).await
    }

    #[tokio::test]
    async fn the_forms_that_health_checks_use_evaluate() {
        for text in [
            "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')",
            "status.conditions.exists(e, e.type.lowerAscii() == 'synced')",
            "status.ready + 1 == spec.size",
            "!has(status.phase) && status.?phase.orValue('none') == 'none'",
        ] {
            assert_eq!(holds(text).await, Ok(true), "{text}");
        }
    }

    #[tokio::test]
    async fn lists_compare_as_sets() {
        for (text, expected) in [
            ("sets.contains(status.conditions.map(e, e.type), ['Ready'])", true),
            ("sets.contains([], [])", true),
            ("sets.contains([1], [1, 2])", false),
            ("sets.equivalent([1, 2, 2], [2.0, 1u])", true),
            ("sets.equivalent([1, 2], [1])", false),
            ("sets.intersects([[1], [2]], [[2], [3]])", true),
            ("sets.intersects([1], [])", false),
        ] {
            assert_eq!(holds(text).await, Ok(expected), "{text}");
        }
        assert_eq!(holds("sets.contains(spec.key, [])").await, Err(EvalError::Other));
        let long = format!("{:?}", [0; 400]);
        assert_eq!(
            holds(&format!("sets.contains({long}, {long})")).await,
            Err(EvalError::TooCostly(MAX_STEPS))
        );
    }

    #[tokio::test]
    async fn an_error_quotes_no_value() {
        assert_eq!(holds("status.phase == 'a'").await, Err(EvalError::NoField("phase".into())));
        assert_eq!(holds("status[spec.key] == 'a'").await, Err(EvalError::Other));
        assert_eq!(holds("spec.key").await, Err(EvalError::Other));
        assert_eq!(holds("stats.ready").await, Err(EvalError::Undeclared("stats".into())));
    }

    #[tokio::test]
    async fn loops_within_loops_are_cut_short() {
        let nested = |depth| {
            (0..depth).fold("true".to_owned(), |inner, _| format!("[0,1,2,3,4,5,6,7,8,9].all(x, {inner})"))
        };
        assert_eq!(holds(&nested(4)).await, Ok(true));
        assert_eq!(
            holds(&format!("{{'a': [{}]}}.a[0]", nested(12))).await,
            Err(EvalError::TooCostly(MAX_STEPS))
        );
    }

    #[tokio::test]
    async fn bad_syntax_stalls() {
        let failure = Expression::compile("current", "status.(").await.err().expect("invalid");
        assert_eq!(failure.reason, Reason::InvalidCELExpression);
    }
}
