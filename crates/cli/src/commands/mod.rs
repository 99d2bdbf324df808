//! The commands, one to a file.

mod argocd;
mod build;
mod cache;
mod cfg;
mod check;
mod completion;
mod create;
mod deps;
mod diff;
mod edit;
mod explain;
mod flux;
mod function;
mod localize;
mod lsp;
mod man;
mod openapi;
mod version;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::name;
use crate::report::Reporter;

/// kustomize, rebuilt: the same output, patches that work, and clear errors.
#[derive(Debug, Parser)]
#[command(name = "krustomize", version, args_override_self = true)]
#[command(after_help = "\
Examples:
  krustomize build overlays/production | kubectl apply -f -
  krustomize help build")]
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
    Check(check::CheckArgs),
    Diff(diff::DiffArgs),
    Explain(explain::ExplainArgs),
    Deps(deps::DepsArgs),
    Flux(flux::FluxArgs),
    Argocd(argocd::ArgocdArgs),
    Lsp(Box<lsp::LspArgs>),
    Create(create::CreateArgs),
    Edit(Box<edit::EditArgs>),
    Localize(localize::LocalizeArgs),
    Cache(cache::CacheArgs),
    Cfg(cfg::CfgArgs),
    Fn(function::FunctionArgs),
    Openapi(openapi::OpenapiArgs),
    Completion(completion::CompletionArgs),
    Man(man::ManArgs),
    Version(version::VersionArgs),
}

// Describing every command to clap is a tenth of a small build, so `build` is tried by itself first.
#[derive(Parser)]
#[command(args_override_self = true)]
enum BuildOnly {
    Build(build::BuildArgs),
}

impl Cli {
    /// Reads the process's arguments.
    pub(crate) fn read() -> Result<Self, clap::Error> {
        match BuildOnly::try_parse() {
            Ok(BuildOnly::Build(args)) => Ok(Self { command: Command::Build(args), stack_trace: false }),
            Err(_) => Self::try_parse(),
        }
    }

    pub(crate) fn run(self) -> ExitCode {
        match &self.command {
            Command::Lsp(args) => exit(lsp::run(args), &Reporter::default()),
            Command::Build(args) => exit(build::run(args), &args.reporter),
            Command::Check(args) => exit(check::run(args), &args.reporter),
            Command::Diff(args) => diff::run(args),
            Command::Explain(args) => exit(explain::run(args), &args.reporter),
            Command::Deps(args) => exit(deps::run(args), &args.reporter),
            Command::Flux(args) => exit(flux::run(args), args.reporter()),
            Command::Argocd(args) => exit(argocd::run(args), args.reporter()),
            Command::Create(args) => exit(create::run(args), &Reporter::default()),
            Command::Edit(args) => exit(edit::run(args), &Reporter::default()),
            Command::Localize(args) => exit(localize::run(args), &args.reporter),
            Command::Cache(args) => exit(cache::run(args), &Reporter::default()),
            Command::Cfg(args) => exit(cfg::run(args), &Reporter::default()),
            Command::Fn(function::FunctionArgs { command: function::FunctionCommand::Run(args) }) => {
                exit(function::run(args), &args.reporter)
            }
            Command::Openapi(args) => exit(openapi::run(args), &Reporter::default()),
            Command::Completion(args) => exit(completion::run(args), &Reporter::default()),
            Command::Man(args) => exit(man::run(args), &Reporter::default()),
            Command::Version(args) => exit(version::run(args), &Reporter::default()),
        }
    }
}

/// The whole command line, under the name that the program was called by.
pub(crate) fn described() -> clap::Command {
    name::rename(Cli::command())
}

/// The status of a command line that cannot be read. It is kustomize's 1, except where 1 means "there are changes".
pub(crate) fn usage_status() -> ExitCode {
    let command = std::env::args_os().skip(1).find(|arg| !arg.as_encoded_bytes().starts_with(b"-"));
    if command.is_some_and(|command| command == "diff") { diff::TROUBLE.into() } else { ExitCode::FAILURE }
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
