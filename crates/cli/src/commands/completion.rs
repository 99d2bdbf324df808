//! `krustomize completion`.

use std::io::{self, Write};

use clap::Args;
use clap_complete::Shell;

use crate::error::{Error, Result};
use crate::name;

/// Print a script that makes a shell complete this program's commands
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  source <( krustomize completion bash )
  krustomize completion fish | source
  krustomize completion powershell | Out-String | Invoke-Expression")]
pub(crate) struct CompletionArgs {
    /// The shell to write the script for
    shell: Shell,
}

pub(super) fn run(args: &CompletionArgs) -> Result {
    // The generator panics if a write fails, which one to memory cannot.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::described(), name::invoked(), &mut script);
    io::stdout().write_all(&script).map_err(Error::stdout)
}
