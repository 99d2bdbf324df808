//! `krustomize lsp`.

use std::io::{self, BufReader};

use clap::Args;
use krustomize_check::Release;
use krustomize_core::{Diagnostic, Setting, Tag};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::settings::name_flag;
use crate::target_flags::TargetFlags;

/// Serve an editor: diagnostics as you type, final values, completion and fixes
#[derive(Args, Debug)]
#[command(after_long_help = "\
An editor starts this, and speaks the Language Server Protocol on its stdin and stdout. It runs no program but git, and asks
no server, unless a flag here says so.

Examples:
  krustomize lsp
  krustomize lsp --enable-helm --fetch")]
// A folder can bring its own environment, and opening it must not be enough to run helm.
#[command(mut_arg("enable_helm", |arg| arg.env(None)), mut_arg("offline", |arg| arg.hide(true)))]
pub(crate) struct LspArgs {
    /// Fetch remote bases, charts and schemas that are not in the cache
    #[arg(long)]
    fetch: bool,

    /// The release that the cluster runs, such as 1.32 [default: the newest that is known]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<Release>,

    /// Accepted for the editors that pass it; there is no other way to connect
    #[arg(long, hide = true)]
    stdio: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    targets: TargetFlags,
}

pub(super) fn run(args: &LspArgs) -> Result {
    let mut settings =
        if args.fetch { args.flags.target_settings() } else { args.flags.offline().target_settings() };
    args.targets.apply(&mut settings);
    settings.progress = None;
    if let Some(release) = args.kubernetes_version {
        settings.check_for(release);
    }
    cleanup::watch_signals();
    match krustomize_lsp::serve(BufReader::new(io::stdin()), io::stdout(), settings, advise) {
        Ok(true) => Ok(()),
        // The protocol asks for this status if the editor has left without a shutdown.
        Ok(false) => Err(Error::Reported),
        Err(error) => Err(Diagnostic::unplaced(format!("cannot start the server: {error}")).into()),
    }
}

/// The flags are this command's, and so are in the editor's settings.
fn advise(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.map(|one| match one.setting() {
        _ if one.tag() == Tag::Offline => {
            one.with_help("to fetch it, have your editor pass `--fetch` to `krustomize lsp`")
        }
        Some(Setting::Helm) => {
            one.with_help("to render them, have your editor pass `--enable-helm` to `krustomize lsp`")
        }
        _ => name_flag(one),
    })
}
