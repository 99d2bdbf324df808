//! Functions for defaults, tests and arithmetic.

use gotmpl::Value;

use super::args::{ANY, Answer, Args, Function};

pub(super) const ALL: &[Function] = &[
    ("add", ANY, |a| Ok(Value::Int(a.values.iter().map(int).fold(0, i64::wrapping_add)))),
    ("add1", 1, |a| Ok(Value::Int(int(a.get(0)?).wrapping_add(1)))),
    ("all", ANY, |a| Ok(Value::Bool(a.values.iter().all(Value::is_truthy)))),
    ("any", ANY, |a| Ok(Value::Bool(a.values.iter().any(Value::is_truthy)))),
    ("atoi", 1, |a| Ok(Value::Int(a.text(0)?.parse().unwrap_or(0)))),
    ("coalesce", ANY, |a| Ok(a.values.iter().find(|it| it.is_truthy()).cloned().unwrap_or(Value::Nil))),
    ("deepEqual", 2, |a| Ok(Value::Bool(a.get(0)? == a.get(1)?))),
    ("default", ANY, |a| Ok(a.values.get(1).filter(|it| it.is_truthy()).unwrap_or(a.get(0)?).clone())),
    ("div", 2, |a| divide(a, i64::checked_div)),
    ("empty", 1, |a| Ok(Value::Bool(!a.get(0)?.is_truthy()))),
    ("fail", 1, |a| Err(a.text(0)?.to_owned())),
    ("float64", 1, |a| Ok(Value::Float(float(a.get(0)?)))),
    ("int", 1, |a| Ok(Value::Int(int(a.get(0)?)))),
    ("int64", 1, |a| Ok(Value::Int(int(a.get(0)?)))),
    ("kindIs", 2, |a| Ok(Value::Bool(a.text(0)? == kind(a.get(1)?)))),
    ("kindOf", 1, |a| Ok(kind(a.get(0)?).into())),
    ("max", ANY, |a| fold(a, i64::max)),
    ("min", ANY, |a| fold(a, i64::min)),
    ("mod", 2, |a| divide(a, i64::checked_rem)),
    ("mul", ANY, |a| fold(a, i64::wrapping_mul)),
    ("sub", 2, |a| fold(a, i64::wrapping_sub)),
    ("ternary", 3, |a| a.get(usize::from(!a.flag(2)?)).cloned()),
];

/// Sprig takes whatever is no number for 0, and reads a string as Go source: `010` is 8.
fn int(value: &Value) -> i64 {
    match value {
        Value::Int(int) => *int,
        Value::String(text) => {
            let whole = text.split_once('.').filter(|(_, rest)| rest.bytes().all(|digit| digit == b'0'));
            let text = whole.map_or(&**text, |(whole, _)| whole);
            let prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)];
            let prefixed =
                prefixes.iter().find_map(|&(prefix, radix)| Some((text.strip_prefix(prefix)?, radix)));
            let (digits, radix) = prefixed.unwrap_or((text, 10));
            i64::from_str_radix(digits, radix).unwrap_or(0)
        }
        _ => float(value) as i64,
    }
}

fn float(value: &Value) -> f64 {
    match value {
        Value::Bool(flag) => f64::from(*flag),
        Value::String(text) => text.parse().unwrap_or(0.0),
        _ => value.as_float().unwrap_or(0.0),
    }
}

fn fold(args: Args, step: fn(i64, i64) -> i64) -> Answer {
    Ok(Value::Int(args.after_first().iter().map(int).fold(int(args.get(0)?), step)))
}

fn divide(args: Args, operation: fn(i64, i64) -> Option<i64>) -> Answer {
    Ok(Value::Int(operation(int(args.get(0)?), int(args.get(1)?)).ok_or("it cannot divide by this number")?))
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Nil => "invalid",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Uint(_) => "uint",
        Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
        Value::Function(_) => "func",
    }
}
