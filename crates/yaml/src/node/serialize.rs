//! A tree as data for serde.

use serde::ser::{Serialize, Serializer};

use super::{Node, Value};
use crate::Type;
use crate::number::{self, Number};

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let scalar = match &self.value {
            Value::List(list) => return serializer.collect_seq(list.iter()),
            Value::Map(map) => return serializer.collect_map(map.iter().map(|e| (e.key.as_str(), &e.value))),
            Value::Scalar(scalar) => scalar,
        };
        match (scalar.ty, &scalar.text) {
            (Type::Null, _) => serializer.serialize_unit(),
            (Type::Bool, text) => serializer.serialize_bool(text.starts_with(['t', 'T'])),
            (Type::Str | Type::Timestamp, text) => serializer.serialize_str(text),
            (Type::Int | Type::Float, text) => match number::parse(text) {
                Some(Number::Int(value)) => match i64::try_from(value) {
                    Ok(value) => serializer.serialize_i64(value),
                    Err(_) => serializer.serialize_u64(value as u64),
                },
                Some(Number::Float(value)) => serializer.serialize_f64(value),
                None => serializer.serialize_str(text),
            },
        }
    }
}
