//! The name that the binary was called by. A link named `kustomize` makes it stand in for kustomize.

use std::path::Path;

use clap::Command;
use clap::builder::StyledStr;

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

/// `command` under that name, so that its usage and examples can be typed as they stand.
pub(crate) fn rename(command: Command) -> Command {
    let name = invoked();
    with_examples_for(&name, command).bin_name(name)
}

fn with_examples_for(name: &str, mut command: Command) -> Command {
    let rename = |help: &StyledStr| help.to_string().replace(&format!(" {OURS} "), &format!(" {name} "));
    if let Some(help) = command.get_after_help().map(rename) {
        command = command.after_help(help);
    }
    if let Some(help) = command.get_after_long_help().map(rename) {
        command = command.after_long_help(help);
    }
    command.mut_subcommands(|subcommand| with_examples_for(name, subcommand))
}
