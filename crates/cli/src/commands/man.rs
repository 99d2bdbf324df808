//! `krustomize man`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use krustomize_output::cannot_write;

use crate::error::Result;
use crate::{cleanup, name};

/// Write a man page for each command
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize man ~/.local/share/man/man1")]
pub(crate) struct ManArgs {
    /// Where to put the pages; it is made if it is missing
    directory: PathBuf,
}

pub(super) fn run(args: &ManArgs) -> Result {
    fs::create_dir_all(&args.directory).map_err(cannot_write(&args.directory))?;
    cleanup::watch_signals();
    let mut command = super::described().display_name(name::invoked()).disable_help_subcommand(true);
    command.build();
    write_pages(&command, &args.directory)
}

fn write_pages(command: &Command, directory: &Path) -> Result {
    // clap_mangen would run the examples together, under the heading EXTRA.
    let examples = command.get_after_long_help().or(command.get_after_help()).map(ToString::to_string);
    let bare = command.clone().after_help(None::<&str>).after_long_help(None::<&str>);
    let page = Man::new(bare).source(concat!("krustomize ", env!("CARGO_PKG_VERSION")));
    let path = directory.join(page.get_filename());
    krustomize_output::file::write(&path, |out| {
        page.render(out)?;
        if let Some(examples) = &examples {
            write_examples(examples, out)?;
        }
        Ok(())
    })
    .map_err(cannot_write(&path))?;
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        write_pages(subcommand, directory)?;
    }
    Ok(())
}

fn write_examples(examples: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in examples.lines().filter(|line| *line != "Examples:") {
        roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
    }
    out.write_all(roff.control("fi", []).render().as_bytes())
}
