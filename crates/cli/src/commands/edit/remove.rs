//! `edit remove`.

use clap::{Args, Subcommand};
use krustomize_edit::{Generator, GeneratorKind, PathList};

use super::operands::{BuildMetadataArgs, CommaList, PatchArgs};
use super::{edit, help};
use crate::error::Result;
use crate::switch::Switch as _;

#[derive(Debug, Subcommand)]
pub(super) enum Remove {
    /// Remove entries from `resources`
    #[command(after_help = examples!("edit remove resource service.yaml 'jobs/*.yaml'"))]
    Resource(Entries),
    /// Remove entries from `components`
    #[command(after_help = examples!("edit remove component ../components/tls"))]
    Component(Entries),
    /// Remove entries from `transformers`
    #[command(after_help = examples!("edit remove transformer 'transformers/*.yaml'"))]
    Transformer(Entries),
    /// Remove labels from `commonLabels`
    #[command(after_help = examples!("edit remove label app,tier"))]
    Label(Keys),
    /// Remove annotations from `commonAnnotations`
    #[command(after_help = examples!("edit remove annotation --ignore-non-existence owner"))]
    Annotation(Keys),
    /// Remove ConfigMap generators
    #[command(after_help = examples!("edit remove configmap settings,flags --namespace staging"))]
    Configmap(Generators),
    /// Remove Secret generators
    #[command(after_help = examples!("edit remove secret database"))]
    Secret(Generators),
    /// Remove the entry of `patches` that has exactly these fields
    #[command(after_help = examples!("edit remove patch --path resources.yaml --kind Deployment"))]
    Patch(PatchArgs),
    /// Remove options from `buildMetadata`
    #[command(after_help = examples!("edit remove buildmetadata originAnnotations"))]
    Buildmetadata(BuildMetadataArgs),
}

#[derive(Debug, Args)]
pub(super) struct Entries {
    /// Entries, or file patterns that match their text
    #[arg(required = true, value_name = "PATTERN")]
    patterns: Vec<String>,
}

#[derive(Debug, Args)]
pub(super) struct Keys {
    /// The keys to remove
    #[arg(value_name = "KEY[,KEY]")]
    keys: CommaList,
    /// Skip keys that are not there
    #[arg(short, long, switch())]
    ignore_non_existence: bool,
}

#[derive(Debug, Args)]
pub(super) struct Generators {
    /// The generators to remove, at least one of which must exist
    #[arg(value_name = "NAME[,NAME]")]
    names: CommaList,
    /// Their namespace; none and `default` are the same
    #[arg(long)]
    namespace: Option<String>,
}

pub(super) fn run(what: Option<&Remove>) -> Result {
    match what {
        None => help(&["edit", "remove"]),
        Some(Remove::Resource(args)) => {
            edit(|editor| editor.remove_matches(PathList::Resources, &args.patterns))
        }
        Some(Remove::Component(args)) => {
            edit(|editor| editor.remove_matches(PathList::Components, &args.patterns))
        }
        Some(Remove::Transformer(args)) => {
            edit(|editor| editor.remove_matches(PathList::Transformers, &args.patterns))
        }
        Some(Remove::Label(args)) => {
            edit(|editor| editor.remove_labels(&args.keys.0, args.ignore_non_existence))
        }
        Some(Remove::Annotation(args)) => {
            edit(|editor| editor.remove_annotations(&args.keys.0, args.ignore_non_existence))
        }
        Some(Remove::Configmap(args)) => {
            edit(|editor| editor.remove_generators(&args.of(GeneratorKind::ConfigMap)))
        }
        Some(Remove::Secret(args)) => {
            edit(|editor| editor.remove_generators(&args.of(GeneratorKind::Secret)))
        }
        Some(Remove::Patch(args)) => edit(|editor| editor.remove_patch(&args.to_patch())),
        Some(Remove::Buildmetadata(args)) => edit(|editor| editor.remove_build_metadata(&args.options.0)),
    }
}

impl Generators {
    fn of(&self, kind: GeneratorKind) -> Vec<Generator<'_>> {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        self.names.0.iter().map(|name| Generator::new(kind, name, namespace)).collect()
    }
}
