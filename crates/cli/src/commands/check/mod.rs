//! `krustomize check`.

mod flux;
mod print;

use std::collections::HashSet;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use krustomize_build::Engine;
use krustomize_check::{Checker, Outcome, Report};
use krustomize_core::{Class, Diagnostic, Severity};
use krustomize_deps::{Dependencies, find_top_level};

use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::flux_flags::FluxMode;
use crate::report::Reporter;

/// Build every kustomization below a directory, and validate the objects
#[derive(Args, Debug)]
#[command(after_long_help = "\
The status is 1 if there is an error, and otherwise 0.

Examples:
  krustomize check
  krustomize check overlays/production --crd vendor/crds
  krustomize check --strict --allow deprecated
  krustomize check --portable --format json")]
pub(crate) struct CheckArgs {
    /// Check the kustomizations at or below these directories that no other one there includes
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Fail wherever kustomize would give another result: at each repair and each correction
    #[arg(long)]
    portable: bool,

    /// The form of the report
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    flux: FluxMode,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// Each finding, and then a summary
    Text,
    /// One JSON document
    Json,
}

pub(super) fn run(args: &CheckArgs) -> Result {
    let engine = args.flags.engine(args.flags.options());
    let mut findings = Findings { args, report: Report::default() };
    match args.flux.is_on {
        true => flux::check_clusters(engine, &mut findings)?,
        // The process is about to end, so freeing every node would only waste time.
        false => check_directories(&ManuallyDrop::new(engine), &args.paths, &mut findings)?,
    }
    findings.finish()
}

fn check_directories(engine: &Engine, paths: &[PathBuf], findings: &mut Findings) -> Result {
    let checker = Checker::new(engine)?;
    let mut directories = Vec::new();
    for path in paths {
        match top_level(engine, path) {
            Ok(found) => directories.extend(found),
            Err(error) => findings.add_diagnostic(error),
        }
    }
    let mut seen = HashSet::new();
    directories
        .retain(|directory| seen.insert(directory.canonicalize().unwrap_or_else(|_| directory.clone())));

    let outcomes = engine.build_each(&directories, |_, build| checker.check(build));
    for (directory, outcome) in directories.iter().zip(outcomes) {
        let name =
            directory.strip_prefix(".").ok().filter(|name| *name != Path::new("")).unwrap_or(directory);
        findings.add(&krustomize_core::text::path_to_string(name), outcome);
    }
    Dependencies::of(&engine, &directories)
        .unincluded(paths)
        .into_iter()
        .for_each(|warning| findings.add_diagnostic(warning));
    Ok(())
}

/// A path with nothing to check is an error, or a mistyped path in CI would pass for ever.
fn top_level(engine: &Engine, path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let error =
        |problem, help| Err(Diagnostic::unplaced(format!("`{}` {problem}", path.display())).with_help(help));
    if path.is_file() {
        return error(
            "is a file, where a directory is due",
            "give the directory of a kustomization, or one above it",
        );
    }
    match find_top_level(&engine, path)? {
        found if found.is_empty() => {
            error("has no kustomization to build", "a component is checked through the overlays that use it")
        }
        found => Ok(found),
    }
}

/// The report, and the flags that decide what goes into it. It takes builds from any source.
struct Findings<'a> {
    args: &'a CheckArgs,
    report: Report,
}

impl Findings<'_> {
    fn add(&mut self, name: &str, mut outcome: Outcome) {
        // The error of a failed build may have a code, but no `--allow` makes that build succeed.
        if outcome.built {
            outcome.diagnostics =
                outcome.diagnostics.into_iter().filter_map(|found| self.admit(found)).collect();
        }
        self.report.add(name, outcome);
    }

    fn add_diagnostic(&mut self, diagnostic: Diagnostic) {
        if let Some(diagnostic) = self.admit(diagnostic) {
            self.report.add_diagnostic(diagnostic);
        }
    }

    fn admit(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        self.args.reporter.admit(match diagnostic.code() {
            Some(code) if self.args.portable && matches!(code.class(), Class::Repair | Class::Correction) => {
                diagnostic.into_error().with_note(format!("not portable to kustomize: {}", code.symptom()))
            }
            _ => diagnostic,
        })
    }

    fn finish(self) -> Result {
        let mut out = anstream::stdout().lock();
        let printed = match self.args.format {
            // With nothing built, the only findings are about the command line.
            Format::Text if self.report.builds() == 0 => {
                self.report
                    .findings()
                    .iter()
                    .for_each(|finding| self.args.reporter.diagnostic(&finding.diagnostic));
                Ok(())
            }
            Format::Text => print::text(&self.report, &self.args.reporter, &mut out),
            Format::Json => print::json(&self.report, &mut out),
        };
        match printed.map_err(Error::stdout) {
            // The verdict stands even if the reader has left early.
            Ok(()) | Err(Error::ClosedPipe) if self.report.count(Severity::Error) > 0 => Err(Error::Reported),
            printed => printed,
        }
    }
}
