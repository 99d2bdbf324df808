//! The builtin transformers.

mod affix;
mod images;
mod namespace;
mod pairs;
mod patch;
mod replacement;
mod replicas;
mod value_add;

use krustomize_yaml::Span;

use crate::Result;
use crate::history::{Action, Step};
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

/// Whether a warning gets a "did you mean". Each is a search of all candidates, so it is for the first few.
fn may_suggest(earlier_warnings: usize, candidates: usize) -> bool {
    earlier_warnings < 20 && candidates < 5000
}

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
        self.change(run, layer)?;
        run.note_step(layer, || self.action());
        Ok(())
    }

    pub(crate) fn may_delete(&self) -> bool {
        matches!(self, Self::Patch(patch) if patch.may_delete())
    }

    /// A step of several parts notes each of them itself, since one may overwrite another's work.
    fn change(&self, run: &Run, layer: &mut Layer) -> Result<()> {
        let Layer { resources, tables, notices, .. } = layer;
        match self {
            Self::Patch(patch) => patch.apply(run, layer),
            Self::Namespace(namespace) => namespace.apply(run, resources, tables, notices),
            Self::Affix(affix) => affix.apply(run, resources, tables, notices),
            Self::Pairs(pairs) => pairs.apply(run, resources, tables, notices),
            Self::Replicas(replicas, specs) => {
                replicas.apply(run, resources, specs.or_table(tables, Table::Replicas), notices)
            }
            Self::Images(images, specs) if run.keeps_history() => images.chunks(1).try_for_each(|image| {
                let specs = specs.or_table(&layer.tables, Table::Images);
                images::apply(image, run, &mut layer.resources, specs, &mut layer.notices)?;
                run.note_step(layer, || Action::new(Step::Images, image[0].span()));
                Ok(())
            }),
            Self::Images(images, specs) => {
                images::apply(images, run, resources, specs.or_table(tables, Table::Images), notices)
            }
            Self::Replacements(all) => all.iter().try_for_each(|replacement| {
                let action = run.keeps_history().then(|| replacement.action(&layer.resources));
                replacement.apply(run, &mut layer.resources, &mut layer.notices)?;
                action.into_iter().for_each(|action| run.note_step(layer, || action));
                Ok(())
            }),
            Self::ValueAdd(value_add) => value_add.apply(run, resources, notices),
            Self::Hash => resources
                .iter_mut()
                .try_for_each(|resource| crate::finish::append_hash(run, resource, notices)),
        }
    }

    fn action(&self) -> Action {
        match self {
            Self::Patch(patch) => patch.action(),
            Self::Namespace(namespace) => Action::new(Step::Namespace, namespace.name.span),
            Self::Affix(Affix { text, end: End::Prefix, .. }) => Action::new(Step::NamePrefix, text.span),
            Self::Affix(Affix { text, end: End::Suffix, .. }) => Action::new(Step::NameSuffix, text.span),
            Self::Pairs(pairs) => pairs.action(),
            Self::Replicas(replicas, _) => Action::new(Step::Replicas, replicas.span),
            Self::Images(..) => Action::new(Step::Images, Span::NONE),
            Self::Replacements(_) => Action::new(Step::Replacement, Span::NONE),
            Self::ValueAdd(value_add) => Action::new(Step::ValueAdd, value_add.value.span),
            Self::Hash => Action::new(Step::Hash, Span::NONE),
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
