//! The builtin transformers, as a kustomization's fields ask for them or as configs of their own.

mod images;
mod namespace;
mod pairs;
mod patch;
mod replacement;
mod value_add;

use krustomize_core::{Diagnostic, Sink};
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Node, Span};

use crate::{Fields, Parser, Reference, Strictness, Word};
pub use images::Image;
pub use namespace::{Namespace, Subjects};
pub use pairs::{Pairs, Reach};
pub use patch::{Patch, PatchField, PatchText};
pub use replacement::{
    FieldOptions, Replacement, ReplacementEntry, ReplacementSource, ReplacementTarget, SourceField,
};
pub use value_add::{ValueAdd, ValueTarget};

const KINDS: [&str; 14] = [
    "AnnotationsTransformer",
    "HashTransformer",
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
    "SuffixTransformer",
    "ValueAddTransformer",
];

/// One transformation of a kustomization's objects.
#[derive(Debug)]
pub enum Transformer {
    /// An entry of `patches` or of `patchesJson6902`.
    Patch(Patch),
    /// All of `patchesStrategicMerge`.
    StrategicMerge(Vec<PatchText>),
    /// `namespace`.
    Namespace(Namespace),
    /// `namePrefix` or `nameSuffix`.
    Affix(Affix),
    /// An entry of `labels`, or `commonLabels` or `commonAnnotations`.
    Pairs(Pairs),
    /// An entry of `replicas`.
    Replicas(Replicas, Specs),
    /// All of `images`.
    Images(Vec<Image>, Specs),
    /// All of `replacements`.
    Replacements(Vec<ReplacementEntry>),
    /// `ValueAddTransformer`.
    ValueAdd(ValueAdd),
    /// `HashTransformer`.
    Hash,
}

/// Where a transformer acts.
#[derive(Clone, Debug)]
pub enum Specs {
    /// Where the build's table for it says.
    Table,
    /// At its config's `fieldSpecs`. Unlike a kustomization's field, a config gets no defaults.
    Own(Vec<FieldSpec>),
}

/// `namePrefix` or `nameSuffix`.
#[derive(Clone, Debug)]
pub struct Affix {
    /// What is added.
    pub text: Word,
    /// At which end.
    pub end: AffixEnd,
    /// To which fields.
    pub specs: Specs,
}

/// The end of a name that an [`Affix`] goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffixEnd {
    /// The start.
    Prefix,
    /// The end.
    Suffix,
}

/// An entry of `replicas`.
#[derive(Clone, Debug, Default)]
pub struct Replicas {
    /// A name that the object has or has had.
    pub name: Word,
    /// How many replicas it gets.
    pub count: i64,
    /// Where the count is written.
    pub span: Span,
}

impl Transformer {
    /// Reads a config with `apiVersion: builtin`, as far as it can. `sink` gets the errors and warnings.
    pub fn parse(config: &Node, sink: &Sink) -> Vec<Self> {
        let own_specs = |fields: &mut Fields| Specs::Own(fields.field_specs("fieldSpecs"));
        let pairs =
            |fields: &mut Fields, name| Pairs::at(fields.pairs(name), fields.field_specs("fieldSpecs"));
        let kind = config.text_at(&["kind"]).unwrap_or_default();
        // kustomize makes strings of the numbers in most configs, but not in a replacement.
        let parser = Parser::new(Strictness::Lenient, sink).noting_numbers(kind == "ReplacementTransformer");
        parser.map(config, |fields| match kind {
            "PrefixSuffixTransformer" => {
                vec![affix(fields, AffixEnd::Prefix), affix(fields, AffixEnd::Suffix)]
            }
            "PrefixTransformer" => vec![affix(fields, AffixEnd::Prefix)],
            "SuffixTransformer" => vec![affix(fields, AffixEnd::Suffix)],
            "AnnotationsTransformer" => vec![Self::Pairs(pairs(fields, "annotations"))],
            "LabelTransformer" => vec![Self::Pairs(pairs(fields, "labels"))],
            "HashTransformer" => vec![Self::Hash],
            "ImageTagTransformer" => {
                vec![Self::Images(
                    vec![fields.map("imageTag", Image::read).unwrap_or_default()],
                    own_specs(fields),
                )]
            }
            "NamespaceTransformer" => {
                let namespace = Namespace::new(Parser::metadata(config, "namespace"), own_specs(fields));
                vec![Self::Namespace(namespace.with_options(fields))]
            }
            "PatchTransformer" => Vec::from_iter(Patch::read(fields).map(Self::Patch)),
            "PatchJson6902Transformer" => {
                Vec::from_iter(Patch::read_json6902(fields, "jsonOp").map(Self::Patch))
            }
            "PatchStrategicMergeTransformer" => {
                let mut entries = fields.words("paths");
                entries.extend(fields.word("patches").non_empty());
                if entries.is_empty() {
                    fields.refuse(Diagnostic::error(
                        fields.span,
                        "this transformer needs `paths` or `patches`",
                    ));
                }
                vec![Self::StrategicMerge(entries.into_iter().map(PatchText::guess).collect())]
            }
            "ReplacementTransformer" => vec![Self::Replacements(ReplacementEntry::read_all(fields))],
            "ReplicaCountTransformer" => {
                vec![Self::Replicas(fields.map("replica", replicas).unwrap_or_default(), own_specs(fields))]
            }
            "ValueAddTransformer" => vec![Self::ValueAdd(ValueAdd::read(fields))],
            _ => {
                fields.parser.unknown_builtin(config, "transformer", &KINDS);
                Vec::new()
            }
        })
    }

    /// What the fields of a kustomization ask for, in the order in which kustomize does it.
    pub(crate) fn read_fields(fields: &mut Fields) -> Vec<Self> {
        let mut steps = Vec::new();

        let merge_patches = fields.words("patchesStrategicMerge");
        if !merge_patches.is_empty() {
            steps.push(Self::StrategicMerge(merge_patches.into_iter().map(PatchText::guess).collect()));
        }
        steps.extend(Patch::read_all(fields).into_iter().map(Self::Patch));

        if let Some(name) = fields.word("namespace").non_empty() {
            steps.push(Self::Namespace(Namespace::new(name, Specs::Table)));
        }
        for (name, end) in [("namePrefix", AffixEnd::Prefix), ("nameSuffix", AffixEnd::Suffix)] {
            if let Some(text) = fields.word(name).non_empty() {
                steps.push(Self::Affix(Affix { text, end, specs: Specs::Table }));
            }
        }
        steps.extend(Pairs::read_all(fields).into_iter().map(Self::Pairs));

        let json_patches = fields.maps("patchesJson6902", |entry| Patch::read_json6902(entry, "patch"));
        steps.extend(json_patches.into_iter().flatten().map(Self::Patch));
        steps.extend(fields.maps("replicas", |entry| Self::Replicas(replicas(entry), Specs::Table)));

        let mut images = fields.maps("images", Image::read);
        images.extend(fields.maps("imageTags", Image::read));
        if !images.is_empty() {
            steps.push(Self::Images(images, Specs::Table));
        }
        let replacements = ReplacementEntry::read_all(fields);
        if !replacements.is_empty() {
            steps.push(Self::Replacements(replacements));
        }
        steps
    }

    /// The files that it names.
    pub fn references(&self) -> Vec<Reference<'_>> {
        let (field, paths): (_, Vec<&Word>) = match self {
            Self::Patch(patch) => (patch.field.name(), Vec::from_iter(patch.text.path())),
            Self::StrategicMerge(texts) => {
                ("patchesStrategicMerge", texts.iter().filter_map(PatchText::path).collect())
            }
            Self::Replacements(entries) => {
                ("replacements", entries.iter().filter_map(ReplacementEntry::path).collect())
            }
            Self::ValueAdd(value_add) => ("transformers", Vec::from_iter(&value_add.target_file)),
            Self::Namespace(_)
            | Self::Affix(_)
            | Self::Pairs(_)
            | Self::Replicas(..)
            | Self::Images(..)
            | Self::Hash => {
                return Vec::new();
            }
        };
        paths.into_iter().filter(|path| !path.is_empty()).map(|path| Reference::file(field, path)).collect()
    }
}

fn affix(fields: &mut Fields, end: AffixEnd) -> Transformer {
    if fields.node("fieldSpecs").is_none() {
        let error = Diagnostic::error(fields.span, "this transformer needs `fieldSpecs`");
        fields.refuse(error.with_help("to rename objects, list `path: metadata/name`"));
    }
    let text = fields.word(if end == AffixEnd::Prefix { "prefix" } else { "suffix" });
    Transformer::Affix(Affix { text, end, specs: Specs::Own(fields.field_specs("fieldSpecs")) })
}

fn replicas(fields: &mut Fields) -> Replicas {
    let span = fields.node("count").map_or(fields.span, |count| count.span);
    Replicas { name: fields.word("name"), count: fields.integer("count"), span }
}
