//! CEL expressions, as Flux's health checks and a CustomResourceDefinition's rules write them.
//!
//! They come from whoever wrote the manifests, so each evaluation has a limit, and no error quotes a value.

mod meter;

use std::sync::{Arc, LazyLock};

pub use cel;
use cel::extractors::Arguments;
use cel::parser::PrattParser;
use cel::{Context, DeclarationError, Env, ExecutionError, IdedExpr, Value, extensions};
use meter::{JOIN, METER, Meter, REPLACE, meter_loops};

type TextFunction = fn(&Meter, &[Value]) -> Option<String>;
type SetTest = fn(&[Value], &[Value]) -> bool;

/// The sets extension, which the evaluator lacks.
const SETS: [(&str, SetTest); 3] = [
    ("sets.contains", contains_all),
    ("sets.equivalent", |one, other| contains_all(one, other) && contains_all(other, one)),
    ("sets.intersects", |one, other| one.iter().any(|item| other.contains(item))),
];

/// The standard library, and the extensions that both Flux and Kubernetes have.
static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    // Adding fails only for a function that is there already.
    env.add_extension(extensions::strings).ok();
    env.add_extension(extensions::encoders).ok();
    Arc::new(env)
});

/// An expression that has been parsed.
pub struct Expression {
    text: String,
    tree: IdedExpr,
}

/// Why a text is no expression.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

impl From<cel::ParseErrors> for SyntaxError {
    fn from(errors: cel::ParseErrors) -> Self {
        Self(errors.errors.into_iter().next().map(|error| error.msg).unwrap_or_default())
    }
}

/// Why an expression is neither true nor false.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// It names a variable or function that is not there.
    #[error("`{0}` is not declared")]
    Undeclared(String),
    /// It reads a field that is absent.
    #[error("there is no field `{0}`")]
    NoField(String),
    /// This function has failed.
    #[error("`{0}` does not take the value that it is given")]
    Function(String),
    /// It has passed this limit.
    #[error("its loops take more than {0} steps")]
    TooCostly(usize),
    /// Anything else. The evaluator's own messages quote values.
    #[error("it does not evaluate to true or false")]
    Other,
}

impl Expression {
    /// Parses `text`. Its names and types are not looked at before it is evaluated.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut tree = ENVIRONMENT.parser().parse(text)?;
        meter_loops(&mut tree);
        Ok(Self { text: text.to_owned(), tree })
    }

    /// Only says whether `text` parses, but many times sooner. A large definition has hundreds of rules that never run.
    pub fn check_syntax(text: &str) -> Result<(), SyntaxError> {
        PrattParser::new().enable_optional_syntax(true).enable_ident_escape_syntax(true).parse(text)?;
        Ok(())
    }

    /// Evaluates it with the variables and functions that `declare` adds. Its loops may take `max_steps` in all.
    pub fn holds(
        &self,
        max_steps: usize,
        declare: impl FnOnce(&mut Context) -> Result<(), DeclarationError>,
    ) -> Result<bool, EvalError> {
        let (mut context, meter) = (Context::with_env(Arc::clone(&ENVIRONMENT)), Meter::new(max_steps));
        add_metered(&mut context, &meter)
            .and_then(|()| declare(&mut context))
            .map_err(|_| EvalError::Other)?;
        match context.resolve(&self.tree) {
            _ if meter.is_spent() => Err(EvalError::TooCostly(max_steps)),
            Ok(Value::Bool(holds)) => Ok(holds),
            Err(ExecutionError::UndeclaredReference(name)) => Err(EvalError::Undeclared(name.to_string())),
            Err(ExecutionError::NoSuchKey(key)) if self.text.contains(key.as_str()) => {
                Err(EvalError::NoField(key.to_string()))
            }
            Err(ExecutionError::FunctionError { function, .. }) => Err(EvalError::Function(function)),
            _ => Err(EvalError::Other),
        }
    }
}

fn add_metered(context: &mut Context, meter: &Meter) -> Result<(), DeclarationError> {
    for (name, test) in SETS {
        let meter = meter.clone();
        context.add_function(name, move |one: Arc<Vec<Value>>, other: Arc<Vec<Value>>| {
            meter.charge(one.len().saturating_mul(other.len())).map(|()| Value::Bool(test(&one, &other)))
        })?;
    }
    for (name, function) in [(REPLACE, replace as TextFunction), (JOIN, join)] {
        let meter = meter.clone();
        context.add_function(name, move |Arguments(arguments): Arguments| {
            function(&meter, &arguments)
                .map(Value::from)
                .ok_or_else(|| ExecutionError::function_error(&name[1..], ""))
        })?;
    }
    let meter = meter.clone();
    context.add_function(METER, move |range: Value| meter.charge_loop(range))
}

fn replace(meter: &Meter, arguments: &[Value]) -> Option<String> {
    let [Value::String(text), Value::String(old), Value::String(new), rest @ ..] = arguments else {
        return None;
    };
    let most = match rest {
        [] => usize::MAX,
        [Value::Int(most)] => usize::try_from(*most).unwrap_or(usize::MAX),
        _ => return None,
    };
    let count = text.matches(old.as_str()).take(most).count();
    meter.charge_text(count.saturating_mul(new.len())).ok()?;
    Some(text.replacen(old.as_str(), new, count))
}

fn join(meter: &Meter, arguments: &[Value]) -> Option<String> {
    let (items, separator) = match arguments {
        [Value::List(items)] => (items, ""),
        [Value::List(items), Value::String(separator)] => (items, separator.as_str()),
        _ => return None,
    };
    meter.charge_text(items.len().saturating_mul(separator.len())).ok()?;
    let texts =
        items.iter().map(|item| if let Value::String(text) = item { Some(text.as_str()) } else { None });
    Some(texts.collect::<Option<Vec<_>>>()?.join(separator))
}

fn contains_all(list: &[Value], items: &[Value]) -> bool {
    items.iter().all(|item| list.contains(item))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Result<bool, EvalError> {
        Expression::parse(text).expect("it parses").holds(1000, |_| Ok(()))
    }

    #[test]
    fn no_value_grows_past_the_limit() {
        for (start, step) in [
            ("['ab']", ".map(x, x + x)"),
            ("[[1]]", ".map(x, [x, x])"),
            ("'ab'", ".replace('a', 'aaaa')"),
            ("'ab'", ".split('').join('aaaa')"),
        ] {
            assert_eq!(
                holds(&format!("{start}{}.size() > 0", step.repeat(20))),
                Err(EvalError::TooCostly(1000)),
                "{step}"
            );
        }
    }

    #[test]
    fn the_metered_functions_give_what_the_others_do() {
        let text = "'aba'.replace('a', 'c') == 'cbc' && 'aba'.replace('a', 'c', 1) == 'cba' \
                    && 'aba'.replace('a', 'c', -1) == 'cbc' && ['a', 'b'].join('-') == 'a-b' && ['a', 'b'].join() == 'ab'";
        assert_eq!(holds(text), Ok(true));
    }
}
