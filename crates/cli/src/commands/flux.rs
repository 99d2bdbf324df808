//! `krustomize flux`.

use std::io::{self, BufWriter};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use krustomize_core::Diagnostic;
use krustomize_workspace::flux::{self, Wanted};
use krustomize_workspace::{Rendering, Tool, Workspace};

use crate::error::{Error, Result};
use crate::flags::{BuildFlags, open_workspace};
use crate::report::Reporter;
use crate::switch::Switch as _;
use crate::target_flags::FluxFlags;

const EXAMPLES: &str = "\
Examples:
  krustomize flux build --recursive clusters/production
  krustomize flux build apps --cluster clusters/production --enable-helm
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
    /// The Kustomization's name or, with --recursive, a cluster's folder
    #[arg(value_name = "NAME|DIR", required = true, num_args = 1..=2)]
    operands: Vec<String>,

    /// The file that holds the Kustomization
    #[arg(long, value_name = "FILE", requires = "path")]
    kustomization_file: Option<PathBuf>,

    /// The directory to build, in place of its `spec.path`
    #[arg(long, value_name = "DIR", requires = "kustomization_file")]
    path: Option<PathBuf>,

    /// Where to look for the cluster that has the Kustomization [default: .]
    #[arg(long, value_name = "DIR", conflicts_with = "path")]
    cluster: Option<PathBuf>,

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
    let mut settings = args.flags.target_settings();
    settings.tool = Some(Tool::Flux);
    args.flux.apply(&mut settings);
    // The process is about to end, so freeing every node would only waste time.
    let cluster = ManuallyDrop::new(render(args, &mut open_workspace(settings))?);
    let skipped = cluster.not_rendered().map(|(target, reason)| (target.name.clone(), reason.clone()));
    args.reporter.not_rendered("Not rendered", &skipped.collect::<Vec<_>>());
    let warned = args.reporter.warnings(&cluster.diagnostics());
    // Part of a cluster is no result, since applying it would prune the rest.
    args.reporter.errors(&cluster.errors())?;
    warned?;
    cluster.write_yaml(BufWriter::new(io::stdout().lock())).map_err(Error::stdout)
}

fn render(args: &FluxBuildArgs, workspace: &mut Workspace) -> Result<Rendering, Diagnostic> {
    let operand = match &args.operands[..] {
        [operand] => operand,
        // Flux's own command has this word before the name.
        [word, name] if ["kustomization", "ks"].contains(&word.as_str()) => name,
        _ => return Err(Diagnostic::unplaced("give one name, or one folder")),
    };
    let wanted = Wanted { namespace: &args.namespace, name: operand, recursive: args.recursive };
    match (&args.kustomization_file, &args.path, &args.cluster) {
        (Some(file), Some(path), _) => flux::from_file(workspace, wanted, file, path),
        // A name has no slash, so a mistyped path is not taken for one.
        (.., None) if args.recursive && (operand.contains('/') || Path::new(operand).is_dir()) => {
            workspace.open_checkout(operand.as_ref())?;
            workspace.render(&workspace.root(operand)?)
        }
        (.., cluster) => {
            let directory = cluster.as_deref().unwrap_or(Path::new("."));
            workspace.open_checkout(directory)?;
            flux::from_cluster(workspace, wanted, directory)
        }
    }
}
