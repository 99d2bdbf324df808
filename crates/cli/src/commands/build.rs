//! `krustomize build`.

use std::ffi::OsString;
use std::io;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::ProgressBar;
use krustomize_build::Disk;
use krustomize_core::text::path_to_string;
use krustomize_output::Guard;
use krustomize_workspace::Workspace;
use krustomize_workspace::build::{OutputFolder, Plan, Refused};

use crate::error::{Error, Result};
use crate::flags::{BuildFlags, open_workspace};
use crate::report::Reporter;
use crate::{cleanup, terminal};

const OUTPUT_FLAG: &str = "-o";

/// Build a kustomization and print its objects
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize build overlays/production
  krustomize build overlays/production -o rendered.yaml
  krustomize build overlays/production --strict
  krustomize build --recursive . -o rendered")]
pub(crate) struct BuildArgs {
    /// The directory that holds the kustomization, or its URL in a git repository
    #[arg(default_value = ".", value_name = "DIR")]
    directories: Vec<PathBuf>,

    /// Build every kustomization at or below DIR that no other one includes
    #[arg(long, short)]
    recursive: bool,

    /// Write to this file or, if it is a directory, to a file in it for each object
    ///
    /// With several builds this is a directory, which gets a file for each build.
    #[arg(long, short, value_name = "PATH")]
    output: Option<OsString>,

    /// Add the objects on stdin to the kustomization's resources, as a Helm post-renderer must
    #[arg(long)]
    stdin: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

pub(super) fn run(args: &BuildArgs) -> Result {
    // An unset variable in `-o "$OUT"` means stdout, as it does to kustomize.
    let output = args.output.as_ref().filter(|path| !path.is_empty()).map(Path::new);
    match &args.directories[..] {
        [directory] if !args.recursive => build_one(args, directory, output),
        _ if args.stdin => Err(Error::message("`--stdin` goes with one kustomization, not several")),
        _ => build_many(args, output),
    }
}

fn build_one(args: &BuildArgs, directory: &Path, output: Option<&Path>) -> Result {
    let to_directory = output.is_some_and(Path::is_dir);
    let mut settings = args.flags.settings();
    settings.options.file_per_object = to_directory;
    let mut workspace = Workspace::new(Disk, settings);
    if args.stdin {
        workspace = workspace.with_input(terminal::read_stdin()?);
    }
    // The process is about to end, so freeing every node would only waste time.
    let workspace = ManuallyDrop::new(workspace);
    let build = ManuallyDrop::new(workspace.engine().build(directory)?);
    args.reporter.warnings(build.diagnostics())?;

    let Some(output) = output else { return build.write_yaml(io::stdout().lock()).map_err(Error::stdout) };
    let mut guard = Guard::new(workspace.engine(), &args.directories, &args.directories, OUTPUT_FLAG);
    if args.stdin {
        guard = guard.with_input("/dev/stdin");
    }
    cleanup::watch_signals();
    if to_directory {
        guard.write_objects(&build, output)?;
    } else {
        guard.write_file(&build, output)?;
    }
    Ok(())
}

/// Files are written for the builds that succeed, but stdout gets all or nothing.
fn build_many(args: &BuildArgs, output: Option<&Path>) -> Result {
    let (workspace, reporter) = (open_workspace(args.flags.settings()), &args.reporter);
    let output = output.map(|path| OutputFolder { path, setting: OUTPUT_FLAG });
    let plan = Plan::new(&workspace, &args.directories, args.recursive, output)?;
    if output.is_some() {
        cleanup::watch_signals();
    }
    // The bar hides itself unless stderr is a terminal.
    let progress =
        if reporter.is_for_people() { ProgressBar::new(plan.count() as u64) } else { ProgressBar::hidden() };
    let result = plan.run(&reporter.policy(), || progress.inc(1));
    progress.finish_and_clear();
    let builds = match result {
        Ok(builds) => builds,
        Err(Refused(reasons)) => {
            reporter.diagnostics(&reasons);
            return Err(Error::message("nothing was written"));
        }
    };

    let warned = reporter.warnings(&builds.diagnostics);
    reporter.diagnostics(&builds.errors);
    if !builds.failed.is_empty() {
        let names: Vec<String> = builds.failed.iter().map(|directory| path_to_string(directory)).collect();
        let (failed, all) = (names.len(), plan.count());
        return Err(Error::message(format!("{failed} of {all} builds failed: {}", names.join(", "))));
    }
    warned?;
    builds.write_yaml(io::stdout().lock()).map_err(Error::stdout)
}
