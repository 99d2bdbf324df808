//! The arguments of a template function, checked as Go checks them.

use gotmpl::Value;

use crate::limits::Work;
use crate::params::Params;

pub(super) type Answer<T = Value> = Result<T, String>;

/// A name, how many arguments it takes, and what it does.
pub(super) type Function = (&'static str, usize, fn(Args) -> Answer);

/// Any number of arguments.
pub(super) const ANY: usize = usize::MAX;

#[derive(Clone, Copy)]
pub(super) struct Args<'a> {
    pub(super) values: &'a [Value],
    pub(super) work: &'a Work,
}

impl<'a> Args<'a> {
    pub(super) fn get(self, at: usize) -> Answer<&'a Value> {
        self.values.get(at).ok_or_else(|| "it needs more arguments".to_owned())
    }

    pub(super) fn after_first(self) -> &'a [Value] {
        self.values.get(1..).unwrap_or_default()
    }

    pub(super) fn text(self, at: usize) -> Answer<&'a str> {
        self.typed(at, "a string", Value::as_str)
    }

    pub(super) fn int(self, at: usize) -> Answer<i64> {
        self.typed(at, "a whole number", |value| if let Value::Int(int) = value { Some(*int) } else { None })
    }

    pub(super) fn count(self, at: usize) -> Answer<usize> {
        usize::try_from(self.int(at)?).map_err(|_| format!("argument {} must not be negative", at + 1))
    }

    pub(super) fn flag(self, at: usize) -> Answer<bool> {
        self.typed(at, "a boolean", |value| if let Value::Bool(flag) = value { Some(*flag) } else { None })
    }

    pub(super) fn list(self, at: usize) -> Answer<&'a [Value]> {
        self.typed(at, "a list", |value| if let Value::List(items) = value { Some(&**items) } else { None })
    }

    /// A missing value is an empty map, since Go turns it into a nil one.
    pub(super) fn map(self, at: usize) -> Answer<&'a Params> {
        static EMPTY: Params = Params::new();
        self.typed(at, "a map", |value| match value {
            Value::Map(map) => Some(&**map),
            Value::Nil => Some(&EMPTY),
            _ => None,
        })
    }

    fn typed<T>(self, at: usize, what: &str, view: impl Fn(&'a Value) -> Option<T>) -> Answer<T> {
        let value = self.get(at)?;
        view(value).ok_or_else(|| match value {
            Value::Nil => format!("argument {} must be {what}, but has no value", at + 1),
            _ => format!("argument {} must be {what}, but has the type {}", at + 1, value.type_name()),
        })
    }
}

pub(super) fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Answer {
    Ok(Value::List(items.into_iter().map(Into::into).collect()))
}
