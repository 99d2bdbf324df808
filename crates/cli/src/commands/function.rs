//! `krustomize fn run`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use krustomize_build::{Disk, Engine, Options};
use krustomize_core::Severity;
use krustomize_plugin::{Input, Pipeline, Runtime, function_config};

use crate::error::{Error, Result};
use crate::program_flags::FunctionFlags;
use crate::report::Reporter;
use crate::switch::Switch as _;
use crate::{cleanup, terminal};

/// Run KRM functions outside a build
#[derive(Args, Debug)]
#[command(after_help = "\
Examples:
  krustomize fn run manifests --dry-run")]
pub(crate) struct FunctionArgs {
    #[command(subcommand)]
    pub(super) command: FunctionCommand,
}

#[derive(Debug, Subcommand)]
pub(super) enum FunctionCommand {
    Run(RunArgs),
}

/// Run functions on the manifests in a directory, and write the result back
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize fn run manifests
  krustomize fn run manifests --dry-run --image example.com/set-owner:v1 -- owner=shop
  krustomize build . | krustomize fn run --enable-exec --exec-path ./check")]
pub(super) struct RunArgs {
    /// The manifests [default: read stdin, and print the result]
    directory: Option<PathBuf>,

    /// For `--image` or `--exec-path`: the config's kind, if not ConfigMap, and then its data
    #[arg(last = true, value_name = "KEY=VALUE", requires = "function")]
    data: Vec<String>,

    /// Run this image, instead of the functions in the directory
    #[arg(long, group = "function")]
    image: Option<String>,

    /// Run this program, instead of the functions in the directory
    #[arg(long, value_name = "PROGRAM", group = "function")]
    exec_path: Option<String>,

    /// Run the functions in these directories, instead of those beside the manifests
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    fn_path: Vec<PathBuf>,

    /// Print the result, and write no manifest
    #[arg(long, switch())]
    dry_run: bool,

    /// Give every function all objects, not only those in and below its directory
    #[arg(long, switch())]
    global_scope: bool,

    /// Include the directories that have a `Krmfile` of their own [default: true]
    #[arg(long, switch(), default_value = "true")]
    include_subpackages: bool,

    /// Name each function on stderr before it runs
    #[arg(long, switch())]
    log_steps: bool,

    /// Write each function's `results` to a file in this directory
    #[arg(long, value_name = "DIRECTORY")]
    results_dir: Option<PathBuf>,

    #[command(flatten)]
    flags: FunctionFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

pub(super) fn run(args: &RunArgs) -> Result {
    let plugins = args.flags.plugins();
    if args.exec_path.is_some() && !plugins.exec_functions {
        return Err(Error::message("`--exec-path` needs `--enable-exec`"));
    }
    let mut pipeline = Pipeline::default();
    if let Some(image) = &args.image {
        let runtime = Runtime::Container { image, network: args.flags.network };
        pipeline.function = Some(function_config(runtime, &args.data)?);
    } else if let Some(path) = &args.exec_path {
        pipeline.function = Some(function_config(Runtime::Exec(path), &args.data)?);
    }
    pipeline.function_paths.clone_from(&args.fn_path);
    pipeline.global_scope = args.global_scope;
    pipeline.skip_subpackages = !args.include_subpackages;
    pipeline.log_steps = args.log_steps;
    let input = match &args.directory {
        Some(directory) => Input::Path(directory),
        None => Input::Stdin(terminal::read_stdin()?),
    };
    let done = pipeline.run(input, &plugins, Engine::new(Disk, Options::default()).loader())?;

    if let Some(directory) = &args.results_dir {
        cleanup::watch_signals();
        done.write_results(directory)?;
    }
    let errors = done.diagnostics.iter().filter(|found| found.severity() == Severity::Error);
    args.reporter.errors(&errors.cloned().collect::<Vec<_>>())?;
    args.reporter.warnings(&done.diagnostics)?;
    if args.dry_run || args.directory.is_none() {
        return io::stdout().write_all(done.yaml.as_bytes()).map_err(Error::stdout);
    }
    cleanup::watch_signals();
    Ok(done.write_files()?)
}
