//! `krustomize explain`.

mod json;
mod text;

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use krustomize_build::{Change, Engine, Field, History, Line, Secrets};
use krustomize_core::{Code, Diagnostic};
use krustomize_flux::{Rendered, Renderer, Unit};

use crate::error::{Error, Result};
use crate::flags::BuildFlags;
use crate::flux_flags::FluxMode;
use crate::report::Reporter;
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
    /// The directory that holds the kustomization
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
    flux: FluxMode,

    #[command(flatten)]
    pub(super) reporter: Reporter,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// What there is to say about one object.
enum Answer {
    Summary,
    Object { lines: Vec<Line>, deletions: Vec<Change> },
    Fields(Vec<Field>),
}

pub(super) fn run(args: &ExplainArgs) -> Result {
    let first = args.directory.to_string_lossy();
    if first.starts_with(char::is_uppercase) && args.field.is_none() && !args.directory.exists() {
        let error = Diagnostic::unplaced(format!("`{first}` does not exist"));
        return Err(error
            .with_help(format!("the directory comes before the object, as in `explain . {first}`"))
            .into());
    }
    let mut options = args.flags.options();
    options.history = true;
    if args.flux.is_on {
        return run_flux(args, args.flags.engine(options));
    }
    // The process is about to end, so freeing every node would only waste time.
    let engine = ManuallyDrop::new(args.flags.engine(options));
    let build = ManuallyDrop::new(engine.build(&args.directory)?);
    warn(args, build.diagnostics().to_vec())?;
    show(args, build.histories())
}

/// Answers from the Kustomizations that could be rendered, and then fails if some could not.
fn run_flux(args: &ExplainArgs, engine: Engine) -> Result {
    let mut settings = args.flux.settings();
    settings.mask_secret_variables = !args.show_secrets;
    let cluster = Renderer::new(engine, settings).cluster(&args.directory)?;
    let errors = cluster.errors();
    errors.iter().for_each(|error| args.reporter.diagnostic(error));
    warn(args, cluster.diagnostics())?;
    let rendered = cluster.units().iter().filter_map(Unit::rendered);
    show(args, &rendered.flat_map(Rendered::histories).cloned().collect::<Vec<_>>())?;
    if errors.is_empty() { Ok(()) } else { Err(Error::Reported) }
}

/// A patch that matches nothing may be the answer, but a deprecated field would only bury it.
fn warn(args: &ExplainArgs, mut warnings: Vec<Diagnostic>) -> Result {
    warnings.retain(|warning| warning.code() != Some(Code::Deprecated));
    args.reporter.warnings(&warnings)
}

/// Answers the question in `args` from the histories of any builds.
fn show(args: &ExplainArgs, histories: &[History]) -> Result {
    let answers = answer(args, histories)?;
    match args.format {
        Format::Text => terminal::print(text::render(&answers)),
        Format::Json => terminal::print_json(&json::render(&answers)),
    }
}

fn answer<'h>(args: &ExplainArgs, histories: &'h [History]) -> Result<Vec<(&'h History, Answer)>> {
    let Some(object) = &args.object else {
        return Ok(histories.iter().map(|history| (history, Answer::Summary)).collect());
    };
    let secrets = if args.show_secrets { Secrets::Show } else { Secrets::Mask };
    let (mut answers, mut first_error) = (Vec::new(), None);
    for history in History::find(histories, object)? {
        let explanation = history.explain(secrets);
        match args.field.as_deref().map(|path| explanation.fields(path)) {
            None => answers.push((
                history,
                Answer::Object { lines: explanation.lines(), deletions: explanation.deletions() },
            )),
            Some(Ok(fields)) => answers.push((history, Answer::Fields(fields))),
            Some(Err(error)) => drop(first_error.get_or_insert(error)),
        }
    }
    // Of several objects, only some need have the field.
    first_error.filter(|_| answers.is_empty()).map_or(Ok(answers), |error| Err(error.into()))
}
