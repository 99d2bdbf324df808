//! Asks the user's `kubectl` about its current cluster, so that their credentials keep working.

use std::io;
use std::process::{Command, Stdio};

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Node, Scalar, Span};
use serde_json::Value;

/// The cluster's OpenAPI schema, as a kustomization's `openapi` field takes it.
pub fn fetch_schema() -> Result<Node> {
    let failed = |why: String| Diagnostic::unplaced(format!("cannot fetch the schema: {why}"));
    // kubectl keeps the terminal, since a credential plugin may prompt there.
    let output = Command::new("kubectl")
        .args(["get", "--raw", "/openapi/v2"])
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => failed("`kubectl` is not on the PATH".into()),
            _ => failed(format!("cannot run `kubectl`: {error}")),
        })?;
    if !output.status.success() {
        return Err(failed(format!("`kubectl` failed with {}", output.status)));
    }
    match serde_json::from_slice(&output.stdout) {
        Ok(schema) => Ok(node(&Value::Object(schema))),
        Err(error) => Err(failed(format!("the cluster's answer is not a JSON object: {error}"))),
    }
}

fn node(value: &Value) -> Node {
    match value {
        Value::Object(map) => {
            Node::map(map.iter().map(|(key, value)| (key.as_str(), node(value))), Span::NONE)
        }
        Value::Array(items) => Node::list(items.iter().map(node), Span::NONE),
        Value::String(text) => Node::string(text.as_str(), Span::NONE),
        other => Node::new(Scalar::plain(other.to_string()), Span::NONE),
    }
}
