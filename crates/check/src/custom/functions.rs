//! The functions that Kubernetes adds to CEL, as far as definitions commonly use them.

use std::cmp::Ordering;
use std::net::IpAddr;
use std::sync::Arc;

use krustomize_expression::cel::extractors::This;
use krustomize_expression::cel::objects::Opaque;
use krustomize_expression::cel::{Context, DeclarationError, ExecutionError, Value};

use super::format::Uri;
use crate::form::{contains, parse_cidr, parse_ip};
use crate::pattern::Pattern;
use crate::scalar::parse_quantity;

type Text = Arc<String>;
type Outcome = Result<Value, ExecutionError>;

/// A value of a type that CEL itself lacks. Each method parses its text again, which is quick.
#[derive(Debug, PartialEq, Eq)]
struct Written(String);

impl Opaque for Written {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Written"
    }
}

pub(super) fn opaque(text: &str) -> Value {
    Value::Opaque(Arc::new(Written(text.to_owned())))
}

/// The test for a type, the function that makes a value of it, and the texts that they take.
type Parser = (&'static str, &'static str, fn(&str) -> bool);

const PARSERS: [Parser; 4] = [
    ("isURL", "url", |text| Uri::parse(text).is_some()),
    ("isIP", "ip", |text| parse_ip(text).is_some()),
    ("isCIDR", "cidr", |text| parse_cidr(text).is_some()),
    ("isQuantity", "quantity", |text| parse_quantity(text).is_some()),
];

/// Whether the function `name` fails only for a text that the server refuses too.
pub(super) fn is_parser(name: &str) -> bool {
    PARSERS.iter().any(|(_, make, _)| *make == name)
}

type Method = fn(&str) -> Option<Value>;

const METHODS: [(&str, Method); 11] = [
    ("getScheme", |url| Some(Uri::parse(url)?.scheme.to_ascii_lowercase().into())),
    ("getHost", |url| Some(Uri::parse(url)?.host.into())),
    ("getHostname", |url| Some(Uri::parse(url)?.host_and_port().0.into())),
    ("getPort", |url| Some(Uri::parse(url)?.host_and_port().1.into())),
    ("getEscapedPath", |url| Some(Uri::parse(url)?.path.into())),
    ("family", |ip| Some(Value::Int(if parse_ip(ip)?.is_ipv4() { 4 } else { 6 }))),
    ("isLoopback", |ip| Some(parse_ip(ip)?.is_loopback().into())),
    ("isUnspecified", |ip| Some(parse_ip(ip)?.is_unspecified().into())),
    ("prefixLength", |cidr| Some(Value::Int(parse_cidr(cidr)?.1.into()))),
    ("asApproximateFloat", |quantity| Some(parse_quantity(quantity)?.into())),
    ("isInteger", |quantity| Some((parse_quantity(quantity)?.fract() == 0.0).into())),
];

type Operator = fn(&str, &str) -> Option<Value>;

const OPERATORS: [(&str, Operator); 5] = [
    ("compareTo", |one, other| Some(Value::Int(compare(one, other)? as i64))),
    ("isLessThan", |one, other| Some(compare(one, other)?.is_lt().into())),
    ("isGreaterThan", |one, other| Some(compare(one, other)?.is_gt().into())),
    ("containsIP", |cidr, ip| Some(contains(parse_cidr(cidr)?, ip.parse::<IpAddr>().ok()?).into())),
    ("find", |text, pattern| {
        Some(Pattern::parse(pattern).ok()?.regex()?.find(text).map_or("", |found| found.as_str()).into())
    }),
];

type Summary = fn(&[Value]) -> Option<Value>;

const SUMMARIES: [(&str, Summary); 4] = [
    ("isSorted", |items| Some(items.is_sorted().into())),
    ("min", |items| items.iter().reduce(|least, item| if item < least { item } else { least }).cloned()),
    ("max", |items| items.iter().reduce(|most, item| if item > most { item } else { most }).cloned()),
    ("sum", |items| match items.split_first() {
        Some((first, rest)) => rest.iter().try_fold(first.clone(), |sum, item| (sum + item.clone()).ok()),
        None => Some(Value::Int(0)),
    }),
];

pub(super) fn declare(context: &mut Context) -> Result<(), DeclarationError> {
    for (test, make, fits) in PARSERS {
        context.add_function(test, move |text: Text| fits(&text))?;
        context.add_function(make, move |text: Text| outcome(make, fits(&text).then(|| opaque(&text))))?;
    }
    for (name, method) in METHODS {
        context.add_function(name, move |This(this): This<Value>| {
            outcome(name, text_of(&this).and_then(method))
        })?;
    }
    for (name, operator) in OPERATORS {
        context.add_function(name, move |This(this): This<Value>, other: Value| {
            outcome(name, text_of(&this).zip(text_of(&other)).and_then(|(this, other)| operator(this, other)))
        })?;
    }
    for (name, summary) in SUMMARIES {
        context
            .add_function(name, move |This(items): This<Arc<Vec<Value>>>| outcome(name, summary(&items)))?;
    }
    Ok(())
}

fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Opaque(opaque) => opaque.downcast_ref::<Written>().map(|Written(text)| text.as_str()),
        _ => None,
    }
}

fn compare(one: &str, other: &str) -> Option<Ordering> {
    parse_quantity(one)?.partial_cmp(&parse_quantity(other)?)
}

fn outcome(name: &str, value: Option<Value>) -> Outcome {
    value.ok_or_else(|| ExecutionError::function_error(name, "it does not take this value"))
}
