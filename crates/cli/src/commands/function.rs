//! `krustomize fn run`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use krustomize_build::{Disk, Engine, Options};
use krustomize_core::Severity;
use krustomize_plugin::{Input, Pipeline};
use krustomize_yaml::{Node, Scalar, Span, Type, to_yaml};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::program_flags::FunctionFlags;
use crate::report::Reporter;
use crate::switch::Switch as _;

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
        return Err(Error::Message("`--exec-path` needs `--enable-exec`".to_owned()));
    }
    let mut pipeline = Pipeline::default();
    pipeline.function = config(args)?;
    pipeline.function_paths.clone_from(&args.fn_path);
    pipeline.global_scope = args.global_scope;
    pipeline.skip_subpackages = !args.include_subpackages;
    pipeline.log_steps = args.log_steps;
    let input = match &args.directory {
        Some(directory) => Input::Path(directory),
        None => Input::Stdin(super::build::read_stdin()?),
    };
    let done = pipeline.run(input, &plugins, Engine::new(Disk, Options::default()).loader())?;

    for (at, results) in done.results.iter().enumerate() {
        if let (Some(directory), Some(results)) = (&args.results_dir, results) {
            write(&directory.join(format!("results-{at}.yaml")), results)?;
        }
    }
    let mut errors = done.diagnostics.iter().filter(|found| found.severity() == Severity::Error).peekable();
    if errors.peek().is_some() {
        errors.for_each(|error| args.reporter.diagnostic(error));
        return Err(Error::Reported);
    }
    args.reporter.warnings(&done.diagnostics)?;
    if args.dry_run || args.directory.is_none() {
        return io::stdout().write_all(done.yaml.as_bytes()).map_err(Error::stdout);
    }
    // Deletions come last, so that an object on its way to another file is never in neither.
    let (emptied, written): (Vec<_>, Vec<_>) = done.files.iter().partition(|(_, text)| text.is_empty());
    written.into_iter().try_for_each(|(path, text)| write(path, text))?;
    emptied.into_iter().try_for_each(|(path, _)| fs::remove_file(path).map_err(Error::writing(path)))
}

/// The config of the function that the command line names, if it names one.
fn config(args: &RunArgs) -> Result<Option<String>> {
    let text = |text: &str| Node::string(text, Span::NONE);
    let (runtime, field) = match (&args.image, &args.exec_path) {
        (Some(image), _) => {
            let network = args.flags.network.then(|| Node::new(Scalar::plain("true"), Span::NONE));
            ("container", [Some(("image", text(image))), network.map(|node| ("network", node))])
        }
        (_, Some(path)) => ("exec", [Some(("path", text(path))), None]),
        _ => return Ok(None),
    };
    let spec = Node::map([(runtime, Node::map(field.into_iter().flatten(), Span::NONE))], Span::NONE);
    let (kind, pairs) = match args.data.split_first() {
        Some((kind, pairs)) if !kind.contains('=') => (kind.as_str(), pairs),
        _ => ("ConfigMap", &args.data[..]),
    };
    let mut data = krustomize_yaml::Map::default();
    for pair in pairs {
        let (key, value) = pair
            .split_once('=')
            .ok_or_else(|| Error::Message(format!("expected KEY=VALUE, not `{pair}`")))?;
        // As in kustomize, a number or a boolean arrives as one.
        let typed = matches!(Type::of(value), Type::Int | Type::Float | Type::Bool);
        data.insert(key, if typed { Node::new(Scalar::plain(value), Span::NONE) } else { text(value) });
    }
    let annotations = Node::map([("config.kubernetes.io/function", text(&to_yaml(&spec)))], Span::NONE);
    let metadata = Node::map([("name", text("function-input")), ("annotations", annotations)], Span::NONE);
    let fields = [
        ("apiVersion", text("v1")),
        ("kind", text(kind)),
        ("metadata", metadata),
        ("data", Node::new(data, Span::NONE)),
    ];
    Ok(Some(to_yaml(&Node::map(fields, Span::NONE))))
}

/// Replaces a file, keeping its line ends.
fn write(path: &Path, text: &str) -> Result {
    cleanup::watch_signals();
    let had_crlf =
        path.is_file() && fs::read(path).is_ok_and(|old| old.windows(2).any(|pair| pair == b"\r\n"));
    let text = if had_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| krustomize_output::file::write(path, |out| out.write_all(text.as_bytes())))
        .map_err(Error::writing(path))
}
