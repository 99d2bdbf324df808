//! `edit set`.

use clap::{Args, Subcommand};
use krustomize_edit::{GeneratorKind, Image, Metadata, Pair, Replicas, Setting};

use super::operands::{BuildMetadataArgs, GeneratorName};
use super::{edit, help};
use crate::error::Result;

#[derive(Debug, Subcommand)]
pub(super) enum Set {
    /// Set the new name, tag or digest of images
    ///
    /// An operand replaces the entry of its name in `images`. A part that is `*` keeps its present
    /// value, and one that is left out is removed.
    #[command(after_help = examples!("edit set image web:1.10 controller=registry.example.com/shop/controller:v2", "edit set image 'web=*:1.11'"))]
    Image {
        /// The image as the resources name it, and what it becomes
        #[arg(required = true, value_name = "[OLD=]NAME[:TAG][@DIGEST]")]
        images: Vec<Image>,
    },
    /// Set how many replicas workloads have
    #[command(after_help = examples!("edit set replicas web=3 worker=0"))]
    Replicas {
        /// A workload's name and its count
        #[arg(required = true, value_name = "NAME=COUNT")]
        replicas: Vec<Replicas>,
    },
    /// Set `namespace`
    #[command(after_help = examples!("edit set namespace staging"))]
    Namespace(Value),
    /// Set `namePrefix`
    #[command(after_help = examples!("edit set nameprefix staging-"))]
    Nameprefix(Value),
    /// Set `nameSuffix`
    #[command(after_help = examples!("edit set namesuffix -- -v2"))]
    Namesuffix(Value),
    /// Add or overwrite labels in `commonLabels`
    #[command(after_help = examples!("edit set label app:web tier:front"))]
    Label(Pairs),
    /// Add or overwrite annotations in `commonAnnotations`
    #[command(after_help = examples!("edit set annotation example.com/revision:1a2b3c"))]
    Annotation(Pairs),
    /// Change the literals or the namespace of a ConfigMap generator
    #[command(after_help = examples!("edit set configmap settings --from-literal LOG=info", "edit set configmap settings --namespace staging --new-namespace prod"))]
    Configmap(GeneratorArgs),
    /// Change the literals or the namespace of a Secret generator
    #[command(after_help = examples!("edit set secret database --from-literal USER=shop"))]
    Secret(GeneratorArgs),
    /// Replace the options of `buildMetadata`
    #[command(after_help = examples!("edit set buildmetadata originAnnotations"))]
    Buildmetadata(BuildMetadataArgs),
}

#[derive(Debug, Args)]
pub(super) struct Value {
    /// The new value; an empty one removes the field
    value: String,
}

#[derive(Debug, Args)]
pub(super) struct Pairs {
    /// The value is all that follows the first colon
    #[arg(required = true, value_name = "KEY:VALUE")]
    pairs: Vec<Pair>,
}

#[derive(Debug, Args)]
pub(super) struct GeneratorArgs {
    #[command(flatten)]
    name: GeneratorName,
    /// An existing key and its new value; may be repeated
    #[arg(long, value_name = "KEY=VALUE", allow_hyphen_values = true)]
    from_literal: Vec<String>,
    /// The namespace to move the generator to
    #[arg(long, value_name = "NAMESPACE")]
    new_namespace: Option<String>,
}

pub(super) fn run(what: Option<&Set>) -> Result {
    match what {
        None => help(&["edit", "set"]),
        Some(Set::Image { images }) => edit(|editor| editor.set_images(images)),
        Some(Set::Replicas { replicas }) => edit(|editor| editor.set_replicas(replicas)),
        Some(Set::Namespace(args)) => edit(|editor| editor.set(Setting::Namespace, &args.value)),
        Some(Set::Nameprefix(args)) => edit(|editor| editor.set(Setting::NamePrefix, &args.value)),
        Some(Set::Namesuffix(args)) => edit(|editor| editor.set(Setting::NameSuffix, &args.value)),
        Some(Set::Label(args)) => edit(|editor| editor.add_pairs(Metadata::CommonLabels, &args.pairs, true)),
        Some(Set::Annotation(args)) => edit(|editor| editor.set_annotations(&args.pairs)),
        Some(Set::Configmap(args)) => args.apply(GeneratorKind::ConfigMap),
        Some(Set::Secret(args)) => args.apply(GeneratorKind::Secret),
        Some(Set::Buildmetadata(args)) => edit(|editor| editor.set_build_metadata(&args.options.0)),
    }
}

impl GeneratorArgs {
    fn apply(&self, kind: GeneratorKind) -> Result {
        let new_namespace = self.new_namespace.as_deref().unwrap_or_default();
        edit(|editor| editor.set_generator(self.name.of(kind), &self.from_literal, new_namespace))
    }
}
