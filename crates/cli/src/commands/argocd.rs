//! `krustomize argocd`.

use std::io::{self, BufWriter};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use krustomize_core::Diagnostic;
use krustomize_workspace::{Rendering, Tool, argocd};

use crate::error::{Error, Result};
use crate::flags::{BuildFlags, open_workspace};
use crate::report::Reporter;
use crate::target_flags::SourceFlags;

const EXAMPLES: &str = "\
Examples:
  krustomize argocd build apps
  krustomize argocd build apps/shop.yaml --enable-helm
  krustomize argocd build apps --local-sources https://git.example.com/charts=../charts";

/// Render Argo CD Applications without a cluster
#[derive(Args, Debug)]
#[command(after_long_help = EXAMPLES)]
pub(crate) struct ArgocdArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Build(ArgocdBuildArgs),
}

/// Print what the Applications and ApplicationSets at or below a path deploy
#[derive(Args, Debug)]
#[command(after_long_help = EXAMPLES)]
struct ArgocdBuildArgs {
    /// A directory, or one file
    #[arg(default_value = ".")]
    path: PathBuf,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    sources: SourceFlags,

    #[command(flatten)]
    reporter: Reporter,
}

impl ArgocdArgs {
    pub(super) fn reporter(&self) -> &Reporter {
        let Command::Build(args) = &self.command;
        &args.reporter
    }
}

pub(super) fn run(args: &ArgocdArgs) -> Result {
    let Command::Build(args) = &args.command;
    let mut settings = args.flags.target_settings();
    settings.tool = Some(Tool::ArgoCd);
    args.sources.apply(&mut settings);
    let mut workspace = open_workspace(settings);
    workspace.open_checkout(&args.path)?;
    // The process is about to end, so freeing every node would only waste time.
    let renderings = ManuallyDrop::new(argocd::render(&workspace, &args.path)?);
    let warnings: Vec<Diagnostic> =
        renderings.iter().flat_map(|rendering| argocd::warnings(&workspace, rendering)).collect();
    let warned = args.reporter.warnings(&warnings);
    args.reporter.errors(&renderings.iter().flat_map(Rendering::errors).collect::<Vec<_>>())?;
    warned?;
    let mut out = BufWriter::new(io::stdout().lock());
    renderings.iter().try_for_each(|rendering| rendering.write_yaml(&mut out)).map_err(Error::stdout)
}
