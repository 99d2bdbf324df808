//! CEL expressions over objects.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, ExecutionError, Program, extensions};
use serde_json::Value;

use crate::blocking;
use crate::failure::{Reason, Result};

/// The standard library, and the extensions that Flux has too.
static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    // Adding fails only for a function that is there already.
    env.add_extension(extensions::strings).ok();
    env.add_extension(extensions::encoders).ok();
    Arc::new(env)
});

#[derive(Clone)]
pub(crate) struct Expression(Arc<Program>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    /// It names a variable or function that is not there.
    #[error("`{0}` is not declared")]
    Undeclared(String),
    #[error("there is no field `{0}`")]
    NoField(String),
    /// The evaluator's own messages quote values.
    #[error("it does not evaluate to true or false")]
    Other,
}

impl Expression {
    /// Compiles `text`, which is the value of `field`.
    pub(crate) async fn compile(field: &str, text: &str) -> Result<Self> {
        let text = text.to_owned();
        let compile = move || {
            let first = |errors: cel::ParseErrors| errors.errors.into_iter().next().map(|error| error.msg);
            ENVIRONMENT.compile(&text).map_err(|errors| first(errors).unwrap_or_default())
        };
        let invalid = |error| {
            Reason::InvalidCELExpression.about(format!("`{field}` is not valid CEL"), error).stalled()
        };
        blocking(compile).await.map(|program| Self(Arc::new(program))).map_err(invalid)
    }

    /// Evaluates it with each field of `variables` as a variable. A slow one must not hold up the lease.
    pub(crate) async fn holds(&self, variables: &Value) -> Result<bool, Fault> {
        let (program, variables) = (Arc::clone(&self.0), variables.clone());
        blocking(move || evaluate(&program, &variables)).await
    }
}

fn evaluate(program: &Program, variables: &Value) -> Result<bool, Fault> {
    let mut context = Context::with_env(Arc::clone(&ENVIRONMENT));
    for (name, value) in variables.as_object().into_iter().flatten() {
        context.add_variable_from_value(name, convert(value));
    }
    let is_written = |name: &str| program.source_info().source.contains(name);
    match program.execute(&context) {
        Ok(cel::Value::Bool(holds)) => Ok(holds),
        Err(ExecutionError::UndeclaredReference(name)) => Err(Fault::Undeclared(name.to_string())),
        Err(ExecutionError::NoSuchKey(key)) if is_written(&key) => Err(Fault::NoField(key.to_string())),
        _ => Err(Fault::Other),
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

    async fn holds(text: &str) -> Result<bool, Fault> {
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
    async fn a_fault_quotes_no_value() {
        assert_eq!(holds("status.phase == 'a'").await, Err(Fault::NoField("phase".into())));
        assert_eq!(holds("status[spec.key] == 'a'").await, Err(Fault::Other));
        assert_eq!(holds("spec.key").await, Err(Fault::Other));
        assert_eq!(holds("stats.ready").await, Err(Fault::Undeclared("stats".into())));
    }

    #[tokio::test]
    async fn bad_syntax_stalls() {
        let failure = Expression::compile("current", "status.(").await.err().expect("invalid");
        assert_eq!(failure.reason, Reason::InvalidCELExpression);
    }
}
