//! JSON, which also wraps the files of no known format. SOPS holds all of its numbers as floats.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Cause;
use crate::tree::{Item, Value, float};

pub(super) fn parse(text: &str) -> Result<Vec<Item>, Cause> {
    match serde_json::from_str(text).map_err(|error| Cause::syntax("JSON", error.line()))? {
        Value::Map(items) => Ok(items),
        _ => Ok(Vec::new()),
    }
}

/// `serde_json`'s own tree would lose the order of the keys.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Ordered)
    }
}

struct Ordered;

impl<'de> Visitor<'de> for Ordered {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Int(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.map(|value| Ok(Item::Entry(String::new(), value?))).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| map.next_entry().transpose());
        items
            .map(|entry| entry.map(|(key, value)| Item::Entry(key, value)))
            .collect::<Result<_, _>>()
            .map(Value::Map)
    }
}

pub(super) fn print(items: &[Item]) -> Result<String, Cause> {
    let mut out = String::new();
    collection(&mut out, items, true, 0)?;
    Ok(out + "\n")
}

fn collection(out: &mut String, items: &[Item], keyed: bool, depth: usize) -> Result<(), Cause> {
    let (open, close) = if keyed { ('{', '}') } else { ('[', ']') };
    let line = |depth| format!("\n{}", "\t".repeat(depth));
    let mut is_empty = true;
    out.push(open);
    for (key, value) in items.iter().filter_map(Item::entry) {
        if !is_empty {
            out.push(',');
        }
        is_empty = false;
        *out += &line(depth + 1);
        if keyed {
            *out += &string(key.as_bytes());
            *out += ": ";
        }
        match value {
            Value::Map(items) => collection(out, items, true, depth + 1)?,
            Value::List(items) => collection(out, items, false, depth + 1)?,
            Value::Null => *out += "null",
            Value::Bool(_) | Value::Int(_) => *out += &value.shown(),
            Value::Float(number) if number.is_finite() => *out += &float(*number, -6..21, 1),
            Value::Float(_) => return Err(Cause::damaged("it has a number that JSON cannot hold")),
            Value::Text(_) | Value::Time(_) => *out += &string(&value.bytes()),
        }
    }
    if !is_empty {
        *out += &line(depth);
    }
    out.push(close);
    Ok(())
}

/// Go escapes what would be unsafe in HTML, too, and writes a replacement for each byte that is not UTF-8.
fn string(bytes: &[u8]) -> String {
    let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
    let mut out = String::from('"');
    for chunk in bytes.utf8_chunks() {
        let quoted = serde_json::Value::from(chunk.valid()).to_string();
        let inner = quoted[1..quoted.len() - 1].to_owned();
        out += &['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(inner, escape);
        out += &"\\ufffd".repeat(chunk.invalid().len());
    }
    out + "\""
}
