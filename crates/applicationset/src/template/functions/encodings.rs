//! Functions for JSON, YAML, base64 and hashes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gotmpl::Value;
use krustomize_yaml::{Span, to_json, to_json_pretty, to_yaml};
use sha2::{Digest, Sha256, Sha512};

use super::args::{Answer, Args, Function};
use crate::params::{self, Params, to_node};

pub(super) const ALL: &[Function] = &[
    ("b64dec", 1, decode),
    ("b64enc", 1, |a| Ok(STANDARD.encode(a.text(0)?).into())),
    ("fromJson", 1, |a| Ok(from_json(a.text(0)?).unwrap_or(Value::Nil))),
    ("fromYaml", 1, |a| from_yaml(a, Params::new().into(), "a map")),
    ("fromYamlArray", 1, |a| from_yaml(a, Vec::<Value>::new().into(), "a list")),
    ("mustFromJson", 1, |a| from_json(a.text(0)?)),
    ("sha256sum", 1, |a| Ok(hex(&Sha256::digest(a.text(0)?)))),
    ("sha512sum", 1, |a| Ok(hex(&Sha512::digest(a.text(0)?)))),
    ("toJson", 1, |a| Ok(to_json(&to_node(a.get(0)?)).into())),
    ("toPrettyJson", 1, |a| Ok(to_json_pretty(&to_node(a.get(0)?)).into())),
    ("toRawJson", 1, raw_json),
    ("toYaml", 1, yaml),
];

fn decode(args: Args) -> Answer {
    let bytes = krustomize_core::secret::decode(args.text(0)?).ok_or("the text is not base64")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned().into())
}

fn hex(bytes: &[u8]) -> Value {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()
}

/// JSON in which HTML's characters are not escaped.
fn raw_json(args: Args) -> Answer {
    serde_json::to_string(&to_node(args.get(0)?)).map(Value::from).map_err(|error| error.to_string())
}

fn from_json(text: &str) -> Answer {
    fn convert(json: serde_json::Value) -> Value {
        use serde_json::Value as Json;
        match json {
            Json::Null => Value::Nil,
            Json::Bool(flag) => Value::Bool(flag),
            Json::Number(number) => number.as_f64().map_or(Value::Nil, Value::Float),
            Json::String(text) => text.into(),
            Json::Array(items) => Value::List(items.into_iter().map(convert).collect()),
            Json::Object(map) => {
                map.into_iter().map(|(key, it)| (key.into(), convert(it))).collect::<Params>().into()
            }
        }
    }
    serde_json::from_str(text).map(convert).map_err(|error| format!("the text is not JSON: {error}"))
}

fn yaml(args: Args) -> Answer {
    let text = to_yaml(&to_node(args.get(0)?));
    Ok(text.strip_suffix('\n').unwrap_or(&text).into())
}

/// Reads a value of the same type as `empty`.
fn from_yaml(args: Args, empty: Value, what: &str) -> Answer {
    match params::from_node(&params::parse(args.text(0)?, Span::default())?) {
        Value::Nil => Ok(empty),
        value if value.type_name() == empty.type_name() => Ok(value),
        _ => Err(format!("the text is not {what}")),
    }
}
