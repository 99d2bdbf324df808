//! `krustomize create`.

use std::path::Path;

use clap::Args;
use krustomize_edit::{Diagnostic, Editor, Metadata, Pair, PathList, Setting};

use super::edit::{apply, warn_ignored};
use crate::error::Result;
use crate::switch::Switch as _;

/// Start a kustomization in this directory
#[derive(Args, Debug)]
#[command(
    visible_alias = "init",
    after_help = "\
Examples:
  krustomize create --resources ../base --namespace staging
  krustomize create --autodetect --recursive"
)]
pub(crate) struct CreateArgs {
    /// Paths, file patterns or URLs for `resources`
    #[arg(long, value_name = "PATTERN,...")]
    resources: Option<String>,

    /// Add the files in this directory that hold Kubernetes objects
    #[arg(long, switch())]
    autodetect: bool,

    /// Make --autodetect look in subdirectories too
    #[arg(long, switch())]
    recursive: bool,

    /// The value of `namespace`
    #[arg(long)]
    namespace: Option<String>,

    /// The value of `namePrefix`
    #[arg(long, value_name = "PREFIX", allow_hyphen_values = true)]
    nameprefix: Option<String>,

    /// The value of `nameSuffix`
    #[arg(long, value_name = "SUFFIX", allow_hyphen_values = true)]
    namesuffix: Option<String>,

    /// Labels for `commonLabels`
    #[arg(long, value_name = "KEY:VALUE,...")]
    labels: Option<String>,

    /// Annotations for `commonAnnotations`
    #[arg(long, value_name = "KEY:VALUE,...")]
    annotations: Option<String>,

    #[arg(hide = true)]
    ignored: Vec<String>,
}

pub(super) fn run(args: &CreateArgs) -> Result {
    warn_ignored(&args.ignored);
    apply(Editor::create(Path::new("."))?, |editor| fill(editor, args))
}

fn fill(editor: &mut Editor, args: &CreateArgs) -> Result<(), Diagnostic> {
    editor.add_matches(PathList::Resources, &Vec::from_iter(items(&args.resources).map(str::to_owned)))?;
    if args.autodetect {
        editor.add_detected(args.recursive)?;
    }
    let settings = [
        (Setting::NamePrefix, &args.nameprefix),
        (Setting::NameSuffix, &args.namesuffix),
        (Setting::Namespace, &args.namespace),
    ];
    for (setting, value) in settings {
        editor.set(setting, value.as_deref().unwrap_or_default())?;
    }
    for (field, list) in [(Metadata::CommonLabels, &args.labels), (Metadata::Annotations, &args.annotations)]
    {
        let pairs: Vec<Pair> = items(list).map(str::parse).collect::<Result<_, _>>()?;
        editor.add_pairs(field, &pairs, true)?;
    }
    Ok(())
}

fn items(list: &Option<String>) -> impl Iterator<Item = &str> {
    list.iter().flat_map(|list| list.split(',')).filter(|item| !item.is_empty())
}
