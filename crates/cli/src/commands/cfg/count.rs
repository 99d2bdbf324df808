//! `krustomize cfg count`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use krustomize_core::text::{path_to_string, printable, without_ci_commands};

use super::manifest::{self, Manifest};
use super::{Subpackages, print};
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
    let manifests = manifest::read(args.directory.as_deref(), args.subpackages.recurse)?;
    let Some(root) = args.directory.as_ref().filter(|root| *root != "-") else {
        return print(&without_ci_commands(&args.counts(&manifests)));
    };
    let (top, others) = manifests.split_at(manifests.partition_point(|manifest| manifest.package == *""));
    let packages = std::iter::once(top).chain(others.chunk_by(|a, b| a.package == b.package));
    let blocks = packages.map(|package| {
        let directory = package.first().map_or(root.clone(), |first| root.join(&first.package));
        format!("{}/\n{}", printable(&path_to_string(directory.components().as_path())), args.counts(package))
    });
    print(&without_ci_commands(&blocks.collect::<Vec<_>>().join("\n")))
}

impl CountArgs {
    fn counts(&self, manifests: &[Manifest]) -> String {
        if !self.kind {
            return format!("{}\n", manifests.len());
        }
        let mut counts = BTreeMap::<&str, usize>::new();
        for manifest in manifests {
            *counts.entry(manifest.text(&["kind"])).or_default() += 1;
        }
        counts.iter().map(|(kind, count)| format!("{}: {count}\n", printable(kind))).collect()
    }
}
