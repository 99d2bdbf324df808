//! `edit add`.

use clap::{Args, Subcommand};
use krustomize_edit::{GeneratorKind, GeneratorSources, Metadata, Pair, PathList};

use super::operands::{BuildMetadataArgs, CommaList, GeneratorName, PatchArgs, split_files};
use super::{edit, help};
use crate::error::{Error, Result};
use crate::switch::Switch as _;

#[derive(Debug, Subcommand)]
pub(super) enum Add {
    /// Add files, directories or URLs to `resources`
    #[command(after_help = examples!("edit add resource deployment.yaml ../base", "edit add resource 'manifests/*.yaml'"))]
    Resource {
        /// Paths, file patterns or URLs
        #[arg(required = true, value_name = "PATTERN")]
        patterns: Vec<String>,
        /// Add the operands as they are, without looking for them
        #[arg(long, switch())]
        no_verify: bool,
    },
    /// Add directories to `resources`
    #[command(after_help = examples!("edit add base ../base,../monitoring"))]
    Base {
        /// Directories that exist and are not listed yet
        #[arg(value_name = "DIR[,DIR]")]
        paths: CommaList,
    },
    /// Add directories or URLs to `components`
    #[command(after_help = examples!("edit add component ../components/tls"))]
    Component(Patterns),
    /// Add the configuration of plugins to `generators`
    #[command(after_help = examples!("edit add generator secrets.yaml"))]
    Generator(Patterns),
    /// Add the configuration of plugins to `transformers`
    #[command(after_help = examples!("edit add transformer 'transformers/*.yaml'"))]
    Transformer(Patterns),
    /// Add files of field specs to `configurations`
    #[command(after_help = examples!("edit add configuration name-references.yaml"))]
    Configuration(Patterns),
    /// Add labels to `commonLabels` or `labels`
    #[command(after_help = examples!("edit add label app:web tier:front", "edit add label --without-selector --include-templates version:1.10"))]
    Label {
        #[command(flatten)]
        new: NewPairs,
        /// Write to `labels`, so that selectors and templates do not change
        #[arg(long, switch())]
        without_selector: bool,
        /// Label pod templates too; needs --without-selector
        #[arg(long, switch())]
        include_templates: bool,
    },
    /// Add annotations to `commonAnnotations`
    #[command(after_help = examples!("edit add annotation owner:shop docs:https://example.com/shop"))]
    Annotation(NewPairs),
    /// Add a ConfigMap generator, or keys to one
    #[command(after_help = examples!("edit add configmap settings --from-literal LOG=debug --from-file nginx.conf", "edit add configmap settings --behavior merge --from-env-file prod.env"))]
    Configmap {
        #[command(flatten)]
        generator: GeneratorArgs,
        /// What to do about a base's ConfigMap of this name: create, merge or replace
        #[arg(long)]
        behavior: Option<String>,
    },
    /// Add a Secret generator, or keys to one
    #[command(after_help = examples!("edit add secret database --from-env-file database.env", "edit add secret tls --type kubernetes.io/tls --from-file tls.crt,tls.key"))]
    Secret {
        #[command(flatten)]
        generator: GeneratorArgs,
        /// The type of a new Secret
        #[arg(long, default_value = "Opaque")]
        r#type: String,
    },
    /// Add an entry to `patches`
    #[command(after_help = examples!("edit add patch --path resources.yaml", "edit add patch --kind Deployment --patch '[{op: remove, path: /spec/replicas}]'"))]
    Patch(PatchArgs),
    /// Add options to `buildMetadata`
    #[command(after_help = examples!("edit add buildmetadata originAnnotations,managedByLabel"))]
    Buildmetadata(BuildMetadataArgs),
}

#[derive(Debug, Args)]
pub(super) struct Patterns {
    /// Paths or file patterns
    #[arg(required = true, value_name = "PATTERN")]
    patterns: Vec<String>,
}

#[derive(Debug, Args)]
pub(super) struct NewPairs {
    /// The value is all that follows the first colon
    #[arg(required = true, value_name = "KEY:VALUE")]
    pairs: Vec<Pair>,
    /// Overwrite keys that are there already
    #[arg(short, long, switch())]
    force: bool,
}

#[derive(Debug, Args)]
pub(super) struct GeneratorArgs {
    #[command(flatten)]
    name: GeneratorName,
    /// A key and its value; may be repeated
    #[arg(long, value_name = "KEY=VALUE", allow_hyphen_values = true)]
    from_literal: Vec<String>,
    /// Files or file patterns, whose key is their name unless one is given; may be repeated
    #[arg(long, value_name = "[KEY=]PATH,...")]
    from_file: Vec<String>,
    /// A file of KEY=VALUE lines
    #[arg(long, value_name = "PATH")]
    from_env_file: Option<String>,
    /// Leave the hash of the content off the name
    #[arg(long = "disableNameSuffixHash", switch())]
    disable_name_suffix_hash: bool,
}

pub(super) fn run(what: Option<&Add>) -> Result {
    match what {
        None => help(&["edit", "add"]),
        Some(Add::Resource { patterns, no_verify: true }) => {
            edit(|editor| editor.add_paths(PathList::Resources, patterns))
        }
        Some(Add::Resource { patterns, .. }) => {
            edit(|editor| editor.add_matches(PathList::Resources, patterns))
        }
        Some(Add::Base { paths }) => edit(|editor| editor.add_bases(&paths.0)),
        Some(Add::Component(args)) => args.add_to(PathList::Components),
        Some(Add::Generator(args)) => args.add_to(PathList::Generators),
        Some(Add::Transformer(args)) => args.add_to(PathList::Transformers),
        Some(Add::Configuration(args)) => args.add_to(PathList::Configurations),
        Some(Add::Label { new, without_selector, include_templates }) => {
            match (without_selector, include_templates) {
                (false, false) => new.add_to(Metadata::CommonLabels),
                (true, false) => new.add_to(Metadata::Labels),
                (true, true) => new.add_to(Metadata::TemplateLabels),
                (false, true) => {
                    Err(Error::message("--include-templates needs --without-selector".to_owned()))
                }
            }
        }
        Some(Add::Annotation(args)) => args.add_to(Metadata::Annotations),
        Some(Add::Configmap { generator, behavior }) => {
            let mut sources = generator.sources();
            sources.behavior = behavior.clone().unwrap_or_default();
            edit(|editor| editor.add_generator(generator.name.of(GeneratorKind::ConfigMap), &sources))
        }
        Some(Add::Secret { generator, r#type }) => {
            let mut sources = generator.sources();
            sources.secret_type.clone_from(r#type);
            edit(|editor| editor.add_generator(generator.name.of(GeneratorKind::Secret), &sources))
        }
        Some(Add::Patch(args)) => edit(|editor| editor.add_patch(&args.to_patch())),
        Some(Add::Buildmetadata(args)) => edit(|editor| editor.add_build_metadata(&args.options.0)),
    }
}

impl Patterns {
    fn add_to(&self, list: PathList) -> Result {
        edit(|editor| editor.add_matches(list, &self.patterns))
    }
}

impl NewPairs {
    fn add_to(&self, field: Metadata) -> Result {
        edit(|editor| editor.add_pairs(field, &self.pairs, self.force))
    }
}

impl GeneratorArgs {
    fn sources(&self) -> GeneratorSources {
        let mut sources = GeneratorSources::default();
        sources.literals.clone_from(&self.from_literal);
        sources.files = self.from_file.iter().flat_map(|files| split_files(files)).collect();
        sources.env_file = self.from_env_file.clone().unwrap_or_default();
        sources.disable_name_suffix_hash = self.disable_name_suffix_hash;
        sources
    }
}
