//! The name that the binary was called by. A link named `kustomize` makes it stand in for kustomize.

use std::path::Path;

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

use crate::commands::Cli;

const OURS: &str = "krustomize";

/// The program's name as the user typed it, without its directory or `.exe`.
pub(crate) fn invoked() -> String {
    let program = std::env::args_os().next().unwrap_or_default();
    let name = Path::new(&program).file_name().and_then(|name| name.to_str()).unwrap_or(OURS);
    name.strip_suffix(".exe").unwrap_or(name).to_owned()
}

/// Whether the caller takes this for kustomize. Installers add the version, as in `kustomize-v5.8.1`.
pub(crate) fn is_kustomize() -> bool {
    invoked().starts_with("kustomize")
}

/// The command line, with usage and examples that can be typed as they stand.
pub(crate) fn command() -> Command {
    let name = invoked();
    with_examples_for(&name, Cli::command()).bin_name(name)
}

fn with_examples_for(name: &str, command: Command) -> Command {
    let rename = |help: &StyledStr| help.to_string().replace(&format!(" {OURS} "), &format!(" {name} "));
    let (short, long) = (command.get_after_help().map(rename), command.get_after_long_help().map(rename));
    let command = short.into_iter().fold(command, Command::after_help);
    let command = long.into_iter().fold(command, Command::after_long_help);
    command.mut_subcommands(|subcommand| with_examples_for(name, subcommand))
}
