//! Labels and annotations.

use std::borrow::Cow;

use krustomize_compat::Code;
use krustomize_patch::Effects;
use krustomize_yaml::{Entry, Link, Map, Node, Span, Type};
use smallvec::SmallVec;

use crate::config::Fields;
use crate::history::{Action, Step};
use crate::resource::{Gvk, ResourceList};
use crate::run::Run;
use crate::tables::{FieldSpec, Table, Tables, append_new};
use crate::{Diagnostic, Result};

#[derive(Debug)]
pub(crate) struct Pairs {
    pairs: Vec<Entry>,
    own: Vec<FieldSpec>,
    reach: Reach,
}

/// Which tables add to a transformer's own field specs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Own,
    Table(Table),
    /// An entry of `labels`.
    Labels {
        selectors: bool,
        templates: bool,
    },
}

impl Pairs {
    pub(crate) fn at(pairs: Vec<Entry>, specs: Vec<FieldSpec>) -> Self {
        Self { pairs, own: specs, reach: Reach::Own }
    }

    pub(crate) fn common_labels(pairs: Vec<Entry>) -> Self {
        Self { pairs, own: Vec::new(), reach: Reach::Table(Table::CommonLabels) }
    }

    pub(crate) fn common_annotations(pairs: Vec<Entry>) -> Self {
        Self { pairs, own: Vec::new(), reach: Reach::Table(Table::CommonAnnotations) }
    }

    /// Labels for `metadata.labels` alone.
    pub(crate) fn metadata_labels(pairs: Vec<Entry>) -> Self {
        Self::at(pairs, vec![metadata_labels()])
    }

    pub(crate) fn read_labels(fields: &mut Fields) -> Result<Self> {
        let reach = Reach::Labels {
            selectors: fields.flag("includeSelectors")?,
            templates: fields.flag("includeTemplates")?,
        };
        Ok(Self { pairs: fields.pairs("pairs")?, own: fields.maps("fields", FieldSpec::read)?, reach })
    }

    pub(super) fn kind_name(&self) -> &'static str {
        if self.reach == Reach::Table(Table::CommonAnnotations) {
            "AnnotationsTransformer"
        } else {
            "LabelTransformer"
        }
    }

    pub(crate) fn action(&self) -> Action {
        let annotates = self.reach == Reach::Table(Table::CommonAnnotations)
            || self.own.first().is_some_and(|spec| spec.path.ends_with("annotations"));
        let span = self.pairs.first().map_or(Span::NONE, |pair| pair.span);
        Action::new(if annotates { Step::Annotations } else { Step::Labels }, span)
    }

    fn specs<'a>(&'a self, tables: &'a Tables) -> Result<Cow<'a, [FieldSpec]>> {
        let (selectors, templates) = match self.reach {
            Reach::Own => return Ok(Cow::Borrowed(&self.own)),
            Reach::Table(table) => return Ok(Cow::Borrowed(tables.get(table))),
            Reach::Labels { selectors, templates } => (selectors, templates),
        };
        let mut specs = self.own.clone();
        append_new(&mut specs, tables.get(Table::Labels))?;
        if selectors {
            append_new(&mut specs, tables.get(Table::CommonLabels))?;
        } else {
            append_new(&mut specs, if templates { tables.get(Table::TemplateLabels) } else { &[] })?;
            append_new(&mut specs, &[metadata_labels()])?;
        }
        Ok(Cow::Owned(specs))
    }

    pub(crate) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        tables: &Tables,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let specs = self.specs(tables)?;
        let Some(first) = self.pairs.first() else { return Ok(()) };
        for resource in resources.iter_mut() {
            let specs: SmallVec<[&FieldSpec; 12]> =
                specs.iter().filter(|spec| spec.applies_to(&resource.id)).collect();
            // kustomize adds one value to all of an object's places. With one place that cannot show.
            let single = matches!(specs[..], [only] if only.path.starts_with("metadata/"));
            let links = (!single).then(|| resource.reserve_links(self.pairs.len()));
            run.edit(resource, notices, |object, effects| {
                specs.iter().try_for_each(|spec| {
                    if self.reach == Reach::Own
                        && !spec.create
                        && let Some(null) = spec.null_on_the_way(object)
                    {
                        effects.note(
                            Code::NullAsAbsent,
                            null.span,
                            "without `create`, this null stays empty",
                        );
                    }
                    spec.edit(object, first.span, &mut |field| {
                        match field.make_map(&[], first.span) {
                            Some(map) => self.set(map, links, effects),
                            None => return Err(spec.mismatch("a map at", field)),
                        }
                        Ok(())
                    })
                })
            })?;
        }
        Ok(())
    }

    fn set(&self, map: &mut Map, links: Option<Link>, effects: &mut Effects) {
        let places = map.positions(self.pairs.iter().map(|pair| pair.key.as_str()));
        for ((pair, place), offset) in self.pairs.iter().zip(places).zip(0..) {
            let Some(mut value) = pair.value.as_scalar().cloned() else { continue };
            match place {
                Some(at) => effects.overwrite(&mut map.entries_mut()[at].value, value, pair.value.span),
                None => {
                    if Type::of(&pair.key) != Type::Str {
                        effects.note(Code::MapKey, pair.span, "this key is taken as text");
                    }
                    value.link = links.map(|first| first.saturating_add(offset));
                    map.push(Entry::new(pair.key.clone(), pair.span, Node::new(value, pair.value.span)));
                }
            }
        }
    }
}

fn metadata_labels() -> FieldSpec {
    FieldSpec::new(Gvk::default(), "metadata/labels", true, Span::NONE)
}
