//! `krustomize edit`.

/// The examples at the end of a command's help.
macro_rules! examples {
    ($($arguments:literal),+) => { concat!("Examples:" $(, "\n  krustomize ", $arguments)+) };
}

mod add;
mod operands;
mod remove;
mod set;

use std::io::{self, Write as _};
use std::path::Path;

use clap::{Args, Subcommand};
use krustomize_edit::{Diagnostic, Editor};

use self::add::Add;
use self::remove::Remove;
use self::set::Set;
use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::report::Reporter;
use crate::switch::Switch as _;

const BUILTIN_PLUGINS: [&str; 18] = [
    "AnnotationsTransformer",
    "ConfigMapGenerator",
    "HashTransformer",
    "HelmChartInflationGenerator",
    "IAMPolicyGenerator",
    "ImageTagTransformer",
    "LabelTransformer",
    "NamespaceTransformer",
    "PatchJson6902Transformer",
    "PatchStrategicMergeTransformer",
    "PatchTransformer",
    "PrefixSuffixTransformer",
    "PrefixTransformer",
    "ReplacementTransformer",
    "ReplicaCountTransformer",
    "SecretGenerator",
    "SuffixTransformer",
    "ValueAddTransformer",
];

/// Change the kustomization in this directory, and only the text concerned
#[derive(Args, Debug)]
#[command(after_help = examples!("edit set image web:1.10", "edit add resource service.yaml", "edit fix"))]
pub(crate) struct EditArgs {
    #[command(subcommand)]
    command: Option<Edit>,
}

#[derive(Debug, Subcommand)]
enum Edit {
    /// Add resources, labels, generators or patches
    #[command(after_help = examples!("edit add resource service.yaml", "edit add label app:web"))]
    Add {
        #[command(subcommand)]
        what: Option<Add>,
    },
    /// Set images, replicas, names or labels
    #[command(after_help = examples!("edit set image web:1.10", "edit set namespace staging"))]
    Set {
        #[command(subcommand)]
        what: Option<Set>,
    },
    /// Remove resources, labels, generators or patches
    #[command(after_help = examples!("edit remove resource service.yaml", "edit remove label app"))]
    Remove {
        #[command(subcommand)]
        what: Option<Remove>,
    },
    /// Replace deprecated fields, if the build stays the same
    #[command(after_help = examples!("edit fix", "edit fix --vars --load-restrictor LoadRestrictionsNone"))]
    Fix(FixArgs),
    /// List the built-in generators and transformers
    AlphaListBuiltinPlugin,
}

#[derive(Args, Debug)]
struct FixArgs {
    /// Turn `vars` into `replacements` too
    #[arg(long, switch())]
    vars: bool,
    #[arg(hide = true)]
    ignored: Vec<String>,
    #[command(flatten, next_help_heading = "The builds that are compared")]
    flags: BuildFlags,
}

pub(super) fn run(args: &EditArgs) -> Result {
    match &args.command {
        None => help(&["edit"]),
        Some(Edit::Add { what }) => add::run(what.as_ref()),
        Some(Edit::Set { what }) => set::run(what.as_ref()),
        Some(Edit::Remove { what }) => remove::run(what.as_ref()),
        Some(Edit::Fix(args)) => fix(args),
        Some(Edit::AlphaListBuiltinPlugin) => {
            writeln!(io::stdout(), "Builtin plugins:\n\n * {}", BUILTIN_PLUGINS.join("\n * "))
                .map_err(Error::stdout)
        }
    }
}

fn fix(args: &FixArgs) -> Result {
    warn_ignored(&args.ignored);
    let engine = |files| args.flags.settings().engine(files);
    let fixed = edit(|editor| editor.fix(args.vars, &engine))?;
    let lines: String = fixed.iter().map(|migration| format!("\n  {migration}")).collect();
    let title = if fixed.is_empty() { "No fields to replace." } else { "Fixed fields:" };
    writeln!(io::stdout(), "{title}{lines}").map_err(Error::stdout)
}

fn edit<T>(change: impl FnOnce(&mut Editor) -> Result<T, Diagnostic>) -> Result<T> {
    apply(Editor::open(Path::new("."))?, change)
}

/// Makes a change, reports what it skipped, and saves it.
pub(super) fn apply<T>(
    mut editor: Editor,
    change: impl FnOnce(&mut Editor) -> Result<T, Diagnostic>,
) -> Result<T> {
    let result = change(&mut editor);
    for notice in editor.notices() {
        warn(notice);
    }
    let value = result?;
    crate::cleanup::watch_signals();
    editor.save()?;
    Ok(value)
}

/// kustomize answers a missing subcommand with help and status 0, which scripts may rely on.
fn help(path: &[&str]) -> Result {
    let mut root = <super::Cli as clap::CommandFactory>::command();
    root.build();
    if let Some(command) = path.iter().try_fold(&mut root, |command, name| command.find_subcommand_mut(name))
    {
        command.print_help().map_err(Error::stdout)?;
    }
    Ok(())
}

/// For the commands that take no operands, where kustomize ignores any.
pub(super) fn warn_ignored(operands: &[String]) {
    if !operands.is_empty() {
        warn(&format!("this command takes only flags, so `{}` is ignored", operands.join(" ")));
    }
}

fn warn(message: &str) {
    Reporter::default().diagnostic(&Diagnostic::unplaced(message).into_warning());
}
