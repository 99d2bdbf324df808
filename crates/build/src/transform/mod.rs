//! The builtin transformers.

mod affix;
mod images;
mod namespace;
mod pairs;
mod patch;
mod replacement;
mod replicas;
mod value_add;

use crate::Result;
use crate::layer::Layer;
use crate::run::Run;
use crate::tables::{Specs, Table};
pub(crate) use affix::{Affix, End};
pub(crate) use images::Image;
pub(crate) use namespace::Namespace;
pub(crate) use pairs::Pairs;
pub(crate) use patch::Patch;
pub(crate) use replacement::Replacement;
pub(crate) use replicas::Replicas;
pub(crate) use value_add::ValueAdd;

/// How many warnings of a layer get a "did you mean". Each is a search of all its objects.
const MAX_SUGGESTIONS: usize = 20;

#[derive(Debug)]
pub(crate) enum Transformer {
    Patch(Patch),
    Namespace(Namespace),
    Affix(Affix),
    Pairs(Pairs),
    Replicas(Replicas, Specs),
    Images(Vec<Image>, Specs),
    Replacements(Vec<Replacement>),
    ValueAdd(ValueAdd),
    Hash,
}

impl Transformer {
    pub(crate) fn apply(&self, run: &Run, layer: &mut Layer) -> Result<()> {
        let Layer { resources, tables, notices, .. } = layer;
        match self {
            Self::Patch(patch) => patch.apply(run, resources, notices),
            Self::Namespace(namespace) => namespace.apply(run, resources, tables, notices),
            Self::Affix(affix) => affix.apply(run, resources, tables, notices),
            Self::Pairs(pairs) => pairs.apply(run, resources, tables, notices),
            Self::Replicas(replicas, specs) => {
                replicas.apply(run, resources, specs.or_table(tables, Table::Replicas), notices)
            }
            Self::Images(images, specs) => {
                images::apply(images, run, resources, specs.or_table(tables, Table::Images), notices)
            }
            Self::Replacements(all) => {
                all.iter().try_for_each(|replacement| replacement.apply(run, resources, notices))
            }
            Self::ValueAdd(value_add) => value_add.apply(run, resources, notices),
            Self::Hash => resources
                .iter_mut()
                .try_for_each(|resource| crate::finish::append_hash(run, resource, notices)),
        }
    }

    /// The kind of the builtin that does this.
    pub(crate) fn kind_name(&self) -> &'static str {
        match self {
            Self::Patch(patch) => patch.kind_name(),
            Self::Namespace(_) => "NamespaceTransformer",
            Self::Affix(Affix { end: End::Prefix, .. }) => "PrefixTransformer",
            Self::Affix(Affix { end: End::Suffix, .. }) => "SuffixTransformer",
            Self::Pairs(pairs) => pairs.kind_name(),
            Self::Replicas(..) => "ReplicaCountTransformer",
            Self::Images(..) => "ImageTagTransformer",
            Self::Replacements(_) => "ReplacementTransformer",
            Self::ValueAdd(_) => "ValueAddTransformer",
            Self::Hash => "HashTransformer",
        }
    }

    /// How many transformers kustomize makes of this one.
    pub(crate) fn record_count(&self) -> usize {
        if let Self::Images(images, _) = self { images.len() } else { 1 }
    }
}
