//! The builtin transformers. Their settings are types of `krustomize_kustomization`, and each module here applies one.

mod affix;
mod image_places;
mod images;
mod namespace;
mod pairs;
mod patch;
mod replacement;
mod replicas;
mod value_add;

pub(crate) use namespace::place_in_release;
pub(crate) use pairs::{metadata_labels, widen_selectors};
use std::sync::Arc;

use krustomize_core::Result;
use krustomize_kustomization::{
    Affix, AffixEnd, Image, Namespace, Pairs, Replacement, Replicas, Specs, Transformer,
};
use krustomize_yaml::Span;

use crate::context::Context;
use crate::hash::append_hash;
use crate::layer::Layer;
use crate::load::Reader;
use crate::resource::Upcoming;
use crate::step::{Action, Step};
use crate::tables::Table;
use patch::LoadedPatch;
use value_add::ValueAdder;

/// Whether a warning gets a "did you mean". Each is a search of all candidates, so it is for the first few.
fn may_suggest(earlier_warnings: usize, candidates: usize) -> bool {
    earlier_warnings < 20 && candidates < 5000
}

/// A [`Transformer`] whose files have been read, and that is ready to run.
#[derive(Debug)]
pub(crate) enum LoadedTransformer {
    Patch(LoadedPatch),
    Namespace(Namespace),
    Affix(Affix),
    Pairs(Pairs),
    Replicas(Replicas, Specs),
    Images(Vec<Image>, Specs),
    Replacements(Vec<Arc<Replacement>>),
    ValueAdd(ValueAdder),
    Hash,
}

impl LoadedTransformer {
    pub(crate) fn load(transformer: &Transformer, reader: Reader) -> Result<Self> {
        Ok(match transformer {
            Transformer::Patch(patch) => Self::Patch(LoadedPatch::load(patch, reader)?),
            Transformer::StrategicMerge(entries) => {
                Self::Patch(LoadedPatch::load_strategic_merge(entries, reader)?)
            }
            Transformer::Namespace(namespace) => Self::Namespace(namespace.clone()),
            Transformer::Affix(affix) => Self::Affix(affix.clone()),
            Transformer::Pairs(pairs) => Self::Pairs(pairs.clone()),
            Transformer::Replicas(replicas, specs) => Self::Replicas(replicas.clone(), specs.clone()),
            Transformer::Images(images, specs) => Self::Images(images.clone(), specs.clone()),
            Transformer::Replacements(entries) => Self::Replacements(replacement::load(entries, reader)?),
            Transformer::ValueAdd(config) => Self::ValueAdd(ValueAdder::load(config, reader)?),
            Transformer::Hash => Self::Hash,
        })
    }

    pub(crate) fn apply(&self, cx: Context, layer: &mut Layer) -> Result<()> {
        self.apply_before(&[], cx, layer)
    }

    /// Runs it as a step of a kustomization that has these `later` ones.
    ///
    /// A step of several parts notes each of them itself, since one may overwrite another's work.
    pub(crate) fn apply_before(&self, later: &[Self], cx: Context, layer: &mut Layer) -> Result<()> {
        let Layer { resources, tables, .. } = layer;
        match self {
            Self::Patch(patch) => patch.apply(cx, layer, || upcoming(later))?,
            Self::Namespace(namespace) => namespace::apply(namespace, cx, resources, tables)?,
            Self::Affix(affix) => affix::apply(affix, cx, resources, tables)?,
            Self::Pairs(pairs) => pairs::apply(pairs, cx, resources, tables)?,
            Self::Replicas(replicas, specs) => {
                replicas::apply(replicas, cx, resources, tables.specs(specs, Table::Replicas))?;
            }
            Self::Images(images, specs) => images::apply(images, specs, cx, layer)?,
            Self::Replacements(replacements) => {
                for replacement in replacements {
                    let action = cx.keeps_history.then(|| replacement::action(replacement, &layer.resources));
                    replacement::apply(replacement, cx, &mut layer.resources)?;
                    if let Some(action) = action {
                        layer.note_step(cx, || action);
                    }
                }
            }
            Self::ValueAdd(adder) => adder.apply(cx, resources)?,
            Self::Hash => {
                for resource in resources.iter_mut() {
                    append_hash(cx, resource)?;
                }
            }
        }
        layer.note_step(cx, || self.action());
        Ok(())
    }

    pub(crate) fn may_delete(&self) -> bool {
        matches!(self, Self::Patch(patch) if patch.may_delete())
    }

    fn action(&self) -> Action {
        match self {
            Self::Patch(patch) => patch.action(),
            Self::Namespace(namespace) => Action::new(Step::Namespace, namespace.name.span),
            Self::Affix(Affix { text, end: AffixEnd::Prefix, .. }) => {
                Action::new(Step::NamePrefix, text.span)
            }
            Self::Affix(Affix { text, end: AffixEnd::Suffix, .. }) => {
                Action::new(Step::NameSuffix, text.span)
            }
            Self::Pairs(pairs) => pairs::action(pairs),
            Self::Replicas(replicas, _) => Action::new(Step::Replicas, replicas.span),
            Self::Images(..) => Action::new(Step::Images, Span::NONE),
            Self::Replacements(_) => Action::new(Step::Replacement, Span::NONE),
            Self::ValueAdd(adder) => Action::new(Step::ValueAdd, adder.value.span),
            Self::Hash => Action::new(Step::Hash, Span::NONE),
        }
    }

    /// The kind of the builtin that does this.
    pub(crate) fn kind_name(&self) -> &'static str {
        match self {
            Self::Patch(patch) => patch.kind_name(),
            Self::Namespace(_) => "NamespaceTransformer",
            Self::Affix(Affix { end: AffixEnd::Prefix, .. }) => "PrefixTransformer",
            Self::Affix(Affix { end: AffixEnd::Suffix, .. }) => "SuffixTransformer",
            Self::Pairs(pairs) => pairs::kind_name(pairs),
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

fn upcoming(steps: &[LoadedTransformer]) -> Upcoming<'_> {
    let mut upcoming = Upcoming::default();
    for step in steps {
        match step {
            LoadedTransformer::Namespace(namespace) => upcoming.namespace = Some(namespace.name.as_str()),
            LoadedTransformer::Affix(_) => upcoming.has_affix = true,
            LoadedTransformer::Pairs(step) => {
                upcoming.keys.extend(step.pairs.iter().map(|pair| pair.key.as_str()))
            }
            _ => {}
        }
    }
    upcoming
}
