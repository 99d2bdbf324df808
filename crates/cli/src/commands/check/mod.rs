//! `krustomize check`.

mod print;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_core::Severity;
use krustomize_workspace::check;

use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::report::Reporter;
use crate::settings::name_flag;
use crate::target_flags::TargetFlags;

/// Render every target below a directory, and validate the objects
#[derive(Args, Debug)]
#[command(after_long_help = "\
The status is 1 if there is an error, and otherwise 0.

Examples:
  krustomize check
  krustomize check overlays/production --crd vendor/crds
  krustomize check --strict --allow deprecated
  krustomize check --portable --format json")]
pub(crate) struct CheckArgs {
    /// Check the clusters and the top-level kustomizations at or below these directories
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail wherever kustomize would give another result: at each repair and each correction
    #[arg(long)]
    portable: bool,

    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    targets: TargetFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// Each finding, and then a summary
    Text,
    /// One JSON document
    Json,
}

pub(super) fn run(args: &CheckArgs) -> Result {
    let mut policy = args.reporter.policy();
    policy.portable = args.portable;
    let mut workspace = args.flags.workspace(&args.targets);
    workspace.open_checkout(&args.paths[0])?;
    let (found, mut report) = check::run(&workspace, &args.paths, &policy)?;
    args.reporter.found(&found);
    report.map_diagnostics(name_flag);

    let mut out = anstream::stdout().lock();
    let printed = match args.format {
        // With nothing built, the only findings are about the command line.
        Format::Text if report.builds() == 0 => {
            for finding in report.findings() {
                args.reporter.diagnostic(&finding.diagnostic);
            }
            Ok(())
        }
        Format::Text => print::text(&report, &args.reporter, &mut out),
        Format::Json => print::json(&report, &mut out),
    };
    match printed.map_err(Error::stdout) {
        // The verdict stands even if the reader has left early.
        Ok(()) | Err(Error::ClosedPipe) if report.count(Severity::Error) > 0 => Err(Error::Reported),
        printed => printed,
    }
}
