//! `krustomize diff`.

mod base;
mod export;
mod flux;
mod git;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use krustomize_build::{Build, Object};
use krustomize_core::Diagnostic;
use krustomize_diff::{Comparison, Report, Settings};
use krustomize_yaml::Node;

use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::flux_flags::FluxMode;
use crate::report::Reporter;

/// As with diff(1), status 1 means that there are changes, so trouble needs another.
pub(crate) const TROUBLE: u8 = 2;

/// Show what differs between two kustomizations, or what has changed since a git ref
///
/// The status is 0 if nothing differs, 1 if something does, and 2 on an error.
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize diff --base HEAD
  krustomize diff --base origin/main --merge-base --format markdown clusters
  krustomize diff overlays/staging overlays/production --across-namespaces")]
pub(crate) struct DiffArgs {
    /// The old and the new directory. With --base, where to look for kustomizations [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Compare the working tree with this commit, in each top-level kustomization that the change reaches
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Compare with the commit at which HEAD left --base, as a pull request does
    #[arg(long, requires = "base")]
    merge_base: bool,

    /// Also build the kustomizations that name no changed file, in case a plugin reads one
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
    flux: FluxMode,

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

/// One side of a kustomization: its objects, or nothing if it does not exist there.
type Side = Result<Option<Vec<Node>>, Diagnostic>;

/// A comparison, and what to say about it on stderr.
struct Compared {
    comparison: Comparison,
    error: Option<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

pub(super) fn run(args: &DiffArgs) -> ExitCode {
    let compared = match (&args.base, &args.paths[..]) {
        (Some(reference), _) => base::compare(args, reference),
        (None, [old, new]) => directories(args, old, new),
        (None, _) => Err(Diagnostic::unplaced("`diff` needs two directories, or `--base REF`")
            .with_help("`--base HEAD` shows what your uncommitted changes do")
            .into()),
    };
    compared.and_then(|compared| args.print(compared)).unwrap_or_else(|error| {
        args.reporter.error(&error);
        TROUBLE.into()
    })
}

fn directories(args: &DiffArgs, old: &Path, new: &Path) -> Result<Vec<Compared>> {
    let engine = args.flags.engine(args.flags.options());
    if args.flux.is_on {
        return flux::directories(args, engine, old, new);
    }
    let (before, after) = (engine.build(old)?, engine.build(new)?);
    let name = format!("{} → {}", old.display(), new.display());
    let name = if matches!(args.format, Format::Unified) { new.display().to_string() } else { name };
    let comparison = Comparison::new(name, Some(&nodes(&before)), Some(&nodes(&after)), args.settings());
    Ok(vec![Compared {
        comparison,
        error: None,
        warnings: [before.diagnostics(), after.diagnostics()].concat(),
    }])
}

fn nodes(build: &Build) -> Vec<Node> {
    build.objects().iter().map(Object::node).cloned().collect()
}

impl DiffArgs {
    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.show_secrets = self.show_secrets;
        settings.across_namespaces = self.across_namespaces;
        settings
    }

    fn print(&self, compared: Vec<Compared>) -> Result<ExitCode> {
        // A fault in a base would otherwise be told once for each overlay.
        let mut seen = HashSet::new();
        let mut is_new = |diagnostic: &&Diagnostic| seen.insert(diagnostic.to_string());
        let warnings: Vec<_> =
            compared.iter().flat_map(|one| &one.warnings).filter(&mut is_new).cloned().collect();
        let tolerated = self.reporter.warnings(&warnings).is_ok();
        compared
            .iter()
            .flat_map(|one| &one.error)
            .filter(is_new)
            .for_each(|error| self.reporter.diagnostic(error));

        let report: Report = compared.into_iter().map(|one| one.comparison).collect();
        let format = match self.format {
            Format::Terminal => krustomize_diff::Format::Terminal,
            Format::Markdown => krustomize_diff::Format::Markdown,
            Format::Unified => krustomize_diff::Format::Unified,
            Format::Json => krustomize_diff::Format::Json,
        };
        let text = report.render(format, self.full);
        let written = match self.format {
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
}
