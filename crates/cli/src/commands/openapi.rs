//! `krustomize openapi`.

use std::io::{self, Write};

use clap::{Args, Subcommand, ValueEnum};
use krustomize_kubectl::fetch_schema;
use krustomize_yaml::{to_json_pretty, to_yaml};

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
        Action::Fetch { format: Format::Json } => to_json_pretty(&fetch_schema()?),
        Action::Fetch { format: Format::Yaml } => to_yaml(&fetch_schema()?),
    };
    writeln!(io::stdout(), "{text}").map_err(Error::stdout)
}
