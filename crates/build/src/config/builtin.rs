//! Configs with `apiVersion: builtin`, as listed under `generators`, `transformers` and `validators`.

use krustomize_yaml::Node;

use super::{Fields, Home, Mode, Word, mark_respelt};
use crate::generate::{DataGenerator, DataKind, Generator, GeneratorOptions, IamPolicy};
use crate::helm::Chart;
use crate::resource::Resource;
use crate::tables::{FieldSpec, Specs};
use crate::transform::{
    Affix, End, Image, Namespace, Pairs, Patch, Replacement, Replicas, Transformer, ValueAdd,
};
use crate::{Diagnostic, Result};

const GENERATORS: [&str; 4] = ["ConfigMapGenerator", "SecretGenerator", "IAMPolicyGenerator", Chart::KIND];

const TRANSFORMERS: [&str; 14] = [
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

/// A builtin's config. Unlike a kustomization's field, it gets no default field specs.
pub(crate) struct Builtin<'a> {
    config: &'a Resource,
    node: Node,
    home: Home<'a>,
}

impl<'a> Builtin<'a> {
    pub(crate) fn new(config: &'a Resource, home: Home<'a>) -> Self {
        let mut node = config.node.clone();
        mark_respelt(&mut node, &home.loader.differences);
        Self { config, node, home }
    }

    pub(crate) fn generator(&self) -> Result<Generator> {
        let data = |fields: &mut Fields, kind| {
            let mut generator = DataGenerator::read(fields, kind, &GeneratorOptions::default())?;
            generator.default_to(self.metadata("name"), self.metadata("namespace"));
            Ok(Generator::Data(generator))
        };
        Fields::read(&self.node, Mode::Lax, |fields| match self.config.id.kind.as_str() {
            "ConfigMapGenerator" => data(fields, DataKind::ConfigMap),
            "SecretGenerator" => data(fields, DataKind::Secret),
            "IAMPolicyGenerator" => IamPolicy::read(fields).map(Generator::IamPolicy),
            Chart::KIND => Chart::read_builtin(fields).map(|chart| Generator::Chart(Box::new(chart))),
            _ => Err(self.unknown("generator", &GENERATORS)),
        })
    }

    pub(crate) fn transformers(&self, notices: &mut Vec<Diagnostic>) -> Result<Vec<Transformer>> {
        Fields::read(&self.node, Mode::Lax, |fields| {
            let one = match self.config.id.kind.as_str() {
                "PrefixSuffixTransformer" => {
                    return Ok(vec![affix(fields, End::Prefix)?, affix(fields, End::Suffix)?]);
                }
                "PrefixTransformer" => affix(fields, End::Prefix)?,
                "SuffixTransformer" => affix(fields, End::Suffix)?,
                "AnnotationsTransformer" => {
                    Transformer::Pairs(Pairs::at(fields.pairs("annotations")?, own_specs(fields)?))
                }
                "LabelTransformer" => {
                    Transformer::Pairs(Pairs::at(fields.pairs("labels")?, own_specs(fields)?))
                }
                "HashTransformer" => Transformer::Hash,
                "ImageTagTransformer" => {
                    Transformer::Images(vec![fields.nested("imageTag", Image::read)?], specs(fields)?)
                }
                "NamespaceTransformer" => Transformer::Namespace(
                    Namespace::new(self.metadata("namespace"), specs(fields)?).with_options(fields)?,
                ),
                "PatchTransformer" => Transformer::Patch(Patch::read(&self.node, Mode::Lax, self.home)?),
                "PatchJson6902Transformer" => {
                    Transformer::Patch(Patch::read_json6902(&self.node, Mode::Lax, "jsonOp", self.home)?)
                }
                "PatchStrategicMergeTransformer" => self.strategic_merge(fields)?,
                "ReplacementTransformer" => {
                    Transformer::Replacements(Replacement::read_all(fields, self.home, notices)?)
                }
                "ReplicaCountTransformer" => {
                    Transformer::Replicas(fields.nested("replica", Replicas::read)?, specs(fields)?)
                }
                "ValueAddTransformer" => Transformer::ValueAdd(ValueAdd::read(fields, self.home, notices)?),
                _ => return Err(self.unknown("transformer", &TRANSFORMERS)),
            };
            Ok(vec![one])
        })
    }

    fn strategic_merge(&self, fields: &mut Fields) -> Result<Transformer> {
        let mut entries = fields.words("paths")?;
        entries.extend(fields.word("patches")?.non_empty());
        if entries.is_empty() {
            return Err(Diagnostic::error(fields.span, "this transformer needs `paths` or `patches`"));
        }
        Patch::strategic_merge(&entries, self.home).map(Transformer::Patch)
    }

    fn metadata(&self, key: &str) -> Word {
        self.node.at(&["metadata", key]).and_then(|node| Word::read(node, Mode::Lax).ok()).unwrap_or_default()
    }

    fn unknown(&self, role: &str, known: &[&str]) -> Diagnostic {
        let kind = &self.config.id.kind;
        let span = self.node.get("kind").map_or(self.node.span, |kind| kind.span);
        Diagnostic::error(span, format!("`{kind}` is not a builtin {role}"))
            .suggest(kind, known.iter().copied())
    }
}

fn own_specs(fields: &mut Fields) -> Result<Vec<FieldSpec>> {
    fields.maps("fieldSpecs", FieldSpec::read)
}

fn specs(fields: &mut Fields) -> Result<Specs> {
    own_specs(fields).map(Specs::Own)
}

fn affix(fields: &mut Fields, end: End) -> Result<Transformer> {
    if fields.node("fieldSpecs").is_none() {
        return Err(Diagnostic::error(fields.span, "this transformer needs `fieldSpecs`")
            .with_help("to rename objects, list `path: metadata/name`"));
    }
    let text = fields.word(if end == End::Prefix { "prefix" } else { "suffix" })?;
    Ok(Transformer::Affix(Affix { text, end, specs: specs(fields)? }))
}
