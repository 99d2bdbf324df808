//! `krustomize localize`.

use std::path::PathBuf;

use clap::Args;
use krustomize_localize::{localize, verify};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::flags::{BuildFlags, open_workspace};
use crate::report::Reporter;

/// Copy a kustomization, with its remote bases and files, into a directory that builds offline
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize localize
  krustomize localize overlays/production vendored --scope .
  krustomize localize 'https://example.com/shop/config//base?ref=v1.4.0'")]
pub(crate) struct LocalizeArgs {
    /// The directory that holds the kustomization, or its URL in a git repository
    #[arg(default_value = ".")]
    target: PathBuf,

    /// The directory to make [default: localized-NAME, after the target]
    destination: Option<PathBuf>,

    /// The directory that the copy stands for, which local paths may not leave [default: the target]
    #[arg(long, value_name = "DIR")]
    scope: Option<PathBuf>,

    /// Do not check that the copy builds the same objects
    #[arg(long)]
    no_verify: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

pub(super) fn run(args: &LocalizeArgs) -> Result {
    let workspace = open_workspace(args.flags.settings());
    let localized = localize(workspace.engine(), &args.target, args.scope.as_deref())?;
    cleanup::watch_signals();
    let copy = localized.stage(args.destination.as_deref())?;
    if !args.no_verify {
        let verification = verify(workspace.engine(), &args.target, &copy.target());
        args.reporter.diagnostics(verification.errors.as_slice());
        args.reporter.warnings(&verification.diagnostics)?;
        if let Some(problem) = verification.problem {
            return Err(Error::message(format!(
                "{problem}, so nothing was written; `--no-verify` skips this check"
            )));
        }
    }
    let target = copy.publish()?;
    args.reporter.status(format_args!("Localized into `{}`", target.display()));
    Ok(())
}
