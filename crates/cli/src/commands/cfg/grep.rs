//! `krustomize cfg grep`.

use std::path::PathBuf;

use clap::Args;
use krustomize_manifests::Query;

use super::{Subpackages, print, read};
use crate::error::Result;
use crate::switch::Switch as _;

/// Print the manifests that have a field with some value
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg grep kind=Deployment base
  krustomize cfg grep 'spec.replicas>2' base | krustomize cfg tree
  krustomize cfg grep 'spec.template.spec.containers[name=web].image=nginx:1\\.7' base")]
pub(super) struct GrepArgs {
    /// `path.to.field=REGEX`, or a quantity after `<`, `<=`, `>` or `>=`. A dot in a key is written `\.`
    #[arg(value_parser = Query::parse)]
    query: Query,

    /// A directory or a file [default: stdin]
    directory: Option<PathBuf>,

    /// Annotate each object with its file and its place there
    #[arg(long, switch(), default_value = "true", hide_default_value = false)]
    annotate: bool,

    /// Print those that do not match
    #[arg(long)]
    invert_match: bool,

    #[command(flatten)]
    subpackages: Subpackages,
}

pub(super) fn run(args: &GrepArgs) -> Result {
    let mut documents = Vec::new();
    for mut manifest in read(args.directory.as_deref(), args.subpackages.recurse)? {
        if args.query.matches(&manifest) != args.invert_match {
            if args.annotate {
                manifest.annotate();
            }
            documents.push(manifest.to_yaml());
        }
    }
    print(&documents.join("---\n"))
}
