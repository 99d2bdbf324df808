//! The commands, one to a file.

mod build;
mod create;
mod edit;
mod version;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Error, Result};
use crate::report::Reporter;

/// kustomize, rebuilt: the same output, patches that work, and clear errors.
#[derive(Debug, Parser)]
#[command(name = "krustomize", version, args_override_self = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Accepted for kustomize's sake; errors have no stack trace
    #[arg(long, global = true, hide = true)]
    stack_trace: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    Build(build::BuildArgs),
    Create(create::CreateArgs),
    Edit(Box<edit::EditArgs>),
    Version(version::VersionArgs),
}

impl Cli {
    pub(crate) fn run(self) -> ExitCode {
        match &self.command {
            Command::Build(args) => exit(build::run(args), &args.reporter),
            Command::Create(args) => exit(create::run(args), &Reporter::default()),
            Command::Edit(args) => exit(edit::run(args), &Reporter::default()),
            Command::Version(args) => exit(version::run(args), &Reporter::default()),
        }
    }
}

fn exit(result: Result, reporter: &Reporter) -> ExitCode {
    match result {
        Ok(()) | Err(Error::ClosedPipe) => ExitCode::SUCCESS,
        Err(error) => {
            reporter.error(&error);
            ExitCode::FAILURE
        }
    }
}
