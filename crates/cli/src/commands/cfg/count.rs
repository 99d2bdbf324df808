//! `krustomize cfg count`.

use std::path::PathBuf;

use clap::Args;
use krustomize_core::text::{path_to_string, printable, without_ci_commands};
use krustomize_manifests::{Manifest, by_package, count_kinds};

use super::{Subpackages, print, read};
use crate::error::Result;
use crate::switch::Switch as _;

/// Count the manifests below a directory
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize cfg count base
  krustomize build overlays/production | krustomize cfg count")]
pub(super) struct CountArgs {
    /// A directory or a file [default: stdin]
    directory: Option<PathBuf>,

    /// Count each kind apart
    #[arg(long, switch(), default_value = "true", hide_default_value = false)]
    kind: bool,

    #[command(flatten)]
    subpackages: Subpackages,
}

pub(super) fn run(args: &CountArgs) -> Result {
    let manifests = read(args.directory.as_deref(), args.subpackages.recurse)?;
    let Some(root) = args.directory.as_ref().filter(|root| *root != "-") else {
        return print(&without_ci_commands(&args.counts(&manifests)));
    };
    let blocks = by_package(&manifests).into_iter().map(|(package, manifests)| {
        let directory = path_to_string(root.join(package).components().as_path());
        format!("{}/\n{}", printable(&directory), args.counts(manifests))
    });
    print(&without_ci_commands(&blocks.collect::<Vec<_>>().join("\n")))
}

impl CountArgs {
    fn counts(&self, manifests: &[Manifest]) -> String {
        if !self.kind {
            return format!("{}\n", manifests.len());
        }
        count_kinds(manifests).iter().map(|(kind, count)| format!("{}: {count}\n", printable(kind))).collect()
    }
}
