//! `krustomize openapi`.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use clap::{Args, Subcommand, ValueEnum};
use krustomize_yaml::{Node, Scalar, Span, to_json_pretty, to_yaml};
use serde_json::Value;

use crate::error::{Error, Result};

/// Name the built-in schema, or fetch a cluster's
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize openapi info
  krustomize openapi fetch > schema.json")]
pub(crate) struct OpenapiArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Print the version of Kubernetes whose merge keys patches use by default
    Info,
    /// Print the schema of kubectl's current cluster, for a kustomization's `openapi` field
    Fetch {
        /// The form to print it in
        #[arg(long, default_value = "json")]
        format: Format,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

pub(super) fn run(args: &OpenapiArgs) -> Result {
    let text = match args.action {
        Action::Info => "{title:Kubernetes,version:v1.21.2}".to_owned(),
        Action::Fetch { format: Format::Json } => to_json_pretty(&fetch()?),
        Action::Fetch { format: Format::Yaml } => to_yaml(&fetch()?),
    };
    writeln!(io::stdout(), "{text}").map_err(Error::stdout)
}

fn fetch() -> Result<Node> {
    let failed = |why: String| Error::Message(format!("cannot fetch the schema: {why}"));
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
