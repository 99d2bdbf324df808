//! Brings a manifest into the form in which Flux sends it.
//!
//! Flux passes a built-in kind through its Go type. Sending anything else would change a running
//! installation: an empty `caBundle` that Flux leaves out would erase the one that was injected.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use krustomize_core::{Schema, secret};
use krustomize_yaml::MASK;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Map, Value};

use super::order::is_crd;
use crate::cluster::{Address, Shape, Types};
use crate::json::Fields;

/// Left in a manifest that was saved from a cluster, these would make the server refuse it.
const SERVER_FIELDS: [&str; 6] =
    ["creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"];

/// Whether Flux has a Go type for the kind.
pub(super) fn is_typed(address: &Address) -> bool {
    !["apiextensions.k8s.io", "apiregistration.k8s.io"].contains(&address.id.group())
        && Schema::is_built_in(&address.api_version(), &address.id.kind)
}

/// What holds for any kind.
pub(super) fn tidy(object: &mut Value, address: &Address) {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|field, _| !SERVER_FIELDS.contains(&field.as_str()));
        if address.id.namespace.is_empty() {
            metadata.remove("namespace");
        }
    }
    if !is_crd(&address.id)
        && let Some(fields) = object.as_object_mut()
    {
        fields.remove("status");
    }
    if is_crd(&address.id)
        && let Some(Value::Object(webhook)) = object.pointer_mut("/spec/conversion/webhook/clientConfig")
    {
        webhook.retain(|field, value| field != "caBundle" || is_bundle(value.as_str().unwrap_or_default()));
    }
}

/// A placeholder such as `Cg==` waits for an injector to fill it in. Kubernetes refuses one from 1.31 on.
fn is_bundle(encoded: &str) -> bool {
    let pem = secret::decode(encoded).unwrap_or_default();
    let certificates = CertificateDer::pem_slice_iter(&pem).flatten();
    certificates.into_iter().any(|certificate| RootCertStore::empty().add(certificate).is_ok())
}

/// Moves a Secret's `stringData` into `data`, so that a key that leaves the manifest leaves the Secret.
///
/// The server's message for a value of the wrong type would quote it, so that is refused here.
pub(super) fn fold_string_data(secret: &mut Value, shows_key: impl Fn(&str) -> bool) -> Result<(), String> {
    let mut data = Map::new();
    for field in ["data", "stringData"] {
        if !matches!(secret[field], Value::Null | Value::Object(_)) {
            return Err(format!("`{field}` must be a map"));
        }
        for (key, value) in secret.entries(&format!("/{field}")) {
            let text = value.as_str().or(value.is_null().then_some(""));
            let shown = || if shows_key(key) { key } else { MASK };
            let text =
                text.ok_or_else(|| format!("`{field}.{}` must be a string; put it in quotes", shown()))?;
            let encoded = if field == "data" { text.to_owned() } else { BASE64_STANDARD.encode(text) };
            data.insert(key.clone(), encoded.into());
        }
    }
    if let Some(fields) = secret.as_object_mut() {
        fields.remove("stringData");
        fields.insert("data".into(), data.into());
    }
    Ok(())
}

/// Drops nulls, empty collections and the zeros that Go leaves out, and gives a port its protocol.
/// Returns the unknown fields, also dropped, each as its parent's path and its key.
pub(super) fn conform(object: &mut Value, shape: &Shape, types: &Types) -> Vec<(String, String)> {
    let mut walk = Walk { types, path: Vec::new(), unknown: Vec::new() };
    walk.value(object, shape);
    walk.unknown
}

struct Walk<'a> {
    types: &'a Types,
    path: Vec<String>,
    unknown: Vec<(String, String)>,
}

impl Walk<'_> {
    fn value(&mut self, value: &mut Value, shape: &Shape) {
        let shape = self.types.resolve(shape);
        match (value, &shape.items, shape.values()) {
            (Value::Array(items), Some(shape), _) => {
                for (at, item) in items.iter_mut().enumerate() {
                    self.below(format!("[{at}]"), item, shape);
                }
            }
            (Value::Object(map), _, Some(shape)) => {
                for (key, value) in map {
                    // A quantity is a reference, and has no empty form.
                    if value.is_null()
                        && std::ptr::eq(self.types.resolve(shape), shape)
                        && shape.items.is_none()
                    {
                        *value = "".into();
                    }
                    self.below(format!(".{key}"), value, shape);
                }
            }
            (Value::Object(record), ..) if !shape.properties.is_empty() => self.record(record, shape),
            _ => {}
        }
    }

    fn record(&mut self, record: &mut Map<String, Value>, shape: &Shape) {
        record.retain(|field, value| {
            let Some(shape) = shape.properties.get(field) else {
                if !value.is_null() {
                    self.unknown.push((self.path.concat(), field.clone()));
                }
                return false;
            };
            self.below(format!(".{field}"), value, shape);
            !is_omitted(value, shape)
        });
        // It is part of a port's key, and so of what tells one owner's port from another's.
        if let Some(protocol) = shape.properties.get("protocol").filter(|protocol| protocol.default == "TCP")
        {
            let given = record.entry("protocol").or_insert_with(|| "".into());
            if given == "" {
                *given = protocol.default.clone();
            }
        }
    }

    fn below(&mut self, step: String, value: &mut Value, shape: &Shape) {
        self.path.push(step);
        self.value(value, shape);
        self.path.pop();
    }
}

fn is_omitted(value: &Value, shape: &Shape) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty() && shape.items.is_some(),
        Value::Object(map) => map.is_empty() && shape.values().is_some(),
        Value::String(text) => {
            text.is_empty() && (shape.omits_zero || shape.format.as_deref() == Some("byte"))
        }
        Value::Bool(value) => !value && shape.omits_zero,
        Value::Number(number) => number.as_i64() == Some(0) && shape.omits_zero,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_built_in_kind_loses_what_its_go_type_would() {
        let port = json!({"properties": {"port": {}, "protocol": {"default": "TCP"}}});
        let types: Types = from_value(json!({"components": {"schemas": {"Port": port}}})).expect("types");
        let shape = json!({"properties": {
            "ports": {"items": {"allOf": [{"$ref": "#/components/schemas/Port"}]}},
            "labels": {"additionalProperties": {}},
            "selector": {"additionalProperties": {}},
            "emptyDir": {"properties": {"medium": {}}},
            "secrets": {"items": {}},
            "caBundle": {"format": "byte"},
            "storageClassName": {},
            "replicas": {},
        }});
        let mut object = json!({
            "ports": [{"port": 80, "nmae": "web"}], "labels": {"a": null}, "selector": {}, "emptyDir": {},
            "secrets": [], "caBundle": "", "storageClassName": "", "replicas": null,
        });
        let unknown = conform(&mut object, &from_value(shape).expect("a shape"), &types);
        assert_eq!(unknown, [(".ports[0]".to_owned(), "nmae".to_owned())]);
        let ports = json!([{"port": 80, "protocol": "TCP"}]);
        assert_eq!(
            object,
            json!({"ports": ports, "labels": {"a": ""}, "emptyDir": {}, "storageClassName": ""})
        );
    }

    #[test]
    fn string_data_wins_over_data() {
        let mut secret = json!({"data": {"a": "b2xk", "b": "b2xk"}, "stringData": {"a": "new"}});
        assert_eq!(fold_string_data(&mut secret, |_| true), Ok(()));
        assert_eq!(secret, json!({"data": {"a": "bmV3", "b": "b2xk"}}));
        let refusal = fold_string_data(&mut json!({"stringData": {"pin": 1234}}), |_| true);
        assert_eq!(refusal, Err("`stringData.pin` must be a string; put it in quotes".into()));
    }
}
