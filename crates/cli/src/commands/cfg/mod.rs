//! `krustomize cfg`: looks at manifests as they are written, without building them.

mod cat;
mod count;
mod grep;
mod tree;

use std::io::{self, Read, Write};
use std::path::Path;

use clap::{Args, Subcommand};
use krustomize_manifests::{Filter, Manifest};

use crate::error::{Error, Result};
use crate::switch::Switch as _;

/// Print, count, search or outline manifests, without building them
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg tree base --image --replicas
  krustomize build overlays/production | krustomize cfg grep kind=Service")]
pub(crate) struct CfgArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
enum Action {
    Cat(cat::CatArgs),
    Count(count::CountArgs),
    Grep(grep::GrepArgs),
    Tree(tree::TreeArgs),
}

#[derive(Args, Debug)]
struct Subpackages {
    /// Also read the directories that have a `Krmfile` of their own
    #[arg(
        long = "recurse-subpackages",
        short = 'R',
        switch(),
        default_value = "true",
        hide_default_value = false
    )]
    recurse: bool,
}

#[derive(Args, Debug)]
struct Locality {
    /// Include the objects that are annotated `config.kubernetes.io/local-config`
    #[arg(long)]
    include_local: bool,

    /// Leave out those that are not
    #[arg(long)]
    exclude_non_local: bool,
}

impl Locality {
    fn filter(&self) -> Filter {
        Filter { local: self.include_local, non_local: !self.exclude_non_local }
    }
}

pub(super) fn run(args: &CfgArgs) -> Result {
    match &args.action {
        Action::Cat(args) => cat::run(args),
        Action::Count(args) => count::run(args),
        Action::Grep(args) => grep::run(args),
        Action::Tree(args) => tree::run(args),
    }
}

/// The manifests at `path`, or on stdin if it is `-` or absent.
fn read(path: Option<&Path>, subpackages: bool) -> Result<Vec<Manifest>> {
    if let Some(root) = path.filter(|path| *path != "-") {
        return Ok(krustomize_manifests::read(root, subpackages)?);
    }
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| Error::message(format!("cannot read `stdin`: {error}")))?;
    Ok(krustomize_manifests::parse("stdin", &bytes)?)
}

fn print(text: &str) -> Result {
    io::stdout().write_all(text.as_bytes()).map_err(Error::stdout)
}
