//! `krustomize cfg tree`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use krustomize_core::text::without_ci_commands;
use krustomize_manifests::{Field, Manifest, Outline};

use super::{Locality, print, read};
use crate::error::Result;

/// Outline the manifests below a directory, or a cluster's objects by their owners
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg tree base --all
  krustomize cfg tree base --field metadata.labels.app
  kubectl get all -o yaml | krustomize cfg tree --field 'status.conditions[type=Ready].status'")]
pub(super) struct TreeArgs {
    /// A directory, a file, or `-` for stdin [default: what is piped in, or else .]
    directory: Option<PathBuf>,

    /// Show all of the fields that have a flag
    #[arg(long)]
    all: bool,
    /// Show each container's name
    #[arg(long)]
    name: bool,
    /// Show each container's image
    #[arg(long)]
    image: bool,
    /// Show each container's command
    #[arg(long)]
    command: bool,
    /// Show each container's arguments
    #[arg(long)]
    args: bool,
    /// Show the ports of containers and services
    #[arg(long)]
    ports: bool,
    /// Show each container's environment
    #[arg(long)]
    env: bool,
    /// Show each container's requests and limits
    #[arg(long)]
    resources: bool,
    /// Show the number of replicas
    #[arg(long)]
    replicas: bool,

    /// Show the field at this path
    #[arg(long, value_name = "PATH", value_delimiter = ',', value_parser = Field::parse)]
    field: Vec<Field>,

    /// What to nest the objects by [default: owners, if any has one]
    #[arg(long, value_name = "STRUCTURE")]
    graph_structure: Option<Structure>,

    #[command(flatten)]
    locality: Locality,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Structure {
    Owners,
    Directory,
}

pub(super) fn run(args: &TreeArgs) -> Result {
    let (root, mut manifests) = args.input()?;
    manifests.retain(|manifest| args.locality.filter().keeps(manifest));
    let structure = args.graph_structure.map(|structure| match structure {
        Structure::Owners => krustomize_manifests::Structure::Owners,
        Structure::Directory => krustomize_manifests::Structure::Directory,
    });
    print(&without_ci_commands(&Outline::new(manifests, args.fields()).draw(root, structure)))
}

impl TreeArgs {
    fn input(&self) -> Result<(&Path, Vec<Manifest>)> {
        let here = Path::new(".");
        if let Some(path) = self.directory.as_deref() {
            return Ok((if path == "-" { here } else { path }, read(Some(path), true)?));
        }
        let piped = if io::stdin().is_terminal() { Vec::new() } else { read(None, true)? };
        Ok((here, if piped.is_empty() { read(Some(here), true)? } else { piped }))
    }

    fn fields(&self) -> Vec<Field> {
        let of_containers = [
            (self.name, "name"),
            (self.image, "image"),
            (self.command, "command"),
            (self.args, "args"),
            (self.ports, "ports"),
            (self.env, "env"),
            (self.resources, "resources"),
        ];
        let mut fields = Vec::new();
        for (is_wanted, name) in of_containers {
            if is_wanted || self.all {
                fields.extend(Field::of_containers(name));
            }
        }
        for (is_wanted, path) in [(self.replicas, "spec.replicas"), (self.ports, "spec.ports")] {
            if (is_wanted || self.all)
                && let Ok(field) = Field::parse(path)
            {
                fields.push(field);
            }
        }
        fields.extend_from_slice(&self.field);
        fields
    }
}
