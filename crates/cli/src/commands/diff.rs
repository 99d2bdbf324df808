//! `krustomize diff`.

use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use krustomize_core::Diagnostic;
use krustomize_diff::{Detail, Settings};
use krustomize_workspace::diff::{self, Base, Diff};

use crate::cleanup;
use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::report::Reporter;
use crate::settings::name_flag;
use crate::target_flags::TargetFlags;

/// As with diff(1), status 1 means that there are changes, so trouble needs another.
pub(crate) const TROUBLE: u8 = 2;

/// Show what differs between two kustomizations, or what has changed since a git ref
///
/// The status is 0 if nothing differs, 1 if something does, and 2 on an error.
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize diff --base HEAD
  krustomize diff --base main --enable-helm
  krustomize diff --base origin/main --merge-base --format markdown clusters
  krustomize diff overlays/staging overlays/production --across-namespaces")]
pub(crate) struct DiffArgs {
    /// The old and the new directory. With --base, where to look for targets [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Compare the working tree with this commit, or with `A..B` two commits, in each target that the change reaches
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Compare with the commit at which HEAD left --base, as a pull request does
    #[arg(long, requires = "base")]
    merge_base: bool,

    /// Also render the targets that name no changed file
    #[arg(long, requires = "base")]
    all: bool,

    /// The form of the report
    #[arg(long, default_value = "terminal")]
    format: Format,

    /// Cut no value or list short, and show the content of every added and removed object
    #[arg(long)]
    full: bool,

    /// Show the values of Secrets
    #[arg(long)]
    show_secrets: bool,

    /// Pair objects whose namespaces differ, to compare two environments
    #[arg(long)]
    across_namespaces: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    targets: TargetFlags,

    #[command(flatten)]
    reporter: Reporter,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// Field by field
    #[value(alias = "text", alias = "human")]
    Terminal,
    /// For a comment on a pull request
    Markdown,
    /// A unified diff of each object's YAML
    Unified,
    /// For programs
    Json,
}

impl From<Format> for krustomize_diff::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Terminal => Self::Terminal,
            Format::Markdown => Self::Markdown,
            Format::Unified => Self::Unified,
            Format::Json => Self::Json,
        }
    }
}

pub(super) fn run(args: &DiffArgs) -> ExitCode {
    // The process is about to end, so freeing every node would only waste time.
    compare(args).and_then(|diff| print(args, &mut ManuallyDrop::new(diff))).unwrap_or_else(|error| {
        args.reporter.error(&error);
        TROUBLE.into()
    })
}

fn compare(args: &DiffArgs) -> Result<Diff> {
    let mut workspace = args.flags.workspace(&args.targets);
    let mut settings = Settings::default();
    settings.show_secrets = args.show_secrets;
    settings.across_namespaces = args.across_namespaces;
    let diff = match (&args.base, &args.paths[..]) {
        (Some(reference), paths) => {
            cleanup::watch_signals();
            let base = Base { reference, merge_base: args.merge_base, all: args.all, setting: "--base" };
            diff::since(&workspace, base, paths, settings)
        }
        (None, [old, new]) => {
            workspace.open_checkout(new)?;
            diff::directories(&workspace, old, new, settings, args.format.into())
        }
        (None, _) => Err(Diagnostic::unplaced("`diff` needs two directories, or `--base REF`")
            .with_help("`--base HEAD` shows what your uncommitted changes do")),
    };
    Ok(diff?)
}

fn print(args: &DiffArgs, diff: &mut Diff) -> Result<ExitCode> {
    args.reporter.found(diff.found());
    args.reporter.not_rendered("Not rendered, and not reached by this change", diff.passed_over());
    let tolerated = args.reporter.warnings(&diff.warnings()).is_ok();
    args.reporter.diagnostics(&diff.errors());

    if diff.uncompared().len() > 0 {
        const NAMED: usize = 5;
        let mut names = diff.uncompared().take(NAMED).collect::<Vec<_>>().join(", ");
        if let more @ 1.. = diff.uncompared().len().saturating_sub(NAMED) {
            names += &format!(" and {more} more");
        }
        args.reporter.status(format_args!("not compared, since git does not track them: {names}"));
    }

    let report = diff.take_report(name_flag);
    let detail = if args.full { Detail::Full } else { Detail::Short { setting: "--full" } };
    let text = report.render(args.format.into(), detail);
    let written = match args.format {
        // This stream drops the colours unless stdout is a terminal.
        Format::Terminal | Format::Unified => anstream::stdout().write_all(text.as_bytes()),
        Format::Markdown | Format::Json => std::io::stdout().write_all(text.as_bytes()),
    };
    match written.map_err(Error::stdout) {
        Ok(()) | Err(Error::ClosedPipe) if report.has_failures() || !tolerated => Err(Error::Reported),
        Ok(()) | Err(Error::ClosedPipe) => Ok(u8::from(report.has_changes()).into()),
        Err(error) => Err(error),
    }
}
