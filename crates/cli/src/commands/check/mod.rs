//! `krustomize check`.

mod print;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_check::Release;
use krustomize_core::Severity;
use krustomize_workspace::diff::Base;
use krustomize_workspace::{Settings, check};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::flags::{BuildFlags, open_workspace};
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
  krustomize check --strict --base origin/main --merge-base
  krustomize check --kubernetes-version 1.32 --fetch-schemas
  krustomize check --fix
  krustomize check --portable --format json")]
pub(crate) struct CheckArgs {
    /// Check the clusters and the top-level kustomizations at or below these directories
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Report only the findings that this commit, branch or tag does not have
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Compare with the commit at which HEAD left `--base`, as a pull request does
    #[arg(long, requires = "base")]
    merge_base: bool,

    /// Replace deprecated fields, where that changes the output of no target
    #[arg(long, conflicts_with = "base")]
    fix: bool,

    /// The release that the cluster runs, such as 1.32; an API that it lacks is an error [default: the newest that is known]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<Release>,

    /// Fetch the schemas that `# yaml-language-server: $schema=` lines name by URL
    #[arg(long)]
    fetch_schemas: bool,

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
    /// A SARIF log, for code scanning
    Sarif,
}

impl CheckArgs {
    fn settings(&self) -> Settings {
        let mut settings = self.flags.target_settings();
        self.targets.apply(&mut settings);
        settings.check.fetch_schemas = self.fetch_schemas;
        if let Some(release) = self.kubernetes_version {
            settings.check_for(release);
        }
        settings
    }
}

pub(super) fn run(args: &CheckArgs) -> Result {
    let mut policy = args.reporter.policy();
    policy.portable = args.portable;
    let mut workspace = open_workspace(args.settings());
    let (mut found, mut report) = match &args.base {
        Some(reference) => {
            cleanup::watch_signals();
            let base = Base { reference, merge_base: args.merge_base, all: true, setting: "--base" };
            check::since(&workspace, base, &args.paths, &policy)?
        }
        None => {
            workspace.open_checkout(&args.paths[0])?;
            check::run(&workspace, &args.paths, &policy)?
        }
    };
    let fixed = args.fix.then(|| check::fix(&mut workspace, &args.paths, &report)).transpose()?;
    if fixed.is_some_and(|fixed| fixed.fields > 0) {
        (found, report) = check::run(&workspace, &args.paths, &policy)?;
    }
    args.reporter.found(&found);
    report.map_diagnostics(name_flag);

    let mut out = anstream::stdout().lock();
    let printed = match args.format {
        // With nothing built, the only findings are about the command line.
        Format::Text if report.builds() == 0 && report.unchecked().is_empty() => {
            for finding in report.findings() {
                args.reporter.diagnostic(&finding.diagnostic);
            }
            Ok(())
        }
        Format::Text => print::text(&report, fixed, &args.reporter, &mut out),
        Format::Sarif => print::json(&report.to_sarif(), &mut out),
        Format::Json => print::json(&report, &mut out),
    };
    match printed.map_err(Error::stdout) {
        // The verdict stands even if the reader has left early.
        Ok(()) | Err(Error::ClosedPipe) if report.count(Severity::Error) > 0 => Err(Error::Reported),
        printed => printed,
    }
}
