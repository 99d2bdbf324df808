//! CEL expressions over objects.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, MapExpr, StructExpr};
use cel::{Context, Env, ExecutionError, IdedExpr, extensions};
use serde_json::Value;

use crate::blocking;
use crate::failure::{Reason, Result};

const MAX_STEPS: usize = 100_000;

/// No expression can spell this name.
const METER: &str = "@meter";

type SetTest = fn(&[cel::Value], &[cel::Value]) -> bool;

/// The sets extension, which the evaluator lacks.
const SETS: [(&str, SetTest); 3] = [
    ("sets.contains", contains_all),
    ("sets.equivalent", |one, other| contains_all(one, other) && contains_all(other, one)),
    ("sets.intersects", |one, other| one.iter().any(|item| other.contains(item))),
];

/// The standard library, and the extensions that Flux has too.
static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    // Adding fails only for a function that is there already.
    env.add_extension(extensions::strings).ok();
    env.add_extension(extensions::encoders).ok();
    Arc::new(env)
});

#[derive(Clone)]
pub(crate) struct Expression(Arc<Compiled>);

struct Compiled {
    text: String,
    tree: IdedExpr,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum EvalError {
    /// It names a variable or function that is not there.
    #[error("`{0}` is not declared")]
    Undeclared(String),
    #[error("there is no field `{0}`")]
    NoField(String),
    #[error("its loops take more than {MAX_STEPS} steps")]
    TooCostly,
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
            let mut tree =
                ENVIRONMENT.parser().parse(&text).map_err(|errors| first(errors).unwrap_or_default())?;
            meter_loops(&mut tree);
            Ok::<_, String>(Compiled { text, tree })
        };
        let invalid = |error| {
            Reason::InvalidCELExpression.about(format!("`{field}` is not valid CEL"), error).stalled()
        };
        blocking(compile).await.map(|compiled| Self(Arc::new(compiled))).map_err(invalid)
    }

    /// Evaluates it with each field of `variables` as a variable. A slow one must not hold up the lease.
    pub(crate) async fn holds(&self, variables: &Value) -> Result<bool, EvalError> {
        let (compiled, variables) = (Arc::clone(&self.0), variables.clone());
        blocking(move || evaluate(&compiled, &variables)).await
    }
}

fn evaluate(Compiled { text, tree }: &Compiled, variables: &Value) -> Result<bool, EvalError> {
    let mut context = Context::with_env(Arc::clone(&ENVIRONMENT));
    for (name, value) in variables.as_object().into_iter().flatten() {
        context.add_variable_from_value(name, convert(value));
    }
    let steps = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&steps);
    let meter = move |range: cel::Value| charge(&counted, length(&range)).map(|()| range);
    context.add_function(METER, meter).map_err(|_| EvalError::Other)?;
    for (name, test) in SETS {
        let counted = Arc::clone(&steps);
        let metered = move |one: Arc<Vec<cel::Value>>, other: Arc<Vec<cel::Value>>| {
            charge(&counted, one.len().saturating_mul(other.len()))
                .map(|()| cel::Value::Bool(test(&one, &other)))
        };
        context.add_function(name, metered).map_err(|_| EvalError::Other)?;
    }
    match context.resolve(tree) {
        _ if steps.load(Relaxed) > MAX_STEPS => Err(EvalError::TooCostly),
        Ok(cel::Value::Bool(holds)) => Ok(holds),
        Err(ExecutionError::UndeclaredReference(name)) => Err(EvalError::Undeclared(name.to_string())),
        Err(ExecutionError::NoSuchKey(key)) if text.contains(key.as_str()) => {
            Err(EvalError::NoField(key.to_string()))
        }
        _ => Err(EvalError::Other),
    }
}

/// Passes what each loop runs over through [`charge`]. The evaluator has no limit, and cannot be interrupted.
fn meter_loops(node: &mut IdedExpr) {
    match &mut node.expr {
        Expr::Call(call) => {
            if let Some(target) = &mut call.target {
                meter_loops(target);
            }
            for argument in &mut call.args {
                meter_loops(argument);
            }
        }
        Expr::Comprehension(looping) => {
            let ComprehensionExpr { iter_range, accu_init, loop_cond, loop_step, result, .. } =
                &mut **looping;
            for part in [&mut *iter_range, accu_init, loop_cond, loop_step, result] {
                meter_loops(part);
            }
            let args = vec![std::mem::take(iter_range)];
            iter_range.expr = Expr::Call(CallExpr { func_name: METER.into(), target: None, args });
        }
        Expr::List(list) => {
            for element in &mut list.elements {
                meter_loops(element);
            }
        }
        Expr::Map(MapExpr { entries }) | Expr::Struct(StructExpr { entries, .. }) => {
            for entry in entries {
                match &mut entry.expr {
                    EntryExpr::MapEntry(pair) => {
                        meter_loops(&mut pair.key);
                        meter_loops(&mut pair.value);
                    }
                    EntryExpr::StructField(field) => meter_loops(&mut field.value),
                }
            }
        }
        Expr::Select(select) => meter_loops(&mut select.operand),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => {}
    }
}

fn length(range: &cel::Value) -> usize {
    match range {
        cel::Value::List(items) => items.len(),
        cel::Value::Map(map) => map.map.len(),
        _ => 0,
    }
}

fn charge(steps: &AtomicUsize, cost: usize) -> Result<(), ExecutionError> {
    let total = steps.load(Relaxed).saturating_add(cost);
    steps.store(total, Relaxed);
    if total > MAX_STEPS { Err(ExecutionError::function_error(METER, EvalError::TooCostly)) } else { Ok(()) }
}

fn contains_all(list: &[cel::Value], items: &[cel::Value]) -> bool {
    items.iter().all(|item| list.contains(item))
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
        assert_eq!(holds(&format!("sets.contains({long}, {long})")).await, Err(EvalError::TooCostly));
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
        assert_eq!(holds(&format!("{{'a': [{}]}}.a[0]", nested(12))).await, Err(EvalError::TooCostly));
    }

    #[tokio::test]
    async fn bad_syntax_stalls() {
        let failure = Expression::compile("current", "status.(").await.err().expect("invalid");
        assert_eq!(failure.reason, Reason::InvalidCELExpression);
    }
}
