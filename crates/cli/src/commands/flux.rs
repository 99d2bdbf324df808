//! `krustomize flux`.

use std::io::{self, BufWriter};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use krustomize_core::Diagnostic;
use krustomize_workspace::{Rendering, Tool, Workspace};

use crate::error::{Error, Result};
use crate::flags::{BuildFlags, open_workspace};
use crate::flux_flags::FluxFlags;
use crate::report::Reporter;
use crate::switch::Switch as _;

const EXAMPLES: &str = "\
Examples:
  krustomize flux build --recursive clusters/production
  krustomize flux build apps --kustomization-file clusters/production/apps.yaml --path apps/production";

/// Render Flux Kustomizations without a cluster
#[derive(Args, Debug)]
#[command(after_long_help = EXAMPLES)]
pub(crate) struct FluxArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Build(FluxBuildArgs),
}

/// Print the objects of one Flux Kustomization, or of a whole cluster
#[derive(Args, Debug)]
#[command(after_long_help = EXAMPLES)]
struct FluxBuildArgs {
    /// The Kustomization's name or, with --recursive alone, the cluster's folder
    #[arg(value_name = "NAME|DIR", required = true, num_args = 1..=2)]
    operands: Vec<String>,

    /// The file that holds the Kustomization
    #[arg(long, value_name = "FILE", requires = "path", required_unless_present = "recursive")]
    kustomization_file: Option<PathBuf>,

    /// The directory to build, in place of its `spec.path`
    #[arg(long, value_name = "DIR", requires = "kustomization_file", required_unless_present = "recursive")]
    path: Option<PathBuf>,

    /// The Kustomization's namespace
    #[arg(long, short, env = "FLUX_SYSTEM_NAMESPACE", default_value = "flux-system")]
    namespace: String,

    /// Also render every Kustomization that the result leads to
    #[arg(long, short)]
    recursive: bool,

    /// Accepted for Flux's sake; no cluster is ever asked
    #[arg(long, hide = true, switch())]
    dry_run: bool,

    /// Accepted for Flux's sake; nothing is ever written
    #[arg(long, hide = true, switch())]
    in_memory_build: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    flux: FluxFlags,

    #[command(flatten)]
    reporter: Reporter,
}

impl FluxArgs {
    pub(super) fn reporter(&self) -> &Reporter {
        let Command::Build(args) = &self.command;
        &args.reporter
    }
}

pub(super) fn run(args: &FluxArgs) -> Result {
    let Command::Build(args) = &args.command;
    let mut settings = args.flags.settings();
    settings.tool = Tool::Flux;
    settings.flux = args.flux.settings();
    // The process is about to end, so freeing every node would only waste time.
    let cluster = ManuallyDrop::new(render(args, &open_workspace(settings))?);
    let warned = args.reporter.warnings(&cluster.diagnostics());
    // Part of a cluster is no result, since applying it would prune the rest.
    args.reporter.errors(&cluster.errors())?;
    warned?;
    cluster.write_yaml(BufWriter::new(io::stdout().lock())).map_err(Error::stdout)
}

fn render(args: &FluxBuildArgs, workspace: &Workspace) -> Result<Rendering, Diagnostic> {
    let operand = match &args.operands[..] {
        [operand] => operand,
        // Flux's own command has this word before the name.
        [word, name] if ["kustomization", "ks"].contains(&word.as_str()) => name,
        _ => return Err(Diagnostic::unplaced("give one name, or one folder")),
    };
    match (&args.kustomization_file, &args.path) {
        (Some(file), Some(path)) => {
            workspace.render_flux_kustomization(file, &args.namespace, operand, path, args.recursive)
        }
        _ => workspace.render(&workspace.root(operand)),
    }
}
