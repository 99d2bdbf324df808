//! `krustomize explain`.

mod json;
mod text;

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_build::Secrets;
use krustomize_core::Diagnostic;
use krustomize_workspace::explain::Explainer;

use crate::error::Result;
use crate::flags::BuildFlags;
use crate::report::Reporter;
use crate::target_flags::TargetFlags;
use crate::terminal;

/// Show who made an object, and who set or deleted a field
#[derive(Args, Debug)]
#[command(after_long_help = "\
Examples:
  krustomize explain overlays/production
  krustomize explain overlays/production Deployment/web
  krustomize explain overlays/production Deployment/web spec.replicas
  krustomize explain overlays/production Deployment/web 'containers[name=app].image'")]
pub(crate) struct ExplainArgs {
    /// The directory of a kustomization, a Flux cluster or Argo CD's Applications
    #[arg(default_value = ".")]
    directory: PathBuf,

    /// `Kind/name` or `Kind/namespace/name`, by its final or any earlier name; or a kind or a name alone
    object: Option<String>,

    /// A field's path or the end of it, made of keys, `[name=app]`, `[0]` and `[*]`
    field: Option<String>,

    /// The form of the answer
    #[arg(long, default_value = "text")]
    format: Format,

    /// Show the values of Secrets
    #[arg(long)]
    show_secrets: bool,

    #[command(flatten)]
    flags: BuildFlags,

    #[command(flatten)]
    targets: TargetFlags,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(args: &ExplainArgs) -> Result {
    let first = args.directory.to_string_lossy();
    if first.starts_with(char::is_uppercase) && args.field.is_none() && !args.directory.exists() {
        let error = Diagnostic::unplaced(format!("`{first}` does not exist"));
        return Err(error
            .with_help(format!("the directory comes before the object, as in `explain . {first}`"))
            .into());
    }
    let mut workspace = args.flags.workspace(&args.targets);
    workspace.open_checkout(&args.directory)?;
    let secrets = if args.show_secrets { Secrets::Show } else { Secrets::Mask };
    // The process is about to end, so freeing every node would only waste time.
    let explainer =
        ManuallyDrop::new(Explainer::new(&workspace, &workspace.root(&args.directory)?, secrets)?);
    // The targets that could be rendered still give an answer.
    let rendered = args.reporter.errors(&explainer.errors());
    args.reporter.warnings(&explainer.warnings())?;
    let answers = explainer.answer(args.object.as_deref(), args.field.as_deref())?;
    match args.format {
        Format::Text => terminal::print(text::render(&answers))?,
        Format::Json => terminal::print_json(&json::render(&answers))?,
    }
    rendered
}
